/* Builds arithmetic in its cheapest form.

   Every rule here gives the same bits as the operation it replaces, but for two. Under `mixed`, a
   draw that is scaled and shifted by constants is rounded once instead of at each step, and a
   product of draws is fused with an addend of the same sign. Both change only bits that are the
   draw's own noise, and neither can turn an exact zero into a negative number. */
#include <math.h>

#include "model/builder.h"
#include "model/ops.h"

static const Scalar none = {};

static bool is_some(Scalar value) {
    return value.type != TYPE_NONE;
}

static bool is_dithered(Scalar value) {
    return value.node && value.node->dithered;
}

static bool stays_dithered(const Node *node) {
    if (node->op < OP_ADD || node->op > OP_FMA) {
        return false;
    }
    for (int i = 0; i < 3; i++) {
        if (node->operands[i].node && !node->operands[i].node->dithered) {
            return false;
        }
    }
    return true;
}

static Scalar as_written(Builder *builder, Node node) {
    node.range = range_from_operands(&node);
    node.dithered = stays_dithered(&node);
    return build_node(builder, node);
}

/* slope * base + offset */
typedef struct {
    Scalar base;
    double slope;
    double offset;
} Line;

static bool as_line(const Node *node, Line *line) {
    const Scalar *operands = node->operands;
    if (node->type != TYPE_F64 || !is_constant(operands[1]) || !is_constant(operands[2])) {
        return false;
    }
    double k = number_of(operands[1]);
    switch (node->op) {
    case OP_ADD:
        *line = (Line){operands[0], 1, k};
        return true;
    case OP_MUL:
        *line = (Line){operands[0], k, 0};
        return true;
    case OP_FMA:
        *line = (Line){operands[0], k, number_of(operands[2])};
        return true;
    default:
        return false;
    }
}

static Scalar build_line(Builder *builder, Line line) {
    return build_fma(builder, line.base, real(line.slope), real(line.offset));
}

static bool product_is_exact(double a, double b) {
    return isnormal(a * b) && fabs(a * b) > 0x1p-900 && fma(a, b, -(a * b)) == 0;
}

static bool sum_is_exact(double a, double b) {
    double sum = a + b;
    return sum - a == b && sum - b == a;
}

/* A uniform is a mantissa less one. That subtraction is exact, so a scaling can absorb it. */
static Scalar absorb_exact_shift(Builder *builder, Line outer, Line inner) {
    Range base = range_of(inner.base);
    bool exact = inner.slope == 1 && base.low > -inner.offset && base.high <= -2 * inner.offset;
    double shift = inner.offset * outer.slope;
    if (!exact || !product_is_exact(inner.offset, outer.slope) ||
        !sum_is_exact(shift, outer.offset)) {
        return none;
    }
    return build_line(builder, (Line){inner.base, outer.slope, shift + outer.offset});
}

/* The rounding of a large offset would be a bias, where that of each sample averages out. */
static Scalar merge_into_draw(Builder *builder, Line merged) {
    bool harmless = isnormal(merged.slope) && isfinite(merged.offset) &&
                    fabs(merged.offset) <= 0x1p16 * fabs(merged.slope);
    return harmless ? build_line(builder, merged) : none;
}

static Scalar merge_lines(Builder *builder, const Node *node) {
    Scalar operand = node->operands[0];
    Line inner = {operand, 1, 0};
    bool nested = operand.node && as_line(operand.node, &inner);
    bool of_draw = builder->merges_roundings && is_op(inner.base, OP_DRAW);
    if (of_draw && node->op == OP_DIV && is_constant(node->operands[1])) {
        double divisor = number_of(node->operands[1]);
        return merge_into_draw(builder,
                               (Line){inner.base, inner.slope / divisor, inner.offset / divisor});
    }
    Line outer;
    if (!nested || !as_line(node, &outer)) {
        return none;
    }
    if (!of_draw) {
        return absorb_exact_shift(builder, outer, inner);
    }
    return merge_into_draw(builder, (Line){inner.base, inner.slope * outer.slope,
                                           inner.offset * outer.slope + outer.offset});
}

static Scalar fuse_product(Builder *builder, Scalar product, Scalar addend) {
    if (!builder->merges_roundings || !is_op(product, OP_MUL) || !is_dithered(product)) {
        return none;
    }
    Range a = range_of(product);
    Range b = range_of(addend);
    if ((a.low < 0 || b.low < 0) && (a.high > 0 || b.high > 0)) {
        return none;
    }
    return build_fma(builder, product.node->operands[0], product.node->operands[1], addend);
}

static bool is_plain_zero(const Builder *builder, Scalar value) {
    return is_number(value, 0) && (builder->is_form || !is_float(value.type));
}

static Scalar simplify_add(Builder *builder, Scalar a, Scalar b) {
    if (is_plain_zero(builder, b)) {
        return a;
    }
    if (is_op(a, OP_ADD) && is_integer(a.type) && is_constant(b) &&
        is_constant(a.node->operands[1])) {
        Scalar offset = build_binary(builder, OP_ADD, a.node->operands[1], b);
        return build_binary(builder, OP_ADD, a.node->operands[0], offset);
    }
    Scalar fused = fuse_product(builder, b, a);
    return is_some(fused) ? fused : fuse_product(builder, a, b);
}

static Scalar simplify_subtract(Builder *builder, Scalar a, Scalar b) {
    Scalar minus_one = constant_of(a.type, -1);
    if (is_constant(b)) {
        return build_binary(builder, OP_ADD, a, build_binary(builder, OP_MUL, b, minus_one));
    }
    return is_constant(a) && is_float(a.type) ? build_fma(builder, b, minus_one, a) : none;
}

static bool vanishes(const Builder *builder, Scalar a, Scalar factor) {
    return is_plain_zero(builder, factor) && range_is_finite(range_of(a));
}

static Scalar simplify_multiply(Builder *builder, Scalar a, Scalar b) {
    if (is_number(b, 1)) {
        return a;
    }
    if (is_op(a, OP_MUL) && is_constant(b) && is_number(a.node->operands[1], -1)) {
        Scalar negated = build_binary(builder, OP_MUL, b, a.node->operands[1]);
        return build_binary(builder, OP_MUL, a.node->operands[0], negated);
    }
    return vanishes(builder, a, b) ? constant_of(a.type, 0) : none;
}

static Scalar simplify_divide(Builder *builder, Scalar a, Scalar b) {
    int exponent = 0;
    if (!is_constant(b) || fabs(frexp(number_of(b), &exponent)) != 0.5 || abs(exponent) > 100) {
        return none;
    }
    return build_binary(builder, OP_MUL, a, constant_of(a.type, 1 / number_of(b)));
}

static Scalar simplify_fma(Builder *builder, Scalar a, Scalar b, Scalar c) {
    if (is_number(b, 1)) {
        return build_binary(builder, OP_ADD, a, c);
    }
    if (is_plain_zero(builder, c)) {
        return build_binary(builder, OP_MUL, a, b);
    }
    return vanishes(builder, a, b) ? c : none;
}

static bool is_negation(Scalar value) {
    return value.type == TYPE_BOOL && is_op(value, OP_XOR) && is_constant(value.node->operands[1]);
}

static bool negates(Scalar a, Scalar b) {
    return is_negation(a) && same_scalar(a.node->operands[0], b);
}

static Scalar simplify_bitwise(Op op, Scalar a, Scalar b) {
    if (negates(a, b) || negates(b, a)) {
        return boolean(op != OP_AND);
    }
    if (!is_constant(b)) {
        return op != OP_XOR && same_scalar(a, b) ? a : none;
    }
    if (b.bits == 0) {
        return op == OP_AND ? b : a;
    }
    if (b.bits == type_mask(b.type) && op != OP_XOR) {
        return op == OP_AND ? a : b;
    }
    bool undone = op == OP_XOR && is_op(a, OP_XOR) && same_scalar(a.node->operands[1], b);
    return undone ? a.node->operands[0] : none;
}

static bool selects_by(Scalar value, Scalar condition) {
    return is_op(value, OP_SELECT) && same_scalar(value.node->operands[0], condition);
}

static Scalar simplify_select(Builder *builder, Scalar condition, Scalar a, Scalar b) {
    if (is_constant(condition) || same_scalar(a, b)) {
        return condition.bits ? a : b;
    }
    if (is_negation(condition)) {
        return build_select(builder, condition.node->operands[0], b, a);
    }
    if (selects_by(a, condition)) {
        return build_select(builder, condition, a.node->operands[1], b);
    }
    if (selects_by(b, condition)) {
        return build_select(builder, condition, a, b.node->operands[2]);
    }
    if (a.type != TYPE_BOOL || !(is_constant(a) || is_constant(b))) {
        return none;
    }
    Scalar fixed = is_constant(a) ? a : b;
    Scalar other = is_constant(a) ? b : a;
    Scalar gate = is_constant(a) == fixed.bits ? condition : build_not(builder, condition);
    return build_binary(builder, fixed.bits ? OP_OR : OP_AND, gate, other);
}

static Scalar simplify_extreme(Op op, Scalar a, Scalar b) {
    Range left = range_of(a);
    Range right = range_of(b);
    if (left.high < right.low && !left.nan && !right.nan) {
        return op == OP_MIN ? a : b;
    }
    if (right.high < left.low && !left.nan && !right.nan) {
        return op == OP_MIN ? b : a;
    }
    return none;
}

static bool is_converted_from(Scalar value, Type type) {
    return is_op(value, OP_CONVERT) && value.node->operands[0].type == type;
}

/* The same value worked out in i32, as indices usually can be. */
static Scalar in_integers(Builder *builder, Scalar value, int depth) {
    Range range = range_of(value);
    if (depth == 0 || !range.whole || !range_contains(range_of_type(TYPE_I32), range)) {
        return none;
    }
    if (is_constant(value) || is_converted_from(value, TYPE_I32)) {
        return value.node ? value.node->operands[0] : constant_of(TYPE_I32, range.low);
    }
    Op op = value.node->op;
    if (op != OP_ADD && op != OP_SUB && op != OP_MUL) {
        return none;
    }
    Scalar a = in_integers(builder, value.node->operands[0], depth - 1);
    Scalar b = is_some(a) ? in_integers(builder, value.node->operands[1], depth - 1) : none;
    return is_some(b) ? build_binary(builder, op, a, b) : none;
}

static Scalar simplify_conversion(Builder *builder, Type type, Scalar a) {
    if (a.type == type) {
        return a;
    }
    if (is_converted_from(a, TYPE_BOOL) || (a.type == TYPE_F64 && is_converted_from(a, TYPE_F32))) {
        return build_convert(builder, type, a.node->operands[0]);
    }
    if (type == TYPE_I32 && is_op(a, OP_MUL) && is_number(a.node->operands[1], 0x1p31) &&
        a.node->operands[0].node->leading) {
        return result_of(a.node->operands[0].node->leading);
    }
    if (is_integer(type) && is_op(a, OP_FLOOR) && range_of(a).low >= 0) {
        return build_convert(builder, type, a.node->operands[0]);
    }
    Scalar exact = is_integer(type) && a.type == TYPE_F64 ? in_integers(builder, a, 4) : none;
    return is_some(exact) ? build_convert(builder, type, exact) : none;
}

/* Returns `none` when no rule applies. */
static Scalar simplify(Builder *builder, Op op, Type type, Scalar a, Scalar b, Scalar c) {
    switch (op) {
    case OP_ADD:
        return simplify_add(builder, a, b);
    case OP_SUB:
        return simplify_subtract(builder, a, b);
    case OP_MUL:
        return simplify_multiply(builder, a, b);
    case OP_DIV:
        return simplify_divide(builder, a, b);
    case OP_FMA:
        return simplify_fma(builder, a, b, c);
    case OP_ABS:
        return range_of(a).low > 0 ? a : none;
    case OP_FLOOR:
        return range_of(a).whole ? a : none;
    case OP_MIN:
    case OP_MAX:
        return builder->is_form ? none : simplify_extreme(op, a, b);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return simplify_bitwise(op, a, b);
    case OP_NE:
        return is_converted_from(a, TYPE_BOOL) && is_number(b, 0) ? a.node->operands[0] : none;
    case OP_SELECT:
        return simplify_select(builder, a, b, c);
    case OP_CONVERT:
        return simplify_conversion(builder, type, a);
    case OP_BITCAST:
        return is_op(a, OP_BITCAST) ? a.node->operands[0] : none;
    default:
        return none;
    }
}

static bool commutes(Op op) {
    return op == OP_ADD || op == OP_MUL || op == OP_FMA || op == OP_EQ || op == OP_NE ||
           op == OP_AND || op == OP_OR || op == OP_XOR;
}

/* The sign and payload of a NaN depend on the host, and must not reach a program. */
static Scalar folded(Type type, uint64_t bits) {
    Scalar constant = constant_bits(type, bits);
    return isnan(number_of(constant)) ? constant_of(type, NAN) : constant;
}

Scalar build(Builder *builder, Op op, Type type, Scalar a, Scalar b, Scalar c) {
    if (is_constant(a) && is_constant(b) && is_constant(c)) {
        uint64_t bits = evaluate(op, type, a.type, a.bits, b.bits, c.bits);
        return op == OP_BITCAST ? constant_bits(type, bits) : folded(type, bits);
    }
    if (commutes(op) && is_constant(a) && !is_constant(b)) {
        return build(builder, op, type, b, a, c);
    }
    Node node = {.op = op, .type = type, .operands = {a, b, c}};
    Scalar result = merge_lines(builder, &node);
    if (!is_some(result)) {
        result = simplify(builder, op, type, a, b, c);
    }
    return is_some(result) ? result : as_written(builder, node);
}

Scalar build_unary(Builder *builder, Op op, Scalar a) {
    return build(builder, op, a.type, a, none, none);
}

Scalar build_binary(Builder *builder, Op op, Scalar a, Scalar b) {
    return build(builder, op, is_comparison(op) ? TYPE_BOOL : a.type, a, b, none);
}

Scalar build_fma(Builder *builder, Scalar a, Scalar b, Scalar c) {
    return build(builder, OP_FMA, a.type, a, b, c);
}

Scalar build_select(Builder *builder, Scalar condition, Scalar a, Scalar b) {
    return build(builder, OP_SELECT, a.type, condition, a, b);
}

Scalar build_convert(Builder *builder, Type type, Scalar a) {
    return a.type == type ? a : build(builder, OP_CONVERT, type, a, none, none);
}

Scalar build_not(Builder *builder, Scalar a) {
    return build_binary(builder, OP_XOR, a, boolean(true));
}
