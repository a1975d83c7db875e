#include "tally/estimate.h"

#include <float.h>
#include <math.h>

#include "tally/deviation.h"
#include "tally/regression.h"
#include "tally/tail.h"
#include "tally/weighted.h"

/* Below this a deviation's square loses bits. */
#define SMALLEST_DEVIATION 0x1p-500

static void read_yes_no(Estimate *estimate, Reading reading, const Output *output) {
    estimate->hits = MIN(reading_total(reading, BANK_HITS, output->slot), estimate->count);
    uint64_t misses = estimate->count - estimate->hits;
    double first = estimate->hits > 0 ? output->yes_value : 0;
    double second = misses > 0 ? 0 : output->yes_value;
    double count = (double)estimate->count;
    double share = (double)estimate->hits / count;
    estimate->moved = MIN(estimate->hits, misses);
    estimate->min = MIN(first, second);
    estimate->max = MAX(first, second);
    estimate->mean = share * output->yes_value + 0.0;
    estimate->sd = fabs(output->yes_value) * sqrt(share * (double)misses / (count - 1));
}

/* The pivot is a median, so it is within about one sd of the mean and the subtraction here costs
   about one bit. Where that does not hold, the result is NaN. */
static double sd_from_sums(Reading reading, const Output *output, double offset, double count) {
    double mean_square = reading_sum_over(reading, BANK_SQUARES, output->slot, count);
    double variance = fma(-offset, offset, mean_square);
    bool sound = mean_square >= SMALLEST_DEVIATION * SMALLEST_DEVIATION &&
                 variance > mean_square * SMALLEST_VARIANCE_SHARE;
    return sound ? deviation_unscaled(output, sqrt(variance * (count / (count - 1)))) : NAN;
}

static void read_sums(Estimate *estimate, Reading reading, const Output *output) {
    estimate->moved = reading_count(reading, BANK_MOVED, output->slot);
    estimate->min = reading_extreme(reading, BANK_MIN, output->slot);
    estimate->max = reading_extreme(reading, BANK_MAX, output->slot);
    if (estimate->min == estimate->max) {
        estimate->mean = estimate->min;
        estimate->sd = estimate->count > 1 ? 0 : NAN;
        return;
    }
    double offset = deviation_mean(reading, output, (double)estimate->count);
    double mean = output->pivot + deviation_unscaled(output, offset);
    estimate->mean = CLAMP(mean, estimate->min, estimate->max);
    estimate->sd = sd_from_sums(reading, output, offset, (double)estimate->count);
}

static void add_random_error(Estimate *estimate, const Output *output) {
    double count = (double)estimate->count;
    estimate->binomial = output->yes_no;
    estimate->degrees = estimate->count - 1;
    /* With no hit, or no miss, the error is not zero: give what a single one would make it. */
    estimate->standard_error =
        estimate->sd > 0 ? estimate->sd / sqrt(count) : fabs(output->yes_value) / count;
}

/* The standard error and its skewness, from how the replicates differ. Under `skip` or a condition
   their counts differ too. */
static void compare_replicates(Estimate *estimate, Reading reading, const Output *output) {
    double replicates = reading.layout->replicates;
    double usual_count = (double)estimate->count / replicates;
    double mean = deviation_mean(reading, output, (double)estimate->count);
    double spread = estimate->sd / deviation_unscaled(output, 1);
    double squares = 0;
    double cubes = 0;
    for (uint32_t i = 0; i < reading.layout->replicates; i++) {
        uint64_t count = reading_counted(reading, output, i);
        double expected = mean * ((double)count / usual_count);
        double residual = (deviation_sum_over(reading, output, i, usual_count) - expected) / spread;
        squares += residual * residual;
        cubes += residual * residual * residual;
    }
    estimate->standard_error = estimate->sd * sqrt(squares / (replicates * (replicates - 1)));
    estimate->skewness = squares > 0 ? cubes / (squares * sqrt(squares)) : 0;
}

/* Replicates of a step can all agree by chance, so theirs is at least the error of one sample on
   the wrong side. No error is below the rounding of the sums, or the bias of the draws. */
static void add_replicated_error(Estimate *estimate, Reading reading, const Output *output) {
    compare_replicates(estimate, reading, output);
    double error = estimate->standard_error;
    double rounding = DBL_EPSILON * MAX(fabs(estimate->mean), estimate->sd);
    if (output->yes_no || error <= rounding) {
        error = MAX(error, (estimate->max - estimate->min) / (double)estimate->count);
    }
    double size = output->yes_no ? fabs(output->yes_value) : estimate->sd;
    estimate->standard_error = MAX(error, rounding) + reading.layout->draw_bias * size;
    estimate->degrees = reading.layout->replicates - 1;
}

/* A few hits keep their exact interval, as if each pair were one trial. */
static void add_paired_error(Estimate *estimate, Reading reading, const Output *output) {
    estimate->plain_error = estimate->standard_error;
    if (output->yes_no && estimate->moved < 2 * (uint64_t)ENOUGH_MOVED) {
        estimate->standard_error *= estimate->moved > 0 ? M_SQRT2 : 2;
        return;
    }
    g_auto(Blend) blend = {};
    blend_add(&blend, reading, output, estimate, 1);
    estimate_take_spread(estimate, blend_spread(&blend));
}

static Doubt doubt_in_error(Estimate *estimate, Reading reading, const Output *output) {
    if (output->yes_no) {
        bool few = estimate->moved < ENOUGH_MOVED && estimate->moved <= estimate->count / 10;
        return few ? DOUBT_FEW_HITS : DOUBT_NONE;
    }
    if (estimate->moved < ENOUGH_MOVED && estimate->moved < estimate->count / 2) {
        return DOUBT_FEW_MOVED;
    }
    return tail_doubt(estimate, reading, output, &estimate->unsettled);
}

static Doubt add_error(Estimate *estimate, Reading reading, const Output *output) {
    Design design = reading.layout->design;
    if (!output->random) {
        estimate->sd = 0;
        estimate->standard_error = design == DESIGN_GRID ? NAN : 0;
        return DOUBT_NONE;
    }
    if (design == DESIGN_GRID) {
        return DOUBT_NONE;
    }
    if (estimate->count < 2 * (uint64_t)layout_unit_length(reading.layout)) {
        return DOUBT_ONE_SAMPLE;
    }
    if (!isfinite(estimate->sd)) {
        return DOUBT_OUT_OF_RANGE;
    }
    if (estimate->sd == 0 && !output->yes_no) {
        return DOUBT_NO_SPREAD;
    }
    if (design == DESIGN_RANDOM || estimate->sd == 0) {
        add_random_error(estimate, output);
    } else if (reading.layout->replicates > 1) {
        add_replicated_error(estimate, reading, output);
    } else {
        return DOUBT_ONE_REPLICATE;
    }
    if (estimate->paired) {
        add_paired_error(estimate, reading, output);
    }
    return doubt_in_error(estimate, reading, output);
}

Estimate estimate_uncontrolled(Reading reading, const Output *output) {
    Estimate estimate = {
        .mean = NAN,
        .sd = NAN,
        .standard_error = NAN,
        .min = NAN,
        .max = NAN,
        .paired = reading.layout->antithetic,
        .count = reading_all_counted(reading, output),
        .doubt = output->condition > 0 ? DOUBT_NEVER_GIVEN : DOUBT_NO_SAMPLES,
    };
    if (estimate.count == 0) {
        return estimate;
    }
    if (is_weighted(reading.layout)) {
        weighted_read(&estimate, reading, output);
        return estimate;
    }
    if (output->yes_no) {
        read_yes_no(&estimate, reading, output);
    } else {
        read_sums(&estimate, reading, output);
    }
    estimate.doubt = add_error(&estimate, reading, output);
    return estimate;
}

Estimate estimate_output(Reading reading, const Output *output) {
    Estimate estimate = estimate_uncontrolled(reading, output);
    if (output->control_count > 0) {
        g_auto(Blend) blend = {};
        regression_apply(&estimate, reading, output, &blend);
    }
    return estimate;
}

static double unit_length_of(const Estimate *estimate) {
    return estimate->paired ? 2 : 1;
}

static Interval interval_of_share(const Estimate *estimate, double confidence) {
    if (!estimate->paired) {
        return interval_binomial(estimate->hits, estimate->count, confidence);
    }
    uint64_t pairs = (estimate->count + 1) / 2;
    return (Interval){interval_binomial(estimate->hits / 2, pairs, confidence).low,
                      interval_binomial((estimate->hits + 1) / 2, pairs, confidence).high};
}

/* Where one point of each replicate falls far out in a tail, their means are skewed, and Student's
   interval is too short on that side by this much (Johnson, 1978). */
static double skew_allowance(const Estimate *estimate, double critical) {
    return estimate->skewness / 6 * (1 + 2 * critical * critical) * estimate->standard_error;
}

static Interval student_interval(const Estimate *estimate, double confidence) {
    double critical = interval_student(0, 1, estimate->degrees + 1, confidence).high;
    double reach = critical * estimate->standard_error;
    double allowance = skew_allowance(estimate, critical);
    return (Interval){.low = estimate->mean - reach + MIN(allowance, 0),
                      .high = estimate->mean + reach + MAX(allowance, 0)};
}

Interval estimate_interval(const Estimate *estimate, const Output *output, double confidence) {
    double mean = estimate->mean;
    if (estimate->degrees == 0) {
        return (Interval){mean - estimate->standard_error, mean + estimate->standard_error};
    }
    if (!estimate->binomial) {
        return student_interval(estimate, confidence);
    }
    Interval share = interval_of_share(estimate, confidence);
    double first = share.low * output->yes_value + 0.0;
    double second = share.high * output->yes_value + 0.0;
    return (Interval){.low = MIN(first, second), .high = MAX(first, second)};
}

/* From ENOUGH_MOVED hits on, the exact binomial interval is wider than Student's by less than the
   hits that are added here. */
double estimate_reach(const Estimate *estimate, const Output *output, double critical) {
    double spare_hits =
        estimate->binomial ? unit_length_of(estimate) * (1 + critical * critical / 8) : 0;
    return critical * estimate->standard_error + fabs(skew_allowance(estimate, critical)) / 2 +
           spare_hits * fabs(output->yes_value) / (double)estimate->count;
}

/* The fourth moment is at most the variance times the furthest sample's square. */
double estimate_sd_error(const Estimate *estimate) {
    if (estimate->effective > 0) {
        return estimate->sd_error;
    }
    double furthest = MAX(estimate->max - estimate->mean, estimate->mean - estimate->min);
    return furthest / (2 * sqrt((double)estimate->count / unit_length_of(estimate)));
}

static double divisor_of(Reading reading, const Output *output) {
    double divisor = 0;
    for (uint32_t i = 0; i < reading.layout->replicates; i++) {
        divisor += deviation_divisor(reading, output, i);
    }
    return divisor;
}

double estimate_correlation(Reading reading, const Estimate *estimates, uint32_t first,
                            uint32_t second) {
    const Output *one = &reading.layout->outputs[first];
    const Output *other = &reading.layout->outputs[second];
    if (one->condition != other->condition) {
        return NAN;
    }
    if (estimates[first].sd == 0 || estimates[second].sd == 0) {
        return 0;
    }
    uint64_t count = estimates[first].count;
    uint32_t cell = product_cell(MIN(first, second), MAX(first, second));
    double divisor = divisor_of(reading, is_ratio(reading.layout, other) ? other : one);
    double covariance = fma(-deviation_mean(reading, one, divisor_of(reading, one)),
                            deviation_mean(reading, other, divisor_of(reading, other)),
                            reading_sum_over(reading, BANK_PRODUCTS, cell, divisor));
    double spreads = (estimates[first].sd / deviation_unscaled(one, 1)) *
                     (estimates[second].sd / deviation_unscaled(other, 1));
    double correlation = covariance / spreads * ((double)count / (double)(count - 1));
    return CLAMP(correlation, -1, 1);
}
