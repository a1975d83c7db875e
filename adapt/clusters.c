/* A group is split off where more points lie far out in some direction than one bell would put
   there. The axes are tried first, which finds a small group among a hundred coordinates, and then
   the direction of the greatest spread. */
#include "adapt/clusters.h"

#include <math.h>
#include <string.h>

enum { FEWEST_POINTS = 4, POWER_STEPS = 8, SETTLING_STEPS = 3 };

/* The log of the likelihood ratio that a split needs, besides that of the number of tries. */
#define EVIDENCE 5.0

/* Regions some seven sds away add this much variance, over all coordinates. Any more than that is
   breadth, as outside a sphere, which a wider bell serves better than many bells would. */
#define VARIANCE_OF_REGIONS 60.0

/* Each with the standard normal's probability beyond it. */
static const struct {
    double score;
    double tail;
} cuts[] = {{1, 0.1587}, {1.5, 0.06681}, {2, 0.02275}, {2.5, 6.21e-3}, {3, 1.35e-3}};

enum { CUT_COUNT = G_N_ELEMENTS(cuts) };

typedef struct {
    Cloud cloud;
    double *means;
    double spread;
    double unit;       /* the weight that counts as one point */
    double *direction; /* of the best split so far, as a unit vector */
    double score;
    double evidence;
} Search;

/* The weight beyond each cut, of points whose weights come to `total`. */
typedef struct {
    double beyond[CUT_COUNT];
    uint32_t points[CUT_COUNT];
} Tail;

static void add_to_tail(Tail *tail, double score, double weight) {
    for (int k = 0; k < CUT_COUNT && score > cuts[k].score; k++) {
        tail->beyond[k] += weight;
        tail->points[k]++;
    }
}

/* Returns whether it gives the best split so far. */
static bool weigh_tail(Search *search, const Tail *tail, double total, double tries) {
    bool is_best = false;
    for (int k = 0; k < CUT_COUNT; k++) {
        double seen = MIN(tail->beyond[k] / search->unit, tail->points[k]);
        double expected = cuts[k].tail * total / search->unit;
        if (tail->points[k] < FEWEST_POINTS || seen <= expected) {
            continue;
        }
        double evidence = seen * plain_log(seen / expected) - (seen - expected) - plain_log(tries);
        if (evidence > search->evidence) {
            search->evidence = evidence;
            search->score = cuts[k].score;
            is_best = true;
        }
    }
    return is_best;
}

static void try_axes(Search *search) {
    Cloud cloud = search->cloud;
    uint32_t sides = 2 * cloud.dimensions;
    g_autofree Tail *tails = g_new0(Tail, sides);
    for (const Point *point = cloud.points; point < cloud.points + cloud.count; point++) {
        for (uint32_t i = 0; i < cloud.dimensions; i++) {
            double score = (point->at[i] - search->means[i]) / search->spread;
            add_to_tail(&tails[2 * i + (score < 0)], fabs(score), point->weight);
        }
    }
    double total = cloud_weight(cloud);
    for (uint32_t side = 0; side < sides; side++) {
        if (weigh_tail(search, &tails[side], total, sides)) {
            memset(search->direction, 0, cloud.dimensions * sizeof(double));
            search->direction[side / 2] = side % 2 ? -1 : 1;
        }
    }
}

static double score_along(const Search *search, const double *direction, const Point *point) {
    double sum = 0;
    for (uint32_t i = 0; i < search->cloud.dimensions; i++) {
        sum += direction[i] * (point->at[i] - search->means[i]);
    }
    return sum / search->spread;
}

/* By the power method, on the points at even places. Returns false if they do not spread. */
static bool find_widest_direction(const Search *search, double *direction) {
    Cloud cloud = search->cloud;
    g_autofree double *next = g_new(double, cloud.dimensions);
    for (uint32_t i = 0; i < cloud.dimensions; i++) {
        direction[i] = cloud.points[0].at[i] - search->means[i];
    }
    for (int step = 0; step < POWER_STEPS; step++) {
        memset(next, 0, cloud.dimensions * sizeof(double));
        for (size_t j = 0; j < cloud.count; j += 2) {
            const Point *point = &cloud.points[j];
            double pull = point->weight * score_along(search, direction, point);
            for (uint32_t i = 0; i < cloud.dimensions; i++) {
                next[i] += pull * (point->at[i] - search->means[i]);
            }
        }
        double length = sqrt(dot(next, next, cloud.dimensions));
        if (!(length > 0)) {
            return false;
        }
        for (uint32_t i = 0; i < cloud.dimensions; i++) {
            direction[i] = next[i] / length;
        }
    }
    return true;
}

/* It is judged on the points that did not choose it. */
static void try_widest_direction(Search *search) {
    Cloud cloud = search->cloud;
    g_autofree double *direction = g_new(double, cloud.dimensions);
    if (!find_widest_direction(search, direction)) {
        return;
    }
    Tail tails[2] = {};
    double total = 0;
    for (size_t j = 1; j < cloud.count; j += 2) {
        double score = score_along(search, direction, &cloud.points[j]);
        add_to_tail(&tails[score < 0], fabs(score), cloud.points[j].weight);
        total += cloud.points[j].weight;
    }
    for (int side = 0; side < 2; side++) {
        if (weigh_tail(search, &tails[side], total, 2)) {
            for (uint32_t i = 0; i < cloud.dimensions; i++) {
                search->direction[i] = side ? -direction[i] : direction[i];
            }
        }
    }
}

static double breadth_of(const double *variances, uint32_t dimensions, double spread) {
    double sum = 0;
    for (uint32_t i = 0; i < dimensions; i++) {
        sum += variances[i];
    }
    return sqrt(MAX((sum - VARIANCE_OF_REGIONS) / dimensions, spread * spread));
}

/* Moves a group to the cloud's start, and returns its size: 0 if there is none. */
static size_t split_off(Cloud cloud, double spread) {
    g_autofree double *means = g_new(double, cloud.dimensions);
    g_autofree double *variances = g_new(double, cloud.dimensions);
    g_autofree double *direction = g_new0(double, cloud.dimensions);
    cloud_moments(cloud, means, variances);
    Search search = {
        .cloud = cloud,
        .means = means,
        .spread = spread > 1 ? spread : breadth_of(variances, cloud.dimensions, spread),
        .unit = cloud_weight(cloud) / cloud_effective_count(cloud),
        .direction = direction,
        .evidence = EVIDENCE,
    };
    try_axes(&search);
    try_widest_direction(&search);
    size_t size = 0;
    for (size_t j = 0; search.score > 0 && j < cloud.count; j++) {
        Point point = cloud.points[j];
        if (score_along(&search, direction, &point) > search.score) {
            cloud.points[j] = cloud.points[size];
            cloud.points[size++] = point;
        }
    }
    return size + FEWEST_POINTS <= cloud.count ? size : 0;
}

static guint nearest_row(const double *rows, guint count, const double *at, uint32_t dimensions) {
    guint nearest = 0;
    double least = INFINITY;
    for (guint k = 0; k < count; k++) {
        double distance = squared_distance(rows + (size_t)k * dimensions, at, dimensions);
        nearest = distance < least ? k : nearest;
        least = MIN(least, distance);
    }
    return nearest;
}

/* One step of k-means, as a cut leaves some of its group behind. */
static void settle(Cloud cloud, GArray *clusters) {
    guint count = clusters->len;
    g_autofree double *means = g_new(double, (size_t)count *cloud.dimensions);
    g_autofree double *variances = g_new(double, cloud.dimensions);
    for (guint k = 0; k < count; k++) {
        cloud_moments(g_array_index(clusters, Cloud, k), means + (size_t)k * cloud.dimensions,
                      variances);
    }
    g_autofree Point *points = g_memdup2(cloud.points, cloud.count * sizeof(Point));
    g_autofree guint *homes = g_new(guint, cloud.count);
    for (size_t j = 0; j < cloud.count; j++) {
        homes[j] = nearest_row(means, count, points[j].at, cloud.dimensions);
    }
    g_array_set_size(clusters, 0);
    Cloud cluster = {.points = cloud.points, .dimensions = cloud.dimensions};
    for (guint k = 0; k < count; k++) {
        for (size_t j = 0; j < cloud.count; j++) {
            if (homes[j] == k) {
                cluster.points[cluster.count++] = points[j];
            }
        }
        if (cloud_weight(cluster) > 0) {
            g_array_append_val(clusters, cluster);
        }
        cluster.points += cluster.count;
        cluster.count = 0;
    }
}

GArray *find_clusters(Cloud cloud, double spread, uint32_t most) {
    GArray *clusters = g_array_new(false, false, sizeof(Cloud));
    g_array_append_val(clusters, cloud);
    for (guint k = 0; k < clusters->len && clusters->len < most;) {
        Cloud *rest = &g_array_index(clusters, Cloud, k);
        Cloud group = {rest->points, split_off(*rest, spread), cloud.dimensions};
        if (group.count == 0) {
            k++;
            continue;
        }
        rest->points += group.count;
        rest->count -= group.count;
        g_array_append_val(clusters, group);
    }
    for (int step = 0; step < SETTLING_STEPS && clusters->len > 1; step++) {
        settle(cloud, clusters);
    }
    return clusters;
}
