/* The meaning of each pure instruction, on values held as bits. The interpreter and the constant
   folder both use it, so they cannot disagree. Freestanding. */
#pragma once

#include <stdbool.h>

#include "base/bits.h"
#include "model/ir.h"
#include "model/soft_float.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static inline bool is_float(Type type) {
    return type == TYPE_F32 || type == TYPE_F64;
}

static inline bool is_integer(Type type) {
    return type == TYPE_I32 || type == TYPE_I64;
}

static inline unsigned type_width(Type type) {
    if (type == TYPE_BOOL) {
        return 1;
    }
    return type == TYPE_I32 || type == TYPE_F32 ? 32 : 64;
}

static inline uint64_t type_mask(Type type) {
    if (type == TYPE_BOOL) {
        return 1;
    }
    return type_width(type) == 32 ? UINT32_MAX : UINT64_MAX;
}

static inline int64_t signed_of_bits(Type type, uint64_t bits) {
    return type == TYPE_I32 ? (int32_t)bits : (int64_t)bits;
}

#ifdef SOFT_FLOAT

#define evaluate_float soft_float_operation
#define evaluate_float_conversion soft_float_conversion

#else

/* Exact, unless it is an i64 beyond 2^53. */
static inline double number_of_bits(Type type, uint64_t bits) {
    if (is_float(type)) {
        return type == TYPE_F64 ? double_of_bits(bits) : float_of_bits(bits);
    }
    return (double)signed_of_bits(type, bits);
}

static inline uint64_t bits_of_number(Type type, double number) {
    if (is_float(type)) {
        return type == TYPE_F64 ? bits_of_double(number) : bits_of_float((float)number);
    }
    double limit = type == TYPE_I32 ? 0x1p31 : 0x1p63;
    return __builtin_fabs(number) < limit ? (uint64_t)(int64_t)number & type_mask(type) : 0;
}

static inline uint64_t evaluate_float_conversion(Type to, Type from, uint64_t a) {
    if (is_float(from)) {
        return bits_of_number(to, number_of_bits(from, a));
    }
    int64_t integer = signed_of_bits(from, a);
    return to == TYPE_F64 ? bits_of_double((double)integer) : bits_of_float((float)integer);
}

/* An f32 operation done in f64 and rounded again gives the correctly rounded f32, since f64 has
   more than twice the digits. Only fma is an exception. */
ALWAYS_INLINE uint64_t evaluate_float(Op op, Type type, uint64_t a, uint64_t b, uint64_t c) {
    double x = number_of_bits(type, a);
    double y = number_of_bits(type, b);
    switch (op) {
    case OP_ADD:
        return bits_of_number(type, x + y);
    case OP_SUB:
        return bits_of_number(type, x - y);
    case OP_MUL:
        return bits_of_number(type, x * y);
    case OP_DIV:
        return bits_of_number(type, x / y);
    case OP_SQRT:
        return bits_of_number(type, __builtin_sqrt(x));
    case OP_FMA:
        return type == TYPE_F64
                   ? bits_of_double(__builtin_fma(x, y, double_of_bits(c)))
                   : bits_of_float(__builtin_fmaf((float)x, (float)y, float_of_bits(c)));
    case OP_ABS:
        return a & (type_mask(type) >> 1);
    case OP_FLOOR:
        return bits_of_number(type, __builtin_floor(x));
    case OP_MIN:
        return x < y ? a : b;
    case OP_MAX:
        return x > y ? a : b;
    case OP_EQ:
        return x == y;
    case OP_NE:
        return x != y;
    case OP_LT:
        return x < y;
    default:
        return x <= y;
    }
}

#endif

static inline uint64_t evaluate_conversion(Type to, Type from, uint64_t a) {
    if (is_float(to) || is_float(from)) {
        return evaluate_float_conversion(to, from, a);
    }
    return (uint64_t)signed_of_bits(from, a) & type_mask(to);
}

ALWAYS_INLINE uint64_t evaluate_integer(Op op, Type type, uint64_t a, uint64_t b) {
    uint64_t mask = type_mask(type);
    unsigned last_bit = type_width(type) - 1;
    unsigned shift = b & last_bit;
    int64_t x = signed_of_bits(type, a);
    int64_t y = signed_of_bits(type, b);
    switch (op) {
    case OP_ADD:
        return (a + b) & mask;
    case OP_SUB:
        return (a - b) & mask;
    case OP_MUL:
        return (a * b) & mask;
    case OP_MIN:
        return x < y ? a : b;
    case OP_MAX:
        return x > y ? a : b;
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_SHL:
        return (a << shift) & mask;
    case OP_SHR:
        return a >> shift;
    case OP_SAR:
        return (uint64_t)(x >> shift) & mask;
    case OP_ROTL:
        return (a << shift | a >> (-shift & last_bit)) & mask;
    case OP_REVERSE:
        return reversed_bits(a) >> (63 - last_bit);
    case OP_EQ:
        return a == b;
    case OP_NE:
        return a != b;
    case OP_LT:
        return x < y;
    default:
        return x <= y;
    }
}

/* For OP_ADD to OP_BITCAST. `type` is the result's and `a_type` the first operand's. */
ALWAYS_INLINE uint64_t evaluate(Op op, Type type, Type a_type, uint64_t a, uint64_t b, uint64_t c) {
    switch (op) {
    case OP_SELECT:
        return a ? b : c;
    case OP_CONVERT:
        return evaluate_conversion(type, a_type, a);
    case OP_BITCAST:
        return a;
    default:
        break;
    }
    /* The two usual types are named so that each gets its own, faster copy. */
    if (a_type == TYPE_F64) {
        return evaluate_float(op, TYPE_F64, a, b, c);
    }
    if (a_type == TYPE_I64) {
        return evaluate_integer(op, TYPE_I64, a, b);
    }
    return a_type == TYPE_F32 ? evaluate_float(op, TYPE_F32, a, b, c)
                              : evaluate_integer(op, a_type, a, b);
}
