#include "model/sketch.h"

#include <math.h>

#include "model/maths.h"
#include "model/ops.h"

enum { MOST_FACTORS = 8 };

/* Twice what f32 rounds by, which leaves room for the rounding of the f64 value and of the bounds
   themselves. */
static const double rounding = 0x1p-23;
static const double underflow = 0x1p-126;
static const double largest = 0x1p100;

/* Of the functions in f32.ulam. tests/model/filter_test.c tries them on every f32. */
static const double function_error = 0x1p-21;

/* Of `uniform_sketches` in draws.ulam. */
static const double uniform_error = 0x1p-21;

static double size_of_value(Scalar value) {
    return range_abs(range_of(value)).high;
}

static double product_error(double a, double a_error, double b, double b_error) {
    return a * b_error + b * a_error + a_error * b_error;
}

static double quotient_error(const Node *node, const double *errors) {
    double least = range_abs(range_of(node->operands[1])).low - errors[1];
    double carried = errors[0] + (range_abs(node->range).high + underflow) * errors[1];
    return least > 0 ? carried / least : INFINITY;
}

/* The sketch takes the root of no less than zero. */
static double root_error(const Node *node, double error) {
    double least = range_of(node->operands[0]).low;
    return least > error ? error / sqrt(least) : sqrt(error);
}

unsigned factors_of_power(const Node *call) {
    Scalar exponent = call->operands[1];
    bool is_small = (int)call->immediate == maths_named("pow") && is_constant(exponent) &&
                    range_of(exponent).whole && number_of(exponent) >= 1 &&
                    number_of(exponent) <= MOST_FACTORS;
    return is_small ? (unsigned)number_of(exponent) : 0;
}

static double power_error(const Node *call, double base_error) {
    double base = size_of_value(call->operands[0]);
    double size = base;
    double error = base_error;
    for (unsigned i = 1; i < factors_of_power(call); i++) {
        error = product_error(size, error, base, base_error);
        size *= base;
        error += rounding * (size + error) + underflow;
    }
    return error;
}

static double call_error(const Node *call, double error) {
    int function = (int)call->immediate;
    double size = range_abs(call->range).high;
    double least = range_of(call->operands[0]).low - error;
    double carried = INFINITY;
    if (factors_of_power(call)) {
        return power_error(call, error);
    }
    if (function == maths_named("sin") || function == maths_named("cos")) {
        return error + function_error;
    }
    if (function == maths_named("exp") && error <= 0x1p-4) {
        carried = size * error * (1 + error);
    } else if (function == maths_named("log") && least > 0) {
        carried = error / least;
    }
    return carried + function_error * (size + carried);
}

/* What the errors of the operands, and any approximation, do to an unrounded result. */
static double carried_error(const Node *node, const double *errors) {
    const Scalar *operands = node->operands;
    switch (node->op) {
    case OP_DRAW:
        return node->immediate == DRAW_UNIFORM ? uniform_error : 0;
    case OP_ADD:
    case OP_SUB:
        return errors[0] + errors[1];
    case OP_MUL:
    case OP_FMA:
        return errors[2] + product_error(size_of_value(operands[0]), errors[0],
                                         size_of_value(operands[1]), errors[1]);
    case OP_DIV:
        return quotient_error(node, errors);
    case OP_SQRT:
        return root_error(node, errors[0]);
    case OP_ABS:
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT:
        return fmax(errors[0], fmax(errors[1], errors[2]));
    case OP_FLOOR:
        return errors[0] < 0.25 ? 0 : INFINITY;
    case OP_CONVERT:
        return operands[0].type == TYPE_BOOL ? 0 : INFINITY;
    case OP_CALL:
        return call_error(node, errors[0]);
    default:
        return INFINITY;
    }
}

double sketch_error(const Node *node, const double errors[3]) {
    if (!isfinite(errors[0] + errors[1] + errors[2])) {
        return INFINITY;
    }
    if (node->type == TYPE_BOOL) {
        return is_arithmetic(node->op) ? 0 : INFINITY;
    }
    double size = range_abs(node->range).high;
    if (node->type != TYPE_F64 || node->range.nan || size > largest) {
        return INFINITY;
    }
    double carried = carried_error(node, errors);
    if (carried == 0 && node->range.whole && size <= 0x1p24) {
        return 0;
    }
    double error = carried + rounding * (size + carried) + underflow;
    return error < largest ? error : INFINITY;
}

double sketch_error_of_constant(Scalar constant) {
    double number = number_of(constant);
    if (constant.type != TYPE_F64) {
        return constant.type == TYPE_BOOL || constant.type == TYPE_NONE ? 0 : INFINITY;
    }
    return fabs(number) < largest ? fabs((float)number - number) : INFINITY;
}
