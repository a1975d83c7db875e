/* Chooses the products of base/units.h that a point's error bars need. */
#pragma once

#include "base/outputs.h"

/* The layout has its controls and its formulas. */
void pairings_choose(Layout *layout);
