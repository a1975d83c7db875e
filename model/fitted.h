/* The polynomials behind `fitted()` in prelude/fitted.ulam. */
#pragma once

#include "model/elaborator.h"

typedef enum { FIT_CENTRE_OF_VALUE, FIT_CENTRE_OF_OFFSET, FIT_PIECES, FIT_PART_COUNT } FitPart;

/* The recipe is the constant vector [a, b, low, high, form, c]. */
Value fitted_part(Elaborator *e, Value recipe, FitPart part);
