/* How large a model and a program may be. docs/language.md lists these. */
#pragma once

enum {
    MOST_SOURCE_BYTES = 1 << 22,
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
