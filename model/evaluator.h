/* Runs a Formula's program in the interpreter, so that its values are the same on every host. */
#pragma once

#include "base/outputs.h"
#include "model/program.h"

/* The program reads the outputs' means from the table that starts out filled with this NaN. */
constexpr uint64_t MEAN_TO_COME = 0x7ff800006d65616e;

typedef struct Evaluator Evaluator;

/* NULL if the code is not that of a formula of this layout. */
Evaluator *evaluator_new(const Layout *layout, const Formula *formula);
void evaluator_free(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_free)

/* The outputs whose means it reads. */
const uint32_t *evaluator_inputs(const Evaluator *evaluator, size_t *count);

/* `means` is by output. Where a sample would be invalid, the values are NaN; so too if it
   gives false, after about a million operations. */
bool evaluator_run(Evaluator *evaluator, const double *means, double *values);
