#include "proto/histogram.h"

#include <math.h>

#include "proto/number.h"

enum { MOST_BINS = 100, WIDEST_IN_QUARTILE_RANGES = 10 };

#define SHARE_LEFT_OUT 0.0005

/* Bins narrower than this share of their values could not be told apart. */
#define FINEST_STEP 1e-14

static json_t *histogram_json(const double *edges, const uint64_t *counts, size_t edge_count,
                              bool chosen) {
    json_t *edge_list = json_array();
    json_t *count_list = json_array();
    for (size_t i = 0; i < edge_count; i++) {
        json_array_append_new(edge_list, value_of_number(edges[i]));
        if (i > 0) {
            json_array_append_new(count_list, value_of_count(counts[i]));
        }
    }
    return json_pack("{sb so so so so}", "chosen", chosen, "edges", edge_list, "counts", count_list,
                     "below", value_of_count(counts[0]), "above",
                     value_of_count(counts[edge_count]));
}

json_t *histogram_chosen(Reading reading, const Output *output) {
    g_autofree uint64_t *counts = g_new(uint64_t, output->edge_count + 1);
    for (uint32_t i = 0; i <= output->edge_count; i++) {
        counts[i] = reading_count(reading, BANK_CHOSEN, output->first_chosen + i);
    }
    return histogram_json(output->edges, counts, output->edge_count, true);
}

static Interval bulk_of(const Distribution *distribution, const Estimate *estimate) {
    Interval bulk = {distribution_quantile(distribution, SHARE_LEFT_OUT),
                     distribution_quantile(distribution, 1 - SHARE_LEFT_OUT)};
    double lower = distribution_quantile(distribution, 0.25);
    double upper = distribution_quantile(distribution, 0.75);
    if (lower < upper) {
        bulk.low = MAX(bulk.low, lower - WIDEST_IN_QUARTILE_RANGES * (upper - lower));
        bulk.high = MIN(bulk.high, upper + WIDEST_IN_QUARTILE_RANGES * (upper - lower));
    }
    return bulk.low < bulk.high ? bulk : (Interval){estimate->min, estimate->max};
}

json_t *histogram_automatic(const Distribution *distribution, const Output *output,
                            const Estimate *estimate) {
    Interval bulk = bulk_of(distribution, estimate);
    double bins = CLAMP(sqrt((double)estimate->count), 5, MOST_BINS);
    double size = MAX(fabs(bulk.low), fabs(bulk.high));
    bool whole = output->binning ? output->binning->whole : size == floor(size);
    double least = MAX(bulk.high / bins - bulk.low / bins, whole ? 1 : G_MINDOUBLE);
    RoundStep step = round_step_from(MAX(least, size * FINEST_STEP));

    double edges[MOST_BINS + 4];
    uint64_t counts[G_N_ELEMENTS(edges) + 1];
    double first = floor(bulk.low / round_step_times(step, 1));
    first -= round_step_times(step, first) > bulk.low;
    size_t count = 0;
    uint64_t so_far = 0;
    do {
        edges[count] = round_step_times(step, first + (double)count);
        double below = round(distribution_count_below(distribution, edges[count]));
        counts[count] = CLAMP((uint64_t)below, so_far, estimate->count) - so_far;
        so_far += counts[count];
        count++;
    } while (edges[count - 1] <= bulk.high && count < G_N_ELEMENTS(edges));
    counts[count] = estimate->count - so_far;
    return histogram_json(edges, counts, count, false);
}

/* An empty bin has the error of one sample. A count that stands for weights has none to give. */
static json_t *error_of_count(const json_t *count, const Layout *layout, const Output *output,
                              const Estimate *estimate) {
    if (layout->design == DESIGN_GRID || is_weighted(layout) || estimate->count < 2) {
        return json_null();
    }
    double all = (double)estimate->count;
    double within = CLAMP(json_number_value(count), 1, all - 1);
    double variance = layout_unit_length(layout) * within * (1 - within / all);
    return json_real(output->random ? sqrt(variance) : 0);
}

void histogram_add_errors(json_t *histogram, const Layout *layout, const Output *output,
                          const Estimate *estimate) {
    if (!histogram) {
        return;
    }
    const json_t *counts = json_object_get(histogram, "counts");
    json_t *errors = json_array();
    for (size_t i = 0; i < json_array_size(counts); i++) {
        json_array_append_new(errors,
                              error_of_count(json_array_get(counts, i), layout, output, estimate));
    }
    json_object_set_new(histogram, "stderr", errors);
    json_object_set_new(
        histogram, "below_stderr",
        error_of_count(json_object_get(histogram, "below"), layout, output, estimate));
    json_object_set_new(
        histogram, "above_stderr",
        error_of_count(json_object_get(histogram, "above"), layout, output, estimate));
}
