/* Each 32-bit digit is kept in 64 bits. An addend goes into two neighbouring digits, and the spare
   bits let a thousand of them in before any carry is passed on. Carrying leaves every digit in
   [-2^31, 2^31): that form is unique, and as sparse for a negative sum as for a positive one. */
#include "tally/exact_sum.h"

#include <math.h>

enum {
    DIGIT_BITS = 32,
    FRACTION_BITS = 52,
    EXPONENT_MASK = 0x7ff,
    LOWEST_EXPONENT = -1074,
    /* An addend is under 2^52 in any one digit, so two sums this far behind still merge in 63. */
    MOST_UNCARRIED = 1000,
    SIGNIFICANT_DIGITS = 3, /* 64 bits at least */
};

/* The digits from `first` up to `end` hold all that are not zero. */
typedef struct {
    uint32_t first;
    uint32_t end;
} Span;

/* Only forged sums can carry out of the top digit. They wrap, which is still associative. */
static void pass_carries(ExactSum *sum) {
    int64_t carry = 0;
    for (size_t i = 0; i < EXACT_SUM_DIGITS; i++) {
        int64_t total = sum->digits[i] + carry;
        sum->digits[i] = (int32_t)total;
        carry = (total - sum->digits[i]) >> DIGIT_BITS;
    }
    sum->uncarried = 0;
}

static inline void add_one(ExactSum *sum, uint64_t bits) {
    uint32_t exponent = (bits >> FRACTION_BITS) & EXPONENT_MASK;
    if (G_UNLIKELY(exponent == EXPONENT_MASK)) {
        sum->overflowed = true;
        return;
    }
    const uint64_t hidden_bit = UINT64_C(1) << FRACTION_BITS;
    bool normal = exponent != 0;
    int64_t magnitude = (int64_t)((bits & (hidden_bit - 1)) | (normal ? hidden_bit : 0));
    int64_t sign = (int64_t)bits >> 63;
    int64_t mantissa = (magnitude ^ sign) - sign;

    uint32_t position = exponent - normal;
    uint32_t shift = position % DIGIT_BITS;
    int64_t *digit = &sum->digits[position / DIGIT_BITS];
    digit[0] += (uint32_t)((uint64_t)mantissa << shift);
    digit[1] += mantissa >> (DIGIT_BITS - shift);
}

void exact_sum_add(ExactSum *sum, const uint64_t *values, size_t count) {
    while (count > 0) {
        uint32_t batch = (uint32_t)MIN(count, MOST_UNCARRIED - sum->uncarried);
        for (uint32_t i = 0; i < batch; i++) {
            add_one(sum, values[i]);
        }
        sum->uncarried += batch;
        if (sum->uncarried == MOST_UNCARRIED) {
            pass_carries(sum);
        }
        values += batch;
        count -= batch;
    }
}

void exact_sum_merge(ExactSum *sum, const ExactSum *other) {
    for (size_t i = 0; i < EXACT_SUM_DIGITS; i++) {
        sum->digits[i] += other->digits[i];
    }
    sum->overflowed |= other->overflowed;
    sum->uncarried += other->uncarried + 1;
    if (sum->uncarried >= MOST_UNCARRIED) {
        pass_carries(sum);
    }
}

static Span normalise(const ExactSum *sum, ExactSum *normal) {
    *normal = *sum;
    pass_carries(normal);
    Span span = {.end = EXACT_SUM_DIGITS};
    while (span.end > 0 && normal->digits[span.end - 1] == 0) {
        span.end--;
    }
    while (span.first < span.end && normal->digits[span.first] == 0) {
        span.first++;
    }
    return span;
}

bool exact_sum_is_zero(const ExactSum *sum) {
    ExactSum normal;
    return !sum->overflowed && normalise(sum, &normal).end == 0;
}

double exact_sum_over(const ExactSum *sum, double divisor) {
    if (sum->overflowed) {
        return NAN;
    }
    ExactSum normal;
    Span span = normalise(sum, &normal);
    uint32_t lowest = MAX(span.end, SIGNIFICANT_DIGITS) - SIGNIFICANT_DIGITS;
    __int128 leading = 0;
    for (uint32_t i = span.end; i > lowest; i--) {
        leading = leading * (INT64_C(1) << DIGIT_BITS) + normal.digits[i - 1];
    }
    return ldexp((double)leading / divisor, (int)lowest * DIGIT_BITS + LOWEST_EXPONENT);
}

void exact_sum_encode(const ExactSum *sum, GByteArray *out) {
    put_number(out, sum->overflowed);
    if (sum->overflowed) {
        return;
    }
    ExactSum normal;
    Span span = normalise(sum, &normal);
    put_number(out, span.first);
    put_number(out, span.end);
    for (uint32_t i = span.first; i < span.end; i++) {
        put_number(out, (uint32_t)normal.digits[i]);
    }
}

void exact_sum_decode(ExactSum *sum, Reader *in) {
    *sum = (ExactSum){.overflowed = get_number(in, 1)};
    if (sum->overflowed) {
        return;
    }
    uint64_t first = get_number(in, EXACT_SUM_DIGITS);
    uint64_t end = get_number(in, EXACT_SUM_DIGITS);
    for (uint64_t i = first; i < end; i++) {
        sum->digits[i] = (int32_t)get_number(in, UINT32_MAX);
    }
}
