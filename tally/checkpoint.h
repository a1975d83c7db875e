/* Checkpoints cut a job's streams into segments, the same way whatever the budget. */
#pragma once

#include <stdint.h>

/* They are multiples of `unit` streams: every one at first, then 2^step_bits of them, evenly
   spaced, to each doubling. So `unit` times any power of two is a checkpoint. */
typedef struct {
    uint32_t unit;
    uint32_t step_bits;
    bool binding; /* a job may end nowhere else, even when its time is up */
} Checkpoints;

/* No segment past the eighth adds more than an eighth. */
#define USUAL_CHECKPOINTS ((Checkpoints){.unit = 64, .step_bits = 3})

/* The segment that a stream lies in. Both count from 0. */
uint32_t segment_of_stream(Checkpoints checkpoints, uint64_t stream);

/* A segment's first stream; it ends where the next starts. Holds up to stream 2^63. */
uint64_t segment_start(Checkpoints checkpoints, uint32_t segment);

/* The least checkpoint above `stream`: the end of its segment. */
uint64_t checkpoint_after(Checkpoints checkpoints, uint64_t stream);
