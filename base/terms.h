/* The terms that a sensitivity study sums. For one output, let a be its value on the first set of
   draws, b on the second, and c on the first with one factor from the second. In expectation,

     (b - a)^2              is twice its variance,
     (b - a)^2 - (b - c)^2  twice the part of that which the factor explains alone, and
     (c - a)^2              twice the part in which the factor has any hand (Jansen, 1999).

   The differences are in the units of the output's d. */
#pragma once

#include <stdint.h>

/* An output's terms are the variance's, then these two for each factor. */
typedef enum { INDEX_FIRST_ORDER, INDEX_TOTAL, INDEX_KINDS } IndexKind;

/* A term's cells: the sum of its squares, that of its products with the variance's term, and then
   its own sum in each replicate. */
enum { TERM_SQUARES, TERM_PRODUCTS, TERM_SUMS };

static inline uint32_t terms_per_output(uint32_t factors) {
    return factors > 0 ? 1 + INDEX_KINDS * factors : 0;
}

static inline uint32_t term_of(uint32_t factor, IndexKind kind) {
    return 1 + INDEX_KINDS * factor + kind;
}
