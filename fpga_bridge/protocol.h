/* What a host and a board say over a serial line. frame.h says how it travels. Freestanding.

   The host sends one request and waits for its reply; a board never speaks first. With no reply
   the host sends the same request again, so each must be harmless to repeat. A board may be reset
   at any time: it then reports BOARD_IDLE, and the host starts the run again.

       request:  u8 number, u8 Request, its fields
       reply:    u8 the request's number, u8 BoardState after the request, its fields

   Numbers are little-endian. A board ignores a request that it does not know. */
#pragma once

#include <stdint.h>

#define SERIAL_BAUD 1000000UL /* 8 data bits, no parity, 1 stop bit, no flow control */

enum {
    SERIAL_VERSION = 1,
    MESSAGE_HEAD_BYTES = 2,
    LONGEST_REQUEST = 48, /* to an interpreter, whose receive ring may hold only 63 bytes */
    LONGEST_REPLY = 1024,
    BOARD_HASH_BYTES = 32,
    LONGEST_BOARD_NAME = 32,
};

typedef enum {
    /* No fields. The reply is a Greeting, and then the board's name to the end. */
    REQUEST_HELLO = 1,

    /* u16 offset, then a piece of a program's image. Only for BOARD_INTERPRETER. It ends any run,
       and the image now ends with this piece. */
    REQUEST_LOAD,

    /* A RunOrder, then the i64 parameters of a BOARD_CIRCUIT. It ends any run and drops its
       results. If the tag is not that of the board's program, the board stays idle. */
    REQUEST_RUN,

    /* u16 offset. The reply is the u16 size of the results that are final, and then as many of
       their bytes from that offset as the board cares to send. */
    REQUEST_READ,
} Request;

/* These differ from every Request, so that an echo is not taken for a reply. */
typedef enum { BOARD_IDLE = 16, BOARD_BUSY, BOARD_DONE } BoardState;

typedef enum {
    BOARD_CIRCUIT = 1, /* an FPGA, which runs the one program that it was built for */
    BOARD_INTERPRETER, /* a microcontroller, which runs the program that it is sent */
} BoardKind;

typedef struct __attribute__((packed)) {
    uint8_t version; /* SERIAL_VERSION; in every version it comes first */
    uint8_t kind;
    uint16_t lanes;                 /* how many streams it runs at once */
    uint16_t room;                  /* bytes: for an interpreter's image, or a circuit's results */
    uint8_t hash[BOARD_HASH_BYTES]; /* of a circuit's program; zeros from an interpreter */
} Greeting;

/* In round r, lane i runs stream `first_stream + r * lanes + i`. */
typedef struct __attribute__((packed)) {
    uint32_t tag; /* the checksum of an interpreter's image, or the start of a circuit's hash */
    uint64_t seed;
    uint64_t first_stream;
    uint32_t rounds; /* at least 1 */
    uint32_t length; /* samples in each stream, at least 1 */
} RunOrder;

/* An interpreter's image is this, and then a packed program. It says what to show of a run, by
   places in the interpreter's memory, either of which may be NO_PLACE. */
typedef struct __attribute__((packed)) {
    uint16_t turn;  /* how many samples the stream has taken */
    uint16_t hits;  /* how many of those were a yes, for the first yes/no output */
    uint16_t worth; /* of a yes */
    char label[10];
} Gauge;

#define NO_PLACE UINT16_C(0xffff)

/* An interpreter's results are a RunReport and then any number of TallyRecords. */
typedef struct __attribute__((packed)) {
    uint32_t streams_done;  /* fewer than ordered after a failure, or if more would not fit */
    uint32_t failed_sample; /* within the stream after those, or NO_FAILED_SAMPLE */
} RunReport;

#define NO_FAILED_SAMPLE UINT32_C(0xffffffff)

/* One OP_TALLY. */
typedef struct __attribute__((packed)) {
    uint8_t bank;
    uint32_t cell;
    uint64_t value;
} TallyRecord;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "these are sent as they lie in memory");
