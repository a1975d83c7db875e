/* `vegas`: the map of Lepage (1978, 2021). Each coordinate has bins that are equally likely, and
   they move until each adds as much to the variance as any other. */
#include <math.h>

#include "adapt/edges.h"
#include "adapt/strategy.h"

enum {
    EDGES = MAP_BINS + 1,
    GROUPS = 8, /* of bins, for the test of whether a coordinate matters */
    POINTS_A_WINDOW = 24,
    TEMPERED_PART = 16, /* weights stay worth one in so many of the points that have any */
    MOST_BLIND_ROUNDS = 5,
    MOST_ROUNDS = 20,
    FEWEST_EFFECTIVE_POINTS = 12,
};

/* Chi-squared, with GROUPS - 1 degrees of freedom, passes this once in a thousand times. */
#define UNEVEN 24.3

/* A round that raises the effective count by less than this factor is the last. */
#define WORTHWHILE_GAIN 1.15

/* The share of the points that stay evenly spread, in all coordinates together and in any one. */
#define EVEN_SHARE 0.25
#define MOST_EVEN_SHARE 0.05

typedef struct {
    uint8_t *bins;     /* of each coordinate of each point of the round */
    double *volumes;   /* the map's Jacobian at each point */
    double efficiency; /* of the last round: the worst output's effective count over its count */
    uint32_t blind_rounds;
} Vegas;

static void vegas_free(void *state) {
    Vegas *vegas = state;
    g_free(vegas->bins);
    g_free(vegas->volumes);
    g_free(vegas);
}

static double *edges_of(const Adaptation *adaptation, size_t coordinate) {
    return adaptation->proposal.edges + coordinate * EDGES;
}

static void draw_round(Adaptation *adaptation, uint32_t count) {
    Vegas *vegas = adaptation->state;
    uint32_t dimensions = adaptation->problem->dimensions;
    count = MIN(count, most_round_points(adaptation->problem));
    begin_round(adaptation, count);
    vegas->bins = g_renew(uint8_t, vegas->bins, (size_t)count *dimensions);
    vegas->volumes = g_renew(double, vegas->volumes, count);
    for (size_t j = 0; j < count; j++) {
        vegas->volumes[j] = 1;
        for (uint32_t i = 0; i < dimensions; i++) {
            double place = random_uniform(&adaptation->random) * MAP_BINS;
            uint8_t bin = vegas->bins[j * dimensions + i] = (uint8_t)place;
            const double *edge = edges_of(adaptation, i) + bin;
            round_point(adaptation, j)[i] = edge[0] + (place - bin) * (edge[1] - edge[0]);
            vegas->volumes[j] *= (edge[1] - edge[0]) * MAP_BINS;
        }
    }
}

static uint32_t usual_count(const Adaptation *adaptation) {
    return 2048 + 256 * adaptation->problem->dimensions;
}

static void begin(Adaptation *adaptation) {
    uint32_t dimensions = adaptation->problem->dimensions;
    adaptation->state = g_new0(Vegas, 1);
    adaptation->proposal.edges = g_new(double, (size_t)dimensions *EDGES);
    for (uint32_t i = 0; i < dimensions * EDGES; i++) {
        adaptation->proposal.edges[i] = (double)(i % EDGES) / MAP_BINS;
    }
    draw_round(adaptation, usual_count(adaptation));
}

/* Turns the shares into their squares, tempered, which is what the bins are to even out. */
static void square_and_temper(double *shares, uint32_t count) {
    g_autofree double *logs = g_new(double, count);
    uint32_t positive = 0;
    for (uint32_t j = 0; j < count; j++) {
        logs[j] = shares[j] > 0 ? 2 * plain_log(shares[j]) : -INFINITY;
        positive += shares[j] > 0;
    }
    temper(shares, logs, count, (double)positive / TEMPERED_PART);
}

/* Adds what each point does for the variance of one output, so that all outputs count alike.
   Returns how many points its own are worth. */
static double add_weights(const Adaptation *adaptation, const double *results, uint32_t output,
                          double *weights) {
    const Vegas *vegas = adaptation->state;
    const Lesson *lesson = &adaptation->lessons[output];
    uint32_t count = adaptation->round.count;
    g_autofree double *shares = g_new(double, count);
    for (uint32_t j = 0; j < count; j++) {
        double size = fabs(round_row(adaptation, results, j)[output] - lesson->centre);
        shares[j] = size > 0 && isfinite(size) ? size / lesson->reach * vegas->volumes[j] : 0;
    }
    double effective = effective_count(shares, count);
    if (!(effective > 0)) {
        return 0;
    }
    square_and_temper(shares, count);
    scale_to_one(shares, count);
    for (uint32_t j = 0; j < count; j++) {
        weights[j] += shares[j];
    }
    return effective;
}

/* The sums come to 1. */
static bool is_uneven(const double *sums, double effective) {
    double chi_squared = 0;
    for (int group = 0; group < GROUPS; group++) {
        double excess = -1.0 / GROUPS;
        for (int bin = 0; bin < MAP_BINS / GROUPS; bin++) {
            excess += sums[group * (MAP_BINS / GROUPS) + bin];
        }
        chi_squared += excess * excess * GROUPS * effective;
    }
    return chi_squared > UNEVEN;
}

/* The fewer points there are, the wider the window must be to average out their noise. */
static double smoothed(const double *sums, int bin, double effective) {
    int reach = (int)MIN(MAP_BINS * POINTS_A_WINDOW / effective / 2, (double)MAP_BINS / GROUPS) + 1;
    double sum = 0;
    double total = 0;
    for (int other = MAX(bin - reach, 0); other <= MIN(bin + reach, MAP_BINS - 1); other++) {
        double nearness = reach + 1 - abs(other - bin);
        sum += nearness * sums[other];
        total += nearness;
    }
    return sum / total;
}

/* A coordinate that does not plainly matter is left alone, as moving it would only add noise.
   Returns whether it was moved. */
static bool refine(Adaptation *adaptation, uint32_t coordinate, const double *weights) {
    const Vegas *vegas = adaptation->state;
    uint32_t dimensions = adaptation->problem->dimensions;
    uint32_t count = adaptation->round.count;
    double effective = effective_count(weights, count);
    double sums[MAP_BINS] = {};
    for (size_t j = 0; j < count; j++) {
        sums[vegas->bins[j * dimensions + coordinate]] += weights[j];
    }
    scale_to_one(sums, MAP_BINS);
    if (!is_uneven(sums, effective)) {
        return false;
    }
    double masses[MAP_BINS];
    for (int bin = 0; bin < MAP_BINS; bin++) {
        masses[bin] = sqrt(smoothed(sums, bin, effective));
    }
    scale_to_one(masses, MAP_BINS);
    double *edges = edges_of(adaptation, coordinate);
    double even = MIN(EVEN_SHARE / dimensions, MOST_EVEN_SHARE);
    for (int bin = 0; bin < MAP_BINS; bin++) {
        masses[bin] = MAX(masses[bin], even * (edges[bin + 1] - edges[bin]));
    }
    scale_to_one(masses, MAP_BINS);
    move_edges(edges, masses);
    return true;
}

static bool learn(Adaptation *adaptation, const double *results, GError **error) {
    Vegas *vegas = adaptation->state;
    uint32_t count = adaptation->round.count;
    g_autofree double *weights = g_new0(double, count);
    double worst = count;
    double best = 0;
    for (uint32_t output = 0; output < adaptation->problem->target_count; output++) {
        if (adaptation->problem->targets[output].random) {
            double own = add_weights(adaptation, results, output, weights);
            worst = MIN(worst, own);
            best = MAX(best, own);
        }
    }
    bool moved = false;
    for (uint32_t i = 0; i < adaptation->problem->dimensions && best > 0; i++) {
        moved |= refine(adaptation, i, weights);
    }
    bool is_blind = worst < FEWEST_EFFECTIVE_POINTS;
    bool has_gained = worst / count > WORTHWHILE_GAIN * vegas->efficiency;
    vegas->efficiency = worst / count;
    vegas->blind_rounds += is_blind && !moved;
    bool is_last =
        adaptation->rounds_done == MOST_ROUNDS || vegas->blind_rounds == MOST_BLIND_ROUNDS;
    if (is_last && best < FEWEST_EFFECTIVE_POINTS) {
        return error_set(error, ERROR_FAILED, "%s",
                         best > 0 ? "a handful of points still carry the whole integral, so "
                                    "no map of the separate inputs fits it"
                                  : "no output varied at any point that was tried, so a peak "
                                    "is too narrow to be found, or there is none");
    }
    if (is_last || !(is_blind || (moved && has_gained))) {
        begin_round(adaptation, 0);
    } else {
        draw_round(adaptation, is_blind && !moved ? 4 * count : usual_count(adaptation));
    }
    return true;
}

const Strategy vegas_strategy = {begin, learn, vegas_free};
