/* One point's part of a job's tally. Cells are numbered from the point's first in each bank. */
#pragma once

#include "base/outputs.h"
#include "tally/tally.h"

typedef struct {
    const Layout *layout;
    const Tally *tally;
} Reading;

static inline uint64_t reading_count(Reading reading, uint32_t bank, uint32_t cell) {
    return tally_count(reading.tally, bank, reading.layout->first[bank] + cell);
}

/* Never a negative zero. */
static inline double reading_extreme(Reading reading, uint32_t bank, uint32_t cell) {
    return tally_extreme(reading.tally, bank, reading.layout->first[bank] + cell) + 0.0;
}

static inline double reading_sum_over(Reading reading, uint32_t bank, uint32_t cell,
                                      double divisor) {
    return tally_sum_over(reading.tally, bank, reading.layout->first[bank] + cell, divisor);
}

/* A slot's count in all the replicates, from a bank that has a cell for each. */
static inline uint64_t reading_total(Reading reading, uint32_t bank, uint32_t slot) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < reading.layout->replicates; i++) {
        total += reading_count(reading, bank, slot * reading.layout->replicates + i);
    }
    return total;
}

/* The samples in one replicate that count for an output: they are valid, and meet its condition. */
static inline uint64_t reading_counted(Reading reading, const Output *output, uint32_t replicate) {
    if (output->condition > 0) {
        uint32_t first = (output->condition - 1) * reading.layout->replicates;
        return reading_count(reading, BANK_GIVEN, first + replicate);
    }
    uint64_t attempted = reading_count(reading, BANK_SAMPLES, replicate);
    return attempted - MIN(reading_count(reading, BANK_INVALID, replicate), attempted);
}

static inline uint64_t reading_all_counted(Reading reading, const Output *output) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < reading.layout->replicates; i++) {
        total += reading_counted(reading, output, i);
    }
    return total;
}
