/* Adapts the proposal of `vegas` or `rare` to one model, round by round. It chooses each round's
   points and is told the model's results there, so it never runs the model, and the seed alone
   fixes all that it does. No I/O. */
#pragma once

#include "base/error.h"
#include "base/proposal.h"

typedef struct Adaptation Adaptation;

/* What the rounds found out about one target. */
typedef struct {
    double centre; /* only the distance from this is weighted, so a large offset adds no noise */
    double reach;  /* the greatest such distance that was seen */
    double *failure_point; /* the inputs at the likeliest point of an event under `rare`, or NULL */
    bool was_seen;
    bool has_unmet_branch; /* one way for the event to happen was neither found nor ruled out */
} Lesson;

/* What the problem points to must outlive it. */
Adaptation *adaptation_new(const Problem *problem, uint64_t seed);
void adaptation_free(Adaptation *adaptation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Adaptation, adaptation_free)

/* The round to run next, or NULL once the proposal is frozen. */
const Round *adaptation_round(const Adaptation *adaptation);

/* Takes in that round's results. False if no proposal that can be trusted is to be had. */
bool adaptation_learn(Adaptation *adaptation, const double *results, GError **error);

/* Both are for after the last round. The caller owns the proposal. */
Proposal adaptation_take_proposal(Adaptation *adaptation);
const Lesson *adaptation_lesson(const Adaptation *adaptation, uint32_t output);
