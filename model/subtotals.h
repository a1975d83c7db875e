/* The part of a program that sums the products of base/units.h. */
#pragma once

#include "model/lower.h"

typedef struct Subtotals Subtotals;

/* Builds what a stream needs before its first sample. NULL if the layout has no pairings; the
   functions below then build nothing. */
Subtotals *subtotals_begin(Builder *builder, const Layout *layout);

/* Each takes a sample's share of a subtotal: a deviation, or whether it counts. `output` and
   `condition` are i32; condition 0 is that the sample is valid. */
void subtotals_add(const Subtotals *subtotals, Scalar output, Scalar deviation);
void subtotals_count(const Subtotals *subtotals, Scalar condition, Scalar counts);

/* Call it after every sample, valid or not. */
void subtotals_end_sample(const Subtotals *subtotals, const Lowering *l);

void subtotals_hand_over(const Subtotals *subtotals);

/* Adds the product of two of the vector's elements to each cell of `sums`, as `pairings` says. */
void add_paired_products(Builder *builder, Storage *sums, const Pairing *pairings, Value vector);
