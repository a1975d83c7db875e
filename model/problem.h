/* Poses a model's form as the problem that `vegas` or `rare` adapts to, and builds the program of
   each round. base/proposal.h describes both. */
#pragma once

#include "model/lower.h"

/* Refuses a model that the form's method has no use for. */
void pose_problem(Form *form);

/* Its one bank has a row for each of the round's points. */
Program *round_program(Lowering *l, uint32_t stream_length);

/* Call it after each node of a round's sample is lowered. */
void round_watch(Lowering *l, const Node *node);
