/* What a job's tally says about one output. A figure that the samples cannot support is NaN,
   never a guess, and `doubt` says why. */
#pragma once

#include "base/outputs.h"
#include "tally/interval.h"
#include "tally/tally.h"

typedef enum {
    DOUBT_NONE,
    DOUBT_NO_SAMPLES,
    DOUBT_ONE_SAMPLE,
    DOUBT_NO_SPREAD,    /* it may vary, but every sample so far is the same */
    DOUBT_FEW_MOVED,    /* the error bar rests on the few samples that differ from the pivot */
    DOUBT_OUT_OF_RANGE, /* the values are too far from what the pilot saw for the sums to hold */
    DOUBT_COUNT,
} Doubt;

typedef struct {
    uint64_t count; /* valid samples */
    uint64_t hits;  /* of a yes/no output */
    double mean;
    double sd;
    double standard_error;
    Interval interval;
    double min;
    double max;
    Doubt doubt;
} Estimate;

Estimate estimate_output(const Output *output, const Tally *tally, double confidence);
