#include "model/dependence.h"

#include <math.h>

#include "model/kink.h"
#include "model/maths.h"
#include "model/ops.h"

typedef struct {
    bool moves;
    const Node *jump;
    bool tangled;     /* the jump is not just that of one comparison, as it came out this time */
    const Node *seam; /* harmless to the value, but not to its slope or to the end of a loop */
} Dependence;

struct Dependences {
    Elaborator *e;
    const Node *seed;
    Spans tangents;
    Dependence *of_nodes;
    GHashTable *of_locals;
    bool changed;
};

static bool is_switch(const Node *node) {
    return is_comparison(node->op) || (node->op == OP_CONVERT && is_integer(node->type));
}

Scalar switch_of_kind(Builder *builder, Scalar value, SwitchKind kind) {
    const Node *node = value.node;
    if (!node || !is_switch(node)) {
        return value;
    }
    Node twin = {
        node->op, node->type, {node->operands[0], node->operands[1]}, kind, .range = node->range};
    return build_node(builder, twin);
}

bool is_seam(const Node *node) {
    return is_switch(node) && node->immediate == SWITCH_SEAM;
}

static Dependence of_scalar(const Dependences *d, Scalar value) {
    return value.node ? d->of_nodes[value.node->id] : (Dependence){};
}

static Dependence *of_local(const Dependences *d, const Storage *local) {
    Dependence *found = g_hash_table_lookup(d->of_locals, local);
    if (!found) {
        found = NEW(d->e->context, Dependence, 1);
        g_hash_table_insert(d->of_locals, (void *)local, found);
    }
    return found;
}

static Dependence joined(Dependence a, Dependence b) {
    bool has_two_jumps = a.jump && b.jump && a.jump != b.jump;
    return (Dependence){a.moves || b.moves, a.jump ?: b.jump,
                        a.tangled || b.tangled || has_two_jumps, a.seam ?: b.seam};
}

static Dependence with_jump(Dependence dependence, const Node *cause) {
    return cause ? joined(dependence, (Dependence){.jump = cause, .tangled = true}) : dependence;
}

/* For what a later node, or a later turn of a loop, will see. */
static void accumulate(Dependences *d, Dependence *total, Dependence more) {
    Dependence old = *total;
    *total = joined(old, with_jump(more, more.jump));
    d->changed |= total->moves != old.moves || total->jump != old.jump || total->seam != old.seam;
}

static bool may_tie(Scalar a, Scalar b) {
    Range left = range_of(a);
    Range right = range_of(b);
    return !same_scalar(a, b) && left.low <= right.high && right.low <= left.high;
}

static Dependence of_comparison(const Node *node, Dependence operands) {
    bool switches = operands.moves && may_tie(node->operands[0], node->operands[1]);
    operands.moves = false;
    if (!switches || node->immediate == SWITCH_GUARD) {
        return operands;
    }
    return joined(operands,
                  is_seam(node) ? (Dependence){.seam = node} : (Dependence){.jump = node});
}

static bool has_steps(const Node *node) {
    return node->op == OP_FLOOR || (node->op == OP_CONVERT && !is_float(node->type)) ||
           (node->op == OP_CALL && maths_is_stepped((int)node->immediate));
}

static bool may_step(Elaborator *e, const Node *node) {
    Range around[3] = {range_of(node->operands[0])};
    around[0] = (Range){.low = nextafter(around[0].low, -INFINITY),
                        .high = nextafter(around[0].high, INFINITY)};
    Range result = node->op == OP_CALL
                       ? maths_range(e, (int)node->immediate, node->type, around[0], around[1])
                       : range_of_arithmetic(node->op, node->type, around, false);
    return result.low != result.high;
}

static bool may_wrap(const Node *node) {
    if (node->op != OP_CALL) {
        return node->op == OP_BITCAST;
    }
    bool may_cross_cut = may_tie(node->operands[0], real(0)) && range_of(node->operands[1]).low < 0;
    return (int)node->immediate == maths_named("mod") ||
           ((int)node->immediate == maths_named("atan2") && may_cross_cut);
}

/* The operand's dependence, less a jump that only ever happens where `a` equals `b`. */
static Dependence unless_kink(const Dependences *d, Scalar operand, Scalar a, Scalar b) {
    Dependence dependence = of_scalar(d, operand);
    if (dependence.jump && !dependence.tangled && agree_at_tie(dependence.jump, a, b)) {
        dependence.jump = nullptr;
    }
    return dependence;
}

static Dependence of_operands(const Dependences *d, const Node *node) {
    const Scalar *operands = node->operands;
    Dependence first = of_scalar(d, operands[0]);
    Dependence second = of_scalar(d, operands[1]);
    if (node->op == OP_SELECT && node->type != TYPE_BOOL) {
        first = unless_kink(d, operands[0], operands[1], operands[2]);
    } else if ((node->op == OP_MUL || node->op == OP_FMA) && is_float(node->type)) {
        first = unless_kink(d, operands[0], operands[1], real(0));
        second = unless_kink(d, operands[1], operands[0], real(0));
    }
    return joined(joined(first, second), of_scalar(d, operands[2]));
}

static bool is_tangent(const Dependences *d, const Node *node) {
    for (uint32_t i = 0; i < d->tangents.count; i++) {
        if (node->id >= d->tangents.items[i].first && node->id < d->tangents.items[i].end) {
            return true;
        }
    }
    return false;
}

static Dependence of_value(const Dependences *d, const Node *node) {
    Dependence dependence = of_operands(d, node);
    dependence.moves |= node == d->seed;
    if (node->op == OP_LOAD) {
        dependence = joined(dependence, *of_local(d, node->storage));
    }
    if (dependence.seam && is_tangent(d, node)) {
        dependence = with_jump(dependence, dependence.seam);
    }
    if (is_comparison(node->op)) {
        return of_comparison(node, dependence);
    }
    if (dependence.moves && has_steps(node)) {
        dependence.moves = false;
        if (is_seam(node)) {
            return joined(dependence, (Dependence){.seam = node});
        }
        return with_jump(dependence, may_step(d->e, node) ? node : nullptr);
    }
    return with_jump(dependence, dependence.moves && may_wrap(node) ? node : nullptr);
}

/* `control` is the dependence of whether, and how often, the region runs. */
static void visit(Dependences *d, const Region *region, Dependence control) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        if (node->op == OP_IF) {
            visit(d, node->body, joined(control, of_scalar(d, node->operands[0])));
        } else if (node->op == OP_LOOP) {
            visit(d, node->body, joined(control, d->of_nodes[node->id]));
        } else if (node->op == OP_EXIT) {
            Dependence exit = of_scalar(d, node->operands[0]);
            accumulate(d, &d->of_nodes[region->control->id], with_jump(exit, exit.seam));
        } else if (node->op == OP_EXTERN) {
            Dependence *frame = of_local(d, node->storage);
            accumulate(d, frame, with_jump(control, frame->moves ? node : nullptr));
        } else if (node->op == OP_STORE) {
            accumulate(d, of_local(d, node->storage), joined(of_operands(d, node), control));
        } else {
            d->of_nodes[node->id] = of_value(d, node);
        }
    }
}

Dependences *dependences_on(Elaborator *e, const Node *seed, Spans tangents) {
    Dependences *d = NEW(e->context, Dependences, 1);
    *d = (Dependences){e, seed, tangents, NEW(e->context, Dependence, e->builder->node_count),
                       .of_locals = new_map(e->context, nullptr, nullptr)};
    do {
        d->changed = false;
        visit(d, e->builder->root, (Dependence){});
    } while (d->changed);
    return d;
}

const Node *seed_of(const Dependences *dependences) {
    return dependences->seed;
}

bool node_moves(const Dependences *dependences, const Node *node) {
    return node && dependences->of_nodes[node->id].moves;
}

const Node *jump_in(const Dependences *dependences, Value value) {
    if (is_in_memory(value)) {
        return of_local(dependences, value.tensor->storage)->jump;
    }
    const Scalar *items = value.tensor ? value.tensor->items : &value.scalar;
    const Node *jump = nullptr;
    for (uint32_t i = 0; !jump && i < size_of(shape_of(value)); i++) {
        jump = of_scalar(dependences, items[i]).jump;
    }
    return jump;
}
