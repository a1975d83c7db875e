/* The reference back end: runs one stream of a valid program. Every other back end must give its
   bits. Freestanding: it has no heap, and calls nothing but sqrt, floor and fma.

   Small processors build it with INTERPRET_PACKED, to run the images of packed.h, and with
   SOFT_FLOAT, after which it calls nothing at all. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/ir.h"

#ifdef INTERPRET_PACKED
#include "model/packed.h"
typedef PackedProgram InterpretedProgram;
/* A host links both builds. */
#define interpreter_words packed_interpreter_words
#define interpret_stream interpret_packed_stream
#else
typedef Program InterpretedProgram;
#endif

typedef struct {
    const InterpretedProgram *program;
    uint64_t *memory; /* interpreter_words() of them */
    uint64_t seed;
    void (*tally)(void *context, uint32_t bank, uint32_t cell, uint64_t value);
    /* Asked after about every POLL_INTERVAL instructions. May be NULL. */
    bool (*should_stop)(void *context);
    void *context;
    Caller *caller;         /* without one, every call of an extern fails */
    uint32_t since_poll;    /* start at 0 */
    uint32_t failed_sample; /* within the stream, after STREAM_FAILED */
} Interpreter;

#ifndef POLL_INTERVAL
#define POLL_INTERVAL (1 << 14)
#endif

typedef enum { STREAM_DONE, STREAM_FAILED, STREAM_STOPPED } StreamEnd;

size_t interpreter_words(const InterpretedProgram *program);

StreamEnd interpret_stream(Interpreter *interpreter, uint64_t stream, uint32_t length);
