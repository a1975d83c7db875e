#include <math.h>

#include "adapt/strategy.h"

enum { MOST_ROUND_POINTS = 1 << 16, MOST_ROUND_NUMBERS = 1 << 22 };

uint32_t most_round_points(const Problem *problem) {
    uint32_t columns = problem->target_count + MAX(problem->leaf_count, problem->input_count);
    return MIN(MOST_ROUND_POINTS, MOST_ROUND_NUMBERS / MAX(problem->dimensions, columns));
}

void begin_round(Adaptation *adaptation, uint32_t count) {
    g_free(adaptation->round.points);
    adaptation->round = (Round){
        .count = count,
        .points = g_new0(double, (size_t)count * adaptation->problem->dimensions),
    };
}

Adaptation *adaptation_new(const Problem *problem, uint64_t seed) {
    Problem *own = g_memdup2(problem, sizeof *problem);
    own->targets = g_memdup2(problem->targets, problem->target_count * sizeof(Target));
    Adaptation *adaptation = g_new(Adaptation, 1);
    *adaptation = (Adaptation){
        .problem = own,
        .strategy = problem->method == METHOD_RARE ? &rare_strategy : &vegas_strategy,
        .random = {seed},
        .lessons = g_new0(Lesson, problem->target_count),
        .proposal.dimensions = problem->dimensions,
    };
    adaptation->strategy->begin(adaptation);
    return adaptation;
}

void adaptation_free(Adaptation *adaptation) {
    if (!adaptation) {
        return;
    }
    for (uint32_t i = 0; i < adaptation->problem->target_count; i++) {
        g_free(adaptation->lessons[i].failure_point);
    }
    adaptation->strategy->free_state(adaptation->state);
    proposal_clear(&adaptation->proposal);
    g_free(adaptation->round.points);
    g_free(adaptation->lessons);
    g_free(adaptation->problem->targets);
    g_free(adaptation->problem);
    g_free(adaptation);
}

const Round *adaptation_round(const Adaptation *adaptation) {
    return adaptation->round.count > 0 ? &adaptation->round : nullptr;
}

/* The centre is the value nearest to zero within the range of the first round to have any. */
static void measure_output(Adaptation *adaptation, const double *results, uint32_t output) {
    double least = INFINITY;
    double greatest = -INFINITY;
    for (uint32_t i = 0; i < adaptation->round.count; i++) {
        double value = round_row(adaptation, results, i)[output] + 0.0;
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
    }
    if (least > greatest) {
        return;
    }
    Lesson *lesson = &adaptation->lessons[output];
    if (!lesson->was_seen && !adaptation->problem->targets[output].event) {
        lesson->centre = CLAMP(0, least, greatest);
    }
    lesson->was_seen = true;
    lesson->reach = MAX(lesson->reach, MAX(greatest - lesson->centre, lesson->centre - least));
}

bool adaptation_learn(Adaptation *adaptation, const double *results, GError **error) {
    for (uint32_t i = 0; i < adaptation->problem->target_count; i++) {
        measure_output(adaptation, results, i);
    }
    adaptation->rounds_done++;
    return adaptation->strategy->learn(adaptation, results, error);
}

Proposal adaptation_take_proposal(Adaptation *adaptation) {
    Proposal proposal = adaptation->proposal;
    adaptation->proposal = (Proposal){};
    return proposal;
}

const Lesson *adaptation_lesson(const Adaptation *adaptation, uint32_t output) {
    return &adaptation->lessons[output];
}
