/* Bit patterns, and floats as such. Freestanding. */
#pragma once

#include <stdint.h>

typedef union {
    uint64_t bits;
    double value;
} DoubleBits;

typedef union {
    uint32_t bits;
    float value;
} FloatBits;

static inline uint64_t bits_of_double(double value) {
    return (DoubleBits){.value = value}.bits;
}

static inline double double_of_bits(uint64_t bits) {
    return (DoubleBits){.bits = bits}.value;
}

static inline uint32_t bits_of_float(float value) {
    return (FloatBits){.value = value}.bits;
}

static inline float float_of_bits(uint64_t bits) {
    return (FloatBits){.bits = (uint32_t)bits}.value;
}

static inline uint64_t reversed_bits(uint64_t word) {
    word = (word & 0x5555555555555555) << 1 | (word >> 1 & 0x5555555555555555);
    word = (word & 0x3333333333333333) << 2 | (word >> 2 & 0x3333333333333333);
    word = (word & 0x0f0f0f0f0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(word);
}

/* For qsort. Neither may be NaN. */
static inline int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}
