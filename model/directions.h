/* Sobol's direction numbers, from the polynomials and starting values of Joe and Kuo (2008). */
#pragma once

#include <stdint.h>

enum { SOBOL_DIMENSIONS = 3667, SOBOL_DIGITS = 64 };

/* One for each bit of a point's index, with the first digit in the highest bit. */
void sobol_directions(uint32_t dimension, uint64_t directions[SOBOL_DIGITS]);
