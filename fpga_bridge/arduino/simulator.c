/* `ulam-arduino-sim FIRMWARE [LINK]`: the firmware on simavr's ATmega2560, behind a
   pseudo-terminal. After the device's name it prints a line of JSON whenever the display has been
   written. SIGUSR1 presses the button, and SIGUSR2 resets the board. */
#include <avr_ioport.h>
#include <avr_uart.h>
#include <jansson.h>
#include <sim_elf.h>
#include <stdio.h>

#include "fpga_bridge/arduino/firmware/panel.h"
#include "fpga_bridge/port.h"

enum { HERTZ = 16000000, STEPS_BETWEEN_LOOKS = 2000, ROW_STRIDE = 0x40 };

typedef struct {
    avr_t *avr;
    int line;
    bool has_room; /* in the serial port's queue */

    /* Just enough of an HD44780. */
    uint8_t lines;
    bool takes_halves;
    bool has_half;
    uint8_t half;
    uint8_t address;
    char text[2 * ROW_STRIDE];

    unsigned colours;
    unsigned colours_seen; /* since the display was last written */
} Bench;

static volatile sig_atomic_t last_signal;

static void note_signal(int number) {
    last_signal = number;
}

static void print_panel(Bench *bench) {
    static const char *const colours[] = {"red", "green", "blue"};
    json_t *seen = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(colours); i++) {
        if (bench->colours_seen >> i & 1) {
            json_array_append_new(seen, json_string(colours[i]));
        }
    }
    bench->colours_seen = bench->colours;
    json_t *panel = json_pack("{sf s[s#s#] so}", "seconds", (double)bench->avr->cycle / HERTZ,
                              "display", bench->text, PANEL_COLUMNS, bench->text + ROW_STRIDE,
                              PANEL_COLUMNS, "light", seen);
    if (json_dumpf(panel, stdout, JSON_REAL_PRECISION(9)) == 0) {
        putchar('\n');
        fflush(stdout);
    }
    json_decref(panel);
}

static void take_display_byte(Bench *bench, bool is_text, uint8_t byte) {
    if (is_text) {
        bench->text[bench->address++ % sizeof bench->text] = (char)byte;
    } else if (byte & 0x80) {
        bench->address = byte & 0x7f;
    } else if ((byte & 0xe0) == 0x20) {
        bench->takes_halves = !(byte & 0x10);
    }
    if (is_text && bench->address == ROW_STRIDE + PANEL_COLUMNS) {
        print_panel(bench);
    }
}

/* The display reads its lines as the enable falls. */
static void on_display_lines(avr_irq_t *, uint32_t lines, void *data) {
    Bench *bench = data;
    bool has_fallen = bench->lines & ~lines & 2;
    bench->lines = lines;
    if (!has_fallen) {
        return;
    }
    if (bench->takes_halves && !bench->has_half) {
        bench->half = lines & 0xf0;
        bench->has_half = true;
        return;
    }
    uint8_t byte = bench->has_half ? bench->half | lines >> 4 : lines & 0xf0;
    bench->has_half = false;
    take_display_byte(bench, lines & 1, byte);
}

static void on_light(avr_irq_t *, uint32_t lines, void *data) {
    Bench *bench = data;
    bench->colours = lines;
    bench->colours_seen |= lines;
}

static void on_serial(avr_irq_t *irq, uint32_t value, void *data) {
    Bench *bench = data;
    if (irq->irq == UART_IRQ_OUTPUT) {
        [[maybe_unused]] ssize_t lost_if_full = write(bench->line, &(uint8_t){value}, 1);
    } else {
        bench->has_room = irq->irq == UART_IRQ_OUT_XON;
    }
}

static avr_irq_t *pin(const Bench *bench, char port, int number) {
    return avr_io_getirq(bench->avr, AVR_IOCTL_IOPORT_GETIRQ(port), number);
}

static avr_irq_t *serial(const Bench *bench, int which) {
    return avr_io_getirq(bench->avr, AVR_IOCTL_UART_GETIRQ('0'), which);
}

static void wire_up(Bench *bench) {
    avr_irq_register_notify(pin(bench, 'A', IOPORT_IRQ_REG_PORT), on_display_lines, bench);
    avr_irq_register_notify(pin(bench, 'C', IOPORT_IRQ_REG_PORT), on_light, bench);
    for (int which = UART_IRQ_OUTPUT; which <= UART_IRQ_OUT_XOFF; which++) {
        avr_irq_register_notify(serial(bench, which), on_serial, bench);
    }
    /* Otherwise it prints what is sent, and sleeps when it is polled. */
    avr_ioctl(bench->avr, AVR_IOCTL_UART_SET_FLAGS('0'), &(uint32_t){});
}

static void look_around(Bench *bench) {
    uint8_t byte = 0;
    while (bench->has_room && read(bench->line, &byte, 1) == 1) {
        avr_raise_irq(serial(bench, UART_IRQ_INPUT), byte);
    }
    int pressed = last_signal;
    last_signal -= pressed;
    avr_raise_irq(pin(bench, 'E', 4), pressed != SIGUSR1);
    if (pressed == SIGUSR2) {
        avr_reset(bench->avr);
    }
}

static void log_nothing(avr_t *, int, const char *, va_list) {
}

int main(int argc, char **argv) {
    avr_global_logger_set(log_nothing);
    elf_firmware_t firmware = {};
    if (argc < 2 || argc > 3 || elf_read_firmware(argv[1], &firmware) != 0) {
        fputs("usage: ulam-arduino-sim FIRMWARE.elf [LINK]\n", stderr);
        return 2;
    }
    signal(SIGUSR1, note_signal);
    signal(SIGUSR2, note_signal);
    g_autoptr(GError) error = nullptr;
    Bench bench = {avr_make_mcu_by_name("atmega2560"), port_simulate(argv[2], &error),
                   .has_room = true};
    if (error) {
        fprintf(stderr, "ulam-arduino-sim: %s\n", error->message);
        return 2;
    }
    firmware.frequency = HERTZ;
    avr_init(bench.avr);
    avr_load_firmware(bench.avr, &firmware);
    wire_up(&bench);
    for (unsigned step = 0; avr_run(bench.avr) == cpu_Running; step++) {
        if (step % STEPS_BETWEEN_LOOKS == 0) {
            look_around(&bench);
        }
    }
    fputs("ulam-arduino-sim: the firmware has crashed\n", stderr);
    return 1;
}
