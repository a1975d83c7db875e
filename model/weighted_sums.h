/* The sums that `vegas` and `rare` keep beside the usual ones. base/weights.h describes them. */
#pragma once

#include "model/lower.h"

typedef struct WeightedSums WeightedSums;

/* NULL under the plain method. The pivots and their factors are by slot. */
WeightedSums *weighted_sums_begin(Lowering *l, const Layout *layout, Value pivots, Value factors);

/* For every sample, whether it is valid or not. */
void weighted_sums_add(Lowering *l, const WeightedSums *sums);

/* What the usual sums take in place of an output's value. */
Scalar weighted_value(Lowering *l, const WeightedSums *sums, Scalar slot, Scalar value);

void weighted_sums_hand_over(Lowering *l, const WeightedSums *sums, Scalar replicate);
