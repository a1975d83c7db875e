/* Draws a sample's coordinates from the proposal of `vegas` or `rare`, or takes them from a round's
   points, and makes the model's standard draws from them. The arithmetic is in
   prelude/weights.ulam. */
#pragma once

#include "model/lower.h"

/* Builds what a stream needs before its first sample. NULL if there is no round and no proposal. */
Tilt *tilt_begin(Lowering *l);

/* Sets the sample's weight. */
void tilt_start_sample(Lowering *l);

Scalar tilt_draw(Lowering *l, const Node *draw);

/* Whether a stream's samples are spread over strata. Sobol points and grids are so already. */
bool tilt_has_strata(const Form *form);
