/* The reference back end: runs one stream of a valid program. Every other back end must give its
   bits. Freestanding: it has no heap, and calls nothing but sqrt, floor and fma. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/ir.h"

typedef struct {
    const Program *program;
    uint64_t *memory; /* interpreter_words() of them */
    uint64_t seed;
    void (*tally)(void *context, uint32_t bank, uint32_t cell, uint64_t value);
    /* Asked after about every POLL_INTERVAL instructions. May be NULL. */
    bool (*should_stop)(void *context);
    void *context;
    uint32_t since_poll;    /* start at 0 */
    uint32_t failed_sample; /* within the stream, after STREAM_FAILED */
} Interpreter;

enum { POLL_INTERVAL = 1 << 14 };

typedef enum { STREAM_DONE, STREAM_FAILED, STREAM_STOPPED } StreamEnd;

size_t interpreter_words(const Program *program);

StreamEnd interpret_stream(Interpreter *interpreter, uint64_t stream, uint32_t length);
