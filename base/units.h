/* Units: the least runs of samples that are independent of one another. A unit is one sample, or an
   antithetic pair. They give the error of a figure that rests on several means.

   A unit has a subtotal for each output, the sum of its d, and then one for each count: of the
   valid samples, and of those that meet each condition. A mean is one subtotal's total over
   another's, so the sums of the subtotals' products give the covariance of any two means. */
#pragma once

#include <stdint.h>

/* Two subtotals whose product is summed. */
typedef struct {
    uint32_t earlier;
    uint32_t later; /* may be the same */
} Pairing;

static inline Pairing pairing_of(uint32_t one, uint32_t other) {
    return one < other ? (Pairing){one, other} : (Pairing){other, one};
}

static inline int compare_pairings(const void *left, const void *right) {
    const Pairing *a = left;
    const Pairing *b = right;
    if (a->later != b->later) {
        return a->later < b->later ? -1 : 1;
    }
    return (a->earlier > b->earlier) - (a->earlier < b->earlier);
}
