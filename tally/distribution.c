/* A rank runs from 0 to the count of samples, and the k-th least sample lies from k - 1 to k. */
#include "tally/distribution.h"

#include <math.h>

#include "tally/weighted.h"

struct Distribution {
    Slab *slabs;
    size_t slab_count;
    double count;
    double unit_length; /* so many samples may be worth only one */
    bool constant;
    bool weighted;
};

Distribution *distribution_read(Reading reading, const Output *output, const Estimate *estimate) {
    if (estimate->count == 0) {
        return nullptr;
    }
    g_autoptr(GArray) slabs = slabs_read(reading, output, estimate);
    if (slabs->len == 0) {
        return nullptr;
    }
    Distribution *distribution = g_new(Distribution, 1);
    distribution->slabs = g_array_steal(slabs, &distribution->slab_count);
    const Slab *last = &distribution->slabs[distribution->slab_count - 1];
    distribution->count = last->before + last->count;
    distribution->unit_length = layout_unit_length(reading.layout);
    distribution->constant = !output->random;
    distribution->weighted = is_weighted(reading.layout);
    return distribution;
}

void distribution_free(Distribution *distribution) {
    if (distribution) {
        g_free(distribution->slabs);
        g_free(distribution);
    }
}

const Slab *distribution_slabs(const Distribution *distribution, size_t *count) {
    *count = distribution->slab_count;
    return distribution->slabs;
}

/* The first slab that reaches the rank. */
static const Slab *slab_at(const Distribution *distribution, double rank) {
    size_t first = 0;
    size_t last = distribution->slab_count - 1;
    while (first < last) {
        size_t middle = (first + last) / 2;
        if (distribution->slabs[middle + 1].before >= rank) {
            last = middle;
        } else {
            first = middle + 1;
        }
    }
    return &distribution->slabs[first];
}

static double smooth_value(const Slab *slab, double rank) {
    double share = (rank - slab->before) / slab->count;
    return slab_value_at(slab, CLAMP(share, 0, 1));
}

static double snapped(const Slab *slab, double value) {
    double whole = round(value) + 0.0;
    return slab->whole ? CLAMP(whole, ceil(slab->low), floor(slab->high)) : value;
}

static double value_in(const Slab *slab, double rank) {
    return snapped(slab, smooth_value(slab, rank));
}

static double value_at(const Distribution *distribution, double rank) {
    return value_in(slab_at(distribution, rank), rank);
}

double distribution_quantile(const Distribution *distribution, double level) {
    return value_at(distribution, level * distribution->count);
}

/* The value at a rank, moved by its slab's blur in one direction. */
static double order_limit(const Distribution *distribution, double rank, double direction) {
    const Slab *slab = slab_at(distribution, rank);
    double value = smooth_value(slab, rank) + direction * slab->blur;
    return snapped(slab, CLAMP(value, slab->low, slab->high));
}

/* The share of the weight below a quantile has a standard error, which the ranks turn into values
   (Woodruff, 1952). */
static Interval weighted_interval(const Distribution *distribution, double level, double critical) {
    double rank = level * distribution->count;
    double below = 0; /* sums of squared weights */
    double above = 0;
    for (size_t i = 0; i < distribution->slab_count; i++) {
        const Slab *slab = &distribution->slabs[i];
        double squares = slab->worth > 0 ? slab->count * (slab->count / slab->worth) : 0;
        double part = slab->count > 0 ? CLAMP((rank - slab->before) / slab->count, 0, 1) : 0;
        below += part * squares;
        above += (1 - part) * squares;
    }
    double rest = distribution->count - rank;
    double least = MAX(FEWEST_EFFECTIVE, critical * critical);
    if (!(rank * rank > least * below && rest * rest > least * above)) {
        return (Interval){NAN, NAN};
    }
    double reach = critical * sqrt(level * level * above + (1 - level) * (1 - level) * below);
    return (Interval){order_limit(distribution, rank - reach, -1),
                      order_limit(distribution, rank + reach, 1)};
}

Interval distribution_quantile_interval(const Distribution *distribution, double level,
                                        double critical) {
    if (distribution->constant) {
        return (Interval){distribution->slabs[0].low, distribution->slabs[0].low};
    }
    if (distribution->weighted) {
        return weighted_interval(distribution, level, critical);
    }
    double rank = level * distribution->count;
    double reach = critical * sqrt(distribution->unit_length * rank * (1 - level));
    double lower = floor(rank + 0.5 - reach);
    double upper = ceil(rank + 0.5 + reach);
    if (lower < 1 || upper > distribution->count) {
        return (Interval){NAN, NAN};
    }
    return (Interval){order_limit(distribution, lower - 0.5, -1),
                      order_limit(distribution, upper - 0.5, 1)};
}

/* Simpson's rule over the ranks, which takes in the tilt. */
static double mean_in(const Slab *slab, double from, double to) {
    double middle = smooth_value(slab, (from + to) / 2);
    return middle + ((smooth_value(slab, from) - middle) + (smooth_value(slab, to) - middle)) / 6;
}

double distribution_tail_mean(const Distribution *distribution, double level) {
    double rank = level * distribution->count;
    double start = level >= 0.5 ? rank : 0;
    double end = level >= 0.5 ? distribution->count : rank;
    double quantile = value_at(distribution, rank);
    double excess = 0;
    for (size_t i = 0; i < distribution->slab_count; i++) {
        const Slab *slab = &distribution->slabs[i];
        double from = MAX(slab->before, start);
        double to = MIN(slab->before + slab->count, end);
        if (from < to) {
            excess += (mean_in(slab, from, to) - quantile) * ((to - from) / (end - start));
        }
    }
    return quantile + excess;
}

/* It is tried from the start of each slab, and up to the very end. */
Interval distribution_shortest(const Distribution *distribution, double coverage, double *level) {
    double held = coverage * distribution->count;
    double last_start = distribution->count - held;
    Interval best = {value_at(distribution, last_start), value_at(distribution, INFINITY)};
    *level = 1 - coverage;
    for (size_t i = 0; i < distribution->slab_count; i++) {
        const Slab *slab = &distribution->slabs[i];
        if (slab->before > last_start) {
            break;
        }
        Interval tried = {value_in(slab, 0), value_at(distribution, slab->before + held)};
        if (tried.high - tried.low < best.high - best.low) {
            best = tried;
            *level = slab->before / distribution->count;
        }
    }
    return best;
}

double distribution_count_below(const Distribution *distribution, double value) {
    for (size_t i = 0; i < distribution->slab_count; i++) {
        const Slab *slab = &distribution->slabs[i];
        double edge = slab->whole ? ceil(value) - 0.5 : value;
        if (edge <= slab->low) {
            return slab->before;
        }
        if (edge < slab->high) {
            return slab->before + slab->count * slab_share_below(slab, edge);
        }
    }
    return distribution->count;
}
