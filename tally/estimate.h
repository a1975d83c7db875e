/* What a job's tally says about the mean of one output. A figure that the samples cannot support
   is NaN, never a guess, and `doubt` says why. All of it is the same on every host. */
#pragma once

#include "tally/interval.h"
#include "tally/reading.h"

/* An error bar rests on at least this many samples that differ from the usual, or is in doubt. */
enum { ENOUGH_MOVED = 100 };

typedef enum {
    DOUBT_NONE,
    DOUBT_NO_SAMPLES,
    DOUBT_NEVER_GIVEN, /* no sample met the output's condition */
    DOUBT_ONE_SAMPLE,
    DOUBT_ONE_REPLICATE,
    DOUBT_NO_SPREAD,      /* it may vary, but every sample so far is the same */
    DOUBT_FEW_HITS,       /* or few misses, of a yes/no output */
    DOUBT_FEW_MOVED,      /* the error bar rests on the few samples that differ from the pivot */
    DOUBT_DOMINATED,      /* one sample carries much of the variance */
    DOUBT_GROWING,        /* the tail is so heavy that the variance will not settle */
    DOUBT_OUT_OF_RANGE,   /* the values are too far from what the pilot saw for the sums to hold */
    DOUBT_UNEVEN_WEIGHTS, /* under `vegas` or `rare`, a few samples carry the estimate */
    DOUBT_INHERITED,      /* of a derived value: one of its means is in doubt */
    DOUBT_UNDEFINED,      /* its formula has no finite value */
    DOUBT_CURVED,         /* its formula is not straight enough for the delta method */
    DOUBT_COUNT,
} Doubt;

typedef struct {
    uint64_t count;   /* valid samples that meet the output's condition */
    uint64_t hits;    /* of a yes/no output */
    uint64_t moved;   /* samples that differ from the pivot; the lesser of hits and misses */
    double effective; /* under `vegas` or `rare`, how many equal samples they are worth; else 0 */
    double sd_error;  /* likewise: a bound on the standard error of the sd */
    double mean;
    double sd;
    double standard_error;
    double skewness;    /* of the mean, as replicates show it */
    uint64_t degrees;   /* of freedom of that; 0 if it is exact, or unknown */
    bool binomial;      /* its interval comes from the hits alone */
    double plain_error; /* what that would be without antithetic pairs and controls; else 0 */
    bool paired;        /* its samples come in antithetic pairs */
    bool contradicted;  /* the samples deny the known mean of one of its controls */
    double min;
    double max;
    Doubt doubt;
    bool unsettled; /* far samples matter, and are as yet too few to show that the variance is
                       finite */
} Estimate;

Estimate estimate_output(Reading reading, const Output *output);

/* The same, as if the output had no controls. */
Estimate estimate_uncontrolled(Reading reading, const Output *output);

/* For reports: the last bits may depend on the host. */
Interval estimate_interval(const Estimate *estimate, const Output *output, double confidence);

/* For decisions: a little more than half that interval's width, and the same on every host.
   `critical` is interval_critical_value() at the estimate's degrees. */
double estimate_reach(const Estimate *estimate, const Output *output, double critical);

/* A bound on the standard error of the sd. */
double estimate_sd_error(const Estimate *estimate);

/* Of two different outputs, by their places in a layout that has products. It is NaN where
   either has no sd or their conditions differ, and 0 where either does not vary. */
double estimate_correlation(Reading reading, const Estimate *estimates, uint32_t first,
                            uint32_t second);
