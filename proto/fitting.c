#include "proto/fitting.h"

#include <math.h>
#include <string.h>

#include "proto/controls.h"
#include "proto/derived.h"
#include "proto/names.h"
#include "proto/number.h"
#include "proto/pairings.h"
#include "tally/zoning.h"

enum {
    MOST_COVARYING = 100,
    MOST_BINNED = 4000,
    MOST_QUANTILES = 40000, /* levels times outputs; the coordinator's loop works them out */
    BOUND_DIGITS = 7,
    SHADE_BITS = 12, /* that span the pilot's values */
};

/* What docs/language.md promises of each standard draw under `mixed`. */
#define MIXED_BIAS 3e-8

static size_t binned_outputs(const Layout *layout, const Job *job) {
    bool binned = summaries_need_bins(&job->summaries);
    return binned ? layout_slots(layout, false) * sweep_points(&job->sweep) : 0;
}

static bool check_sizes(const Layout *layout, const Job *job, GError **error) {
    if (layout->has_products && layout->output_count > MOST_COVARYING) {
        return error_set(error, ERROR_BAD_INPUT,
                         "\"covariance\" takes up to %d outputs, and the model has %zu",
                         MOST_COVARYING, layout->output_count);
    }
    size_t quantiles = binned_outputs(layout, job) * job->summaries.level_count;
    if (quantiles > MOST_QUANTILES) {
        return error_set(error, ERROR_BAD_INPUT,
                         "\"quantiles\" asks for %zu in all, over every output and point; the "
                         "limit is %d",
                         quantiles, MOST_QUANTILES);
    }
    return binned_outputs(layout, job) <= MOST_BINNED ||
           error_set(error, ERROR_BAD_INPUT,
                     "\"quantiles\" and \"coverage\" take up to %d outputs, over all points",
                     MOST_BINNED);
}

/* An element's own histogram comes before its array's. */
static void copy_edges(Output *output, const Summaries *summaries) {
    const ChosenBins *best = nullptr;
    for (size_t i = 0; i < summaries->chosen_count; i++) {
        const ChosenBins *chosen = &summaries->chosen[i];
        if (name_covers_output(chosen->output, output) &&
            (!best || strlen(chosen->output) > strlen(best->output))) {
            best = chosen;
        }
    }
    if (best) {
        output->edges = g_memdup2(best->edges, best->edge_count * sizeof(double));
        output->edge_count = best->edge_count;
    }
}

/* A draw stops just short of its limits, which are the range that a user means. */
static double tidy_bound(double bound, double span) {
    if (!isnormal(span)) {
        return bound;
    }
    RoundStep step = {.digit = 1, .power = ilogb(span) * 301 / 1000 - BOUND_DIGITS};
    return round_step_times(step, round(bound / round_step_times(step, 1)));
}

static bool fit_axis(Axis *axis, const Axis *wanted, const char *key, const Model *model,
                     GError **error) {
    *axis = *wanted;
    axis->input = g_strdup(wanted->input);
    g_autofree char *quoted = value_quote(axis->input);
    double low = 0;
    double high = 0;
    if (!model_variable_bounds(model, axis->input, &low, &high)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "\"%s\" in \"image\" names %s, which is not a single number that is set "
                         "at the end of the model",
                         key, quoted);
    }
    if (axis->low == axis->high) {
        axis->low = tidy_bound(low, high - low);
        axis->high = tidy_bound(high, high - low);
    }
    double span = axis->high - axis->low;
    return (isfinite(span) && isfinite(axis->pixels / span)) ||
           error_set(error, ERROR_BAD_INPUT,
                     "%s has no known range for the image; give one as \"%s_range\": [low, high]",
                     quoted, key);
}

static bool fit_image(Layout *layout, const Summaries *wanted, const Model *model, GError **error) {
    Image *image = &layout->image;
    return !wanted->image_value ||
           (names_find_output(layout, "image", wanted->image_value, &image->output, error) &&
            fit_axis(&image->x, &wanted->image_x, "x", model, error) &&
            fit_axis(&image->y, &wanted->image_y, "y", model, error));
}

static Design design_of(Sampler sampler) {
    if (sampler == SAMPLER_GRID) {
        return DESIGN_GRID;
    }
    return sampler == SAMPLER_SOBOL ? DESIGN_REPLICATED : DESIGN_RANDOM;
}

static void copy_factors(Layout *layout, const Model *model) {
    const char *const *factors = model_factors(model, &layout->factor_count);
    layout->factors = g_new0(char *, layout->factor_count + 1);
    for (uint32_t i = 0; i < layout->factor_count; i++) {
        layout->factors[i] = g_strdup(factors[i]);
    }
}

bool fitting_begin(Layout *layout, const Job *job, Model *model, GError **error) {
    *layout = (Layout){
        .design = design_of(job->sampler),
        .replicates = job->replicates,
        .draw_bias = job->arithmetic == ARITHMETIC_MIXED ? MIXED_BIAS : 0,
        .antithetic = job->antithetic,
        .has_products = job->summaries.covariance,
        .weighting = {job->method, .in_strata = model_has_strata(model)},
    };
    const Output *outputs = model_outputs(model, &layout->output_count);
    layout->outputs = g_memdup2(outputs, layout->output_count * sizeof(Output));
    for (size_t i = 0; i < layout->output_count; i++) {
        layout->outputs[i].name = g_strdup(outputs[i].name);
        copy_edges(&layout->outputs[i], &job->summaries);
    }
    copy_factors(layout, model);
    return derived_compile(layout, job, model, error) && controls_fit(layout, job, model, error) &&
           names_check(layout, job, error) && check_sizes(layout, job, error) &&
           fit_image(layout, &job->summaries, model, error);
}

/* A proved bound may be far too wide to be a guide to shades. */
static double shade_unit(const Output *output, const Glimpse *glimpse) {
    double reach = output->yes_no ? fabs(output->yes_value) : pivot_usual_reach(output, glimpse);
    bool seen = glimpse->count > 0 && glimpse->values[0] < glimpse->values[glimpse->count - 1];
    if (!seen && !output->yes_no) {
        reach = MIN(reach, MAX(fabs(output->pivot), 1));
    }
    return ldexp(1, ilogb(MAX(reach, 0x1p-1000)) - SHADE_BITS);
}

void fitting_finish(Layout *layout, const Job *job, const Tally *pilot, uint32_t pilot_samples) {
    pairings_choose(layout);
    size_t binned = binned_outputs(layout, job);
    for (size_t i = 0; i < layout->output_count; i++) {
        Output *output = &layout->outputs[i];
        uint32_t samples = output->yes_no ? 0 : pilot_samples;
        g_auto(Glimpse) glimpse =
            glimpse_read(pilot, layout->first_pilot + output->slot * samples, samples);
        if (!output->yes_no) {
            pivot_choose(output, &glimpse);
        }
        if (!output->yes_no && output->random && binned > 0) {
            output->binning = zoning_choose(output, &glimpse, binned);
        }
        if (i == layout->image.output) {
            layout->image.unit = shade_unit(output, &glimpse);
        }
    }
}
