/* The sums behind a sensitivity study's indices. base/terms.h says what they are. */
#pragma once

#include "model/lower.h"

typedef struct Indices Indices;

/* NULL if the job makes no study. */
Indices *indices_begin(Lowering *l, const Layout *layout);

/* After each sample, and at the end of the stream. */
void indices_add(Lowering *l, Indices *indices);
void indices_hand_over(Lowering *l, const Indices *indices, Scalar replicate);
