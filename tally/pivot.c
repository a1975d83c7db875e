#include "tally/pivot.h"

#include <math.h>
#include <stdlib.h>

enum {
    LARGEST_SCALE = 1022,
    /* A stream can sum the squares of deviations up to 2^450, and down to about 2^-500. */
    HEADROOM = 450,
    /* Bounds wider than this say nothing: to make room for them would lose values near 1. */
    WIDEST_USEFUL_BOUND = 2 * HEADROOM,
};

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static size_t read_sorted(const Tally *pilot, uint32_t slot, uint32_t samples, double *values) {
    size_t count = 0;
    for (uint32_t i = 0; i < samples; i++) {
        double value = tally_extreme(pilot, BANK_PILOT, slot * samples + i);
        if (isfinite(value)) {
            values[count++] = value + 0.0; /* -0 and 0 would sort either way */
        }
    }
    if (count > 0) {
        qsort(values, count, sizeof *values, compare_doubles);
    }
    return count;
}

static double reach(double pivot, double least, double greatest) {
    return MAX(pivot - least, greatest - pivot);
}

/* The pilot saw one value or none. Any spread is rare, and may be of any size that the bounds
   allow, so the bound goes at the top of what can be squared. */
static int scale_unseen(const Output *output) {
    double bound = reach(output->pivot, output->least, output->greatest);
    if (bound > 0 && isfinite(bound) && ilogb(bound) <= WIDEST_USEFUL_BOUND) {
        return ilogb(bound) - HEADROOM;
    }
    return output->pivot == 0 ? 0 : ilogb(output->pivot);
}

void pivot_choose(Output *output, const Tally *pilot, uint32_t pilot_samples) {
    if (output->yes_no) {
        return;
    }
    g_autofree double *values = g_new(double, pilot_samples);
    size_t count = read_sorted(pilot, output->slot, pilot_samples, values);

    /* The median is one of the values, so that samples on an atom do not count as moved. */
    double pivot = count > 0 ? values[(count - 1) / 2] : CLAMP(0, output->least, output->greatest);
    output->pivot = isfinite(pivot) ? pivot : 0;

    double spread = count > 0 ? reach(output->pivot, values[0], values[count - 1]) : 0;
    int scale = spread > 0 ? ilogb(spread) : scale_unseen(output);
    output->scale = CLAMP(scale, -LARGEST_SCALE, LARGEST_SCALE);
}
