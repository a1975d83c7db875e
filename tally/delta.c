/* A function's slopes are taken as differences, one standard error each way along uncorrelated
   directions of the means. Such steps stay where the means may well lie, however closely they are
   correlated, and they show whether the function is straight enough there for the method. */
#include "tally/delta.h"

#include <float.h>
#include <math.h>

#include "base/cholesky.h"
#include "tally/regression.h"

/* Of the second difference to the first. A ratio has that if its denominator is known to 15%. */
#define MOST_CURVATURE 0.3

enum {
    ROUNDINGS = 8,      /* that a formula is allowed, each of a unit in the last place */
    FEWEST_DEGREES = 3, /* on which an error from dealt replicates may rest */
};

static void tangent_clear(void *tangent) {
    blend_clear(&((Tangent *)tangent)->blend);
}

GArray *tangents_new(void) {
    GArray *tangents = g_array_new(false, false, sizeof(Tangent));
    g_array_set_clear_func(tangents, tangent_clear);
    return tangents;
}

static Tangent tangent_of_output(Reading reading, const Output *output) {
    Tangent tangent = {output, .estimate = estimate_uncontrolled(reading, output)};
    regression_apply(&tangent.estimate, reading, output, &tangent.blend);
    return tangent;
}

void tangents_add_output(GArray *tangents, Reading reading, const Output *output) {
    Tangent tangent = tangent_of_output(reading, output);
    g_array_append_val(tangents, tangent);
}

/* The inputs that have an error, and the directions along which they vary. */
typedef struct {
    const Layout *layout;
    const MeanFunction *function;
    double *means; /* by output */
    size_t size;
    uint32_t *outputs;
    double *errors;
    Blend *blends;
    double *factor;
    Estimate shared; /* what every value takes from the inputs */
} Cloud;

static void cloud_clear(Cloud *cloud) {
    for (size_t i = 0; i < cloud->size; i++) {
        blend_clear(&cloud->blends[i]);
    }
    g_free(cloud->means);
    g_free(cloud->outputs);
    g_free(cloud->errors);
    g_free(cloud->blends);
    g_free(cloud->factor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cloud, cloud_clear)

static void add_input(Cloud *cloud, Reading reading, uint32_t place) {
    Tangent input = tangent_of_output(reading, &reading.layout->outputs[place]);
    const Estimate *estimate = &input.estimate;
    Estimate *shared = &cloud->shared;
    cloud->means[place] = estimate->mean;
    shared->doubt = estimate->doubt == DOUBT_NONE ? shared->doubt : DOUBT_INHERITED;
    shared->unsettled |= estimate->unsettled;
    if (isnan(estimate->standard_error)) {
        shared->standard_error = NAN;
    }
    if (input.blend.parts) {
        shared->count = MIN(shared->count, estimate->count);
        shared->moved = MIN(shared->moved, estimate->moved);
        shared->degrees = MIN(shared->degrees, estimate->degrees);
        cloud->outputs[cloud->size] = place;
        cloud->errors[cloud->size] = estimate->standard_error;
        cloud->blends[cloud->size++] = input.blend;
    }
}

/* The correlations of weighted means come from the replicates, which a small job may not fill. */
static void allow_for_replicates(Cloud *cloud) {
    for (size_t i = 0; i < cloud->size; i++) {
        uint64_t degrees = blend_seen_spread(&cloud->blends[i]).degrees;
        cloud->shared.degrees = MIN(cloud->shared.degrees, degrees);
    }
    if (cloud->shared.degrees < FEWEST_DEGREES) {
        cloud->shared.standard_error = NAN;
        cloud->shared.doubt = DOUBT_UNEVEN_WEIGHTS;
    }
}

static bool has_directions(const Cloud *cloud) {
    return cloud->size > 0 && !isnan(cloud->shared.standard_error);
}

/* Means that have kept in step in every sample so far may yet part in a rare one. */
static void find_directions(Cloud *cloud) {
    size_t size = cloud->size;
    if (!blend_factor(cloud->blends, size, cloud->factor)) {
        cloud->shared.standard_error = NAN;
        cloud->shared.doubt = DOUBT_OUT_OF_RANGE;
    }
    for (size_t i = 0; i < size; i++) {
        double *diagonal = &cloud->factor[i * size + i];
        *diagonal = *diagonal ?: UNSEEN_SAMPLES / sqrt((double)cloud->shared.count);
    }
}

static Cloud cloud_of(Reading reading, const MeanFunction *function) {
    size_t most = function->input_count;
    Cloud cloud = {
        .layout = reading.layout,
        .function = function,
        .means = g_new0(double, reading.layout->output_count),
        .outputs = g_new(uint32_t, most),
        .errors = g_new(double, most),
        .blends = g_new0(Blend, most),
        .factor = g_new0(double, (most * most)),
        .shared = {.count = UINT64_MAX, .moved = UINT64_MAX, .degrees = UINT64_MAX, .sd = NAN},
    };
    for (size_t i = 0; i < most; i++) {
        add_input(&cloud, reading, function->inputs[i]);
    }
    if (is_weighted(reading.layout)) {
        allow_for_replicates(&cloud);
    }
    if (has_directions(&cloud)) {
        find_directions(&cloud);
    }
    return cloud;
}

/* The values at `steps` standard errors along a direction. Newly allocated. */
static double *values_along(const Cloud *cloud, size_t direction, double steps) {
    g_autofree double *means =
        g_memdup2(cloud->means, cloud->layout->output_count * sizeof(double));
    for (size_t i = direction; i < cloud->size; i++) {
        double step = cloud->errors[i] * cloud->factor[i * cloud->size + direction];
        means[cloud->outputs[i]] += steps * step;
    }
    double *values = g_new(double, cloud->function->value_count);
    cloud->function->evaluate(cloud->function->context, means, values);
    return values;
}

/* Spends the slopes, which are by direction. */
static void blend_inputs(Blend *blend, const Cloud *cloud, double *slopes) {
    cholesky_back_substitute(cloud->factor, cloud->size, slopes);
    for (size_t i = 0; i < cloud->size; i++) {
        blend_add_blend(blend, &cloud->blends[i], slopes[i] / cloud->errors[i]);
    }
}

static void add_error(Tangent *tangent, const Cloud *cloud, double *slopes, const double *bends) {
    Estimate *estimate = &tangent->estimate;
    double error = norm_of(slopes, cloud->size);
    double rounding = ROUNDINGS * DBL_EPSILON * fabs(estimate->mean);
    bool is_straight = norm_of(bends, cloud->size) <= MOST_CURVATURE * error + rounding;
    if (!(error > 0 && is_straight) && estimate->doubt == DOUBT_NONE) {
        estimate->doubt = DOUBT_CURVED;
    }
    if (!(error > 0)) {
        estimate->standard_error = NAN;
        return;
    }
    estimate->standard_error = MAX(error, rounding);
    blend_inputs(&tangent->blend, cloud, slopes);
    if (cloud->layout->design == DESIGN_REPLICATED) {
        estimate->skewness = blend_seen_spread(&tangent->blend).skewness;
    }
}

static void add_errors(Tangent *tangents, const Cloud *cloud) {
    size_t count = cloud->function->value_count;
    size_t size = cloud->size;
    g_autofree double *slopes = g_new(double, (count * size));
    g_autofree double *bends = g_new(double, (count * size));
    for (size_t direction = 0; direction < size; direction++) {
        g_autofree double *above = values_along(cloud, direction, 1);
        g_autofree double *below = values_along(cloud, direction, -1);
        for (size_t i = 0; i < count; i++) {
            double centre = tangents[i].estimate.mean;
            slopes[i * size + direction] = above[i] / 2 - below[i] / 2;
            bends[i * size + direction] = (above[i] - centre) + (below[i] - centre);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (isfinite(tangents[i].estimate.mean)) {
            add_error(&tangents[i], cloud, slopes + i * size, bends + i * size);
        }
    }
}

static Estimate centred_at(double value, Estimate estimate) {
    estimate.mean = value;
    if (!isfinite(value)) {
        estimate.standard_error = NAN;
        estimate.doubt = estimate.doubt ?: DOUBT_UNDEFINED;
    }
    return estimate;
}

void tangents_add_function(GArray *tangents, Reading reading, const MeanFunction *function) {
    g_auto(Cloud) cloud = cloud_of(reading, function);
    g_autofree double *centres = values_along(&cloud, cloud.size, 0);
    guint first = tangents->len;
    for (size_t i = 0; i < function->value_count; i++) {
        Tangent tangent = {&function->values[i], .estimate = centred_at(centres[i], cloud.shared)};
        g_array_append_val(tangents, tangent);
    }
    Tangent *added = &g_array_index(tangents, Tangent, first);
    if (has_directions(&cloud)) {
        add_errors(added, &cloud);
    }
    for (size_t i = 0; i < function->value_count; i++) {
        added[i].estimate.degrees = added[i].blend.parts ? added[i].estimate.degrees : 0;
    }
}

/* The sum of the two errors is a bound however they are correlated, and exact if one is zero. */
static Estimate unpaired_difference(const Estimate *from, const Estimate *to) {
    Estimate difference = {
        .mean = to->mean - from->mean,
        .standard_error = to->standard_error + from->standard_error,
    };
    if (difference.standard_error > 0) {
        difference.degrees = MIN(from->degrees ?: UINT64_MAX, to->degrees ?: UINT64_MAX);
    }
    return difference;
}

Estimate delta_between(const Tangent *earlier, const Tangent *later) {
    Estimate difference = unpaired_difference(&earlier->estimate, &later->estimate);
    if (!earlier->blend.parts || !later->blend.parts) {
        return difference;
    }
    g_auto(Blend) blend = {};
    blend_add_blend(&blend, &later->blend, 1);
    blend_add_blend(&blend, &earlier->blend, -1);
    Spread spread = blend_spread(&blend);
    if (spread.degrees >= FEWEST_DEGREES) {
        estimate_take_spread(&difference, spread);
    }
    return difference;
}
