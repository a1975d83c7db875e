/* A segment's number is its start, in units, written as a tiny float: an exponent, and
   `step_bits` of mantissa. */
#include "tally/checkpoint.h"

uint32_t segment_of_stream(Checkpoints checkpoints, uint64_t stream) {
    uint32_t steps = 1U << checkpoints.step_bits;
    uint64_t units = stream / checkpoints.unit;
    if (units < steps) {
        return (uint32_t)units;
    }
    uint32_t doublings = 63 - (uint32_t)__builtin_clzll(units) - checkpoints.step_bits;
    return doublings * steps + (uint32_t)(units >> doublings);
}

uint64_t segment_start(Checkpoints checkpoints, uint32_t segment) {
    uint32_t steps = 1U << checkpoints.step_bits;
    if (segment < steps) {
        return (uint64_t)segment * checkpoints.unit;
    }
    uint32_t doublings = segment / steps - 1;
    return ((uint64_t)(steps + segment % steps) << doublings) * checkpoints.unit;
}

uint64_t checkpoint_after(Checkpoints checkpoints, uint64_t stream) {
    return segment_start(checkpoints, segment_of_stream(checkpoints, stream) + 1);
}
