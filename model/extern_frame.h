/* One lane's frame in an ExternCall, for whoever makes the call. */
#pragma once

#include <stddef.h>

#include "base/bits.h"
#include "model/extern.h"

typedef struct {
    uint64_t *words;
    size_t stride;
} ExternFrame;

/* That of the lowest of these lanes. */
static inline ExternFrame extern_lowest_frame(const ExternCall *call, uint64_t lanes) {
    return (ExternFrame){call->frames + __builtin_ctzll(lanes), call->stride};
}

static inline void extern_frame_read(ExternFrame frame, const Extern *callee, double *arguments) {
    for (size_t i = 0; i < callee->argument_count; i++) {
        arguments[i] = double_of_bits(frame.words[i * frame.stride]);
    }
}

/* Marks the call as having succeeded. */
static inline void extern_frame_answer(ExternFrame frame, const Extern *callee,
                                       const double *results) {
    uint64_t *word = frame.words + callee->argument_count * frame.stride;
    for (size_t i = 0; i < callee->result_count; i++, word += frame.stride) {
        *word = bits_of_double(results[i]);
    }
    *word = bits_of_double(1);
}
