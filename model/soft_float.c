/* Each operation unpacks its operands into one wide form, works there exactly or keeps a sticky
   bit for what it drops, and rounds once. It is written to be small rather than fast. */
#include "model/soft_float.h"

#include "model/evaluate.h"

/* The bit of `high` that stands for 2^exponent. One above it is left for a carry. */
enum { LEADING = 62 };

typedef enum { REAL_ZERO, REAL_FINITE, REAL_INFINITE, REAL_NAN } RealKind;

typedef struct {
    RealKind kind;
    bool negative;
    int exponent;
    uint64_t high;
    uint64_t low; /* its last bit is set if any bit beyond it would be */
} Real;

static uint64_t bit(int position) {
    return UINT64_C(1) << position;
}

static int fraction_bits(Type type) {
    return type == TYPE_F64 ? 52 : 23;
}

static int bias(Type type) {
    return type == TYPE_F64 ? 1023 : 127;
}

static uint64_t sign_bit(Type type) {
    return type == TYPE_F64 ? UINT64_C(0x8000000000000000) : UINT64_C(0x80000000);
}

static uint64_t infinity(Type type) {
    return type == TYPE_F64 ? UINT64_C(0x7ff0000000000000) : UINT64_C(0x7f800000);
}

static void shift_right(Real *x, int count) {
    x->exponent += count;
    for (; count >= 64; count -= 64) {
        x->low = x->high | (x->low != 0);
        x->high = 0;
    }
    if (count > 0) {
        bool drops = x->low << (64 - count) != 0;
        x->low = x->high << (64 - count) | x->low >> count | drops;
        x->high >>= count;
    }
}

static void normalise(Real *x) {
    if (x->high == 0) {
        x->high = x->low;
        x->low = 0;
        x->exponent -= 64;
    }
    if (x->high == 0) {
        x->kind = REAL_ZERO;
        return;
    }
    int count = __builtin_clzll(x->high) - (63 - LEADING);
    if (count <= 0) {
        shift_right(x, -count);
        return;
    }
    x->high = x->high << count | x->low >> (64 - count);
    x->low <<= count;
    x->exponent -= count;
}

static void unpack(Real *x, Type type, uint64_t bits) {
    uint64_t magnitude = bits & ~sign_bit(type);
    x->negative = magnitude != bits;
    x->low = 0;
    if (magnitude >= infinity(type)) {
        x->kind = magnitude == infinity(type) ? REAL_INFINITE : REAL_NAN;
        x->exponent = 0;
        x->high = 0;
        return;
    }
    int fraction = fraction_bits(type);
    int biased = (int)(magnitude >> fraction) ?: 1;
    x->kind = REAL_FINITE;
    x->exponent = biased - bias(type);
    x->high = (magnitude - ((uint64_t)(biased - 1) << fraction)) << (LEADING - fraction);
    normalise(x);
}

static uint64_t rounded_magnitude(Real *x, Type type) {
    if (x->exponent > bias(type)) {
        return infinity(type);
    }
    if (x->exponent < 1 - bias(type)) {
        shift_right(x, 1 - bias(type) - x->exponent);
    }
    int dropped = LEADING - fraction_bits(type);
    uint64_t digits = x->high | (x->low != 0);
    uint64_t is_odd = digits >> dropped & 1;
    digits = (digits + bit(dropped - 1) - 1 + is_odd) >> dropped;
    /* The leading digit adds the last 1 to the exponent, or 2 if the rounding has carried. */
    return ((uint64_t)(x->exponent + bias(type) - 1) << fraction_bits(type)) + digits;
}

static uint64_t pack(Real *x, Type type) {
    uint64_t sign = x->negative ? sign_bit(type) : 0;
    switch (x->kind) {
    case REAL_ZERO:
        return sign;
    case REAL_FINITE:
        return sign | rounded_magnitude(x, type);
    case REAL_INFINITE:
        return sign | infinity(type);
    default:
        return sign_bit(type) - 1;
    }
}

static bool has_less_magnitude(const Real *x, const Real *y) {
    if (x->kind != y->kind) {
        return x->kind < y->kind;
    }
    if (x->exponent != y->exponent) {
        return x->exponent < y->exponent;
    }
    return x->high != y->high ? x->high < y->high : x->low < y->low;
}

/* Both are finite, and x is no smaller in magnitude. */
static void add_smaller(Real *x, Real *y) {
    shift_right(y, x->exponent - y->exponent);
    if (x->negative == y->negative) {
        x->low += y->low;
        x->high += y->high + (x->low < y->low);
    } else {
        x->high -= y->high + (x->low < y->low);
        x->low -= y->low;
    }
    normalise(x);
    x->negative &= x->kind != REAL_ZERO;
}

/* The sum replaces one of the two. */
static Real *sum(Real *x, Real *y) {
    if (has_less_magnitude(x, y)) {
        Real *larger = y;
        y = x;
        x = larger;
    }
    if (x->kind == REAL_ZERO) {
        x->negative &= y->negative;
    } else if (y->kind == REAL_INFINITE && x->negative != y->negative) {
        x->kind = REAL_NAN;
    } else if (x->kind == REAL_FINITE && y->kind == REAL_FINITE) {
        add_smaller(x, y);
    }
    return x;
}

static RealKind kind_of_product(RealKind x, RealKind y) {
    RealKind lesser = x < y ? x : y;
    RealKind greater = x < y ? y : x;
    if (lesser != REAL_ZERO) {
        return greater;
    }
    return greater >= REAL_INFINITE ? REAL_NAN : REAL_ZERO;
}

static uint64_t wide_product(uint32_t a, uint32_t b) {
    return (uint64_t)a * b;
}

/* Exact. */
static void multiply(Real *x, const Real *y) {
    x->negative ^= y->negative;
    x->kind = kind_of_product(x->kind, y->kind);
    if (x->kind != REAL_FINITE) {
        return;
    }
    uint64_t lowest = wide_product(x->high, y->high);
    uint64_t middle = wide_product(x->high >> 32, y->high) + wide_product(x->high, y->high >> 32) +
                      (lowest >> 32);
    x->high = wide_product(x->high >> 32, y->high >> 32) + (middle >> 32);
    x->low = middle << 32 | (uint32_t)lowest;
    x->exponent += y->exponent + 64 - LEADING;
    normalise(x);
}

static void divide(Real *x, const Real *y) {
    x->negative ^= y->negative;
    x->kind = kind_of_product(x->kind, y->kind == REAL_NAN ? REAL_NAN : REAL_INFINITE - y->kind);
    if (x->kind != REAL_FINITE) {
        return;
    }
    uint64_t rest = x->high;
    x->high = 0;
    for (uint64_t digit = bit(LEADING); digit != 0; digit >>= 1) {
        if (rest >= y->high) {
            rest -= y->high;
            x->high |= digit;
        }
        rest <<= 1;
    }
    x->low = rest != 0;
    x->exponent -= y->exponent;
    normalise(x);
}

static void take_root(Real *x) {
    enum { HEADROOM = 4 };
    if (x->negative && x->kind != REAL_ZERO) {
        x->kind = REAL_NAN;
    }
    if (x->kind != REAL_FINITE) {
        return;
    }
    int odd = x->exponent & 1;
    uint64_t rest = x->high >> (HEADROOM - odd); /* (x - root^2) / digit */
    uint64_t root = 0;
    for (uint64_t digit = bit(LEADING - HEADROOM); digit != 0; digit >>= 1) {
        if (rest >= 2 * root + digit) {
            rest -= 2 * root + digit;
            root |= digit;
        }
        rest <<= 1;
    }
    x->high = root << HEADROOM;
    x->low = rest != 0;
    x->exponent = (x->exponent - odd) / 2;
}

static void round_down(Real *x) {
    if (x->kind != REAL_FINITE || x->exponent >= LEADING) {
        return;
    }
    if (x->exponent < 0) {
        x->exponent = 0;
        x->high = x->negative ? bit(LEADING) : 0;
    } else {
        uint64_t fraction = bit(LEADING - x->exponent) - 1;
        x->high = (x->high + (x->negative ? fraction : 0)) & ~fraction;
    }
    normalise(x);
}

static uint64_t arithmetic(Op op, Type type, uint64_t a, uint64_t b, uint64_t c) {
    Real x;
    Real y;
    unpack(&x, type, a);
    unpack(&y, type, b);
    switch (op) {
    case OP_ADD:
    case OP_SUB:
        y.negative ^= op == OP_SUB;
        return pack(sum(&x, &y), type);
    case OP_FMA:
        multiply(&x, &y);
        unpack(&y, type, c);
        return pack(sum(&x, &y), type);
    case OP_MUL:
        multiply(&x, &y);
        break;
    case OP_DIV:
        divide(&x, &y);
        break;
    case OP_SQRT:
        take_root(&x);
        break;
    default:
        round_down(&x);
    }
    return pack(&x, type);
}

typedef enum { ORDER_LESS, ORDER_EQUAL, ORDER_GREATER, ORDER_NONE } Order;

static Order order_of(Type type, uint64_t a, uint64_t b) {
    uint64_t sign = sign_bit(type);
    if ((a & ~sign) > infinity(type) || (b & ~sign) > infinity(type)) {
        return ORDER_NONE;
    }
    if (a == b || (a | b) == sign) {
        return ORDER_EQUAL;
    }
    bool is_less = (a | b) & sign ? a > b : a < b;
    return is_less ? ORDER_LESS : ORDER_GREATER;
}

uint64_t soft_float_operation(Op op, Type type, uint64_t a, uint64_t b, uint64_t c) {
    if (op < OP_MIN) {
        return op == OP_ABS ? a & ~sign_bit(type) : arithmetic(op, type, a, b, c);
    }
    Order order = order_of(type, a, b);
    switch (op) {
    case OP_MIN:
        return order == ORDER_LESS ? a : b;
    case OP_MAX:
        return order == ORDER_GREATER ? a : b;
    case OP_EQ:
        return order == ORDER_EQUAL;
    case OP_NE:
        return order != ORDER_EQUAL;
    case OP_LT:
        return order == ORDER_LESS;
    default:
        return order <= ORDER_EQUAL;
    }
}

static uint64_t truncated(const Real *x, Type type) {
    if (x->kind != REAL_FINITE || x->exponent < 0 || x->exponent >= (int)type_width(type) - 1) {
        return 0;
    }
    uint64_t whole = x->high >> (LEADING - x->exponent);
    return (x->negative ? -whole : whole) & type_mask(type);
}

uint64_t soft_float_conversion(Type to, Type from, uint64_t a) {
    Real x;
    if (is_float(from)) {
        unpack(&x, from, a);
    } else {
        int64_t integer = signed_of_bits(from, a);
        x.kind = REAL_FINITE;
        x.negative = integer < 0;
        x.exponent = LEADING;
        x.high = x.negative ? -(uint64_t)integer : (uint64_t)integer;
        x.low = 0;
        normalise(&x);
    }
    return is_float(to) ? pack(&x, to) : truncated(&x, to);
}
