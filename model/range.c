#include "model/range.h"

#include <math.h>

#include "model/evaluate.h"
#include "model/ops.h"

static Range whole_between(double low, double high) {
    return (Range){.low = low, .high = high, .whole = true};
}

Range range_of_type(Type type) {
    switch (type) {
    case TYPE_BOOL:
        return whole_between(0, 1);
    case TYPE_I32:
        return whole_between(INT32_MIN, INT32_MAX);
    case TYPE_I64:
        return whole_between(-0x1p63, 0x1p63);
    default:
        return (Range){.low = -INFINITY, .high = INFINITY, .nan = true};
    }
}

/* Gives up on an integer that may have wrapped, or that a double cannot hold exactly. */
static Range fitted(Type type, Range range) {
    if (is_float(type)) {
        return range;
    }
    double limit = type == TYPE_I64 ? 0x1p53 : 0x1p31;
    bool fits = range.low > -limit && range.high < limit && !range.nan;
    return fits ? whole_between(range.low, range.high) : range_of_type(type);
}

Range range_of_constant(Type type, uint64_t bits) {
    double value = number_of_bits(type, bits);
    if (isnan(value)) {
        return range_of_type(type);
    }
    return fitted(type, (Range){.low = value, .high = value, .whole = value == floor(value)});
}

Range range_hull(Range a, Range b) {
    return (Range){fmin(a.low, b.low), fmax(a.high, b.high), a.nan || b.nan, a.whole && b.whole};
}

Range range_intersection(Range a, Range b) {
    return (Range){fmax(a.low, b.low), fmin(a.high, b.high), a.nan && b.nan, a.whole || b.whole};
}

static bool has_zero(Range range) {
    return range.low <= 0 && range.high >= 0;
}

static bool has_infinity(Range range) {
    return isinf(range.low) || isinf(range.high);
}

Range range_abs(Range a) {
    double nearest = has_zero(a) ? 0 : fmin(fabs(a.low), fabs(a.high));
    return (Range){nearest, fmax(fabs(a.low), fabs(a.high)), a.nan, a.whole};
}

bool range_contains(Range outer, Range inner) {
    return outer.low <= inner.low && outer.high >= inner.high && (outer.nan || !inner.nan) &&
           (inner.whole || !outer.whole);
}

bool range_is_finite(Range range) {
    return !range.nan && !has_infinity(range);
}

/* Integers are worked in f64, and fitted afterwards. */
static double apply(Op op, Type type, double a, double b, double c) {
    Type in = type == TYPE_F32 ? TYPE_F32 : TYPE_F64;
    uint64_t bits =
        evaluate_float(op, in, bits_of_number(in, a), bits_of_number(in, b), bits_of_number(in, c));
    return number_of_bits(in, bits);
}

/* For an operation that is monotonic in each operand. A corner that is NaN bounds nothing. */
static Range at_corners(Op op, Type type, Range a, Range b, Range c) {
    Range result = {INFINITY, -INFINITY, a.nan || b.nan || c.nan, a.whole && b.whole && c.whole};
    for (int corner = 0; corner < 8; corner++) {
        double value = apply(op, type, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low,
                             corner & 4 ? c.high : c.low);
        if (isnan(value)) {
            return range_of_type(TYPE_F64);
        }
        result.low = fmin(result.low, value);
        result.high = fmax(result.high, value);
    }
    return result;
}

/* Zero times infinity is NaN, and says nothing of the other products' sign. */
static Range product_range(Op op, Type type, Range a, Range b, Range c) {
    bool may_be_nan = (has_zero(a) && has_infinity(b)) || (has_zero(b) && has_infinity(a));
    Range result = at_corners(op, type, a, b, c);
    if (a.low >= 0 && b.low >= 0) {
        result.low = fmax(result.low, c.low);
    }
    result.nan |= may_be_nan;
    result.whole = a.whole && b.whole && c.whole;
    return result;
}

static Range square_range(Op op, Type type, Range a, Range c) {
    Range size = range_abs(a);
    Range result = {apply(op, type, size.low, size.low, c.low),
                    apply(op, type, size.high, size.high, c.high), a.nan || c.nan,
                    a.whole && c.whole};
    bool may_cancel = isinf(size.high) && c.low == -INFINITY;
    return may_cancel ? range_of_type(TYPE_F64) : result;
}

static Range quotient_range(Type type, Range a, Range b) {
    Range result = range_of_type(type);
    if (!has_zero(b)) {
        result = at_corners(OP_DIV, type, a, b, whole_between(0, 0));
    }
    result.nan =
        a.nan || b.nan || (has_zero(a) && has_zero(b)) || (has_infinity(a) && has_infinity(b));
    result.whole = false;
    return result;
}

static Range root_range(Type type, Range a) {
    return (Range){apply(OP_SQRT, type, fmax(a.low, 0), 0, 0),
                   apply(OP_SQRT, type, fmax(a.high, 0), 0, 0), a.nan || a.low < 0, false};
}

/* Both give b when either is NaN. */
static Range extreme_range(Op op, Range a, Range b) {
    double (*pick)(double, double) = op == OP_MIN ? fmin : fmax;
    Range result = {pick(a.low, b.low), pick(a.high, b.high), b.nan, a.whole && b.whole};
    return a.nan ? range_hull(result, b) : result;
}

static Range truth_range(bool always, bool never) {
    return whole_between(always, !never);
}

static Range comparison_range(Op op, Range a, Range b, bool same) {
    bool ordered = !a.nan && !b.nan;
    bool equal = ordered && (same || (a.low == b.high && a.high == b.low));
    bool apart = a.high < b.low || b.high < a.low;
    switch (op) {
    case OP_EQ:
        return truth_range(equal, apart);
    case OP_NE:
        return truth_range(apart, equal);
    case OP_LT:
        return truth_range(ordered && a.high < b.low, a.low >= b.high);
    default:
        return truth_range(ordered && a.high <= b.low, a.low > b.high);
    }
}

static Range and_range(Type type, Range a, Range b) {
    if (a.low < 0 && b.low < 0) {
        return range_of_type(type);
    }
    return whole_between(0, fmin(a.low < 0 ? INFINITY : a.high, b.low < 0 ? INFINITY : b.high));
}

static Range right_shift_range(Op op, Type type, Range a, Range count) {
    if (count.low != count.high || count.low < 0 || count.low >= type_width(type)) {
        return range_of_type(type);
    }
    int shift = (int)count.low;
    if (op == OP_SHR && a.low < 0) {
        return shift ? whole_between(0, ldexp(1, (int)type_width(type) - shift) - 1) : a;
    }
    return whole_between(floor(ldexp(a.low, -shift)), floor(ldexp(a.high, -shift)));
}

static Range conversion_range(Type type, Range a) {
    if (!is_float(type)) {
        return (Range){trunc(a.low), trunc(a.high), a.nan, true};
    }
    if (type == TYPE_F32) {
        return (Range){(float)a.low, (float)a.high, a.nan, a.whole};
    }
    return a;
}

static Range unfitted_range(Op op, Type type, Range a, Range b, Range c, bool same) {
    Range zero = whole_between(0, 0);
    switch (op) {
    case OP_ADD:
    case OP_SUB:
        return at_corners(op, type, a, b, zero);
    case OP_MUL:
    case OP_FMA:
        c = op == OP_FMA ? c : zero;
        return same ? square_range(op, type, a, c) : product_range(op, type, a, b, c);
    case OP_DIV:
        return quotient_range(type, a, b);
    case OP_SQRT:
        return root_range(type, a);
    case OP_ABS:
        return range_abs(a);
    case OP_FLOOR:
        return (Range){floor(a.low), floor(a.high), a.nan, true};
    case OP_MIN:
    case OP_MAX:
        return extreme_range(op, a, b);
    case OP_AND:
        return and_range(type, a, b);
    case OP_SHR:
    case OP_SAR:
        return right_shift_range(op, type, a, b);
    case OP_SELECT:
        return range_hull(b, c);
    case OP_CONVERT:
        return conversion_range(type, a);
    default:
        return is_comparison(op) ? comparison_range(op, a, b, same) : range_of_type(type);
    }
}

Range range_of_arithmetic(Op op, Type type, const Range operands[3], bool same) {
    return fitted(type, unfitted_range(op, type, operands[0], operands[1], operands[2], same));
}
