#include "tally/pivot.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/bits.h"

enum {
    LARGEST_SCALE = 1022,
    /* A stream can sum the squares of deviations up to 2^450, and down to about 2^-500. */
    HEADROOM = 450,
    /* Bounds wider than this say nothing: to make room for them would lose values near 1. */
    WIDEST_USEFUL_BOUND = 2 * HEADROOM,
};

Glimpse glimpse_read(const Tally *pilot, uint32_t first_cell, uint32_t samples) {
    Glimpse glimpse = {.values = g_new(double, samples)};
    for (uint32_t i = 0; i < samples; i++) {
        double value = tally_extreme(pilot, BANK_PILOT, first_cell + i);
        if (isfinite(value)) {
            glimpse.values[glimpse.count++] = value + 0.0; /* -0 and 0 would sort either way */
        }
    }
    if (glimpse.count > 0) {
        qsort(glimpse.values, glimpse.count, sizeof(double), compare_doubles);
    }
    return glimpse;
}

void glimpse_clear(Glimpse *glimpse) {
    g_free(glimpse->values);
}

static double reach(double pivot, double least, double greatest) {
    return MAX(pivot - least, greatest - pivot);
}

/* 0 if the pilot saw one value or none. */
static double seen_reach(const Output *output, const Glimpse *glimpse) {
    const double *values = glimpse->values;
    return glimpse->count > 0 ? reach(output->pivot, values[0], values[glimpse->count - 1]) : 0;
}

/* 0 if the bounds say nothing. */
static double proved_reach(const Output *output) {
    double bound = reach(output->pivot, output->least, output->greatest);
    return bound > 0 && isfinite(bound) && ilogb(bound) <= WIDEST_USEFUL_BOUND ? bound : 0;
}

double pivot_usual_reach(const Output *output, const Glimpse *glimpse) {
    const double guesses[] = {seen_reach(output, glimpse), proved_reach(output),
                              fabs(output->pivot)};
    for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++) {
        if (guesses[i] > 0) {
            return MIN(guesses[i], DBL_MAX);
        }
    }
    return 1;
}

void pivot_choose(Output *output, const Glimpse *glimpse) {
    /* The median is one of the values, so that samples on an atom do not count as moved. */
    double pivot = glimpse->count > 0 ? glimpse->values[(glimpse->count - 1) / 2]
                                      : CLAMP(0, output->least, output->greatest);
    output->pivot = isfinite(pivot) ? pivot : 0;

    /* Spread that the pilot missed is rare, and may be of any size that the bounds allow, so the
       bound goes at the top of what can be squared. */
    bool from_bound = seen_reach(output, glimpse) == 0 && proved_reach(output) > 0;
    int scale = ilogb(pivot_usual_reach(output, glimpse)) - (from_bound ? HEADROOM : 0);
    output->scale = CLAMP(scale, -LARGEST_SCALE, LARGEST_SCALE);
}
