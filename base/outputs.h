/* How a model's outputs lie in the banks of its tally: what the compiler and the statistics
   agree on. Stored with each job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The banks of a job's program. With d = (value - pivot) / 2^scale: */
enum {
    BANK_SAMPLES, /* one count: samples attempted */
    BANK_INVALID, /* one count: samples skipped as invalid */
    BANK_HITS,    /* for each yes/no output, the count of yes */
    BANK_MOVED,   /* for each other output, the count of samples that differ from the pivot, */
    BANK_SUM,     /* the sum of d, */
    BANK_SQUARES, /* the sum of d^2, */
    BANK_MIN,     /* and the extremes of the value itself */
    BANK_MAX,
    BANK_COUNT,
};

/* The one bank of a pilot's program. Cell `slot * pilot_samples + sample` holds that sample's
   value, and stays empty if the sample is invalid. Yes/no outputs have no cells there. */
enum { BANK_PILOT };

typedef struct {
    char *name;    /* `price`, `price[2]` or `price[2,3]` */
    uint32_t slot; /* its cell in each bank; yes/no outputs and the others are numbered apart */
    bool yes_no;   /* takes only the values 0 and `yes_value` */
    bool random;   /* may depend on a draw; if not, it has no error at all */
    double yes_value;
    double least; /* proved bounds on the value, possibly infinite */
    double greatest;
    double pivot; /* these two come from the pilot */
    int scale;    /* from -1022 to 1022 */
} Output;
