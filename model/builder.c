#include "model/builder.h"

#include <math.h>

#include "model/capacity.h"
#include "model/ops.h"

/* Beyond this, a branch is worth skipping when no lane takes it. */
enum { MOST_FLATTENED_COST = 40 };

enum { MOST_ROWS_OF_COLUMN = 16 };

static guint hash_node(const void *key) {
    const Node *node = key;
    uint64_t hash = node->op + node->immediate + (uintptr_t)node->storage;
    for (int i = 0; i < 3; i++) {
        hash = hash * 0x9e3779b97f4a7c15 + (uintptr_t)node->operands[i].node;
        hash += node->operands[i].bits;
        hash ^= hash >> 32;
    }
    return (guint)hash;
}

static gboolean same_node(const void *left, const void *right) {
    const Node *a = left;
    const Node *b = right;
    for (int i = 0; i < 3; i++) {
        if (!same_scalar(a->operands[i], b->operands[i])) {
            return false;
        }
    }
    return a->op == b->op && a->type == b->type && a->immediate == b->immediate &&
           a->storage == b->storage;
}

static Region *open_region(Builder *builder, Node *control) {
    Region *parent = builder->current;
    Region *region = NEW(builder->context, Region, 1);
    *region = (Region){parent, control, parent ? parent->depth + 1 : 0, .open = true};
    builder->current = region;
    return region;
}

static Node *close_region(Builder *builder) {
    Region *region = builder->current;
    region->open = false;
    builder->current = region->parent;
    return region->control;
}

Builder *builder_new(Context *context) {
    Builder *builder = NEW(context, Builder, 1);
    builder->context = context;
    builder->shared = new_map(context, hash_node, same_node);
    builder->root = open_region(builder, nullptr);
    return builder;
}

uint32_t cost_of(const Node *node) {
    return node->cost ?: op_info[node->op].cost;
}

Range range_of(Scalar value) {
    return value.node ? value.node->range : range_of_constant(value.type, value.bits);
}

Range range_from_operands(const Node *node) {
    Range ranges[3] = {};
    for (unsigned i = 0; i < op_info[node->op].operands; i++) {
        ranges[i] = range_of(node->operands[i]);
    }
    bool same = same_scalar(node->operands[0], node->operands[1]);
    return range_of_arithmetic(node->op, node->type, ranges, same);
}

/* A float zero is left alone, since a range does not tell its sign. */
static bool is_decided(const Builder *builder, Type type, Range range) {
    return !builder->is_form && !range.nan && range.low == range.high &&
           (range.low != 0 || !is_float(type));
}

Scalar narrowed(Builder *builder, Scalar value, Range range) {
    if (is_constant(value)) {
        return value;
    }
    Range *known = &value.node->range;
    *known = range_intersection(*known, range);
    return is_decided(builder, value.type, *known) ? constant_of(value.type, known->low) : value;
}

static Node *new_node(Builder *builder, Node content) {
    if (builder->node_count == MOST_INSTRUCTIONS) {
        fault(builder->context, (Place){},
              "the model is too large: with its functions written out, it has over %d operations",
              MOST_INSTRUCTIONS);
    }
    Node *node = NEW(builder->context, Node, 1);
    *node = content;
    node->id = builder->node_count++;
    node->place = builder->place ? *builder->place : (Place){};
    builder->cost += cost_of(node);
    return node;
}

static Scalar place_in(Builder *builder, Region *region, Node *node) {
    node->scope = region;
    APPEND(builder->context, region->nodes, node);
    return result_of(node);
}

bool is_in_scope(Scalar value) {
    return !value.node || (value.node->scope && value.node->scope->open);
}

Region *hoisted_region(const Builder *builder, uint32_t depth) {
    Region *target = builder->current;
    for (Region *region = target; region->depth > depth && !builder->keeps_order;
         region = region->parent) {
        if (is_loop_body(region)) {
            target = region->parent;
        }
    }
    return target;
}

Scalar build_node(Builder *builder, Node node) {
    if (is_decided(builder, node.type, node.range)) {
        return constant_of(node.type, node.range.low);
    }
    Node *twin = g_hash_table_lookup(builder->shared, &node);
    if (twin && is_in_scope(result_of(twin))) {
        return result_of(twin);
    }
    uint32_t depth = 0;
    for (int i = 0; i < 3; i++) {
        const Node *operand = node.operands[i].node;
        depth = operand ? MAX(depth, operand->scope->depth) : depth;
    }
    Node *fresh = new_node(builder, node);
    g_hash_table_add(builder->shared, fresh);
    return place_in(builder, hoisted_region(builder, depth), fresh);
}

Scalar build_source(Builder *builder, Op op) {
    if (op == OP_LENGTH) {
        Range lengths = {.low = 1, .high = MOST_STREAM_LENGTH, .whole = true};
        return build_node(builder, (Node){op, TYPE_I32, .range = lengths});
    }
    return build_node(builder, (Node){op, TYPE_I64, .range = range_of_type(TYPE_I64)});
}

void build_effect(Builder *builder, Op op, uint64_t immediate, Scalar a, Scalar b) {
    Node effect = {.op = op, .immediate = immediate, .operands = {a, b}};
    place_in(builder, builder->current, new_node(builder, effect));
}

Scalar build_draw(Builder *builder, uint64_t kind, Range range) {
    Region *region = builder->current;
    while (region->parent && !is_loop_body(region)) {
        region = region->parent;
    }
    Node draw = {OP_DRAW, TYPE_F64, .immediate = kind, .range = range, .dithered = true};
    draw.factor = builder->factor;
    return place_in(builder, region, new_node(builder, draw));
}

Storage *new_local(Builder *builder, Type type, uint32_t length) {
    Storage *local = NEW(builder->context, Storage, 1);
    *local = (Storage){.type = type, .length = length};
    return local;
}

static void admit(Storage *storage, Range range) {
    storage->range = storage->written ? range_hull(storage->range, range) : range;
    storage->written = true;
}

Storage *new_table(Builder *builder, Type type, const uint64_t *data, uint32_t length) {
    Storage *table = new_local(builder, type, length);
    table->data = data;
    bool has_nan = false;
    for (uint32_t i = 0; i < length; i++) {
        Range range = range_of_constant(type, data[i]);
        has_nan |= range.nan;
        if (!range.nan) {
            admit(table, range);
        }
    }
    table->range.nan = has_nan;
    table->written = table->settled = true;
    return table;
}

void carry_local(Storage *local) {
    admit(local, range_of_type(local->type));
}

/* An i32 as stride * base + offset. */
typedef struct {
    Scalar base;
    int64_t stride;
    int64_t offset;
} Stepping;

static Stepping stepping_of(Scalar index) {
    Stepping stepping = {index, 1, 0};
    while ((is_op(stepping.base, OP_ADD) || is_op(stepping.base, OP_MUL)) &&
           is_constant(stepping.base.node->operands[1]) && llabs(stepping.stride) < MOST_ELEMENTS) {
        const Node *node = stepping.base.node;
        int64_t number = (int64_t)number_of(node->operands[1]);
        stepping.offset += node->op == OP_ADD ? stepping.stride * number : 0;
        stepping.stride *= node->op == OP_MUL ? number : 1;
        stepping.base = node->operands[0];
    }
    return stepping;
}

/* A column of a matrix with few rows is a short table, which registers can hold. */
static void narrow_to_column(Builder *builder, Storage **table, Scalar *index) {
    Stepping stepping = stepping_of(*index);
    Range bases = range_of(stepping.base);
    double rows = bases.high - bases.low + 1;
    if (stepping.stride < 2 || rows > MOST_ROWS_OF_COLUMN) {
        return;
    }
    uint64_t *column = NEW(builder->context, uint64_t, (size_t)rows);
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t place = (uint32_t)stepping.stride * (uint32_t)((int64_t)bases.low + row) +
                         (uint32_t)stepping.offset;
        column[row] = (*table)->data[MIN(place, (*table)->length - 1)];
    }
    *table = new_table(builder, (*table)->type, column, (uint32_t)rows);
    *index = build_binary(builder, OP_SUB, stepping.base, constant_of(TYPE_I32, bases.low));
}

Scalar build_load(Builder *builder, Storage *storage, Scalar index) {
    if (storage->data && !builder->is_form) {
        narrow_to_column(builder, &storage, &index);
    }
    Range range = storage->written ? storage->range : range_of_type(storage->type);
    Node load = {OP_LOAD, storage->type, {index}, .storage = storage, .range = range};
    if (storage->data && is_constant(index)) {
        return constant_bits(storage->type, storage->data[MIN(index.bits, storage->length - 1)]);
    }
    if (storage->data) {
        load.op = OP_TABLE;
        return build_node(builder, load);
    }
    if (is_decided(builder, load.type, range)) {
        return constant_of(load.type, range.low);
    }
    return place_in(builder, builder->current, new_node(builder, load));
}

Node *build_store(Builder *builder, Storage *local, Scalar index, Scalar value) {
    g_assert(value.type == local->type && index.type == TYPE_I32);
    if (!local->settled) {
        admit(local, range_of(value));
    }
    Node store = {.op = OP_STORE, .operands = {index, value}, .storage = local};
    return place_in(builder, builder->current, new_node(builder, store)).node;
}

void build_extern(Builder *builder, uint32_t number, Storage *frame) {
    Node call = {OP_EXTERN, .immediate = (uint64_t)number << EXTERN_NUMBER_SHIFT, .storage = frame};
    place_in(builder, builder->current, new_node(builder, call));
}

void begin_if(Builder *builder, Scalar condition) {
    Node *node = new_node(builder, (Node){.op = OP_IF, .operands = {condition}});
    node->body = open_region(builder, node);
}

Scalar begin_loop(Builder *builder, uint32_t most_turns) {
    Range turns = {.low = 0, .high = most_turns - 1, .whole = true};
    Node *node =
        new_node(builder, (Node){OP_LOOP, TYPE_I32, .immediate = most_turns, .range = turns});
    node->scope = node->body = open_region(builder, node);
    return result_of(node);
}

void build_exit(Builder *builder, Scalar condition) {
    if (!is_number(condition, false)) {
        build_effect(builder, OP_EXIT, 0, condition, (Scalar){});
    }
}

void end_region(Builder *builder) {
    Node *node = close_region(builder);
    APPEND(builder->context, builder->current->nodes, node);
}

static bool is_worth_flattening(const Region *region) {
    const Node *condition = region->control->operands[0].node;
    unsigned cost = condition && condition->rare ? MOST_FLATTENED_COST : 0;
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        Op op = region->nodes.items[i]->op;
        if (!is_pure(op) && op != OP_LOAD && op != OP_CHECK) {
            return false;
        }
        cost += cost_of(region->nodes.items[i]);
    }
    return cost <= MOST_FLATTENED_COST;
}

bool end_if_by_flattening(Builder *builder) {
    Region *branch = builder->current;
    if (builder->keeps_order ? branch->nodes.count > 0 : !is_worth_flattening(branch)) {
        return false;
    }
    Scalar condition = close_region(builder)->operands[0];
    for (uint32_t i = 0; i < branch->nodes.count; i++) {
        Node *node = branch->nodes.items[i];
        if (node->op == OP_CHECK) {
            Scalar not_taken = build_not(builder, condition);
            node->operands[0] = build_binary(builder, OP_OR, not_taken, node->operands[0]);
        }
        place_in(builder, builder->current, node);
    }
    return true;
}

Mark builder_mark(const Builder *builder) {
    return (Mark){builder->node_count, builder->cost};
}

void builder_undo(Builder *builder, Mark mark) {
    for (Region *region = builder->current; region; region = region->parent) {
        while (region->nodes.count > 0) {
            Node *last = region->nodes.items[region->nodes.count - 1];
            if (last->id < mark.node_count) {
                break;
            }
            last->scope = nullptr;
            region->nodes.count--;
        }
    }
    builder->cost = mark.cost;
}
