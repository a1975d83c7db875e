/* An index is a ratio of two sums, so its error is that of the sum of
   (term - index * the variance's term), over the variance's sum. */
#include "tally/sensitivity.h"

#include <math.h>

/* One term of one output. */
typedef struct {
    Reading reading;
    uint32_t first_cell;
} Term;

static Term term_at(Reading reading, uint32_t output, uint32_t term) {
    const Layout *layout = reading.layout;
    uint32_t place = output * terms_per_output(layout->factor_count) + term;
    return (Term){reading, layout_first_term(layout) + place * (TERM_SUMS + layout->replicates)};
}

static double part_of(Term term, uint32_t part) {
    return reading_sum_over(term.reading, BANK_PRODUCTS, term.first_cell + part, 1);
}

static double sum_of(Term term) {
    double sum = 0;
    for (uint32_t i = 0; i < term.reading.layout->replicates; i++) {
        sum += part_of(term, TERM_SUMS + i);
    }
    return sum;
}

/* How many equal samples would make up a term that is never negative. */
static double carriers_of(Term term) {
    double sum = sum_of(term);
    return sum > 0 ? sum * (sum / part_of(term, TERM_SQUARES)) : 0;
}

bool sensitivity_is_in_doubt(Reading reading, uint32_t output) {
    return !(carriers_of(term_at(reading, output, 0)) >= ENOUGH_MOVED);
}

static void add_random_error(Estimate *index, Term term, Term variance) {
    double share = index->mean;
    double squares = part_of(term, TERM_SQUARES) - 2 * share * part_of(term, TERM_PRODUCTS) +
                     share * share * part_of(variance, TERM_SQUARES);
    double count = (double)index->count;
    index->standard_error = sqrt(fmax(squares, 0) * (count / (count - 1))) / sum_of(variance);
    index->degrees = index->count - 1;
}

static void add_replicated_error(Estimate *index, Term term, Term variance) {
    uint32_t replicates = term.reading.layout->replicates;
    double whole = sum_of(variance);
    double squares = 0;
    double cubes = 0;
    for (uint32_t part = TERM_SUMS; part < TERM_SUMS + replicates; part++) {
        double residual = (part_of(term, part) - index->mean * part_of(variance, part)) / whole;
        squares += residual * residual;
        cubes += residual * residual * residual;
    }
    index->standard_error =
        sqrt(squares * (replicates / (replicates - 1.0))) + term.reading.layout->draw_bias;
    index->skewness = squares > 0 ? cubes / (squares * sqrt(squares)) : 0;
    index->degrees = replicates - 1;
}

/* What one more sample would add to an index, if it spanned all that the output has been. */
static double share_of_one(const Output *output, const Estimate *moments, Term variance) {
    double span = output->yes_no ? 1 : ldexp(moments->max - moments->min, -output->scale);
    return span * span / sum_of(variance);
}

Estimate sensitivity_index(Reading reading, uint32_t output, const Estimate *moments,
                           uint32_t factor, IndexKind kind) {
    Term variance = term_at(reading, output, 0);
    Term term = term_at(reading, output, term_of(factor, kind));
    Estimate index = {
        .count = moments->count,
        .mean = sum_of(term) / sum_of(variance),
        .standard_error = NAN,
    };
    if (!isfinite(index.mean) || index.count < 2) {
        return index;
    }
    if (reading.layout->design == DESIGN_RANDOM) {
        add_random_error(&index, term, variance);
    } else if (reading.layout->replicates > 1) {
        add_replicated_error(&index, term, variance);
    }
    /* A factor that has seldom mattered may matter where no sample has been. */
    if (carriers_of(term_at(reading, output, term_of(factor, INDEX_TOTAL))) < ENOUGH_MOVED) {
        index.standard_error +=
            2 * share_of_one(&reading.layout->outputs[output], moments, variance);
    }
    return index;
}
