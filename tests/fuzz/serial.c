/* Any bytes on a serial line: first as they are, to the frame reader, and then as a series of a
   board's replies, each a blob, to the serial device. This file is that device's port. */
#include <string.h>

#include "base/bytes.h"
#include "fpga_bridge/circuit/circuit.h"
#include "fpga_bridge/frame.h"
#include "fpga_bridge/port.h"
#include "fpga_bridge/serial_device.h"
#include "proto/self_test.h"
#include "tests/fuzz/fuzz.h"

enum { SMALL_ROOM = 24, MOST_REPLIES = 12, STREAMS = 3 };

struct Port {
    Reader replies;
    unsigned replies_given;
    FrameReader requests;
    uint8_t request[LONGEST_REPLY];
    GByteArray *unread;
    atomic_bool is_spent; /* which cancels the run */
};

static Port line;

static void append_byte(void *frame, uint8_t byte) {
    g_byte_array_append(frame, &byte, 1);
}

static void append_frame(GByteArray *out, const uint8_t *head, uint16_t head_size, const void *data,
                         size_t size) {
    FrameWriter writer = frame_begin(append_byte, out);
    frame_put(&writer, head, head_size);
    frame_put(&writer, data, (uint16_t)MIN(size, LONGEST_REPLY - MESSAGE_HEAD_BYTES));
    frame_end(&writer);
}

Port *port_open(const char *path [[maybe_unused]], GError **error [[maybe_unused]]) {
    return &line;
}

Port *port_reopen(const char *path) {
    return port_open(path, nullptr);
}

void port_close(Port *port [[maybe_unused]]) {
}

/* Every request gets a reply that will be heard, so that nothing waits. */
static void reply(Port *port) {
    size_t size = 0;
    uint8_t state = BOARD_IDLE + get_number(&port->replies, BOARD_DONE - BOARD_IDLE + 1);
    const uint8_t *fields = get_blob(&port->replies, &size);
    append_frame(port->unread, (uint8_t[]){port->request[0], state}, 2, fields, size);
    port->is_spent = port->replies.failed || ++port->replies_given >= MOST_REPLIES;
}

bool port_write(Port *port, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (frame_take(&port->requests, ((const uint8_t *)data)[i]) > 0) {
            reply(port);
        }
    }
    return true;
}

ssize_t port_read(Port *port, void *data, size_t room, int milliseconds [[maybe_unused]]) {
    guint size = (guint)MIN(room, port->unread->len);
    memcpy(data, port->unread->data, size);
    g_byte_array_remove_range(port->unread, 0, size);
    return size;
}

static const Program *small_program(void) {
    static Program *program;
    if (!program) {
        g_autoptr(Job) job = small_self_test_job();
        g_autoptr(Plan) plan = self_test_plan(job, nullptr);
        program = plan_decoded_program(plan, STAGE_MAIN);
    }
    return program;
}

static void put_reply(GByteArray *out, BoardState state, const void *fields, size_t size) {
    put_number(out, state - BOARD_IDLE);
    put_blob(out, fields, size);
}

static GBytes *session_of(BoardKind kind) {
    Greeting greeting = {SERIAL_VERSION, kind, .lanes = 2, .room = 8000};
    g_autoptr(Circuit) circuit = circuit_trace(small_program(), nullptr);
    circuit_hash(circuit, greeting.hash);
    struct __attribute__((packed)) {
        uint16_t size;
        RunReport report;
        TallyRecord record;
    } results = {sizeof results - sizeof results.size, {1, NO_FAILED_SAMPLE}, {0, 0, 1}};
    GByteArray *out = g_byte_array_new();
    put_reply(out, BOARD_IDLE, &greeting, sizeof greeting);
    for (int i = 0; i < STREAMS; i++) {
        put_reply(out, BOARD_BUSY, "", 0);
        put_reply(out, BOARD_DONE, &results, sizeof results);
    }
    return g_byte_array_free_to_bytes(out);
}

GPtrArray *fuzz_seeds(void) {
    GPtrArray *seeds = fuzz_seeds_new();
    g_ptr_array_add(seeds, session_of(BOARD_CIRCUIT));
    g_ptr_array_add(seeds, session_of(BOARD_INTERPRETER));
    GByteArray *frame = g_byte_array_new();
    append_frame(frame, nullptr, 0, "a message", 9);
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(frame));
    return seeds;
}

/* Whatever came before it, a sound frame is read. */
static void read_frames(const uint8_t *data, size_t size) {
    g_autofree uint8_t *buffer = g_malloc(SMALL_ROOM + CHECKSUM_BYTES);
    FrameReader reader = {.buffer = buffer, .room = SMALL_ROOM + CHECKSUM_BYTES};
    g_autoptr(GByteArray) bytes = g_byte_array_append(g_byte_array_new(), data, (guint)size);
    size_t sent = MIN(size, SMALL_ROOM);
    append_frame(bytes, nullptr, 0, data, sent);
    uint16_t heard = 0;
    for (guint i = 0; i < bytes->len; i++) {
        heard = frame_take(&reader, bytes->data[i]);
    }
    g_assert_cmpmem(buffer, heard, data, sent);
}

static void run_on(Device *device) {
    const Program *program = small_program();
    Kernel *kernel = device->type->load(device, program, nullptr);
    if (kernel) {
        g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
        g_autoptr(GError) error = nullptr;
        Work work = {.sample_count = (uint64_t)STREAMS * program->stream_length};
        bool ran = device->type->run(device, kernel, work, tally, &line.is_spent, &error);
        g_assert_true(ran == !error);
        g_bytes_unref(tally_encode(tally));
        device->type->unload(device, kernel);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_frames(data, size);
    g_autoptr(GByteArray) unread = g_byte_array_new();
    line = (Port){.replies = reader_over(data, size), .unread = unread};
    line.requests = (FrameReader){.buffer = line.request, .room = sizeof line.request};
    g_autoptr(Device) device = serial_device.open(&(DeviceOptions){.argument = "fuzz"}, nullptr);
    if (device) {
        run_on(device);
    }
    return 0;
}
