#include "tally/estimate.h"

#include <math.h>

enum { ENOUGH_MOVED = 100 };

/* Below this a deviation's square loses bits. */
#define SMALLEST_DEVIATION 0x1p-500

/* A variance that is a smaller share of the mean square is mostly the streams' rounding. */
#define SMALLEST_VARIANCE_SHARE 0x1p-40

static void read_yes_no(Estimate *estimate, const Output *output, const Tally *tally) {
    estimate->hits = MIN(tally_count(tally, BANK_HITS, output->slot), estimate->count);
    double first = estimate->hits > 0 ? output->yes_value : 0;
    double second = estimate->hits < estimate->count ? 0 : output->yes_value;
    estimate->min = MIN(first, second);
    estimate->max = MAX(first, second);
    estimate->mean = (double)estimate->hits / (double)estimate->count * output->yes_value + 0.0;
}

static void read_sums(Estimate *estimate, const Output *output, const Tally *tally) {
    estimate->min = tally_extreme(tally, BANK_MIN, output->slot) + 0.0;
    estimate->max = tally_extreme(tally, BANK_MAX, output->slot) + 0.0;
    double offset = tally_sum_over(tally, BANK_SUM, output->slot, (double)estimate->count);
    double mean = output->pivot + ldexp(offset, output->scale);
    bool constant = estimate->min == estimate->max;
    estimate->mean = constant ? estimate->min : CLAMP(mean, estimate->min, estimate->max);
}

static void add_binomial_error(Estimate *estimate, double yes_value, double confidence) {
    double count = (double)estimate->count;
    double hits = (double)estimate->hits;
    double misses = (double)(estimate->count - estimate->hits);
    double sd = sqrt(hits / count * misses / (count - 1));
    estimate->sd = fabs(yes_value) * sd;
    /* With no hit, or no miss, the error is not zero: give what a single one would make it. */
    estimate->standard_error = fabs(yes_value) * (sd > 0 ? sd / sqrt(count) : 1 / count);

    Interval share = interval_binomial(estimate->hits, estimate->count, confidence);
    double first = share.low * yes_value + 0.0;
    double second = share.high * yes_value + 0.0;
    estimate->interval = (Interval){.low = MIN(first, second), .high = MAX(first, second)};
}

/* The pivot is a median, so it is within about one sd of the mean and the subtraction here costs
   about one bit. Where that does not hold, the result is NaN. */
static double sd_from_sums(const Estimate *estimate, const Output *output, const Tally *tally) {
    double count = (double)estimate->count;
    double offset = tally_sum_over(tally, BANK_SUM, output->slot, count);
    double mean_square = tally_sum_over(tally, BANK_SQUARES, output->slot, count);
    double variance = fma(-offset, offset, mean_square);
    bool sound = mean_square >= SMALLEST_DEVIATION * SMALLEST_DEVIATION &&
                 variance > mean_square * SMALLEST_VARIANCE_SHARE;
    return sound ? ldexp(sqrt(variance * (count / (count - 1))), output->scale) : NAN;
}

static Doubt add_student_error(Estimate *estimate, const Output *output, const Tally *tally,
                               double confidence) {
    if (estimate->min == estimate->max) {
        estimate->sd = 0;
        return DOUBT_NO_SPREAD;
    }
    double sd = sd_from_sums(estimate, output, tally);
    if (!isfinite(sd)) {
        return DOUBT_OUT_OF_RANGE;
    }
    estimate->sd = sd;
    estimate->standard_error = sd / sqrt((double)estimate->count);
    estimate->interval =
        interval_student(estimate->mean, estimate->standard_error, estimate->count, confidence);

    uint64_t moved = tally_count(tally, BANK_MOVED, output->slot);
    return moved < ENOUGH_MOVED && moved < estimate->count / 2 ? DOUBT_FEW_MOVED : DOUBT_NONE;
}

static Doubt add_error(Estimate *estimate, const Output *output, const Tally *tally,
                       double confidence) {
    if (!output->random) {
        estimate->sd = 0;
        estimate->standard_error = 0;
        estimate->interval = (Interval){.low = estimate->mean, .high = estimate->mean};
        return DOUBT_NONE;
    }
    if (estimate->count == 1) {
        return DOUBT_ONE_SAMPLE;
    }
    if (output->yes_no) {
        add_binomial_error(estimate, output->yes_value, confidence);
        return DOUBT_NONE;
    }
    return add_student_error(estimate, output, tally, confidence);
}

Estimate estimate_output(const Output *output, const Tally *tally, double confidence) {
    Estimate estimate = {
        .mean = NAN,
        .sd = NAN,
        .standard_error = NAN,
        .interval = {.low = NAN, .high = NAN},
        .min = NAN,
        .max = NAN,
        .doubt = DOUBT_NO_SAMPLES,
    };
    uint64_t attempted = tally_count(tally, BANK_SAMPLES, 0);
    uint64_t invalid = tally_count(tally, BANK_INVALID, 0);
    if (attempted <= invalid) {
        return estimate;
    }
    estimate.count = attempted - invalid;
    if (output->yes_no) {
        read_yes_no(&estimate, output, tally);
    } else {
        read_sums(&estimate, output, tally);
    }
    estimate.doubt = add_error(&estimate, output, tally, confidence);
    return estimate;
}
