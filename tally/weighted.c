#include "tally/weighted.h"

#include <float.h>
#include <math.h>

#include "tally/tail.h"

/* With fewer streams, the error is taken as if there were no strata, which overstates it. */
enum { FEWEST_STREAMS = 16 };

/* Of the variance. If one sample carries this much, there is no error bar. */
#define OVERWHELMING_SHARE 0.5

typedef struct {
    Reading reading;
    const Output *output;
    double u;
    double v;
    double ratio; /* the mean of d */
} Sums;

static double sum_in(const Sums *sums, uint32_t cell) {
    uint32_t first = sums->output->slot * (WEIGHT_V + sums->reading.layout->replicates);
    return reading_sum_over(sums->reading, BANK_WEIGHTS, first + cell, 1);
}

static double u_of_replicate(const Sums *sums, uint32_t replicate) {
    uint32_t first = sums->output->slot * sums->reading.layout->replicates;
    return reading_sum_over(sums->reading, BANK_SUM, first + replicate, 1);
}

static double squares_of_u(const Sums *sums) {
    return reading_sum_over(sums->reading, BANK_SQUARES, sums->output->slot, 1);
}

static Sums sums_of(Reading reading, const Output *output) {
    Sums sums = {reading, .output = output};
    for (uint32_t i = 0; i < reading.layout->replicates; i++) {
        sums.u += u_of_replicate(&sums, i);
        sums.v += sum_in(&sums, WEIGHT_V + i);
    }
    sums.ratio = sums.v > 0 ? sums.u / sums.v : NAN;
    return sums;
}

/* From the sums over `units` independent parts, each of whose u is about the ratio times its v. */
static double error_of_ratio(const Sums *sums, double uu, double uv, double vv, double units) {
    double squares = uu - sums->ratio * (2 * uv - sums->ratio * vv);
    return sqrt(MAX(squares, 16 * DBL_EPSILON * uu) * (units / (units - 1))) / sums->v;
}

static double error_of_replicates(Estimate *estimate, const Sums *sums) {
    double replicates = sums->reading.layout->replicates;
    double unit = sqrt(squares_of_u(sums));
    double squares = 0;
    double cubes = 0;
    for (uint32_t i = 0; i < sums->reading.layout->replicates; i++) {
        double expected = sums->ratio * sum_in(sums, WEIGHT_V + i);
        double residual = (u_of_replicate(sums, i) - expected) / unit;
        squares += residual * residual;
        cubes += residual * residual * residual;
    }
    estimate->skewness = squares > 0 ? cubes / (squares * sqrt(squares)) : 0;
    estimate->degrees = sums->reading.layout->replicates - 1;
    return unit * sqrt(squares * replicates / (replicates - 1)) / sums->v;
}

/* Evenly spread samples of a step can all agree by chance, so their error is at least that of one
   sample on the wrong side. */
static double error_of_one_sample(const Sums *sums) {
    double least = reading_extreme(sums->reading, BANK_MIN, sums->output->slot);
    double greatest = reading_extreme(sums->reading, BANK_MAX, sums->output->slot);
    return ldexp(greatest - least, -sums->output->scale) / sums->v;
}

/* In units of d. */
static double error_of_mean(Estimate *estimate, const Sums *sums) {
    const Layout *layout = sums->reading.layout;
    if (layout->design == DESIGN_REPLICATED) {
        double error = error_of_replicates(estimate, sums);
        return sums->output->yes_value != 0 ? MAX(error, error_of_one_sample(sums)) : error;
    }
    double streams = sum_in(sums, WEIGHT_STREAMS);
    if (layout->weighting.in_strata && streams >= FEWEST_STREAMS) {
        estimate->degrees = (uint64_t)streams - 1;
        double error =
            error_of_ratio(sums, sum_in(sums, WEIGHT_STREAM_UU), sum_in(sums, WEIGHT_STREAM_UV),
                           sum_in(sums, WEIGHT_STREAM_VV), streams);
        return MAX(error, error_of_one_sample(sums));
    }
    estimate->degrees = (uint64_t)estimate->effective - 1;
    return error_of_ratio(sums, squares_of_u(sums), sum_in(sums, WEIGHT_UV),
                          sum_in(sums, WEIGHT_VV), (double)estimate->count);
}

/* The weights of an event are bounded, so its variance cannot keep growing. */
static Doubt doubt_in_weights(Estimate *estimate, const Sums *sums) {
    const Output *output = sums->output;
    double count = (double)estimate->count;
    double mean = sums->u / count;
    Estimate weighted = {
        .count = estimate->count,
        .mean = output->pivot + ldexp(mean, output->scale),
        .sd = ldexp(sqrt(MAX(squares_of_u(sums) / count - mean * mean, 0)), output->scale),
        .min = reading_extreme(sums->reading, BANK_MIN, output->slot),
        .max = reading_extreme(sums->reading, BANK_MAX, output->slot),
    };
    if (!(weighted.sd > 0)) {
        return DOUBT_NONE;
    }
    Doubt doubt = tail_doubt(&weighted, sums->reading, output, &estimate->unsettled);
    double furthest = MAX(weighted.max - weighted.mean, weighted.mean - weighted.min) / weighted.sd;
    double share = furthest * furthest / count;
    if (doubt == DOUBT_NONE) {
        return doubt;
    }
    if (share > OVERWHELMING_SHARE || (doubt == DOUBT_GROWING && output->yes_value == 0)) {
        return DOUBT_UNEVEN_WEIGHTS;
    }
    return share > DOMINANT_SHARE ? DOUBT_DOMINATED : DOUBT_NONE;
}

static Doubt add_error(Estimate *estimate, const Sums *sums) {
    const Layout *layout = sums->reading.layout;
    if (layout->design == DESIGN_GRID) {
        return DOUBT_NONE;
    }
    if (estimate->min == estimate->max && estimate->min == sums->output->pivot) {
        return DOUBT_NO_SPREAD;
    }
    if (layout->design == DESIGN_REPLICATED && layout->replicates == 1) {
        return DOUBT_ONE_REPLICATE;
    }
    bool has_enough = estimate->effective >= FEWEST_EFFECTIVE && sums->v > 0;
    Doubt doubt = has_enough ? doubt_in_weights(estimate, sums) : DOUBT_UNEVEN_WEIGHTS;
    if (doubt == DOUBT_UNEVEN_WEIGHTS) {
        return doubt;
    }
    int scale = sums->output->scale;
    double error = error_of_mean(estimate, sums);
    error += (layout->draw_bias + DBL_EPSILON) * sum_in(sums, WEIGHT_SIZES) / sums->v;
    estimate->standard_error = ldexp(error, scale);

    double of_variance =
        sqrt(sum_in(sums, WEIGHT_SPREAD_SQUARES)) / sums->v + 2 * fabs(sums->ratio) * error;
    estimate->sd_error = ldexp(of_variance, scale) / (2 * ldexp(estimate->sd, -scale));
    return doubt;
}

static void read_counts(Estimate *estimate, const Sums *sums) {
    const Output *output = sums->output;
    uint32_t extremes = output->slot * UNWEIGHTED_CELLS;
    estimate->min = reading_extreme(sums->reading, BANK_UNWEIGHTED, extremes + UNWEIGHTED_LEAST);
    estimate->max =
        0 - reading_extreme(sums->reading, BANK_UNWEIGHTED, extremes + UNWEIGHTED_NEGATED);
    estimate->moved = MIN(reading_count(sums->reading, BANK_MOVED, output->slot), estimate->count);
    estimate->hits = output->pivot == 0 ? estimate->moved : estimate->count - estimate->moved;
    double sizes = sum_in(sums, WEIGHT_SIZES);
    double effective = sizes > 0 ? sizes * (sizes / squares_of_u(sums)) : 0;
    estimate->effective = MIN(effective, (double)estimate->count);
}

void weighted_read(Estimate *estimate, Reading reading, const Output *output) {
    Sums sums = sums_of(reading, output);
    read_counts(estimate, &sums);
    if (!output->random) {
        estimate->mean = estimate->min;
        estimate->sd = 0;
        estimate->standard_error = reading.layout->design == DESIGN_GRID ? NAN : 0;
        estimate->doubt = DOUBT_NONE;
        return;
    }
    double mean = output->pivot + ldexp(sums.ratio, output->scale);
    double variance = sum_in(&sums, WEIGHT_SPREAD) / sums.v - sums.ratio * sums.ratio;
    estimate->mean = CLAMP(mean, output->least, output->greatest);
    estimate->sd = variance >= 0 ? ldexp(sqrt(variance), output->scale) : NAN;
    estimate->doubt = add_error(estimate, &sums);
}
