/* The serial device, against a stand-in for an interpreting board that is reset, unplugged and
   misheard at chosen moments. */
#define INTERPRET_PACKED

#include <glib/gstdio.h>
#include <poll.h>
#include <pty.h>

#include "fpga_bridge/frame.h"
#include "fpga_bridge/protocol.h"
#include "model/interpreter.h"
#include "tests/model/samples.h"
#include "tests/unit.h"
#include "tests/worker/compare.h"

enum { IMAGE_ROOM = 6000, RESULT_ROOM = 100, READ_PIECE = 40 };

typedef enum { MISHAP_NONE, MISHAP_NOISE, MISHAP_RESET, MISHAP_UNPLUG, MISHAP_SWAP } Mishap;

typedef struct {
    char *folder;
    char *path; /* a link to its pseudo-terminal */
    int line;
    int far_end; /* kept open, so that the line stays up while no host has it */
    GThread *thread;
    atomic_bool stop;
    Mishap mishap;
    atomic_int requests_before_mishap;

    Greeting greeting;
    BoardState state;
    GByteArray *image;
    GByteArray *results;
} StandIn;

static void plug_in(StandIn *board) {
    char name[64];
    struct termios settings = {};
    cfsetspeed(&settings, B1000000);
    assert_int_equal(openpty(&board->line, &board->far_end, name, &settings, nullptr), 0);
    assert_int_equal(symlink(name, board->path), 0);
}

static void unplug(StandIn *board) {
    g_unlink(board->path);
    close(board->line);
    close(board->far_end);
}

static void record(void *context, uint32_t bank, uint32_t cell, uint64_t value) {
    TallyRecord entry = {(uint8_t)bank, cell, value};
    g_byte_array_append(context, (uint8_t *)&entry, sizeof entry);
}

static void compute(StandIn *board, const RunOrder *order) {
    uint64_t image[IMAGE_ROOM / sizeof(uint64_t)];
    memcpy(image, board->image->data + sizeof(Gauge), board->image->len - sizeof(Gauge));
    PackedProgram program = packed_program(image);
    Interpreter interpreter = {&program, packed_memory(image), order->seed, record,
                               .context = board->results};
    RunReport report = {0, NO_FAILED_SAMPLE};
    g_byte_array_set_size(board->results, sizeof report);
    while (report.streams_done < order->rounds && board->results->len < RESULT_ROOM) {
        uint64_t stream = order->first_stream + report.streams_done;
        if (interpret_stream(&interpreter, stream, order->length) == STREAM_FAILED) {
            report.failed_sample = interpreter.failed_sample;
            break;
        }
        report.streams_done++;
    }
    memcpy(board->results->data, &report, sizeof report);
}

static void obey(StandIn *board, Request request, const uint8_t *fields, size_t size,
                 GByteArray *reply) {
    guint offset = fields[0] | fields[1] << 8;
    if (request == REQUEST_HELLO) {
        g_byte_array_append(reply, (uint8_t *)&board->greeting, sizeof board->greeting);
        g_byte_array_append(reply, (const uint8_t *)"stand-in", 8);
    } else if (request == REQUEST_LOAD) {
        board->state = BOARD_IDLE;
        g_byte_array_set_size(board->image, MIN(offset, board->image->len));
        g_byte_array_append(board->image, fields + 2, size - 2);
    } else if (request == REQUEST_RUN) {
        const RunOrder *order = (const RunOrder *)fields;
        bool is_known = order->tag == checksum(0, board->image->data, board->image->len);
        board->state = is_known ? BOARD_DONE : BOARD_IDLE;
        if (is_known) {
            compute(board, order);
        }
    } else if (board->state == BOARD_DONE) {
        g_byte_array_append(reply, (uint8_t *)&(uint16_t){board->results->len}, 2);
        g_byte_array_append(reply, board->results->data + offset,
                            MIN(board->results->len - offset, READ_PIECE));
    }
}

static void append(void *frame, uint8_t byte) {
    g_byte_array_append(frame, &byte, 1);
}

static void answer(StandIn *board, const uint8_t *request, size_t size) {
    Mishap mishap = board->requests_before_mishap-- == 0 ? board->mishap : MISHAP_NONE;
    if (mishap >= MISHAP_RESET) {
        board->state = BOARD_IDLE;
        board->greeting.room += mishap == MISHAP_SWAP;
        g_byte_array_set_size(board->image, 0);
    }
    if (mishap == MISHAP_UNPLUG) {
        unplug(board);
        plug_in(board);
        return;
    }
    g_autoptr(GByteArray) fields = g_byte_array_new();
    obey(board, request[1], request + MESSAGE_HEAD_BYTES, size - MESSAGE_HEAD_BYTES, fields);
    g_autoptr(GByteArray) frame = g_byte_array_new();
    FrameWriter writer = frame_begin(append, frame);
    frame_put(&writer, (uint8_t[]){request[0], board->state}, MESSAGE_HEAD_BYTES);
    frame_put(&writer, fields->data, fields->len);
    frame_end(&writer);
    frame->data[frame->len / 2] ^= mishap == MISHAP_NOISE;
    assert_int_equal(write(board->line, frame->data, frame->len), frame->len);
}

static void *serve(void *data) {
    StandIn *board = data;
    uint8_t request[LONGEST_REQUEST + CHECKSUM_BYTES] = {};
    FrameReader reader = {.buffer = request, .room = sizeof request};
    while (!board->stop) {
        uint8_t byte = 0;
        bool heard = poll(&(struct pollfd){board->line, POLLIN, 0}, 1, 5) > 0 &&
                     read(board->line, &byte, 1) == 1;
        uint16_t size = heard ? frame_take(&reader, byte) : 0;
        if (size > 0) {
            answer(board, request, size);
        }
    }
    return nullptr;
}

static int set_up(void **state) {
    StandIn *board = g_new(StandIn, 1);
    *board = (StandIn){
        .folder = g_dir_make_tmp("ulam-serial-XXXXXX", nullptr),
        .requests_before_mishap = -1,
        .greeting = {SERIAL_VERSION, BOARD_INTERPRETER, .lanes = 1, .room = IMAGE_ROOM},
        .state = BOARD_IDLE,
        .image = g_byte_array_new(),
        .results = g_byte_array_new(),
    };
    board->path = g_build_filename(board->folder, "port", nullptr);
    plug_in(board);
    board->thread = g_thread_new("board", serve, board);
    *state = board;
    return 0;
}

static int tear_down(void **state) {
    g_autofree StandIn *board = *state;
    board->stop = true;
    g_thread_join(board->thread);
    unplug(board);
    g_rmdir(board->folder);
    g_free(board->folder);
    g_free(board->path);
    g_byte_array_unref(board->image);
    g_byte_array_unref(board->results);
    return 0;
}

static Device *open_on(const StandIn *board, GError **error) {
    g_autofree char *name = g_strconcat("serial:", board->path, nullptr);
    return device_open(name, 0, error);
}

static Program *fixed_program(const char *source) {
    g_autoptr(Model) model =
        must_compile((ModelSpec){.source = source, .arithmetic = ARITHMETIC_FIXED});
    return main_program(model);
}

static const char darts[] = "x ~ uniform(0, 1); y ~ uniform(0, 1); output hit = x^2 + y^2 < 1";

TEST(a_mishap_at_any_moment_costs_only_time) {
    StandIn *board = *state;
    g_autoptr(Device) device = open_on(board, nullptr);
    assert_contains(device->description, "stand-in, 1 lane");
    g_autoptr(Program) program = fixed_program(darts);
    for (Mishap mishap = MISHAP_NOISE; mishap <= MISHAP_UNPLUG; mishap++) {
        for (int moment = 0; moment < 5; moment++) {
            board->mishap = mishap;
            board->requests_before_mishap = moment;
            assert_matches_interpreter(device, program, random_work(program, moment, 20), 0);
            assert_true(board->requests_before_mishap < 0);
        }
    }
}

TEST(sums_and_failures_are_the_interpreters) {
    g_autoptr(Device) device = open_on(*state, nullptr);
    g_autoptr(Program) sums = fixed_program("x ~ uniform(0, 1); output square = x^2");
    assert_false(assert_matches_interpreter(device, sums, random_work(sums, 1, 6), 0));
    g_autoptr(Program) fails = fixed_program("x ~ uniform(0, 1); output y = 8.001 / 2 * x * 2");
    assert_true(assert_matches_interpreter(device, fails, random_work(fails, 1, 60), 0));
}

TEST(another_board_on_the_same_port_is_noticed) {
    StandIn *board = *state;
    g_autoptr(Device) device = open_on(board, nullptr);
    g_autoptr(Program) program = fixed_program(darts);
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    g_autoptr(GError) error = nullptr;
    board->mishap = MISHAP_SWAP;
    board->requests_before_mishap = 0;
    Kernel *kernel = device->type->load(device, program, nullptr);
    atomic_bool cancel = false;
    assert_false(
        device->type->run(device, kernel, (Work){.sample_count = 1}, tally, &cancel, &error));
    assert_contains(error->message, "now holds another design");
    device->type->unload(device, kernel);
}

static void assert_refused(const char *name, const char *reason) {
    g_autoptr(GError) error = nullptr;
    assert_null(device_open(name, 0, &error));
    assert_contains(error->message, reason);
}

TEST(a_port_that_will_not_do_is_refused_with_the_reason) {
    StandIn *board = *state;
    g_autofree char *name = g_strconcat("serial:", board->path, nullptr);
    g_autofree char *folder = g_strconcat("serial:", board->folder, nullptr);
    g_autofree char *missing = g_strconcat(name, "-2", nullptr);
    assert_refused("serial", "name the board's port");
    assert_refused(missing, "No such file");
    assert_refused(folder, "not a serial port");
    board->greeting.version++;
    assert_refused(name, "another release");
    board->greeting.version--;
    g_autoptr(Device) device = must_open(name, 0);
    assert_refused(name, "another process is using it");
}

#define WITH_BOARD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_BOARD(a_mishap_at_any_moment_costs_only_time),
        WITH_BOARD(sums_and_failures_are_the_interpreters),
        WITH_BOARD(another_board_on_the_same_port_is_noticed),
        WITH_BOARD(a_port_that_will_not_do_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
