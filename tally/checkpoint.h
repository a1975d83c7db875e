/* Checkpoints cut a job's streams into segments, the same way whatever the budget. They are the
   multiples of 64 up to 1024, then eight evenly spaced to each doubling. So every power of two
   from 64 up is one, and no segment past the eighth adds more than an eighth. */
#pragma once

#include <stdint.h>

/* The segment that a stream lies in. Both count from 0. */
uint32_t segment_of_stream(uint64_t stream);

/* A segment's first stream; it ends where the next starts. Holds up to stream 2^63. */
uint64_t segment_start(uint32_t segment);

/* The least checkpoint above `stream`: the end of its segment. */
uint64_t checkpoint_after(uint64_t stream);
