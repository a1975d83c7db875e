#include "tally/checkpoint.h"

/* A segment's number is its start written as a tiny float: an exponent, and three bits of
   mantissa. */
enum { UNIT_STREAMS = 64, STEP_BITS = 3, STEPS = 1 << STEP_BITS };

uint32_t segment_of_stream(uint64_t stream) {
    uint64_t units = stream / UNIT_STREAMS;
    if (units < STEPS) {
        return (uint32_t)units;
    }
    uint32_t doublings = 63 - (uint32_t)__builtin_clzll(units) - STEP_BITS;
    return doublings * STEPS + (uint32_t)(units >> doublings);
}

uint64_t segment_start(uint32_t segment) {
    if (segment < STEPS) {
        return (uint64_t)segment * UNIT_STREAMS;
    }
    uint32_t doublings = segment / STEPS - 1;
    return ((uint64_t)(STEPS + segment % STEPS) << doublings) * UNIT_STREAMS;
}

uint64_t checkpoint_after(uint64_t stream) {
    return segment_start(segment_of_stream(stream) + 1);
}
