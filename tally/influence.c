#include "tally/influence.h"

#include <math.h>

enum { FEWEST_IN_TAIL = 30 };

static const Interval unknown = {NAN, NAN};

/* Of (value - centre) / scale: its square, or with a `side` of 1 or -1 its part on that side. */
typedef struct {
    double centre;
    double scale;
    double side;
} Influence;

static double influence_at(Influence influence, double value) {
    double distance = (value - influence.centre) / influence.scale;
    return influence.side == 0 ? distance * distance : MAX(influence.side * distance, 0);
}

/* What the slabs say about the mean of an influence. */
typedef struct {
    double variance;
    double skewness;
    double blur;     /* that the bins may add to it, for a tail */
    double carriers; /* samples whose influence is not zero */
} Moments;

static double middle_of(const Slab *slab) {
    return slab_value_at(slab, 0.5);
}

static Moments moments_of(Sampled sampled, Influence influence) {
    size_t slab_count = 0;
    const Slab *slabs = distribution_slabs(sampled.distribution, &slab_count);
    double total = slabs[slab_count - 1].before + slabs[slab_count - 1].count;
    double mean = 0;
    for (const Slab *slab = slabs; slab < slabs + slab_count; slab++) {
        mean += influence_at(influence, middle_of(slab)) * (slab->count / total);
    }
    Moments moments = {};
    double cubes = 0;
    for (const Slab *slab = slabs; slab < slabs + slab_count; slab++) {
        double value = influence_at(influence, middle_of(slab));
        double each = slab->worth > 0 ? (value - mean) * (slab->count / slab->worth / total) : 0;
        moments.variance += slab->worth * each * each;
        cubes += slab->worth * each * each * each;
        moments.blur += value > 0 ? slab->blur / influence.scale * (slab->count / total) : 0;
        moments.carriers += value > 0 ? slab->worth : 0;
    }
    moments.skewness = moments.variance > 0 ? cubes / pow(moments.variance, 1.5) : 0;
    moments.variance *= layout_unit_length(sampled.layout); /* a pair may move as one */
    return moments;
}

static bool has_error_bars(Sampled sampled) {
    return sampled.estimate->standard_error > 0 && sampled.estimate->doubt != DOUBT_GROWING;
}

Interval influence_sd_interval(Sampled sampled, double confidence) {
    const Estimate *estimate = sampled.estimate;
    if (estimate->standard_error == 0) {
        return (Interval){0, 0};
    }
    if (!has_error_bars(sampled) || !(estimate->sd > 0)) {
        return unknown;
    }
    Moments moments = moments_of(sampled, (Influence){estimate->mean, estimate->sd, .side = 0});
    double units = (double)estimate->count / layout_unit_length(sampled.layout);
    Estimate ratio = {
        .mean = 1,
        /* The second term is all that is left where every sample is as far from the mean. */
        .standard_error = sqrt(moments.variance + 2 / (units * units)),
        .skewness = moments.skewness,
        .degrees = estimate->count - 1,
    };
    Interval variance = estimate_interval(&ratio, sampled.output, confidence);
    return (Interval){estimate->sd * sqrt(MAX(variance.low, 0)),
                      estimate->sd * sqrt(variance.high)};
}

/* A tail that is all one value is sure only if the output can go no further. */
static Interval interval_of_flat_tail(Sampled sampled, double level, double confidence) {
    double critical = interval_critical_value(confidence, UINT64_MAX);
    Interval quantile = distribution_quantile_interval(sampled.distribution, level, critical);
    double bound = level >= 0.5 ? sampled.output->greatest : sampled.output->least;
    return quantile.low == bound && quantile.high == bound ? quantile : unknown;
}

Interval influence_tail_interval(Sampled sampled, double level, double confidence) {
    const Estimate *estimate = sampled.estimate;
    if (estimate->standard_error == 0) {
        return (Interval){estimate->mean, estimate->mean};
    }
    if (!has_error_bars(sampled) || !(estimate->sd > 0)) {
        return unknown;
    }
    Influence excess = {distribution_quantile(sampled.distribution, level), estimate->sd,
                        level >= 0.5 ? 1 : -1};
    Moments moments = moments_of(sampled, excess);
    if (moments.carriers == 0) {
        return interval_of_flat_tail(sampled, level, confidence);
    }
    if (moments.carriers < FEWEST_IN_TAIL) {
        return unknown;
    }
    double unit = estimate->sd / MIN(level, 1 - level);
    Estimate tail = {
        .mean = distribution_tail_mean(sampled.distribution, level),
        .standard_error = unit * sqrt(moments.variance),
        .skewness = excess.side * moments.skewness,
        .degrees = (uint64_t)moments.carriers - 1,
    };
    Interval interval = estimate_interval(&tail, sampled.output, confidence);
    return (Interval){interval.low - unit * moments.blur, interval.high + unit * moments.blur};
}
