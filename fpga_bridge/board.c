#include "fpga_bridge/board.h"

#include "fpga_bridge/frame.h"
#include "fpga_bridge/port.h"

/* Times are in microseconds. */
enum {
    FIRST_PATIENCE = 50000, /* for a reply; it doubles with each try */
    LONGEST_PATIENCE = 500000,
    STARTING_TIME = 5000000,
    SILENCE_WORTH_TELLING = 3000000,
    LONGEST_PAUSE = 20000, /* between two looks at a busy board, or at `cancel` */
    SHORTEST_PAUSE = 200,
};

enum { LOAD_PIECE_BYTES = LONGEST_REQUEST - MESSAGE_HEAD_BYTES - sizeof(uint16_t) };

static_assert(FRAME_BYTES(LONGEST_REQUEST) <= 63, "a request must fit an Arduino's ring");

struct Board {
    char *path;
    Port *port; /* NULL while it is gone */
    Greeting greeting;
    char *name;
    uint8_t number; /* of the last request */
    FrameReader reader;
    uint8_t buffer[LONGEST_REPLY + CHECKSUM_BYTES];
};

typedef struct {
    BoardState state;
    uint16_t size;
    uint8_t fields[LONGEST_REPLY];
} Reply;

/* What ends the wait for a reply. */
typedef struct {
    const atomic_bool *cancel;
    int64_t deadline;
} Limit;

static bool is_reached(Limit limit) {
    return *limit.cancel || g_get_monotonic_time() >= limit.deadline;
}

static void append_byte(void *frame, uint8_t byte) {
    g_byte_array_append(frame, &byte, 1);
}

static GByteArray *frame_of(uint8_t number, Request request, const void *fields, size_t size) {
    GByteArray *frame = g_byte_array_new();
    FrameWriter writer = frame_begin(append_byte, frame);
    frame_put(&writer, (uint8_t[]){number, request}, MESSAGE_HEAD_BYTES);
    frame_put(&writer, fields, (uint16_t)size);
    frame_end(&writer);
    return frame;
}

static bool take_byte(Board *board, uint8_t byte, Reply *reply) {
    uint16_t size = frame_take(&board->reader, byte);
    const uint8_t *message = board->buffer;
    if (size < MESSAGE_HEAD_BYTES || message[0] != board->number || message[1] < BOARD_IDLE) {
        return false;
    }
    reply->state = message[1];
    reply->size = size - MESSAGE_HEAD_BYTES;
    memcpy(reply->fields, message + MESSAGE_HEAD_BYTES, reply->size);
    return true;
}

static bool await_reply(Board *board, Limit limit, Reply *reply) {
    bool answered = false;
    while (!answered && !is_reached(limit)) {
        if (!board->port) {
            g_usleep(LONGEST_PAUSE);
            continue;
        }
        uint8_t bytes[256];
        ssize_t size = port_read(board->port, bytes, sizeof bytes, LONGEST_PAUSE / 1000);
        if (size < 0) {
            g_clear_pointer(&board->port, port_close);
        }
        for (ssize_t i = 0; i < size; i++) {
            answered |= take_byte(board, bytes[i], reply);
        }
    }
    return answered;
}

static void send_frame(Board *board, const GByteArray *frame) {
    board->port = board->port ?: port_reopen(board->path);
    if (board->port && !port_write(board->port, frame->data, frame->len)) {
        g_clear_pointer(&board->port, port_close);
    }
}

static bool send_until_answered(Board *board, const GByteArray *frame, Limit limit, Reply *reply) {
    for (int64_t patience = FIRST_PATIENCE; !is_reached(limit);
         patience = MIN(2 * patience, LONGEST_PATIENCE)) {
        send_frame(board, frame);
        if (await_reply(board, (Limit){limit.cancel, g_get_monotonic_time() + patience}, reply)) {
            return true;
        }
    }
    return false;
}

static bool ask(Board *board, Request request, const void *fields, size_t size,
                const atomic_bool *cancel, Reply *reply) {
    g_autoptr(GByteArray) frame = frame_of(++board->number, request, fields, size);
    Limit soon = {cancel, g_get_monotonic_time() + SILENCE_WORTH_TELLING};
    if (send_until_answered(board, frame, soon, reply) || *cancel) {
        return !*cancel;
    }
    g_message("the board at %s does not answer; still trying", board->path);
    if (!send_until_answered(board, frame, (Limit){cancel, INT64_MAX}, reply)) {
        return false;
    }
    g_message("the board at %s answers again", board->path);
    return true;
}

static bool take_greeting(Board *board, const Reply *reply, GError **error) {
    Greeting *greeting = &board->greeting;
    memcpy(greeting, reply->fields, sizeof *greeting);
    if (reply->size < sizeof *greeting || greeting->version != SERIAL_VERSION ||
        greeting->lanes == 0) {
        return error_set(error, ERROR_BAD_INPUT,
                         "the board at %s was built by another release of Ulam; build it again",
                         board->path);
    }
    board->name = g_utf8_make_valid((const char *)reply->fields + sizeof *greeting,
                                    MIN(reply->size - sizeof *greeting, LONGEST_BOARD_NAME));
    return true;
}

static bool greet(Board *board, GError **error) {
    static const atomic_bool never = false;
    g_autoptr(GByteArray) frame = frame_of(board->number, REQUEST_HELLO, nullptr, 0);
    Limit limit = {&never, g_get_monotonic_time() + STARTING_TIME};
    Reply reply = {};
    if (!send_until_answered(board, frame, limit, &reply)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "nothing at %s answers as an Ulam board; is its design or firmware "
                         "loaded?",
                         board->path);
    }
    return take_greeting(board, &reply, error);
}

Board *board_open(const char *path, GError **error) {
    Port *port = port_open(path, error);
    if (!port) {
        return nullptr;
    }
    Board *board = g_new(Board, 1);
    /* A reply to the port's last user may still be on its way. */
    *board = (Board){.path = g_strdup(path), .port = port, .number = (uint8_t)g_random_int()};
    board->reader = (FrameReader){.buffer = board->buffer, .room = sizeof board->buffer};
    if (!greet(board, error)) {
        g_clear_pointer(&board, board_close);
    }
    return board;
}

void board_close(Board *board) {
    g_clear_pointer(&board->port, port_close);
    g_free(board->path);
    g_free(board->name);
    g_free(board);
}

const Greeting *board_greeting(const Board *board) {
    return &board->greeting;
}

const char *board_name(const Board *board) {
    return board->name;
}

static void send_image(Board *board, GBytes *image, const atomic_bool *cancel) {
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(image, &size);
    for (size_t offset = 0; offset < size && !*cancel; offset += LOAD_PIECE_BYTES) {
        uint8_t fields[sizeof(uint16_t) + LOAD_PIECE_BYTES] = {(uint8_t)offset, offset >> 8};
        size_t piece = MIN(size - offset, LOAD_PIECE_BYTES);
        memcpy(fields + sizeof(uint16_t), bytes + offset, piece);
        ask(board, REQUEST_LOAD, fields, sizeof(uint16_t) + piece, cancel, &(Reply){});
    }
}

static bool start(Board *board, const BoardRun *run, const atomic_bool *cancel) {
    g_autoptr(GByteArray) fields = g_byte_array_new();
    g_byte_array_append(fields, (const uint8_t *)&run->order, sizeof run->order);
    if (run->parameters) {
        g_byte_array_append(fields, g_bytes_get_data(run->parameters, nullptr),
                            g_bytes_get_size(run->parameters));
    }
    Reply reply;
    return ask(board, REQUEST_RUN, fields->data, fields->len, cancel, &reply) &&
           reply.state != BOARD_IDLE;
}

/* NULL if the board has forgotten the run. The pauses cost a run a few percent at most. */
static GBytes *collect(Board *board, const atomic_bool *cancel) {
    g_autoptr(GByteArray) results = g_byte_array_new();
    int64_t started = g_get_monotonic_time();
    Reply reply;
    while (ask(board, REQUEST_READ, &(uint16_t){results->len}, sizeof(uint16_t), cancel, &reply)) {
        if (reply.state == BOARD_IDLE || reply.size < sizeof(uint16_t)) {
            break;
        }
        guint ready = reply.fields[0] | reply.fields[1] << 8;
        g_byte_array_append(results, reply.fields + sizeof(uint16_t),
                            reply.size - sizeof(uint16_t));
        if (results->len >= ready && reply.state == BOARD_DONE) {
            return g_bytes_new(results->data, ready);
        }
        if (results->len >= ready) {
            g_usleep(CLAMP((g_get_monotonic_time() - started) / 32, SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }
    return nullptr;
}

static bool has_been_replaced(Board *board, const atomic_bool *cancel) {
    Reply reply = {};
    return ask(board, REQUEST_HELLO, nullptr, 0, cancel, &reply) &&
           memcmp(reply.fields, &board->greeting, sizeof board->greeting) != 0;
}

GBytes *board_run(Board *board, const BoardRun *run, const atomic_bool *cancel, GError **error) {
    while (!*cancel) {
        if (start(board, run, cancel)) {
            GBytes *results = collect(board, cancel);
            if (results) {
                return results;
            }
        } else if (has_been_replaced(board, cancel)) {
            error_set(error, ERROR_FAILED,
                      "the board at %s now holds another design; start its worker again",
                      board->path);
            return nullptr;
        } else if (run->image) {
            send_image(board, run->image, cancel);
        }
    }
    error_cancelled(error);
    return nullptr;
}
