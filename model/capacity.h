/* How large a model and a program may be. docs/limits.md lists these. */
#pragma once

#include <stdint.h>

enum {
    MOST_SOURCE_BYTES = 1 << 22,
    LONGEST_NAME_BYTES = 1000,
    MOST_NESTING = 100,      /* of brackets, of blocks, and of calls */
    MOST_ELEMENTS = 1000000, /* in one array */
    MOST_OUTPUTS = 10000,
    MOST_PILOT_SAMPLES = 1024,

    MOST_INSTRUCTIONS = 1000000,
    MOST_REGION_DEPTH = 512,
    MOST_LOCAL_WORDS = 1 << 22,
    MOST_TABLE_WORDS = 1 << 23,
    MOST_BANKS = 64,
    MOST_CELLS = 1 << 24,
    MOST_STREAM_LENGTH = 1 << 12,
};

/* What compiling takes. Work is counted and not timed, so that a model is refused everywhere or
   nowhere; its unit is about a nanosecond. */
typedef struct {
    uint64_t bytes;
    uint64_t work;
} Effort;

constexpr Effort MOST_EFFORT = {.bytes = UINT64_C(1) << 30, .work = UINT64_C(1) << 34};

/* For all the points of a sweep. */
constexpr Effort MOST_SWEEP_EFFORT = {.bytes = UINT64_C(1) << 31, .work = UINT64_C(1) << 36};
constexpr uint64_t MOST_SWEEP_INSTRUCTIONS = 30000000;
