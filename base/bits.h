/* Floats as their bit patterns. Freestanding. */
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
