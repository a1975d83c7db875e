/* Under `fixed` a stream sums its outputs in integers, so that its loop has no floating point.
   So it does a small count under any arithmetic, which gives the same bits for half the work. */
#pragma once

#include "model/lower.h"

typedef struct FixedSums FixedSums;

/* For the run's outputs, which start at `outputs`. NULL if they must be summed as f64. */
FixedSums *fixed_sums_begin(Lowering *l, const OutputRun *run, const Output *outputs);

void fixed_sums_add(Lowering *l, const FixedSums *sums, Scalar position);

/* After the loop. Puts the totals in the stream's `locals`, which are by bank. */
void fixed_sums_finish(Lowering *l, const FixedSums *sums, const Layout *layout,
                       Storage *const *locals);
