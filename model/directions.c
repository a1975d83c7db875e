#include "model/directions.h"

#include <stddef.h>

enum { HIGHEST_DEGREE = 15 };

/* The build cuts both tables out of Boost. The first dimension needs neither. */
static const uint16_t polynomials[SOBOL_DIMENSIONS - 1] = {
#include "sobol_a.inc"
};
static const uint16_t starts[(SOBOL_DIMENSIONS - 1) * HIGHEST_DEGREE] = {
#include "sobol_minit.inc"
};

void sobol_directions(uint32_t dimension, uint64_t directions[SOBOL_DIGITS]) {
    if (dimension == 0) {
        for (int k = 0; k < SOBOL_DIGITS; k++) {
            directions[k] = UINT64_C(1) << (SOBOL_DIGITS - 1 - k);
        }
        return;
    }
    unsigned polynomial = polynomials[dimension - 1];
    const uint16_t *start = &starts[(size_t)(dimension - 1) * HIGHEST_DEGREE];
    int degree = 31 - __builtin_clz(polynomial);
    for (int k = 0; k < degree; k++) {
        directions[k] = (uint64_t)start[k] << (SOBOL_DIGITS - 1 - k);
    }
    for (int k = degree; k < SOBOL_DIGITS; k++) {
        directions[k] = directions[k - degree] >> degree;
        for (int back = 1; back <= degree; back++) {
            directions[k] ^= (polynomial >> (degree - back) & 1) ? directions[k - back] : 0;
        }
    }
}
