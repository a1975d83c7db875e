#include "model/tangent.h"

#include "model/maths.h"

typedef struct {
    Elaborator *e;
    Builder *builder;
    const Dependences *dependences;
    bool *needed;      /* by node */
    Scalar *tangents;  /* by node */
    GHashTable *twins; /* from each local that is needed */
    bool changed;
} Pass;

static void need(Pass *p, Scalar value) {
    if (node_moves(p->dependences, value.node)) {
        p->needed[value.node->id] = true;
    }
}

static Storage *need_local(Pass *p, const Storage *local) {
    Storage *twin = g_hash_table_lookup(p->twins, local);
    if (!twin) {
        twin = new_local(p->builder, local->type, local->length);
        carry_local(twin);
        g_hash_table_insert(p->twins, (void *)local, twin);
        p->changed = true;
    }
    return twin;
}

static void find_needs(Pass *p, const Region *region) {
    for (uint32_t i = region->nodes.count; i-- > 0;) {
        const Node *node = region->nodes.items[i];
        if (node->body) {
            find_needs(p, node->body);
        }
        p->needed[node->id] |=
            node->op == OP_STORE && g_hash_table_contains(p->twins, node->storage);
        if (!p->needed[node->id]) {
            continue;
        }
        if (node->op == OP_LOAD) {
            need_local(p, node->storage);
        }
        for (int k = 0; k < 3; k++) {
            need(p, node->operands[k]);
        }
    }
}

static Scalar tangent_of(const Pass *p, Scalar value) {
    bool is_needed = value.node && p->needed[value.node->id];
    return is_needed ? p->tangents[value.node->id] : constant_of(value.type, 0);
}

static Scalar plus_product(Builder *builder, Scalar sum, Scalar tangent, Scalar factor) {
    return is_number(tangent, 0) ? sum : build_fma(builder, factor, tangent, sum);
}

static Scalar negative(Builder *builder, Scalar value) {
    return build_binary(builder, OP_MUL, value, constant_of(value.type, -1));
}

static Scalar guard(Builder *builder, Op op, Scalar a, Scalar b) {
    return switch_of_kind(builder, build_binary(builder, op, a, b), SWITCH_GUARD);
}

/* An infinite slope does not move what stands still, as in `sqrt(max(v, 0))` for a negative v. */
static Scalar along_slope(Builder *builder, Scalar tangent, Scalar slope) {
    Scalar product = build_binary(builder, OP_MUL, slope, tangent);
    if (range_is_finite(range_of(slope))) {
        return product;
    }
    Scalar zero = constant_of(tangent.type, 0);
    Scalar is_spoilt = build_binary(builder, OP_AND, guard(builder, OP_EQ, tangent, zero),
                                    guard(builder, OP_NE, product, product));
    return build_select(builder, is_spoilt, zero, product);
}

static Scalar tangent_of_call(Pass *p, Node *call) {
    int function = (int)call->immediate;
    uint32_t arity = maths_mapping(function).arity;
    Value arguments[] = {scalar_value(result_of(call)), scalar_value(call->operands[0]),
                         scalar_value(call->operands[1])};
    Scalar sum = constant_of(call->type, 0);
    for (uint32_t i = 0; i < arity; i++) {
        Scalar tangent = tangent_of(p, call->operands[i]);
        if (is_number(tangent, 0)) {
            continue;
        }
        const char *name = format_text(p->e->context, "%sslope_of_%s", i == 1 ? "second_" : "",
                                       maths_name(function));
        Scalar slope = call_prelude(p->e, name, arguments, arity + 1).scalar;
        Scalar term = along_slope(p->builder, build_convert(p->builder, call->type, tangent),
                                  build_convert(p->builder, call->type, slope));
        sum = build_binary(p->builder, OP_ADD, sum, term);
    }
    return sum;
}

static Scalar tangent_of_node(Pass *p, Node *node) {
    Builder *builder = p->builder;
    Scalar result = result_of(node);
    Scalar a = node->operands[0];
    Scalar b = node->operands[1];
    Scalar da = tangent_of(p, a);
    Scalar db = tangent_of(p, b);
    Scalar dc = node->op == OP_MUL ? constant_of(a.type, 0) : tangent_of(p, node->operands[2]);
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
        return build_binary(builder, node->op, da, db);
    case OP_MUL:
    case OP_FMA:
        return plus_product(builder, plus_product(builder, dc, da, b), db, a);
    case OP_DIV:
        return build_binary(builder, OP_DIV,
                            plus_product(builder, da, negative(builder, db), result), b);
    case OP_SQRT:
        return along_slope(builder, da,
                           build_binary(builder, OP_DIV, constant_of(a.type, 0.5), result));
    case OP_ABS:
        return build_select(builder, build_binary(builder, OP_LT, a, constant_of(a.type, 0)),
                            negative(builder, da), da);
    case OP_MIN:
        return build_select(builder, build_binary(builder, OP_LT, a, b), da, db);
    case OP_MAX:
        return build_select(builder, build_binary(builder, OP_LT, b, a), da, db);
    case OP_SELECT:
        return build_select(builder, a, db, dc);
    case OP_CONVERT:
        return build_convert(builder, node->type, da);
    case OP_LOAD:
        return build_load(builder, need_local(p, node->storage), a);
    case OP_CALL:
        return tangent_of_call(p, node);
    default:
        REJECT(p->e, "this cannot be differentiated");
    }
}

static void follow_with_tangent(Pass *p, Node *node) {
    p->e->place = node->place;
    if (node->op == OP_STORE) {
        build_store(p->builder, need_local(p, node->storage), node->operands[0],
                    tangent_of(p, node->operands[1]));
    } else {
        bool is_seed = node == seed_of(p->dependences);
        p->tangents[node->id] = is_seed ? real(1) : tangent_of_node(p, node);
    }
}

/* Empties the region and puts its nodes back one by one, so that the builder neither shares a node
   that comes later nor moves one to the wrong side of a loop. */
static void weave(Pass *p, Region *region) {
    Builder *builder = p->builder;
    Node **nodes = region->nodes.items;
    uint32_t count = region->nodes.count;
    region->nodes = (typeof(region->nodes)){};
    for (uint32_t i = 0; i < count; i++) {
        nodes[i]->scope = nodes[i]->body ? nodes[i]->scope : nullptr;
    }
    region->open = true;
    builder->current = region;
    for (uint32_t i = 0; i < count; i++) {
        Node *node = nodes[i];
        if (node->body) {
            weave(p, node->body);
            end_region(builder);
            continue;
        }
        node->scope = region;
        APPEND(builder->context, region->nodes, node);
        if (p->needed[node->id]) {
            follow_with_tangent(p, node);
        }
    }
}

static void weave_all(Pass *p) {
    do {
        p->changed = false;
        find_needs(p, p->builder->root);
    } while (p->changed);
    Place place = p->e->place;
    weave(p, p->builder->root);
    p->e->place = place;
}

Value build_tangent(Elaborator *e, const Dependences *dependences, Value value) {
    Context *context = e->context;
    uint32_t nodes = e->builder->node_count;
    Pass p = {e,
              e->builder,
              dependences,
              NEW(context, bool, nodes),
              NEW(context, Scalar, nodes),
              .twins = new_map(context, nullptr, nullptr)};
    Shape shape = shape_of(value);
    Tensor *result = tensor_new(context, shape, !is_in_memory(value));
    if (is_in_memory(value)) {
        result->storage = need_local(&p, value.tensor->storage);
        weave_all(&p);
        return tensor_value(result);
    }
    const Scalar *items = value.tensor ? value.tensor->items : &value.scalar;
    for (uint32_t i = 0; i < size_of(shape); i++) {
        need(&p, items[i]);
    }
    weave_all(&p);
    for (uint32_t i = 0; i < size_of(shape); i++) {
        result->items[i] = tangent_of(&p, items[i]);
    }
    return value.tensor ? tensor_value(result) : scalar_value(result->items[0]);
}
