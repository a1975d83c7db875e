#include "model/value.h"

#include <string.h>

/* From so few scalars, choosing is cheaper than storing them all and gathering one. */
enum { MOST_CHOSEN_AMONG = 4 };

const char *describe_shape(Context *context, Shape shape) {
    if (shape.rank == 0) {
        return "a single number";
    }
    if (is_complex(shape)) {
        return shape.rank == RANK_COMPLEX
                   ? "a complex number"
                   : format_text(context, "a complex vector of %u", shape.rows);
    }
    if (shape.rank == 1) {
        return format_text(context, "a vector of %u", shape.rows);
    }
    return format_text(context, "a %u by %u matrix", shape.rows, shape.columns);
}

char *element_name(Context *context, const char *name, Shape shape, uint32_t position) {
    if (shape.rank == 1) {
        name = format_text(context, "%s[%u]", name, position + 1);
    } else if (shape.rank == 2) {
        name = format_text(context, "%s[%u,%u]", name, position / shape.columns + 1,
                           position % shape.columns + 1);
    }
    return (char *)name;
}

bool is_known(Value value) {
    const Tensor *tensor = value.tensor;
    if (!tensor || !tensor->items) {
        return !tensor && is_constant(value.scalar);
    }
    if (tensor->storage) {
        return tensor->storage->data;
    }
    for (uint32_t i = 0; i < size_of(tensor->shape); i++) {
        if (!is_constant(tensor->items[i])) {
            return false;
        }
    }
    return true;
}

Range range_of_value(Value value) {
    const Tensor *tensor = value.tensor;
    if (!tensor || !tensor->items) {
        return tensor ? tensor->storage->range : range_of(value.scalar);
    }
    Range range = range_of(tensor->items[0]);
    for (uint32_t i = 1; i < size_of(tensor->shape); i++) {
        range = range_hull(range, range_of(tensor->items[i]));
    }
    return range;
}

Each each_of(Builder *builder, uint32_t count) {
    return (Each){builder, count, .unrolled = count <= SHORT_ARRAY};
}

Each each_of_few(Builder *builder, uint32_t count) {
    return (Each){builder, count, .unrolled = count <= MOST_WRITTEN_OUT};
}

bool each_next(Each *each) {
    if (each->unrolled) {
        each->index = index_at(each->visited);
        return each->visited++ < each->count;
    }
    if (each->visited > 0) {
        end_region(each->builder);
        return false;
    }
    each->visited = each->count;
    each->index = begin_loop(each->builder, each->count);
    return true;
}

Scalar cell_in_row(Builder *builder, Scalar row, uint32_t columns, Scalar column) {
    Scalar first = build_binary(builder, OP_MUL, row, index_at(columns));
    return build_binary(builder, OP_ADD, first, column);
}

Tensor *tensor_new(Context *context, Shape shape, bool listed) {
    Tensor *tensor = NEW(context, Tensor, 1);
    tensor->shape = shape;
    tensor->items = listed ? NEW(context, Scalar, size_of(shape)) : nullptr;
    return tensor;
}

Value vector_of(Context *context, const Scalar *items, uint32_t count) {
    Tensor *vector = tensor_new(context, vector_shape(count), true);
    memcpy(vector->items, items, count * sizeof *items);
    return tensor_value(vector);
}

Scalar as_number(Builder *builder, Scalar value) {
    return value.type == TYPE_BOOL ? build_convert(builder, TYPE_F64, value) : value;
}

bool can_become(Scalar value, Type type) {
    return value.type == type || is_constant(value) || (is_float(value.type) && is_float(type));
}

Type stored_type(const Builder *builder, Type type) {
    return builder->is_narrow && type == TYPE_F64 ? TYPE_F32 : type;
}

Type common_type(Context *context, Scalar a, Scalar b) {
    if (a.type == b.type) {
        return a.type;
    }
    Type left = a.type == TYPE_BOOL ? TYPE_F64 : a.type;
    Type right = b.type == TYPE_BOOL ? TYPE_F64 : b.type;
    if (is_constant(a) && is_constant(b)) {
        return MIN(left, right); /* f64 is the type of a plain literal, and comes last */
    }
    if (is_float(left) && is_float(right) && !is_constant(a) && !is_constant(b)) {
        return MIN(left, right);
    }
    if (left != right && !is_constant(a) && !is_constant(b)) {
        fault(context, (Place){}, "two operands have different types");
    }
    return is_constant(a) ? right : left;
}

static Type type_of_items(Context *context, const Tensor *listed) {
    Scalar leader = listed->items[0];
    for (uint32_t i = 1; i < size_of(listed->shape); i++) {
        Scalar item = listed->items[i];
        Type type = common_type(context, leader, item);
        leader = type == item.type && (is_constant(leader) || type != leader.type) ? item : leader;
    }
    return leader.type;
}

static Storage *table_of(Builder *builder, const Tensor *listed) {
    uint32_t size = size_of(listed->shape);
    Type type = type_of_items(builder->context, listed);
    uint64_t *data = NEW(builder->context, uint64_t, size);
    for (uint32_t i = 0; i < size; i++) {
        data[i] = build_convert(builder, type, listed->items[i]).bits;
    }
    return new_table(builder, type, data, size);
}

/* The copy is made outside every loop that the items do not depend on. */
static void copy_to_local(Builder *builder, Tensor *listed) {
    uint32_t size = size_of(listed->shape);
    uint32_t depth = 0;
    for (uint32_t i = 0; i < size; i++) {
        const Node *node = listed->items[i].node;
        depth = node ? MAX(depth, node->scope->depth) : depth;
    }
    Region *here = builder->current;
    builder->current = hoisted_region(builder, depth);
    Type type = type_of_items(builder->context, listed);
    listed->storage = new_local(builder, type, size);
    for (uint32_t i = 0; i < size; i++) {
        Scalar item = build_convert(builder, type, listed->items[i]);
        listed->copied = build_store(builder, listed->storage, index_at(i), item);
    }
    builder->current = here;
}

static Scalar choose_item(Builder *builder, const Tensor *listed, Scalar position) {
    Type type = type_of_items(builder->context, listed);
    uint32_t last = size_of(listed->shape) - 1;
    Scalar chosen = build_convert(builder, type, listed->items[last]);
    for (uint32_t i = 0; i < last; i++) {
        Scalar is_wanted = build_binary(builder, OP_EQ, position, index_at(i));
        Scalar item = build_convert(builder, type, listed->items[i]);
        chosen = build_select(builder, is_wanted, item, chosen);
    }
    return chosen;
}

Scalar element_of(Builder *builder, Value value, Scalar position) {
    Tensor *tensor = value.tensor;
    if (!tensor) {
        return value.scalar;
    }
    if (!tensor->items) {
        return build_load(builder, tensor->storage, position);
    }
    uint32_t size = size_of(tensor->shape);
    if (is_constant(position)) {
        return tensor->items[MIN(position.bits, size - 1)];
    }
    if (is_known(value)) {
        tensor->storage = tensor->storage ?: table_of(builder, tensor);
    } else if (size <= MOST_CHOSEN_AMONG) {
        return choose_item(builder, tensor, position);
    } else if (!tensor->storage || !is_in_scope(result_of(tensor->copied))) {
        copy_to_local(builder, tensor);
    }
    return build_load(builder, tensor->storage, position);
}

void put_element(Builder *builder, Tensor *tensor, Scalar position, Scalar element) {
    element = as_number(builder, element);
    uint32_t size = size_of(tensor->shape);
    if (tensor->items) {
        tensor->items[MIN(position.bits, size - 1)] = element;
        tensor->storage = nullptr;
        return;
    }
    tensor->storage =
        tensor->storage ?: new_local(builder, stored_type(builder, element.type), size);
    Type type = tensor->storage->type;
    if (!can_become(element, type)) {
        fault(builder->context, (Place){}, "an element has another type than its array");
    }
    build_store(builder, tensor->storage, position, build_convert(builder, type, element));
}

Tensor *listed_copy(Context *context, const Tensor *listed) {
    Tensor *copy = vector_of(context, listed->items, size_of(listed->shape)).tensor;
    copy->shape = listed->shape;
    return copy;
}

/* Returns the element if they are all the same one, as in `zeros(n)`. */
static Value simplest(Value value) {
    if (!value.tensor || !value.tensor->items) {
        return value;
    }
    const Scalar *items = value.tensor->items;
    for (uint32_t i = 1; i < size_of(value.tensor->shape); i++) {
        if (!same_scalar(items[i], items[0])) {
            return value;
        }
    }
    return scalar_value(items[0]);
}

void copy_into(Builder *builder, Tensor *memory, Value value) {
    if (value.tensor && memory->storage && value.tensor->storage == memory->storage) {
        return;
    }
    value = simplest(value);
    Each each = each_of(builder, size_of(memory->shape));
    each.unrolled |= value.tensor && value.tensor->items && !is_known(value);
    while (each_next(&each)) {
        put_element(builder, memory, each.index, element_of(builder, value, each.index));
    }
}

Tensor *memory_for(Builder *builder, Value array) {
    const Tensor *source = array.tensor;
    Type type = source->items ? type_of_items(builder->context, source) : source->storage->type;
    Tensor *memory = tensor_new(builder->context, source->shape, false);
    memory->storage = new_local(builder, stored_type(builder, type), size_of(source->shape));
    return memory;
}

Tensor *memory_copy(Builder *builder, Value array) {
    Tensor *copy = memory_for(builder, array);
    copy_into(builder, copy, array);
    return copy;
}
