/* A job's `derived`: named functions of its outputs' means. */
#pragma once

#include "proto/job.h"
#include "tally/delta.h"

/* Checks the form of the key's value, which the job keeps as it is written. */
bool derived_check(const json_t *value, const char *what, GError **error);

/* Gives a layout that has the model's outputs the job's formulas. */
bool derived_compile(Layout *layout, const Job *job, Model *model, GError **error);

/* Appends a Tangent for each value of each formula. */
void derived_add_tangents(GArray *tangents, Reading reading);
