/* What a host and a core agree on. Freestanding.

   A core has 32 KiB and nothing else:

       0           its code
                   room for a packed program and the interpreter's memory, which end at
       MAILBOX_AT  the Mailbox
                   its stack, up to CORE_BYTES

   Jobs come in through one ring, and records go out through another. The ordering needs only that
   one party's writes to one core's memory arrive in order, which even the Epiphany promises:
   - Each word has one writer, who keeps a copy and never reads it back.
   - A ring's entry is written before the count that publishes it, and read after that count.
   - An entry is read before the count that lets it be overwritten is written.
   Counts run freely and wrap. */
#pragma once

#include <stdint.h>

enum {
    CORE_BYTES = 0x8000,
    MAILBOX_AT = 0x7000,
    LEAST_STACK_BYTES = 1536,
    JOB_SLOTS = 4,
    RECORD_SLOTS = 128,
};

/* Raise its last byte with any change to this file, to packed.h or to the operations of ir.h. */
#define CORE_GREETING 0x554c4d01

/* One stream. The null job, whose length is 0, stops the core. */
typedef struct {
    uint64_t seed;
    uint64_t stream;
    uint32_t length;
    uint16_t program_bytes; /* how far before the mailbox the program's image starts */
    uint16_t era;           /* the core drops the job unless this is still the mailbox's */
} CoreJob;

/* In place of a bank, one of these ends the records of a job. Jobs end in the order posted. */
enum { RECORD_DONE = 256, RECORD_FAILED, RECORD_DROPPED };

/* An OP_TALLY. For RECORD_FAILED, `cell` is the sample's number within its stream. */
typedef struct {
    uint32_t bank;
    uint32_t cell;
    uint64_t value;
} Record;

/* What the core writes. */
typedef struct {
    uint32_t records_written;
    uint32_t beats;    /* grows while it computes */
    uint32_t greeting; /* CORE_GREETING, once it has started */
    uint32_t room;     /* bytes for a program; written before the greeting */
} CoreStatus;

/* The host zeroes it before it starts the core. */
typedef struct {
    uint32_t jobs_posted;
    uint32_t records_taken;
    uint32_t era;
    uint32_t unused;
    CoreStatus status;
    CoreJob jobs[JOB_SLOTS];
    Record records[RECORD_SLOTS];
} Mailbox;

_Static_assert(sizeof(Mailbox) == 32 + 24 * JOB_SLOTS + 16 * RECORD_SLOTS, "there is no padding");
_Static_assert(MAILBOX_AT + sizeof(Mailbox) + LEAST_STACK_BYTES <= CORE_BYTES, "the stack fits");
