/* Reading and writing parts of arrays. A model's indices are checked; the prelude's are clamped. */
#include <math.h>

#include "model/complex.h"

static void require_in_range(Elaborator *e, Scalar index, uint32_t length) {
    Builder *builder = e->builder;
    Range range = range_of(index);
    if (range.whole && !range.nan && range.low >= 1 && range.high <= length) {
        return;
    }
    const char *which = "the index";
    if (is_constant(index)) {
        which = format_text(e->context, "the index %.15g", number_of(index));
    }
    const char *hint = is_number(index, 0) ? "; arrays count from 1" : "";
    const char *message =
        format_text(e->context, "%s is not a whole number from 1 to %u%s", which, length, hint);
    require_whole(e, index, message);
    require(e, build_binary(builder, OP_LE, constant_of(index.type, 1), index), message);
    require(e, build_binary(builder, OP_LE, index, constant_of(index.type, length)), message);
}

static Scalar position_in(Elaborator *e, Value value, uint32_t length) {
    Builder *builder = e->builder;
    Scalar index = single_number(e, value, "an index");
    if (!e->frame->low_level) {
        require_in_range(e, index, length);
    } else {
        if (range_of(index).low < 1) {
            index = build_binary(builder, OP_MAX, index, constant_of(index.type, 1));
        }
        if (range_of(index).high > length) {
            index = build_binary(builder, OP_MIN, index, constant_of(index.type, length));
        }
    }
    return build_binary(builder, OP_SUB, build_convert(builder, TYPE_I32, index), index_at(1));
}

Selection select_part(Elaborator *e, Value array, const Value *indices, uint32_t count) {
    Shape shape = shape_of(array);
    uint32_t rank = shape.rank % RANK_COMPLEX;
    if (count > rank) {
        static const char *const takes[] = {"no index", "one index", "one index or two"};
        REJECT(e, "this is %s, which takes %s", describe_shape(e->context, shape), takes[rank]);
    }
    Scalar row = position_in(e, indices[0], shape.rows);
    Scalar start = build_binary(e->builder, OP_MUL, row, index_at(shape.columns));
    if (is_complex(shape)) {
        return (Selection){start, (Shape){RANK_COMPLEX, 1, 2}};
    }
    if (count < rank) {
        return (Selection){start, vector_shape(shape.columns)};
    }
    Scalar column = count == 2 ? position_in(e, indices[1], shape.columns) : index_at(0);
    return (Selection){build_binary(e->builder, OP_ADD, start, column), SINGLE_NUMBER};
}

Value read_part(Elaborator *e, Value array, Selection part) {
    Builder *builder = e->builder;
    if (part.shape.rank == 0) {
        return scalar_value(element_of(builder, array, part.position));
    }
    Each each = each_of(builder, size_of(part.shape));
    each.unrolled |= array.tensor->items && is_constant(part.position);
    e->steps += each.unrolled ? each.count : 0;
    Tensor *row = tensor_new(e->context, part.shape, each.unrolled);
    while (each_next(&each)) {
        Scalar position = build_binary(builder, OP_ADD, part.position, each.index);
        put_element(builder, row, each.index, element_of(builder, array, position));
    }
    return tensor_value(row);
}

void write_part(Elaborator *e, uint32_t slot, Selection part, Value value) {
    Builder *builder = e->builder;
    value = is_complex(part.shape) ? as_complex(e, value) : value;
    if (value.tensor && !same_shape(shape_of(value), part.shape)) {
        REJECT(e, "%s cannot take the place of %s", describe_shape(e->context, shape_of(value)),
               describe_shape(e->context, part.shape));
    }
    Variable *variable = variable_at(e, slot);
    Tensor *tensor = variable->value.tensor;
    bool stays_listed = tensor->items && is_constant(part.position) && !is_in_memory(value);
    if (!stays_listed) {
        move_to_memory(e, variable);
    } else if (tensor->owner != variable) {
        e->steps += size_of(tensor->shape) / 4;
        variable->value.tensor = listed_copy(e->context, tensor);
        variable->value.tensor->owner = variable;
    }
    Each each = each_of(builder, size_of(part.shape));
    each.unrolled |= stays_listed;
    while (each_next(&each)) {
        Scalar position = build_binary(builder, OP_ADD, part.position, each.index);
        Scalar element = element_of(builder, value, each.index);
        put_element(builder, variable->value.tensor, position, element);
    }
}

static uint32_t size_from(Elaborator *e, Value value) {
    Scalar size = single_number(e, value, "the size of an array");
    if (!is_constant(size)) {
        REJECT(e, "the size of an array must be the same for every sample and every turn");
    }
    double number = number_of(size);
    if (!(number >= 1 && number <= MOST_ELEMENTS) || number != floor(number)) {
        REJECT(e, "the size of an array must be a whole number from 1 to %d, not %.15g",
               MOST_ELEMENTS, number);
    }
    return (uint32_t)number;
}

Shape shape_with_sizes(Elaborator *e, const Value *sizes, uint32_t count) {
    if (count > 2) {
        REJECT(e, "an array has one dimension or two");
    }
    Shape shape = {count, size_from(e, sizes[0]), count == 2 ? size_from(e, sizes[1]) : 1};
    if ((uint64_t)shape.rows * shape.columns > MOST_ELEMENTS) {
        REJECT(e, "an array may have at most %d elements", MOST_ELEMENTS);
    }
    return shape;
}
