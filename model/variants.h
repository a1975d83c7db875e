/* A sample of a sensitivity study runs the model several times, on two sets of draws: on the first
   set, on the second, and for each factor on the first with that factor's taken from the second. */
#pragma once

#include "model/lower.h"

enum { VARIANT_FIRST, VARIANT_SECOND, VARIANT_OF_FIRST_FACTOR };

/* Stands in for `lower_sample`, which builds the model once. It leaves the values of the first
   variant to be recorded; or in a replay, those of the variant that was invalid. */
void lower_variants(Lowering *l, void (*lower_sample)(Lowering *));

/* In the variant being built. */
Scalar variant_draw(Lowering *l, const Node *draw);

/* In a variant of the sample being recorded. A yes is 1. Both numbers are i32. */
Scalar variant_output(Lowering *l, Scalar variant, Scalar output);
