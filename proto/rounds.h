/* The rounds of `vegas` and `rare`. Each is a pilot of its own, whose program holds its points, and
   the points of a sweep take their turns one after another. Nothing of them is saved until the plan
   is ready, as the seed alone fixes them. */
#pragma once

#include "proto/plan.h"

void rounds_begin(Plan *plan);

/* Builds the next round as the plan's pilot. There must be one. */
bool rounds_build(Plan *plan, Diagnostic *diagnostic);

/* Takes in that round's tally. False if the adaptation has failed. */
bool rounds_learn(Plan *plan, const Tally *results, GError **error);

bool rounds_are_due(const Plan *plan);

/* The point of the sweep whose round is due. */
size_t rounds_point(const Plan *plan);

/* Gives a point's outputs the pivots and scales that its rounds found. */
void rounds_set_pivots(Plan *plan, size_t point);

/* Has other models of the job draw what the plan's own do now. */
void rounds_tilt_models(const Plan *plan, GPtrArray *models);

void rounds_end(Plan *plan);
