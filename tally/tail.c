/* Where P(|x| > t) falls as t^-a, the variance is infinite for a <= 2, and takes very long to
   settle just above that. Hill's estimate of a is one over the mean logarithm of how far the
   greatest values exceed a threshold. The streams' peaks stand in for the greatest values. */
#include "tally/tail.h"

#include <math.h>

#include "base/bits.h"

enum { LEAST_PEAKS = 16, MOST_PEAKS = 512, PEAKS_PER_TAIL_PEAK = 16 };

#define HEAVIEST_SOUND_INDEX 2.4

/* Standard errors. A tolerance looks at every checkpoint, so one lucky look must not be enough. */
#define SURE_ERRORS 4

/* Shares of the variance that the furthest sample carries. Under an infinite variance it is almost
   never below the first. Among few samples each has a large share, so it must also be many times
   the average. */
#define SUSPECT_SHARE 0.003
#define DOMINANT_MULTIPLE 30

/* Bins wrap around, so they are counted down from that of the greatest peak. */
static uint64_t peaks_at(Reading reading, const Output *output, uint64_t top, uint32_t depth) {
    uint32_t bin = (top - depth) % PEAK_BINS;
    return reading_count(reading, BANK_PEAKS, output->slot * PEAK_BINS + bin);
}

/* Both are NaN while there are too few peaks. */
typedef struct {
    double index;
    double least; /* that it may well be */
} TailIndex;

static TailIndex tail_index(const Estimate *estimate, Reading reading, const Output *output) {
    double greatest = MAX(estimate->max - output->pivot, output->pivot - estimate->min);
    uint64_t top = bits_of_double(greatest) >> PEAK_SHIFT;
    uint64_t all = 0;
    for (uint32_t depth = 0; depth < PEAK_BINS; depth++) {
        all += peaks_at(reading, output, top, depth);
    }
    uint64_t wanted = MIN(all / PEAKS_PER_TAIL_PEAK, MOST_PEAKS);
    if (wanted < LEAST_PEAKS) {
        return (TailIndex){NAN, NAN};
    }
    uint64_t taken = 0;
    double excess = 0; /* in bins, of all that are taken, over the foot of the last bin */
    for (uint32_t depth = 0; taken < wanted; depth++) {
        uint64_t count = peaks_at(reading, output, top, depth);
        excess += (double)taken + (double)count / 2;
        taken += count;
    }
    double mean_log_excess = excess / (double)taken * (M_LN2 / (1 << PEAK_BITS));
    double index = 1 / mean_log_excess;
    return (TailIndex){index, index / (1 + SURE_ERRORS / sqrt((double)taken))};
}

Doubt tail_doubt(const Estimate *estimate, Reading reading, const Output *output, bool *unsettled) {
    double furthest = MAX(estimate->max - estimate->mean, estimate->mean - estimate->min);
    double multiple = (furthest / estimate->sd) * (furthest / estimate->sd);
    double share = multiple / (double)(estimate->count - 1);
    if (multiple < DOMINANT_MULTIPLE || share < SUSPECT_SHARE) {
        return DOUBT_NONE;
    }
    TailIndex tail = tail_index(estimate, reading, output);
    *unsettled = !(tail.least > 2);
    if (tail.index < HEAVIEST_SOUND_INDEX) {
        return DOUBT_GROWING;
    }
    return share > DOMINANT_SHARE ? DOUBT_DOMINATED : DOUBT_NONE;
}
