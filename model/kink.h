/* Tells a kink from a jump: `s > k ? s - k : 0` is continuous, as its sides agree where s = k. */
#pragma once

#include "model/builder.h"

/* Whether a and b are equal wherever the comparison's two sides are. It sees through sums and
   products, and says no to all that it cannot prove. */
bool agree_at_tie(const Node *comparison, Scalar a, Scalar b);
