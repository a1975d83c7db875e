// Verilator's driver for a design. Its standard input and output are the serial line, which it
// plays bit by bit on the design's pins. SIGUSR1 presses reset.
#include <csignal>
#include <poll.h>
#include <unistd.h>

#include "Vulam.h"

namespace {

// Well above what a reply takes to start, so that a quiet line means that none is owed.
constexpr int QUIET_BYTES = 8;
constexpr int BYTES_BETWEEN_LOOKS = 16;

volatile std::sig_atomic_t wants_reset = 1;

class Board {
  public:
    // Lets one bit's time pass, with `level` on the line to the board.
    void pass_bit(bool level) {
        design.rx = level;
        design.reset = wants_reset;
        wants_reset = wants_reset - design.reset;
        for (int i = 0; i < CLOCKS_PER_BIT; i++) {
            design.clk = 0;
            design.eval();
            design.clk = 1;
            design.eval();
            listen();
        }
    }

    // A negative byte leaves the line idle for as long as one would take.
    void pass_byte(int byte) {
        quiet_bytes = byte >= 0 || design.busy ? 0 : quiet_bytes + 1;
        int frame = byte < 0 ? 0x3ff : byte << 1 | 0x200;
        for (int bit = 0; bit < 10; bit++) {
            pass_bit(frame >> bit & 1);
        }
    }

    bool is_resting() const {
        return quiet_bytes > QUIET_BYTES && !wants_reset;
    }

  private:
    void listen() {
        if (clocks_heard == 0 && design.tx) {
            return;
        }
        if (++clocks_heard % CLOCKS_PER_BIT == CLOCKS_PER_BIT / 2) {
            heard = heard >> 1 | design.tx << 8;
        }
        if (clocks_heard == 9 * CLOCKS_PER_BIT + CLOCKS_PER_BIT / 2) {
            unsigned char byte = heard;
            [[maybe_unused]] auto lost_if_full = write(STDOUT_FILENO, &byte, 1);
            clocks_heard = quiet_bytes = 0;
        }
    }

    Vulam design;
    int clocks_heard = 0;
    int heard = 0;
    int quiet_bytes = 0;
};

} // namespace

int main() {
    std::signal(SIGUSR1, [](int) { wants_reset = 1; });
    Board board;
    for (;;) {
        for (int i = 0; i < BYTES_BETWEEN_LOOKS; i++) {
            board.pass_byte(-1);
        }
        pollfd line = {STDIN_FILENO, POLLIN, 0};
        unsigned char bytes[256];
        bool has_input = poll(&line, 1, board.is_resting() ? -1 : 0) > 0;
        ssize_t size = has_input ? read(STDIN_FILENO, bytes, sizeof bytes) : 0;
        for (ssize_t i = 0; i < size; i++) {
            board.pass_byte(bytes[i]);
        }
    }
}
