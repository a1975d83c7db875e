#include "adapt/failure_point.h"

#include <math.h>

#include "adapt/regions.h"

enum { REGION_LINES = 3, LINES = REGION_LINES + 1, MOST_STEPS = 96 };

/* A region's mean lies a little beyond its edge. These are shares of it. */
#define NEAREST_STEP 0.7
#define FURTHEST_STEP 1.1

/* Where the lines of one event lead: its weightiest regions, and the nearest hit of all. */
static void choose_lines(const GPtrArray *branches, uint32_t output, const double *ends[LINES]) {
    double masses[REGION_LINES] = {};
    double least_square = INFINITY;
    for (guint b = 0; b < branches->len; b++) {
        const Branch *branch = branches->pdata[b];
        const double *hit = branch->nearest_hit;
        if (branch->output != output || !hit) {
            continue;
        }
        if (dot(hit, hit, branch->problem->dimensions) < least_square) {
            least_square = dot(hit, hit, branch->problem->dimensions);
            ends[REGION_LINES] = hit;
        }
        for (guint i = 0; i < branch->regions->len; i++) {
            const FailureRegion *region = region_at(branch, i);
            int lightest = 0;
            for (int line = 1; line < REGION_LINES; line++) {
                lightest = masses[line] < masses[lightest] ? line : lightest;
            }
            if (region_has_hits(region) && region->mass > masses[lightest]) {
                masses[lightest] = region->mass;
                ends[lightest] = region->bell.means;
            }
        }
    }
}

/* The first step is the end itself, and the second is the origin. */
static double share_at(uint32_t step, uint32_t steps) {
    return step < 2 ? 1 - step : NEAREST_STEP + (FURTHEST_STEP - NEAREST_STEP) * step / steps;
}

void failure_points_begin(Adaptation *adaptation, const GPtrArray *branches) {
    const Problem *problem = adaptation->problem;
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (uint32_t output = 0; output < problem->target_count; output++) {
        const double *ends[LINES] = {};
        choose_lines(branches, output, ends);
        for (int line = 0; line < LINES; line++) {
            if (ends[line]) {
                g_ptr_array_add(lines, (void *)ends[line]);
            }
        }
    }
    uint32_t steps = MIN(most_round_points(problem) / MAX(lines->len, 1), MOST_STEPS);
    begin_round(adaptation, problem->input_count > 0 ? steps * lines->len : 0);
    adaptation->round.shows_inputs = true;
    for (uint32_t j = 0; j < adaptation->round.count; j++) {
        const double *end = lines->pdata[j / steps];
        for (uint32_t i = 0; i < problem->dimensions; i++) {
            round_point(adaptation, j)[i] = share_at(j % steps, steps) * end[i];
        }
    }
}

static const double *nearest_hit(const Adaptation *adaptation, const double *results,
                                 uint32_t output) {
    const double *nearest = nullptr;
    double least_square = INFINITY;
    for (uint32_t j = 0; j < adaptation->round.count; j++) {
        const double *row = round_row(adaptation, results, j);
        const double *at = round_point(adaptation, j);
        double square = dot(at, at, adaptation->problem->dimensions);
        if (fabs(row[output] - adaptation->problem->targets[output].usual) > 0 &&
            square < least_square) {
            least_square = square;
            nearest = row;
        }
    }
    return nearest;
}

void failure_points_learn(Adaptation *adaptation, const double *results) {
    const Problem *problem = adaptation->problem;
    for (uint32_t output = 0; output < problem->target_count; output++) {
        const double *row = nearest_hit(adaptation, results, output);
        if (row && problem->targets[output].event) {
            adaptation->lessons[output].failure_point =
                g_memdup2(row + problem->target_count, problem->input_count * sizeof(double));
        }
    }
    begin_round(adaptation, 0);
}
