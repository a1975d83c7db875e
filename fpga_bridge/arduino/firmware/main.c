/* An Arduino Mega as a BOARD_INTERPRETER. It takes one stream of each order, and answers the host
   between two turns of any loop. Left alone, it runs a built-in program for pi. */
#include <avr/pgmspace.h>
#include <string.h>

#include "fpga_bridge/arduino/firmware/line.h"
#include "fpga_bridge/arduino/firmware/meter.h"
#include "fpga_bridge/arduino/firmware/panel.h"
#include "model/interpreter.h"

enum {
    IMAGE_ROOM = 6656,
    MOST_RECORDS = 40,
    READ_PIECE = 128,
    LONELY_TICKS = 10 * TICKS_A_SECOND,
};

static const char name[] = "Arduino Mega";

static const uint8_t pi_image[] PROGMEM = {
#include "pi_image.inc"
};

static union {
    uint8_t bytes[IMAGE_ROOM];
    struct {
        Gauge gauge;
        PackedHeader header;
    };
} image;
static uint16_t image_size; /* of one from the host */
static uint32_t tag;

static struct {
    RunReport report;
    TallyRecord records[MOST_RECORDS];
} results;
static uint16_t record_count; /* it goes one past the room, if there were more */

static BoardState state = BOARD_IDLE;
static RunOrder order;
static bool is_interrupted; /* the stream in hand is no longer wanted, or its image is gone */
static uint8_t quiet_ticks = LONELY_TICKS;

static uint16_t u16_at(const uint8_t *bytes) {
    return bytes[0] | (uint16_t)bytes[1] << 8;
}

static void take_piece(const uint8_t *fields, uint8_t size) {
    uint16_t offset = u16_at(fields);
    size -= sizeof offset;
    if (offset > (uint16_t)(IMAGE_ROOM - size)) {
        return;
    }
    memcpy(image.bytes + offset, fields + sizeof offset, size);
    tag = offset == image_size ? checksum(tag, image.bytes + offset, size)
                               : checksum(0, image.bytes, offset + size);
    image_size = offset + size;
    meter_reset();
}

static void obey(Request request, const uint8_t *fields, uint8_t size) {
    if (request == REQUEST_LOAD && size >= sizeof(uint16_t)) {
        take_piece(fields, size);
        state = BOARD_IDLE;
        is_interrupted = true;
    } else if (request == REQUEST_RUN && size == sizeof order) {
        memcpy(&order, fields, sizeof order);
        state = order.tag == tag ? BOARD_BUSY : BOARD_IDLE;
        is_interrupted = true;
    }
}

static void put_results(FrameWriter *reply, uint16_t offset) {
    uint16_t size =
        state == BOARD_DONE ? sizeof(RunReport) + record_count * sizeof(TallyRecord) : 0;
    frame_put(reply, &size, sizeof size);
    if (offset < size) {
        uint16_t left = size - offset;
        frame_put(reply, (const uint8_t *)&results + offset, left < READ_PIECE ? left : READ_PIECE);
    }
}

static void answer(const uint8_t *message) {
    FrameWriter reply = line_begin_reply();
    frame_put(&reply, (uint8_t[]){message[0], state}, MESSAGE_HEAD_BYTES);
    if (message[1] == REQUEST_HELLO) {
        Greeting greeting = {SERIAL_VERSION, BOARD_INTERPRETER, .lanes = 1, .room = IMAGE_ROOM};
        frame_put(&reply, &greeting, sizeof greeting);
        frame_put(&reply, name, sizeof name - 1);
    } else if (message[1] == REQUEST_READ) {
        put_results(&reply, u16_at(message + MESSAGE_HEAD_BYTES));
    }
    frame_end(&reply);
}

static void serve_host(void) {
    const uint8_t *message = NULL;
    uint8_t size = line_receive(&message);
    if (size >= MESSAGE_HEAD_BYTES && message[1] >= REQUEST_HELLO && message[1] <= REQUEST_READ) {
        quiet_ticks = 0;
        obey(message[1], message + MESSAGE_HEAD_BYTES, size - MESSAGE_HEAD_BYTES);
        answer(message);
    }
}

static void attend(void) {
    serve_host();
    if (panel_has_ticked()) {
        quiet_ticks += quiet_ticks < LONELY_TICKS;
        if (panel_was_pressed()) {
            meter_reset();
        }
        meter_show(&image.gauge);
    }
}

static bool between_turns(void *memory) {
    meter_follow(&image.gauge, memory);
    attend();
    return is_interrupted;
}

static void record(void *memory, uint32_t bank, uint32_t cell, uint64_t value) {
    (void)memory;
    if (record_count < MOST_RECORDS) {
        results.records[record_count] = (TallyRecord){bank, cell, value};
    }
    record_count += record_count <= MOST_RECORDS;
}

static StreamEnd run_stream(uint64_t seed, uint64_t stream, uint32_t length) {
    PackedProgram program = packed_program(&image.header);
    Interpreter interpreter = {&program, packed_memory(&image.header), seed, record,
                               .should_stop = between_turns};
    interpreter.context = interpreter.memory;
    is_interrupted = false;
    record_count = 0;
    meter_start_stream();
    StreamEnd end = interpret_stream(&interpreter, stream, length);

    bool overflowed = record_count > MOST_RECORDS;
    record_count = overflowed ? 0 : record_count;
    results.report.streams_done = end == STREAM_DONE && !overflowed;
    results.report.failed_sample =
        end == STREAM_FAILED ? interpreter.failed_sample : NO_FAILED_SAMPLE;
    return end;
}

static void estimate_pi(void) {
    static uint64_t stream;
    state = BOARD_IDLE;
    memcpy_P(image.bytes, pi_image, sizeof pi_image);
    image_size = 0;
    tag = 0;
    meter_reset();
    while (run_stream(1, stream++, image.header.stream_length) == STREAM_DONE) {
    }
}

int main(void) {
    panel_start();
    line_start();
    for (;;) {
        if (state == BOARD_BUSY) {
            if (run_stream(order.seed, order.first_stream, order.length) != STREAM_STOPPED) {
                state = BOARD_DONE;
            }
        } else if (quiet_ticks == LONELY_TICKS) {
            estimate_pi();
        }
        attend();
    }
}
