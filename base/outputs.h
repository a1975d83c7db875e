/* How a model's outputs lie in the banks of its tally: what the compiler and the statistics
   agree on. Stored with each job. */
#pragma once

#include <stddef.h>

#include "base/binning.h"
#include "base/cells.h"
#include "base/units.h"
#include "base/weights.h"

/* The banks of a job's program. With d = (value - pivot) / 2^scale: */
enum {
    BANK_SAMPLES, /* by replicate: samples attempted */
    BANK_INVALID, /* by replicate: samples skipped as invalid */
    BANK_HITS,    /* by yes/no output and replicate: the count of yes */
    BANK_SUM,     /* by other output and replicate: the sum of d */
    BANK_SQUARES, /* by other output: the sum of d^2, */
    BANK_MOVED,   /* the count of samples that differ from the pivot, */
    BANK_MIN,     /* the extremes of the value itself, */
    BANK_MAX,
    BANK_PEAKS, /* and PEAK_BINS counts of streams, by their greatest distance from the pivot */

    BANK_BINS,    /* counts, for each output that has a Binning */
    BANK_BIN_MIN, /* the extremes within each of those bins, if it is lumpy */
    BANK_BIN_MAX,
    BANK_CHOSEN,   /* for each output with chosen edges: a count below, between and above them */
    BANK_PRODUCTS, /* by pair of outputs: the sum of the product of their d; a yes is d = 1.
                      After those, the cells of terms.h, by output and term */
    BANK_PIXELS,   /* by pixel, row by row from the least y: a count of samples, */
    BANK_SHADES,   /* and the sum of their shades, which may be negative */

    BANK_GIVEN, /* by condition and replicate: the valid samples that meet it */

    BANK_WEIGHTS, /* under `vegas` and `rare`; see weights.h */
    BANK_UNWEIGHTED,
    BANK_BIN_WEIGHTS,

    BANK_PAIRINGS, /* by pairing: the sum of its products; see units.h */
    BANK_COUNT,
};

/* The one bank of a pilot's program. Cell `slot * pilot_samples + sample` holds that sample's
   value, and stays empty if the sample is invalid. Yes/no outputs have no cells there. */
enum { BANK_PILOT };

/* A peak's bin is its exponent and the first bits of its mantissa, modulo PEAK_BINS. */
enum { PEAK_BITS = 2, PEAK_SHIFT = 52 - PEAK_BITS, PEAK_BINS = 256 };

enum { MOST_CONTROLS = 16 };

/* Another output of the same point, and its known mean. */
typedef struct {
    uint32_t output;
    double mean;
} Control;

typedef struct {
    char *name;    /* `price`, `price[2]` or `price[2,3]` */
    uint32_t slot; /* its place in each bank; yes/no outputs and the others are numbered apart */
    bool yes_no;   /* takes only the values 0 and `yes_value` */
    bool random;   /* may depend on a draw; if not, it has no error at all */
    uint32_t condition; /* from 1, if only the samples that meet one count; outputs may share it */
    double yes_value;   /* kept under `vegas` and `rare`, where no output is summed as yes/no */
    double least;       /* proved bounds on the value, possibly infinite */
    double greatest;

    /* The compiler leaves the rest zero. */
    double pivot;
    int scale;           /* from -1022 to 1022 */
    Binning *binning;    /* NULL unless the job asks about its distribution */
    uint32_t first_bin;  /* in BANK_BINS */
    double *edges;       /* of the bins that the job chose, ascending */
    uint32_t edge_count; /* 0 if it chose none */
    uint32_t first_chosen;
    double *failure_point; /* by the inputs of its Weighting; NULL if it has none */
    Control *controls;
    uint32_t control_count;
} Output;

/* A function of the outputs' means. */
typedef struct {
    uint8_t *code; /* an encoded program; see model/evaluator.h */
    size_t code_size;
    Output *values; /* they have only names */
    uint32_t value_count;
} Formula;

void formula_clear(Formula *formula);

/* One direction of an image: an input, and the range of it that the pixels cover. */
typedef struct {
    char *input;
    double low;
    double high;
    uint32_t pixels;
} Axis;

/* A sample's shade is its distance from the pivot in whole units, up to MOST_SHADE of them. */
enum { MOST_SHADE = 1 << 30 };

typedef struct {
    uint32_t output;
    Axis x; /* with no pixels if there is no image */
    Axis y;
    double unit;
} Image;

/* Where the error bars come from. */
typedef enum { DESIGN_RANDOM, DESIGN_REPLICATED, DESIGN_GRID } Design;

/* One point of a sweep, or the whole of a job that has none. */
typedef struct {
    Output *outputs;
    size_t output_count;
    Design design;
    uint32_t replicates; /* stream s belongs to replicate s mod this; at least 1 */
    double draw_bias;    /* a bound on that of the draws, where the design could show it */
    bool has_products;
    char **factors; /* of a sensitivity study; NULL, or ending with it */
    uint32_t factor_count;
    Image image;
    Weighting weighting;
    Formula *formulas;
    uint32_t formula_count;
    bool antithetic;
    Pairing *pairings; /* ascending */
    uint32_t pairing_count;
    uint32_t first[BANK_COUNT]; /* where its cells start in each bank, after earlier points' */
    uint32_t first_pilot;
} Layout;

static inline bool is_weighted(const Layout *layout) {
    return layout->weighting.method != METHOD_PLAIN;
}

/* In the sense of weights.h. `rare` does not adapt to an output that is no event. */
static inline bool is_ratio(const Layout *layout, const Output *output) {
    return output->condition > 0 ||
           (layout->weighting.method == METHOD_RARE && output->yes_value == 0);
}

/* How many outputs are yes/no, or how many are not. */
uint32_t layout_slots(const Layout *layout, bool yes_no);

uint32_t layout_conditions(const Layout *layout);

/* In the sense of units.h. */
static inline uint32_t layout_unit_length(const Layout *layout) {
    return layout->antithetic ? 2 : 1;
}

static inline uint32_t layout_subtotals(const Layout *layout) {
    return (uint32_t)layout->output_count + 1 + layout_conditions(layout);
}

static inline uint32_t subtotal_of_sum(const Layout *layout, const Output *output) {
    return (uint32_t)(output - layout->outputs);
}

static inline uint32_t subtotal_of_count(const Layout *layout, const Output *output) {
    return (uint32_t)layout->output_count + output->condition;
}

/* The cell in BANK_PRODUCTS of two outputs, the earlier first. */
static inline uint32_t product_cell(uint32_t earlier, uint32_t later) {
    return later * (later - 1) / 2 + earlier;
}

/* The cell in BANK_PRODUCTS that follows those of the pairs. */
uint32_t layout_first_term(const Layout *layout);

/* Places the outputs' bins, and the layout's cells after those that `banks` has, which it
   lengthens. Start them as zeros. False if they would pass `most_cells`. */
bool layout_place(Layout *layout, Bank banks[BANK_COUNT], uint32_t most_cells);

/* The banks that reach to the end of a layout that has been placed. */
void layout_banks(const Layout *layout, Bank banks[BANK_COUNT]);

/* For a layout that owns all it points to. */
void layout_clear(Layout *layout);
