#include "adapt/bell.h"

#include <math.h>

/* In standard errors: an estimate this far from its default is believed by itself. */
#define PLAIN_TO_SEE 4.0

/* An event's edge is sharp and its tail long, so a narrow bell is given some room. */
#define NARROW_ROOM 1.3
#define NARROW_BELOW 0.75
#define NARROWEST 1e-9

double cloud_weight(Cloud cloud) {
    double sum = 0;
    for (size_t j = 0; j < cloud.count; j++) {
        sum += cloud.points[j].weight;
    }
    return sum;
}

double cloud_effective_count(Cloud cloud) {
    g_autofree double *weights = g_new(double, cloud.count);
    for (size_t j = 0; j < cloud.count; j++) {
        weights[j] = cloud.points[j].weight;
    }
    return effective_count(weights, cloud.count);
}

bool cloud_temper(Cloud cloud, double wanted) {
    g_autofree double *logs = g_new(double, cloud.count);
    g_autofree double *weights = g_new(double, cloud.count);
    for (size_t j = 0; j < cloud.count; j++) {
        logs[j] = cloud.points[j].log_weight;
    }
    bool changed = temper(weights, logs, cloud.count, wanted);
    for (size_t j = 0; j < cloud.count; j++) {
        cloud.points[j].weight = MAX(weights[j], 0x1p-100);
    }
    return changed;
}

void cloud_moments(Cloud cloud, double *means, double *variances) {
    double total = cloud_weight(cloud);
    for (uint32_t i = 0; i < cloud.dimensions; i++) {
        means[i] = variances[i] = 0;
    }
    for (const Point *point = cloud.points; point < cloud.points + cloud.count; point++) {
        double share = point->weight / total;
        for (uint32_t i = 0; i < cloud.dimensions; i++) {
            means[i] += share * point->at[i];
        }
    }
    for (const Point *point = cloud.points; point < cloud.points + cloud.count; point++) {
        double share = point->weight / total;
        for (uint32_t i = 0; i < cloud.dimensions; i++) {
            variances[i] += share * (point->at[i] - means[i]) * (point->at[i] - means[i]);
        }
    }
}

static void finish_bell(Bell *bell) {
    bell->has_twin = false;
    bell->log_heights[0] = bell->log_heights[1] = 0;
    for (uint32_t i = 0; i < bell->dimensions; i++) {
        bell->has_twin |= bell->sds[i] < 1;
        bell->broad_sds[i] = MAX(bell->sds[i], 1);
        bell->log_heights[0] -= plain_log(bell->sds[i]);
        bell->log_heights[1] -= plain_log(bell->broad_sds[i]);
    }
}

Bell bell_round(uint32_t dimensions, double sd) {
    Bell bell = {dimensions, g_new0(double, dimensions), g_new(double, dimensions),
                 .broad_sds = g_new(double, dimensions)};
    for (uint32_t i = 0; i < dimensions; i++) {
        bell.sds[i] = sd;
    }
    finish_bell(&bell);
    return bell;
}

/* The means that are not plain to see shrink together, in the manner of James and Stein. */
static void shrink_means(Bell *bell, double error) {
    double faint_count = 0;
    double faint_squares = 0;
    for (uint32_t i = 0; i < bell->dimensions; i++) {
        double size = fabs(bell->means[i]) / error;
        faint_count += size < PLAIN_TO_SEE;
        faint_squares += size < PLAIN_TO_SEE ? size * size : 0;
    }
    bool is_noise = faint_squares <= faint_count + 3 * sqrt(2 * faint_count);
    for (uint32_t i = 0; i < bell->dimensions; i++) {
        if (fabs(bell->means[i]) / error < PLAIN_TO_SEE) {
            bell->means[i] *= is_noise ? 0 : 1 - faint_count / faint_squares;
        }
    }
}

static double sd_for(double variance) {
    double narrow = MAX(NARROW_ROOM * sqrt(variance), NARROWEST);
    return narrow < NARROW_BELOW ? narrow : sqrt(MAX(variance, 1));
}

/* The variances that do not stand out from the rest are pooled. */
static void choose_sds(Bell *bell, const double *variances, double count) {
    uint32_t dimensions = bell->dimensions;
    double limit = plain_exp(PLAIN_TO_SEE * sqrt(2 / count));
    double usual = MAX(value_at_rank(variances, dimensions, (dimensions - 1) / 2), 1);
    double pooled_count = 0;
    double pooled_sum = 0;
    for (uint32_t i = 0; i < dimensions; i++) {
        bool stands_out = variances[i] > usual * limit || variances[i] < usual / limit;
        bell->sds[i] = stands_out ? sd_for(variances[i]) : 0;
        pooled_count += !stands_out;
        pooled_sum += stands_out ? 0 : variances[i];
    }
    bool is_wide = pooled_sum - pooled_count > PLAIN_TO_SEE * sqrt(2 * pooled_count / count);
    for (uint32_t i = 0; i < dimensions; i++) {
        if (bell->sds[i] == 0) {
            bell->sds[i] = is_wide ? sqrt(pooled_sum / pooled_count) : 1;
        }
    }
}

Bell bell_fit(Cloud cloud) {
    Bell bell = bell_round(cloud.dimensions, 1);
    double count = cloud_effective_count(cloud);
    g_autofree double *variances = g_new(double, cloud.dimensions);
    cloud_moments(cloud, bell.means, variances);
    choose_sds(&bell, variances, count);
    double usual_sd = value_at_rank(bell.sds, cloud.dimensions, cloud.dimensions / 2);
    shrink_means(&bell, usual_sd / sqrt(count));
    finish_bell(&bell);
    return bell;
}

Bell bell_fit_near_side(Cloud cloud, double spread) {
    Bell bell = bell_round(cloud.dimensions, 1);
    g_autofree double *variances = g_new(double, cloud.dimensions);
    cloud_moments(cloud, bell.means, variances);
    shrink_means(&bell, spread / sqrt((double)cloud.count));
    double square = dot(bell.means, bell.means, cloud.dimensions);
    if (square == 0) {
        return bell;
    }
    g_autofree double *depths = g_new(double, cloud.count);
    for (size_t j = 0; j < cloud.count; j++) {
        depths[j] = dot(cloud.points[j].at, bell.means, cloud.dimensions) / square;
    }
    double near_depth = value_at_rank(depths, cloud.count, cloud.count / 8);
    for (uint32_t i = 0; i < cloud.dimensions; i++) {
        bell.means[i] *= CLAMP(near_depth, 0.5, 1);
    }
    return bell;
}

Bell bell_widened(const Bell *bell, double factor) {
    Bell wider = bell_round(bell->dimensions, 1);
    for (uint32_t i = 0; i < bell->dimensions; i++) {
        wider.means[i] = bell->means[i];
        wider.sds[i] = factor * bell->sds[i];
    }
    finish_bell(&wider);
    return wider;
}

void bell_clear(Bell *bell) {
    g_free(bell->means);
    g_free(bell->sds);
    g_free(bell->broad_sds);
}

void bell_draw(const Bell *bell, Random *random, double *point) {
    const double *sds = random_uniform(random) < TWIN_SHARE ? bell->broad_sds : bell->sds;
    random_normals(random, point, bell->dimensions);
    for (uint32_t i = 0; i < bell->dimensions; i++) {
        point[i] = bell->means[i] + sds[i] * point[i];
    }
}

static double ratio_with(const Bell *bell, const double *sds, double log_height,
                         const double *point) {
    double squares = 0;
    for (uint32_t i = 0; i < bell->dimensions; i++) {
        double score = (point[i] - bell->means[i]) / sds[i];
        squares += point[i] * point[i] - score * score;
    }
    return plain_exp(log_height + squares / 2);
}

double bell_ratio(const Bell *bell, const double *point) {
    double own = ratio_with(bell, bell->sds, bell->log_heights[0], point);
    if (!bell->has_twin) {
        return own;
    }
    double twin = ratio_with(bell, bell->broad_sds, bell->log_heights[1], point);
    return (1 - TWIN_SHARE) * own + TWIN_SHARE * twin;
}
