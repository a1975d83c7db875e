/* A sum of doubles with no rounding at all, so that the order of adding cannot matter. It is a
   fixed-point number that spans every double, with room for 2^64 addends. */
#pragma once

#include "base/bytes.h"

enum { EXACT_SUM_DIGITS = 68 };

/* All zeros is the empty sum. */
typedef struct ExactSum {
    int64_t digits[EXACT_SUM_DIGITS]; /* base 2^32, the first worth 2^-1074; carries may be due */
    uint32_t uncarried;               /* addends since the last carry */
    bool overflowed;                  /* an addend was infinite or NaN */
} ExactSum;

/* Takes the bits of doubles. */
void exact_sum_add(ExactSum *sum, const uint64_t *values, size_t count);
void exact_sum_merge(ExactSum *sum, const ExactSum *other);

bool exact_sum_is_zero(const ExactSum *sum);

/* The sum over `divisor`, within two units in the last place even if the sum itself is beyond the
   doubles. NaN if it overflowed. */
double exact_sum_over(const ExactSum *sum, double divisor);

/* Equal sums have equal bytes. */
void exact_sum_encode(const ExactSum *sum, GByteArray *out);
void exact_sum_decode(ExactSum *sum, Reader *in);
