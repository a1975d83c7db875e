/* `"gum"`: the linear uncertainty budget of JCGM 100, and the check of JCGM 101, clause 8, on
   whether the simulation bears it out. docs/gum.md describes the fields. */
#pragma once

#include "proto/job.h"

/* The value of the key: true, false or {"digits": N}. Gives 0 digits for false. */
bool gum_read(uint32_t *digits, const json_t *value, const char *what, GError **error);

/* Unless the job gives its own. */
constexpr double GUM_COVERAGE = 0.95;

/* Slow. The budget of each of the model's outputs at that point of the sweep, by name. Returns NULL
   and fills `diagnostic` if there can be none. */
json_t *gum_budgets(const Job *job, size_t point, const Model *model, Diagnostic *diagnostic);

/* Adds `gum` to each output of a result or of its point: the budget, with the verdict so far. */
void gum_add_verdicts(json_t *point, const Job *job, const json_t *budgets);
