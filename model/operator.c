/* The operators, on single numbers and element by element. */
#include "model/complex.h"
#include "model/derivative.h"
#include "model/maths.h"
#include "model/ops.h"

Shape common_shape(Elaborator *e, const Value *values, uint32_t count) {
    Shape common = SINGLE_NUMBER;
    for (uint32_t i = 0; i < count; i++) {
        if (values[i].text) {
            REJECT(e, "a string is not a number");
        }
        Shape shape = shape_of(values[i]);
        if (is_complex(shape)) {
            REJECT(e, "this needs a real number; take `re`, `im`, `abs` or `arg` of a complex one");
        }
        if (common.rank > 0 && shape.rank > 0 && !same_shape(common, shape)) {
            REJECT(e, "%s and %s cannot be paired element by element",
                   describe_shape(e->context, common), describe_shape(e->context, shape));
        }
        common = shape.rank > 0 ? shape : common;
    }
    return common;
}

static Scalar apply_at(Elaborator *e, Mapping mapping, const Value *operands, Scalar position) {
    Scalar scalars[3] = {};
    for (uint32_t i = 0; i < mapping.arity; i++) {
        /* One load serves both sides of `x * x`, which is then known not to be negative. */
        bool repeats = i > 0 && same_value(operands[i], operands[i - 1]);
        scalars[i] = repeats ? scalars[i - 1] : element_of(e->builder, operands[i], position);
    }
    return mapping.apply(e, scalars, mapping.variant);
}

static bool is_worth_folding(Elaborator *e, Mapping mapping, const Value *operands, uint32_t size) {
    for (uint32_t i = 0; i < mapping.arity; i++) {
        if (!is_known(operands[i])) {
            return false;
        }
    }
    if (!can_afford(e, (uint64_t)size * mapping.steps + size / 4)) {
        return false;
    }
    e->steps += size / 4;
    return true;
}

Value map_elements(Elaborator *e, Mapping mapping, const Value *operands) {
    Shape shape = common_shape(e, operands, mapping.arity);
    if (shape.rank == 0) {
        return scalar_value(apply_at(e, mapping, operands, index_at(0)));
    }
    Each each = each_of(e->builder, size_of(shape));
    each.unrolled = each.unrolled || is_worth_folding(e, mapping, operands, each.count);
    Tensor *result = tensor_new(e->context, shape, each.unrolled);
    while (each_next(&each)) {
        put_element(e->builder, result, each.index, apply_at(e, mapping, operands, each.index));
    }
    return tensor_value(result);
}

Value map_in_f64(Elaborator *e, Mapping mapping, const Value *operands) {
    bool is_narrow = e->builder->is_narrow;
    e->builder->is_narrow = false;
    Value result = map_elements(e, mapping, operands);
    e->builder->is_narrow = is_narrow;
    return result;
}

Scalar apply_op(Elaborator *e, const Scalar *operands, int op) {
    unsigned count = op_info[op].operands;
    Scalar leader = as_number(e->builder, operands[0]);
    for (unsigned i = 1; i < count; i++) {
        Scalar other = as_number(e->builder, operands[i]);
        Type type = common_type(e->context, leader, other);
        bool leads = type == other.type && (is_constant(leader) || type != leader.type);
        leader = leads ? other : leader;
    }
    if (!op_accepts(op, leader.type)) {
        REJECT(e, "this operation does not take %s", is_float(leader.type) ? "floats" : "integers");
    }
    Scalar typed[3] = {};
    for (unsigned i = 0; i < count; i++) {
        typed[i] = build_convert(e->builder, leader.type, operands[i]);
    }
    Type type = is_comparison(op) ? TYPE_BOOL : leader.type;
    return build(e->builder, op, type, typed[0], typed[1], typed[2]);
}

static Scalar apply_comparison(Elaborator *e, const Scalar *operands, int op) {
    require_not_nan(e, operands[0], "a side of this comparison is NaN");
    require_not_nan(e, operands[1], "a side of this comparison is NaN");
    return with_seam_marked(e, apply_op(e, operands, op));
}

static Scalar apply_truth(Elaborator *e, const Scalar *operands, int inverted) {
    Scalar truth = operands[0];
    if (truth.type != TYPE_BOOL) {
        require_not_nan(e, truth, "this condition is NaN");
        truth = build_binary(e->builder, OP_NE, truth, constant_of(truth.type, 0));
    }
    return inverted ? build_not(e->builder, truth) : truth;
}

static Scalar apply_logic(Elaborator *e, const Scalar *operands, int op) {
    Scalar left = apply_truth(e, &operands[0], false);
    return build_binary(e->builder, op, left, apply_truth(e, &operands[1], false));
}

static Scalar apply_select(Elaborator *e, const Scalar *operands, int variant [[maybe_unused]]) {
    Scalar condition = apply_truth(e, operands, false);
    Type type = common_type(e->context, operands[1], operands[2]);
    Scalar taken = build_convert(e->builder, type, operands[1]);
    return build_select(e->builder, condition, taken, build_convert(e->builder, type, operands[2]));
}

static const Mapping operators[TOKEN_KIND_COUNT] = {
    [TOKEN_OR] = {apply_logic, OP_OR, .arity = 2},
    [TOKEN_AND] = {apply_logic, OP_AND, .arity = 2},
    [TOKEN_EQ] = {apply_comparison, OP_EQ, .arity = 2},
    [TOKEN_NE] = {apply_comparison, OP_NE, .arity = 2},
    [TOKEN_LT] = {apply_comparison, OP_LT, .arity = 2},
    [TOKEN_LE] = {apply_comparison, OP_LE, .arity = 2},
    [TOKEN_BIT_OR] = {apply_op, OP_OR, .arity = 2},
    [TOKEN_BIT_AND] = {apply_op, OP_AND, .arity = 2},
    [TOKEN_SHIFT_LEFT] = {apply_op, OP_SHL, .arity = 2},
    [TOKEN_SHIFT_RIGHT] = {apply_op, OP_SHR, .arity = 2},
    [TOKEN_PLUS] = {apply_op, OP_ADD, .arity = 2},
    [TOKEN_MINUS] = {apply_op, OP_SUB, .arity = 2},
    [TOKEN_TIMES] = {apply_op, OP_MUL, .arity = 2},
    [TOKEN_DIVIDE] = {apply_op, OP_DIV, .arity = 2},
};

Value operate(Elaborator *e, TokenKind operation, Value left, Value right) {
    Value operands[] = {left, right};
    if (has_complex(operands, 2)) {
        return operate_complex(e, operation, left, right);
    }
    switch (operation) {
    case TOKEN_GT:
        return operate(e, TOKEN_LT, right, left);
    case TOKEN_GE:
        return operate(e, TOKEN_LE, right, left);
    case TOKEN_MODULO:
        return map_elements(e, maths_mapping(maths_named("mod")), operands);
    case TOKEN_POWER:
        if (!right.tensor && is_number(right.scalar, 2)) {
            return operate(e, TOKEN_TIMES, left, left);
        }
        return map_elements(e, maths_mapping(maths_named("pow")), operands);
    default:
        return map_elements(e, operators[operation], operands);
    }
}

Value negate(Elaborator *e, Value value) {
    return operate(e, TOKEN_TIMES, value, scalar_value(real(-1)));
}

Value truth_of(Elaborator *e, Value value, bool inverted) {
    return map_elements(e, (Mapping){apply_truth, inverted, .arity = 1}, &value);
}

Value select_values(Elaborator *e, Value condition, Value taken, Value otherwise) {
    Value operands[] = {condition, taken, otherwise};
    if (has_complex(operands + 1, 2)) {
        return select_complex(e, condition, taken, otherwise);
    }
    return map_elements(e, (Mapping){apply_select, .arity = 3}, operands);
}
