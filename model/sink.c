#include "model/sink.h"

#include "model/ops.h"

typedef struct {
    Context *context;
    Region **homes; /* by node: first the innermost region around all its uses, then its new one */
    NodeList *arrivals; /* by the node of an `if` */
} Sinker;

static Region *common_region(Region *a, Region *b) {
    while (a != b) {
        if (a->depth > b->depth) {
            a = a->parent;
        } else {
            b = b->parent;
        }
    }
    return a;
}

/* The deepest region on the way from `from` in to `to` that is not inside a further loop. */
static Region *short_of_loops(const Region *from, Region *to) {
    for (Region *region = to; region != from; region = region->parent) {
        to = is_loop_body(region) ? region->parent : to;
    }
    return to;
}

static void note_uses(Sinker *s, const Node *user, Region *region) {
    for (unsigned i = 0; i < op_info[user->op].operands; i++) {
        if (user->operands[i].node) {
            Region **home = &s->homes[user->operands[i].node->id];
            *home = *home ? common_region(*home, region) : region;
        }
    }
}

/* Backwards, so that each node's users are settled before it. */
static void find_homes(Sinker *s, Region *region) {
    for (uint32_t i = region->nodes.count; i-- > 0;) {
        const Node *node = region->nodes.items[i];
        Region **home = &s->homes[node->id];
        if (node->body) {
            find_homes(s, node->body);
        }
        bool is_unused = is_pure(node->op) && !*home;
        bool can_move = is_arithmetic(node->op) || node->op == OP_TABLE;
        *home = can_move && *home ? short_of_loops(region, *home) : region;
        if (!is_unused) {
            note_uses(s, node, *home);
        }
    }
}

static void move_nodes(Sinker *s, Region *region) {
    NodeList old = region->nodes;
    region->nodes = region->control ? s->arrivals[region->control->id] : (NodeList){};
    for (uint32_t i = 0; i < old.count; i++) {
        Node *node = old.items[i];
        Region *home = s->homes[node->id];
        if (home == region) {
            APPEND(s->context, region->nodes, node);
        } else {
            node->scope = home;
            APPEND(s->context, s->arrivals[home->control->id], node);
        }
        if (node->body) {
            move_nodes(s, node->body);
        }
    }
}

void sink_into_branches(Builder *builder) {
    Context *context = builder->context;
    Sinker s = {context, NEW(context, Region *, builder->node_count),
                NEW(context, NodeList, builder->node_count)};
    find_homes(&s, builder->root);
    move_nodes(&s, builder->root);
}
