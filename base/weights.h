/* What `vegas` and `rare` add to a layout, and the sums that they keep.

   A sample has a weight w: the model's density over the proposal's. For an output, the usual banks
   then sum u = w d in place of d, and its mean is the pivot plus the sum of u over that of v.
   For a ratio v is w, where the sample counts. Otherwise it is 1, less w if the sample is invalid,
   so that the noise of the weights alone does not enter. */
#pragma once

#include <stdint.h>

/* The numbers are stored. */
typedef enum { METHOD_PLAIN, METHOD_VEGAS, METHOD_RARE } Method;

typedef struct {
    Method method;
    bool in_strata; /* a stream's samples are spread evenly, so only streams are independent */
    uint32_t rounds;
    uint64_t trials; /* the samples of those rounds */
    char **inputs;   /* of failure points; NULL, or ending with it */
} Weighting;

/* An output's cells in BANK_WEIGHTS. */
enum {
    WEIGHT_UV,
    WEIGHT_VV,
    WEIGHT_SIZES,          /* of |u| */
    WEIGHT_SPREAD,         /* of w d^2 */
    WEIGHT_SPREAD_SQUARES, /* of the squares of that */
    WEIGHT_SAMPLE_CELLS,

    /* With one term for each stream, made of its totals. */
    WEIGHT_STREAMS = WEIGHT_SAMPLE_CELLS,
    WEIGHT_STREAM_UU,
    WEIGHT_STREAM_UV,
    WEIGHT_STREAM_VV,

    WEIGHT_V, /* for each replicate */
};

/* An output's cells in BANK_UNWEIGHTED: the least of its own values, and of their negatives. */
enum { UNWEIGHTED_LEAST, UNWEIGHTED_NEGATED, UNWEIGHTED_CELLS };

/* A bin's cells in BANK_BIN_WEIGHTS. */
enum { BIN_WEIGHT, BIN_WEIGHT_SQUARES, BIN_WEIGHT_CELLS };

static inline const char *method_name(Method method) {
    return (const char *[]){"plain", "vegas", "rare"}[method];
}
