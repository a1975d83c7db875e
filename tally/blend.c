#include "tally/blend.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/cholesky.h"
#include "tally/deviation.h"

typedef struct {
    Reading reading;
    const Output *output;
    double weight; /* of the mean of d */
    double count;
    double divisor; /* the same, but under `vegas` and `rare` */
    double mean;    /* of d */

    /* These are weighted, and in the blend's own units. */
    double step;      /* by which samples usually differ */
    double magnitude; /* of the mean */
} Part;

static const Part *first_part(const Blend *blend) {
    return &g_array_index(blend->parts, Part, 0);
}

static const Part *end_of_parts(const Blend *blend) {
    return first_part(blend) + blend->parts->len;
}

static void add_part(Blend *blend, Part part, double weight) {
    part.weight *= weight;
    part.step *= fabs(weight);
    part.magnitude *= fabs(weight);
    blend->parts = blend->parts ?: g_array_new(false, false, sizeof(Part));
    g_array_append_val(blend->parts, part);
}

void blend_add(Blend *blend, Reading reading, const Output *output, const Estimate *estimate,
               double weight) {
    Part part = {
        .reading = reading,
        .output = output,
        .weight = deviation_unscaled(output, 1),
        .count = (double)estimate->count,
        .step = output->yes_no ? fabs(output->yes_value) : estimate->sd,
        .magnitude = fabs(estimate->mean),
    };
    for (uint32_t i = 0; i < reading.layout->replicates; i++) {
        part.divisor += deviation_divisor(reading, output, i);
    }
    part.mean = deviation_mean(reading, output, part.divisor);
    if (is_weighted(reading.layout)) {
        part.step = estimate->standard_error * sqrt(part.count);
    }
    add_part(blend, part, weight);
}

void blend_add_blend(Blend *blend, const Blend *other, double weight) {
    for (guint i = 0; other->parts && i < other->parts->len; i++) {
        add_part(blend, first_part(other)[i], weight);
    }
}

void blend_clear(Blend *blend) {
    g_clear_pointer(&blend->parts, g_array_unref);
}

double norm_of(const double *values, size_t count) {
    double size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) {
            return NAN;
        }
        size = MAX(fabs(values[i]), size);
    }
    double squares = 0;
    for (size_t i = 0; i < count && size > 0; i++) {
        squares += (values[i] / size) * (values[i] / size);
    }
    return size * sqrt(squares);
}

static double share_in(const Part *part, uint32_t replicate) {
    return deviation_divisor(part->reading, part->output, replicate) / part->divisor;
}

double *blend_residuals(const Blend *blend, uint32_t replicates) {
    double *residuals = g_new0(double, replicates);
    for (const Part *part = first_part(blend); part < end_of_parts(blend); part++) {
        for (uint32_t i = 0; i < replicates; i++) {
            double sum = deviation_sum_over(part->reading, part->output, i, part->divisor);
            residuals[i] += part->weight * (sum - part->mean * share_in(part, i));
        }
    }
    return residuals;
}

/* How many replicates of one size would tell as much as these, whose counts may differ. */
static double effective_replicates(const Blend *blend) {
    double greatest = 0;
    for (const Part *part = first_part(blend); part < end_of_parts(blend); part++) {
        double squares = 0;
        for (uint32_t i = 0; i < part->reading.layout->replicates; i++) {
            squares += share_in(part, i) * share_in(part, i);
        }
        greatest = MAX(greatest, squares);
    }
    return 1 / greatest;
}

/* With Bessel's correction. */
static Spread spread_among(double groups, double error, double skewness) {
    if (round(groups) < 2 || isnan(error)) {
        return (Spread){.standard_error = NAN};
    }
    return (Spread){error * sqrt(groups / (groups - 1)), skewness, (uint64_t)round(groups) - 1};
}

static Spread spread_of_replicates(const Blend *blend) {
    uint32_t replicates = first_part(blend)->reading.layout->replicates;
    g_autofree double *residuals = blend_residuals(blend, replicates);
    double error = norm_of(residuals, replicates);
    double skewness = 0;
    for (uint32_t i = 0; i < replicates && error > 0; i++) {
        double share = residuals[i] / error;
        skewness += share * share * share;
    }
    return spread_among(effective_replicates(blend), error, skewness);
}

static double product_over(Reading reading, uint32_t one, uint32_t other, double divisor) {
    const Layout *layout = reading.layout;
    Pairing wanted = pairing_of(one, other);
    const Pairing *found =
        bsearch(&wanted, layout->pairings, layout->pairing_count, sizeof wanted, compare_pairings);
    if (!found) {
        return NAN;
    }
    return reading_sum_over(reading, BANK_PAIRINGS, (uint32_t)(found - layout->pairings), divisor);
}

/* Of one part's mean of d with the total of a subtotal, over the other part's count. */
static double covariance_with(const Part *one, const Part *other, uint32_t subtotal) {
    const Layout *layout = one->reading.layout;
    double counts = one->count * other->count;
    double of_sum =
        product_over(one->reading, subtotal_of_sum(layout, one->output), subtotal, counts);
    double of_count =
        product_over(one->reading, subtotal_of_count(layout, one->output), subtotal, counts);
    return of_sum - one->mean * of_count;
}

/* Of two means of d, but for Bessel's correction. */
static double covariance_of_parts(const Part *one, const Part *other) {
    const Layout *layout = one->reading.layout;
    return covariance_with(one, other, subtotal_of_sum(layout, other->output)) -
           other->mean * covariance_with(one, other, subtotal_of_count(layout, other->output));
}

/* The error that the greatest part would have in independent samples. Over that, no square leaves
   the range of a double. */
static double scale_of(const Blend *blend) {
    double scale = DBL_MIN;
    for (const Part *part = first_part(blend); part < end_of_parts(blend); part++) {
        scale = MAX(scale, part->step / sqrt(part->count));
    }
    return scale;
}

static double scaled_covariance(const Blend *one, const Blend *other) {
    double left_scale = scale_of(one);
    double right_scale = scale_of(other);
    double covariance = 0;
    for (const Part *left = first_part(one); left < end_of_parts(one); left++) {
        for (const Part *right = first_part(other); right < end_of_parts(other); right++) {
            covariance += left->weight / left_scale * covariance_of_parts(left, right) *
                          (right->weight / right_scale);
        }
    }
    return covariance;
}

static Spread spread_of_units(const Blend *blend) {
    double fewest = INFINITY;
    for (const Part *part = first_part(blend); part < end_of_parts(blend); part++) {
        fewest = MIN(fewest, floor(part->count / layout_unit_length(part->reading.layout)));
    }
    double variance = scaled_covariance(blend, blend);
    double error = variance <= SMALLEST_VARIANCE_SHARE ? 0 : scale_of(blend) * sqrt(variance);
    return spread_among(fewest, error, 0);
}

static bool needs_replicates(const Blend *blend) {
    const Layout *layout = first_part(blend)->reading.layout;
    bool needs = layout->design == DESIGN_REPLICATED || is_weighted(layout);
    for (const Part *part = first_part(blend); part < end_of_parts(blend); part++) {
        needs |= part->reading.layout != layout;
    }
    return needs;
}

Spread blend_seen_spread(const Blend *blend) {
    return needs_replicates(blend) ? spread_of_replicates(blend) : spread_of_units(blend);
}

/* Sobol points on a smooth model truly do better than one sample in the count. */
static bool may_hide_samples(const Part *part, double seen_error) {
    return part->reading.layout->design == DESIGN_RANDOM || seen_error <= DBL_EPSILON * part->step;
}

Spread blend_spread(const Blend *blend) {
    Spread spread = blend_seen_spread(blend);
    double unseen_hits = 0;
    double least = 0;
    double bias = 0;
    for (const Part *part = first_part(blend); part < end_of_parts(blend); part++) {
        double unseen = UNSEEN_SAMPLES * part->step / part->count;
        if (part->output->yes_no) {
            unseen_hits = MAX(unseen_hits, unseen);
        } else if (may_hide_samples(part, spread.standard_error)) {
            least = MAX(least, unseen);
        }
        if (!needs_replicates(blend)) {
            least = MAX(least, sqrt(SMALLEST_VARIANCE_SHARE / part->count) * part->step);
        }
        least = MAX(least, DBL_EPSILON * part->magnitude);
        bias = MAX(bias, part->reading.layout->draw_bias * part->step);
    }
    const double errors[] = {MAX(least, spread.standard_error), unseen_hits, bias};
    spread.standard_error = norm_of(errors, G_N_ELEMENTS(errors));
    return spread;
}

void estimate_take_spread(Estimate *estimate, Spread spread) {
    estimate->standard_error = spread.standard_error;
    estimate->skewness = spread.skewness;
    estimate->degrees = spread.degrees;
    estimate->binomial = false;
}

static double correlation_of_replicates(const Blend *one, const Blend *other) {
    uint32_t replicates = first_part(one)->reading.layout->replicates;
    g_autofree double *left = blend_residuals(one, replicates);
    g_autofree double *right = blend_residuals(other, replicates);
    double left_norm = norm_of(left, replicates);
    double right_norm = norm_of(right, replicates);
    double correlation = 0;
    for (uint32_t i = 0; i < replicates; i++) {
        correlation += (left[i] / left_norm) * (right[i] / right_norm);
    }
    return correlation;
}

static double correlation_of_units(const Blend *one, const Blend *other) {
    double left = scaled_covariance(one, one);
    double right = scaled_covariance(other, other);
    bool both_vary = MIN(left, right) > SMALLEST_VARIANCE_SHARE;
    return both_vary ? scaled_covariance(one, other) / sqrt(left * right) : 0;
}

static double correlation_of(const Blend *one, const Blend *other) {
    double correlation = needs_replicates(one) ? correlation_of_replicates(one, other)
                                               : correlation_of_units(one, other);
    return isfinite(correlation) ? CLAMP(correlation, -1, 1) : 0;
}

bool blend_factor(const Blend *blends, size_t count, double *factor) {
    g_autofree double *matrix = g_new(double, (count * count));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            matrix[i * count + j] = correlation_of(&blends[i], &blends[j]);
        }
        matrix[i * count + i] = 1;
    }
    return cholesky(matrix, count, factor);
}
