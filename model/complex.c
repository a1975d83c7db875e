#include "model/complex.h"

#include "model/prelude.h"

bool has_complex(const Value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (is_complex(shape_of(values[i]))) {
            return true;
        }
    }
    return false;
}

static Scalar place_of_part(Builder *builder, Scalar row, uint32_t part) {
    Scalar start = build_binary(builder, OP_MUL, row, index_at(2));
    return build_binary(builder, OP_ADD, start, index_at(part));
}

Value complex_of(Elaborator *e, Value re, Value im) {
    Value parts[] = {re, im};
    Shape shape = common_shape(e, parts, 2);
    if (shape.rank == 2 || shape.rows > MOST_ELEMENTS / 2) {
        REJECT(e, "`complex` takes numbers, or vectors of up to %d", MOST_ELEMENTS / 2);
    }
    Each each = each_of(e->builder, shape.rows);
    Tensor *pairs =
        tensor_new(e->context, (Shape){RANK_COMPLEX + shape.rank, shape.rows, 2}, each.unrolled);
    while (each_next(&each)) {
        for (uint32_t part = 0; part < 2; part++) {
            put_element(e->builder, pairs, place_of_part(e->builder, each.index, part),
                        element_of(e->builder, parts[part], each.index));
        }
    }
    return tensor_value(pairs);
}

static Scalar apply_zero(Elaborator *e [[maybe_unused]], const Scalar *operands [[maybe_unused]],
                         int variant [[maybe_unused]]) {
    return real(0);
}

Value complex_part(Elaborator *e, Value value, uint32_t part) {
    Shape shape = shape_of(value);
    if (!is_complex(shape)) {
        return part == 0 ? value : map_elements(e, (Mapping){apply_zero, .arity = 1}, &value);
    }
    if (shape.rank == RANK_COMPLEX) {
        return scalar_value(element_of(e->builder, value, index_at(part)));
    }
    Each each = each_of(e->builder, shape.rows);
    Tensor *parts = tensor_new(e->context, vector_shape(shape.rows), each.unrolled);
    while (each_next(&each)) {
        Scalar element = element_of(e->builder, value, place_of_part(e->builder, each.index, part));
        put_element(e->builder, parts, each.index, element);
    }
    return tensor_value(parts);
}

Value complex_vector_of(Elaborator *e, const Value *items, uint32_t count) {
    Tensor *pairs = tensor_new(e->context, (Shape){RANK_COMPLEX + 1, count, 2}, true);
    for (uint32_t i = 0; i < 2 * count; i++) {
        Value part = complex_part(e, items[i / 2], i % 2);
        pairs->items[i] = single_number(e, part, "an item of a complex vector");
    }
    return tensor_value(pairs);
}

Value as_complex(Elaborator *e, Value value) {
    return has_complex(&value, 1) ? value : complex_of(e, value, scalar_value(real(0)));
}

Value call_complex(Elaborator *e, const char *name, const Value *arguments, uint32_t count) {
    const Function *function = prelude_function(format_text(e->context, "complex_%s", name));
    if (!function) {
        REJECT(e, "`%s` does not take a complex number; give it `re`, `im`, `abs` or `arg` of one",
               name);
    }
    g_assert(function->defaults.count == count);
    return run_function(e, function, arguments);
}

Value operate_complex(Elaborator *e, TokenKind operation, Value left, Value right) {
    static const char *const names[TOKEN_KIND_COUNT] = {
        [TOKEN_PLUS] = "plus",   [TOKEN_MINUS] = "minus", [TOKEN_TIMES] = "times",
        [TOKEN_DIVIDE] = "over", [TOKEN_POWER] = "pow",   [TOKEN_EQ] = "equal",
        [TOKEN_NE] = "unequal",
    };
    if (!names[operation]) {
        REJECT(e, "this operator does not take a complex number; give it `re`, `im`, `abs` or "
                  "`arg` of one");
    }
    return call_complex(e, names[operation], (Value[]){left, right}, 2);
}

Value select_complex(Elaborator *e, Value condition, Value taken, Value otherwise) {
    Value parts[2];
    for (uint32_t part = 0; part < 2; part++) {
        Value if_taken = complex_part(e, taken, part);
        parts[part] = select_values(e, condition, if_taken, complex_part(e, otherwise, part));
    }
    return complex_of(e, parts[0], parts[1]);
}

Value as_pairs(Context *context, Value value) {
    if (!has_complex(&value, 1)) {
        return value;
    }
    Tensor *pairs = NEW(context, Tensor, 1);
    *pairs = *value.tensor;
    pairs->shape =
        pairs->shape.rank == RANK_COMPLEX ? vector_shape(2) : (Shape){2, pairs->shape.rows, 2};
    return tensor_value(pairs);
}
