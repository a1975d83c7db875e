#include "model/maths.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "model/ops.h"
#include "model/prelude.h"

/* Roughly what it takes the elaborator to fold one call. */
enum { FOLDING_STEPS = 150 };

#define F32_MARGIN 0x1p-20

typedef enum { WAVY, RISING, FALLING, RISING_IN_SIZE, STEPPED } Trend;

typedef struct {
    double low;
    double high;
} Interval;

typedef struct {
    const char *name;
    uint32_t cost; /* in the units of op_info */
    Trend trend;
    Interval domain; /* outside it, the result is NaN */
    Interval bounds;
    Range (*of_two)(Elaborator *e, int function, Range a, Range b);
} MathsFunction;

static Range power_range(Elaborator *e, int function, Range base, Range exponent);
static Range remainder_range(Elaborator *e, int function, Range a, Range b);
static Range angle_range(Elaborator *e, int function, Range a, Range b);
static Range distance_range(Elaborator *e, int function, Range a, Range b);

#define ALL {-INFINITY, INFINITY}
#define FINITE {-DBL_MAX, DBL_MAX}
#define POSITIVE {0, INFINITY}
#define UNIT {-1, 1}

static const MathsFunction functions[] = {
    {"exp", 18, RISING, ALL, POSITIVE, nullptr},
    {"expm1", 24, RISING, ALL, {-1, INFINITY}, nullptr},
    {"log", 30, RISING, POSITIVE, ALL, nullptr},
    {"log1p", 42, RISING, {-1, INFINITY}, ALL, nullptr},
    {"log2", 32, RISING, POSITIVE, ALL, nullptr},
    {"log10", 34, RISING, POSITIVE, ALL, nullptr},
    {"cbrt", 30, RISING, ALL, ALL, nullptr},
    {"sin", 22, WAVY, FINITE, UNIT, nullptr},
    {"cos", 22, WAVY, FINITE, UNIT, nullptr},
    {"tan", 60, WAVY, FINITE, FINITE, nullptr},
    {"asin", 42, RISING, UNIT, ALL, nullptr},
    {"acos", 42, FALLING, UNIT, POSITIVE, nullptr},
    {"atan", 42, RISING, ALL, ALL, nullptr},
    {"sinh", 45, RISING, ALL, ALL, nullptr},
    {"cosh", 30, RISING_IN_SIZE, ALL, POSITIVE, nullptr},
    {"tanh", 45, RISING, ALL, UNIT, nullptr},
    {"erf", 60, RISING, ALL, UNIT, nullptr},
    {"erfc", 100, FALLING, ALL, {0, 2}, nullptr},
    {"lgamma", 140, WAVY, ALL, ALL, nullptr},
    {"normal_cdf", 100, RISING, ALL, {0, 1}, nullptr},
    {"normal_quantile", 75, RISING, {0, 1}, ALL, nullptr},
    {"sign", 4, STEPPED, ALL, UNIT, nullptr},
    {"ceil", 3, STEPPED, ALL, ALL, nullptr},
    {"round", 5, STEPPED, ALL, ALL, nullptr},
    {"pow", 80, .of_two = power_range},
    {"mod", 16, .of_two = remainder_range},
    {"atan2", 48, .of_two = angle_range},
    {"hypot", 12, .of_two = distance_range},
};

int maths_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (strcmp(functions[i].name, name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

const char *maths_name(int function) {
    return functions[function].name;
}

bool maths_is_stepped(int function) {
    return functions[function].trend == STEPPED;
}

static uint32_t arity_of(int function) {
    return functions[function].of_two ? 2 : 1;
}

static Scalar inline_call(Elaborator *e, int function, Scalar a, Scalar b) {
    Value arguments[] = {scalar_value(a), scalar_value(b)};
    Value result = call_prelude(e, functions[function].name, arguments, arity_of(function));
    return as_number(e->builder, result.scalar);
}

static double value_at(Elaborator *e, int function, double a, double b) {
    Scalar result = inline_call(e, function, real(a), real(b));
    g_assert(is_constant(result));
    return number_of(result);
}

/* The functions are only nearly monotonic, and their form depends on the argument's range. */
static double pushed(double value, double direction) {
    if (value == 0 || isinf(value)) {
        return value;
    }
    double moved = value + direction * (fabs(value) * 0x1p-40 + 4 * DBL_TRUE_MIN);
    return (moved < 0) == (value < 0) ? moved : 0;
}

static Range widened(double low, double high, bool nan) {
    /* What overflows at one end of a range may just fail to at a point inside it. */
    return (Range){pushed(fmin(low, DBL_MAX), -1), pushed(fmax(high, -DBL_MAX), 1), nan, false};
}

static Range over_corners(Elaborator *e, int function, Range a, Range b) {
    double low = INFINITY;
    double high = -INFINITY;
    int corners = b.low == b.high ? 2 : 4;
    for (int corner = 0; corner < corners; corner++) {
        double value =
            value_at(e, function, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low);
        low = fmin(low, value);
        high = fmax(high, value);
    }
    return widened(low, high, a.nan || b.nan);
}

static Range power_range(Elaborator *e, int function, Range base, Range exponent) {
    Range result = range_of_type(TYPE_F64);
    bool is_fixed = exponent.low == exponent.high && exponent.whole && isfinite(exponent.low);
    if (is_fixed && floor(exponent.low / 2) == exponent.low / 2) {
        return over_corners(e, function, range_abs(base), exponent);
    }
    /* A zero may be negative, and an odd negative power of that is minus infinity. */
    bool is_monotonic = base.low > 0 || (exponent.low >= 0 && (base.low == 0 || is_fixed));
    if (is_monotonic) {
        return over_corners(e, function, base, exponent);
    }
    result.nan = base.nan || exponent.nan || (base.low < 0 && !exponent.whole);
    return result;
}

static Range remainder_range(Elaborator *e [[maybe_unused]], int function [[maybe_unused]], Range a,
                             Range b) {
    Range result = {fmin(b.low, 0), fmax(b.high, 0), .whole = a.whole && b.whole};
    result.nan = !range_is_finite(a) || b.nan || (b.low <= 0 && b.high >= 0);
    if (result.whole && result.high >= 1 && result.high <= 0x1p53) {
        result.high--;
    }
    return result;
}

static Range angle_range(Elaborator *e [[maybe_unused]], int function [[maybe_unused]], Range a,
                         Range b) {
    return widened(-M_PI, M_PI, a.nan || b.nan);
}

static Range distance_range(Elaborator *e, int function, Range a, Range b) {
    return over_corners(e, function, range_abs(a), range_abs(b));
}

static Range f64_range(Elaborator *e, int function, Range a, Range b) {
    const MathsFunction *info = &functions[function];
    if (info->of_two) {
        return info->of_two(e, function, a, b);
    }
    bool nan = a.nan || a.low < info->domain.low || a.high > info->domain.high;
    if (info->trend == WAVY) {
        return (Range){info->bounds.low, info->bounds.high, nan, false};
    }
    a = info->trend == RISING_IN_SIZE ? range_abs(a) : a;
    double first = value_at(e, function, CLAMP(a.low, info->domain.low, info->domain.high), 0);
    double last = value_at(e, function, CLAMP(a.high, info->domain.low, info->domain.high), 0);
    if (info->trend == STEPPED) {
        return (Range){first, last, nan, true};
    }
    Range result = widened(fmin(first, last), fmax(first, last), nan);
    result.low = fmax(result.low, info->bounds.low);
    result.high = fmin(result.high, info->bounds.high);
    return result;
}

static const Function *form_for(Elaborator *e, const char *arithmetic, int function) {
    const char *name = format_text(e->context, "%s_%s", arithmetic, functions[function].name);
    return prelude_function(name);
}

/* fixed.c has four functions of its own, and the prelude writes some others with those. */
static bool stays_a_call_when_fixed(int function) {
    static const char *const names[] = {"exp", "log", "sin", "cos", nullptr};
    return g_strv_contains(names, functions[function].name);
}

static Scalar call_fixed(Elaborator *e, int function, Scalar a, Scalar b) {
    const Function *body = form_for(e, "fixed", function);
    if (!body) {
        REJECT(e,
               "this needs `%s`, which is not available under `fixed`; use the arithmetic `f32` or "
               "`mixed`",
               functions[function].name);
    }
    Value arguments[] = {scalar_value(a), scalar_value(b)};
    return as_number(e->builder, run_function(e, body, arguments).scalar);
}

static Scalar inline_narrow(Elaborator *e, int function, Scalar a, Scalar b) {
    const Function *body = a.type == TYPE_F32 ? form_for(e, "f32", function) : nullptr;
    if (body) {
        return run_function(e, body, (Value[]){scalar_value(a), scalar_value(b)}).scalar;
    }
    a = build_convert(e->builder, TYPE_F64, a);
    b = build_convert(e->builder, TYPE_F64, b);
    return build_convert(e->builder, TYPE_F32, inline_call(e, function, a, b));
}

Range maths_range(Elaborator *e, int function, Type type, Range a, Range b) {
    Range range = f64_range(e, function, a, b);
    if (type == TYPE_F32) {
        const MathsFunction *info = &functions[function];
        double low =
            range.low - (range.whole || isinf(range.low) ? 0 : fabs(range.low) * F32_MARGIN);
        double high =
            range.high + (range.whole || isinf(range.high) ? 0 : fabs(range.high) * F32_MARGIN);
        range.low = (float)(info->of_two ? low : fmax(low, info->bounds.low));
        range.high = (float)(info->of_two ? high : fmin(high, info->bounds.high));
    }
    return range;
}

static uint32_t cost_of_call(int function, Scalar b) {
    bool is_small_power = functions[function].of_two == power_range && is_constant(b) &&
                          fabs(number_of(b)) <= 4 && floor(2 * number_of(b)) == 2 * number_of(b);
    return is_small_power ? op_info[OP_SQRT].cost : functions[function].cost;
}

static Scalar apply_maths(Elaborator *e, const Scalar *operands, int function) {
    Builder *builder = e->builder;
    Scalar a = operands[0];
    Scalar b = arity_of(function) == 2 ? operands[1] : real(0);
    bool is_narrow = (a.node && a.type == TYPE_F32) || (b.node && b.type == TYPE_F32);
    Type type = is_narrow ? TYPE_F32 : TYPE_F64;
    a = build_convert(builder, a.type == TYPE_F32 && a.node ? type : TYPE_F64, a);
    b = build_convert(builder, b.type == TYPE_F32 && b.node ? type : TYPE_F64, b);
    if (is_constant(a) && is_constant(b)) {
        return real(value_at(e, function, number_of(a), number_of(b)));
    }
    if (builder->keeps_order && !stays_a_call_when_fixed(function)) {
        return call_fixed(e, function, a, b);
    }
    Range range = maths_range(e, function, type, range_of(a), range_of(b));
    if (!builder->is_form) {
        return narrowed(builder, (is_narrow ? inline_narrow : inline_call)(e, function, a, b),
                        range);
    }
    Node call = {OP_CALL,       type, {a, b}, (uint64_t)function, .cost = cost_of_call(function, b),
                 .range = range};
    return build_node(builder, call);
}

Mapping maths_mapping(int function) {
    return (Mapping){apply_maths, function, arity_of(function), FOLDING_STEPS};
}
