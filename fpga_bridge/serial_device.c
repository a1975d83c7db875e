#include "fpga_bridge/serial_device.h"

#include "fpga_bridge/driver.h"

/* The board idles between two runs, for as long as a few messages take over USB. */
#define SLICE_SECONDS 0.5

typedef struct {
    Device device;
    Board *board;
    const Driver *driver;
} SerialDevice;

typedef struct {
    Kernel *of_driver;
    uint32_t stream_length;
} SerialKernel;

static const Driver *driver_for(BoardKind kind) {
    if (kind == BOARD_CIRCUIT) {
        return &circuit_driver;
    }
    return kind == BOARD_INTERPRETER ? &interpreter_driver : nullptr;
}

static Device *open_serial(const DeviceOptions *options, GError **error) {
    const char *path = options->argument;
    if (!path || !*path) {
        error_set(error, ERROR_BAD_INPUT, "name the board's port, as in serial:/dev/ttyUSB1");
        return nullptr;
    }
    Board *board = board_open(path, error);
    if (!board) {
        return nullptr;
    }
    const Greeting *greeting = board_greeting(board);
    SerialDevice self = {.board = board, .driver = driver_for(greeting->kind)};
    if (!self.driver) {
        error_set(error, ERROR_BAD_INPUT, "the board at %s is of a kind unknown to this release",
                  path);
        board_close(board);
        return nullptr;
    }
    self.device = (Device){
        .type = &serial_device,
        .description = g_strdup_printf("%s, %u lane%s, at %s", board_name(board), greeting->lanes,
                                       greeting->lanes > 1 ? "s" : "", path),
        .granule = greeting->lanes,
        .slice_seconds = SLICE_SECONDS,
    };
    return g_memdup2(&self, sizeof self);
}

static Kernel *load(Device *device, const Program *program, GError **error) {
    const SerialDevice *self = (SerialDevice *)device;
    SerialKernel kernel = {self->driver->load(self->board, program, error), program->stream_length};
    return kernel.of_driver ? g_memdup2(&kernel, sizeof kernel) : nullptr;
}

static bool run(Device *device, Kernel *loaded, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error) {
    const SerialDevice *self = (SerialDevice *)device;
    const SerialKernel *kernel = (SerialKernel *)loaded;
    uint64_t first = work.first_sample / kernel->stream_length;
    uint64_t left = work.sample_count;
    uint64_t failed_sample = 0;
    while (left > 0 && !tally_failed(tally, &failed_sample)) {
        uint32_t length = (uint32_t)MIN(left, kernel->stream_length);
        Streams streams = {work.seed, first, left / length, length};
        uint64_t done =
            self->driver->run(self->board, kernel->of_driver, streams, tally, cancel, error);
        if (done == 0) {
            return false;
        }
        first += done;
        left -= done * length;
    }
    return true;
}

static void unload(Device *device, Kernel *loaded) {
    g_autofree SerialKernel *kernel = (SerialKernel *)loaded;
    ((SerialDevice *)device)->driver->unload(kernel->of_driver);
}

static void close_serial(Device *device) {
    board_close(((SerialDevice *)device)->board);
    g_free(device->description);
    g_free(device);
}

const DeviceType serial_device = {
    .kind = "serial",
    .open = open_serial,
    .load = load,
    .run = run,
    .unload = unload,
    .close = close_serial,
};
