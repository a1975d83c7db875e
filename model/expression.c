/* Expressions. The side that a condition does not take is not run, so it cannot spoil a sample. */
#include "model/complex.h"

Scalar single_number(Elaborator *e, Value value, const char *what) {
    if (value.scalar.type == TYPE_NONE) {
        REJECT(e, "%s must be a single number, but this is %s", what,
               value.text ? "a string" : describe_shape(e->context, shape_of(value)));
    }
    return as_number(e->builder, value.scalar);
}

Scalar working_number(Elaborator *e, Scalar value) {
    bool narrows = e->form && e->arithmetic == ARITHMETIC_F32 && value.type == TYPE_F64;
    return narrows && !is_constant(value) ? build_convert(e->builder, TYPE_F32, value) : value;
}

Value *evaluate_all(Elaborator *e, Expr *const *exprs, uint32_t count) {
    Value *values = NEW(e->context, Value, count);
    for (uint32_t i = 0; i < count; i++) {
        values[i] = evaluate_expression(e, exprs[i]);
    }
    return values;
}

Value evaluate_in_module(Elaborator *e, const Frame *module, const Expr *expr) {
    Frame *caller = e->frame;
    Frame visit = *module;
    visit.depth = caller->depth;
    visit.caller = caller;
    e->frame = &visit;
    Value value = evaluate_expression(e, expr);
    e->frame = caller;
    return value;
}

Scalar evaluate_condition(Elaborator *e, const Expr *expr) {
    Value value = evaluate_expression(e, expr);
    note_place(e, expr->place);
    single_number(e, value, "a condition");
    return truth_of(e, value, false).scalar;
}

static Value evaluate_array(Elaborator *e, const Expr *expr) {
    uint32_t count = expr->operands.count;
    const Value *items = evaluate_all(e, expr->operands.items, count);
    if (has_complex(items, count)) {
        note_place(e, expr->place);
        return complex_vector_of(e, items, count);
    }
    Shape first = shape_of(items[0]);
    for (uint32_t i = 0; i < count; i++) {
        note_place(e, expr->operands.items[i]->place);
        Shape shape = common_shape(e, &items[i], 1);
        if (shape.rank == 2) {
            REJECT(e, "an array has one dimension or two");
        }
        if (!same_shape(shape, first)) {
            REJECT(e, "this item is %s, but the first is %s", describe_shape(e->context, shape),
                   describe_shape(e->context, first));
        }
    }
    note_place(e, expr->place);
    Value sizes[] = {scalar_value(real(count)), scalar_value(real(first.rows))};
    Tensor *array = tensor_new(e->context, shape_with_sizes(e, sizes, first.rank + 1), true);
    e->steps += size_of(array->shape) / 4;
    for (uint32_t i = 0; i < size_of(array->shape); i++) {
        Scalar element = element_of(e->builder, items[i / first.rows], index_at(i % first.rows));
        put_element(e->builder, array, index_at(i), element);
    }
    return tensor_value(array);
}

static Value evaluate_index(Elaborator *e, const Expr *expr) {
    const Value *operands = evaluate_all(e, expr->operands.items, expr->operands.count);
    note_place(e, expr->operands.items[1]->place);
    Selection part = select_part(e, operands[0], operands + 1, expr->operands.count - 1);
    return read_part(e, operands[0], part);
}

/* Evaluates the expression only where the condition holds. */
static Value evaluate_where(Elaborator *e, Scalar condition, const Expr *expr, bool as_truth,
                            Value otherwise) {
    if (is_number(condition, false)) {
        return otherwise;
    }
    if (!is_constant(condition)) {
        begin_if(e->builder, condition);
    }
    Merge merge = {evaluate_expression(e, expr), otherwise};
    note_place(e, expr->place);
    merge.value = as_truth ? truth_of(e, merge.value, false) : merge.value;
    if (!is_constant(condition)) {
        close_branch(e, &merge, 1);
    }
    return merge.value;
}

static Value evaluate_choice(Elaborator *e, const Expr *expr) {
    Expr *const *operands = expr->operands.items;
    Value condition = evaluate_expression(e, operands[0]);
    if (condition.tensor) {
        const Value *sides = evaluate_all(e, operands + 1, 2);
        note_place(e, expr->place);
        return select_values(e, condition, sides[0], sides[1]);
    }
    note_place(e, expr->place);
    Scalar holds = truth_of(e, condition, false).scalar;
    Value taken = evaluate_where(e, holds, operands[1], false, (Value){});
    return evaluate_where(e, build_not(e->builder, holds), operands[2], false, taken);
}

static Value finish_binary(Elaborator *e, const Expr *expr, Value left) {
    const Expr *right = expr->operands.items[1];
    bool is_or = expr->operation == TOKEN_OR;
    if ((is_or || expr->operation == TOKEN_AND) && !left.tensor) {
        note_place(e, expr->place);
        Scalar undecided = truth_of(e, left, is_or).scalar;
        return evaluate_where(e, undecided, right, true, scalar_value(boolean(is_or)));
    }
    Value value = evaluate_expression(e, right);
    note_place(e, expr->place);
    return operate(e, expr->operation, left, value);
}

/* A long sum is a deep tree, so it is walked down its left side without recursion. */
static Value evaluate_binary(Elaborator *e, const Expr *expr) {
    LIST(const Expr *) waiting = {};
    for (; expr->operands.items[0]->kind == EXPR_BINARY; expr = expr->operands.items[0]) {
        APPEND(e->context, waiting, expr);
    }
    Value value = finish_binary(e, expr, evaluate_expression(e, expr->operands.items[0]));
    while (waiting.count > 0) {
        value = finish_binary(e, waiting.items[--waiting.count], value);
    }
    return value;
}

static Value evaluate_prefixed(Elaborator *e, const Expr *expr) {
    Value operand = evaluate_expression(e, expr->operands.items[0]);
    note_place(e, expr->place);
    return expr->kind == EXPR_NOT ? truth_of(e, operand, true) : negate(e, operand);
}

static Value evaluate_kind(Elaborator *e, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_NUMBER:
        return scalar_value(constant_bits(TYPE_F64, expr->bits));
    case EXPR_INTEGER:
        return scalar_value(constant_bits(TYPE_I64, expr->bits));
    case EXPR_STRING:
        return (Value){.text = expr->text};
    case EXPR_NAME:
        return value_of_name(e, expr->slot);
    case EXPR_ARRAY:
        return evaluate_array(e, expr);
    case EXPR_INDEX:
        return evaluate_index(e, expr);
    case EXPR_CALL:
        return evaluate_call(e, expr);
    case EXPR_BINARY:
        return evaluate_binary(e, expr);
    case EXPR_CHOICE:
        return evaluate_choice(e, expr);
    default:
        return evaluate_prefixed(e, expr);
    }
}

Value evaluate_expression(Elaborator *e, const Expr *expr) {
    descend(e, expr->place);
    Value value = evaluate_kind(e, expr);
    if (!has_value(value)) {
        note_place(e, expr->place);
        REJECT(e, "`%s` gives no value; a function gives its result with `return`", expr->text);
    }
    e->depth--;
    return value;
}
