/* What the two methods share. */
#pragma once

#include "adapt/adaptation.h"
#include "adapt/numbers.h"

typedef struct {
    /* Sets `state` and the first round. */
    void (*begin)(Adaptation *adaptation);
    /* Sets the next round, or else the proposal and a round of no points. */
    bool (*learn)(Adaptation *adaptation, const double *results, GError **error);
    GDestroyNotify free_state;
} Strategy;

extern const Strategy rare_strategy;
extern const Strategy vegas_strategy;

struct Adaptation {
    Problem *problem; /* its own copy, with its own targets */
    const Strategy *strategy;
    void *state;
    Random random;
    uint32_t rounds_done;
    Round round;
    Lesson *lessons;
    Proposal proposal;
};

/* The most points that a round may have, for its program and its tally to stay small. */
uint32_t most_round_points(const Problem *problem);

/* Replaces the round with one whose points are yet to be filled in. */
void begin_round(Adaptation *adaptation, uint32_t count);

static inline double *round_point(const Adaptation *adaptation, size_t i) {
    return adaptation->round.points + i * adaptation->problem->dimensions;
}

static inline const double *round_row(const Adaptation *adaptation, const double *results,
                                      size_t i) {
    return results + i * round_columns(adaptation->problem, &adaptation->round);
}
