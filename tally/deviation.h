/* The sums of an output's d, as base/outputs.h defines it. A yes is d = 1. */
#pragma once

#include <math.h>

#include "tally/reading.h"

/* A variance that is a smaller share of the mean square is mostly the streams' rounding. */
#define SMALLEST_VARIANCE_SHARE 0x1p-40

/* In one replicate. */
static inline double deviation_sum_over(Reading reading, const Output *output, uint32_t replicate,
                                        double divisor) {
    uint32_t cell = output->slot * reading.layout->replicates + replicate;
    return output->yes_no ? (double)reading_count(reading, BANK_HITS, cell) / divisor
                          : reading_sum_over(reading, BANK_SUM, cell, divisor);
}

/* What that sum is over, for a mean: the samples that count, or the v of base/weights.h. */
static inline double deviation_divisor(Reading reading, const Output *output, uint32_t replicate) {
    if (!is_weighted(reading.layout)) {
        return (double)reading_counted(reading, output, replicate);
    }
    uint32_t first = output->slot * (WEIGHT_V + reading.layout->replicates);
    return reading_sum_over(reading, BANK_WEIGHTS, first + WEIGHT_V + replicate, 1);
}

/* It does not depend on how the streams are dealt into replicates. */
static inline double deviation_mean(Reading reading, const Output *output, double divisor) {
    if (output->yes_no) {
        return (double)reading_total(reading, BANK_HITS, output->slot) / divisor;
    }
    uint32_t replicates = reading.layout->replicates;
    uint32_t first = reading.layout->first[BANK_SUM] + output->slot * replicates;
    return tally_total_over(reading.tally, BANK_SUM, first, replicates, divisor);
}

/* A difference in d, in the output's own units. */
static inline double deviation_unscaled(const Output *output, double deviation) {
    return output->yes_no ? deviation * output->yes_value : ldexp(deviation, output->scale);
}
