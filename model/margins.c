#include "model/margins.h"

#include <math.h>

enum { MOST_VOTES = SHORT_ARRAY, MOST_LEAVES = 512, MOST_STEPS = 20000, MOST_DEPTH = 1000 };

/* Here NO_GATE is what always holds, and this is what never does. */
#define NEVER (NO_GATE - 1)

/* A local whose stores are being read. Its own earlier value adds no way for it to be as wanted. */
typedef struct Visit {
    const Storage *local;
    bool wanted;
    const struct Visit *outer;
} Visit;

typedef struct {
    Margins *margins;
    const Visit *visits;
    uint32_t steps;
    uint32_t depth;
} Walk;

static uint32_t gate_of(Walk *walk, Scalar value, bool wanted);

static uint32_t add_gate(Margins *margins, LogicGate gate) {
    for (uint32_t i = 0; i < margins->gates.count; i++) {
        const LogicGate *old = &margins->gates.items[i];
        if (old->kind == gate.kind && old->first == gate.first && old->second == gate.second) {
            return i;
        }
    }
    APPEND(margins->context, margins->gates, gate);
    return margins->gates.count - 1;
}

static uint32_t join(Margins *margins, bool needs_both, uint32_t first, uint32_t second) {
    uint32_t idle = needs_both ? NO_GATE : NEVER;
    uint32_t decisive = needs_both ? NEVER : NO_GATE;
    if (first == decisive || second == idle || first == second) {
        return first;
    }
    if (second == decisive || first == idle) {
        return second;
    }
    return add_gate(margins, (LogicGate){needs_both ? GATE_ALL : GATE_ANY, first, second});
}

static uint32_t add_leaf(Margins *margins, Leaf leaf) {
    uint32_t number = 0;
    for (; number < margins->leaves.count; number++) {
        const Leaf *old = &margins->leaves.items[number];
        if (old->at == leaf.at && old->op == leaf.op && old->wanted == leaf.wanted &&
            same_scalar(old->left, leaf.left) && same_scalar(old->right, leaf.right)) {
            break;
        }
    }
    if (number == MOST_LEAVES) {
        return NO_GATE;
    }
    if (number == margins->leaves.count) {
        APPEND(margins->context, margins->leaves, leaf);
    }
    return add_gate(margins, (LogicGate){GATE_LEAF, .first = number});
}

/* NO_GATE or NEVER if the range of a truth decides it, and otherwise 0. */
static uint32_t verdict_of(Range range, bool wanted) {
    bool is_zero = range.low == 0 && range.high == 0;
    if (range.nan || !(is_zero || range.low > 0 || range.high < 0)) {
        return 0;
    }
    return is_zero == wanted ? NEVER : NO_GATE;
}

static bool is_count(Scalar value) {
    Range range = range_of(value);
    return range.whole && range.low >= 0;
}

static bool is_extreme(Scalar value) {
    return is_op(value, OP_MIN) || is_op(value, OP_MAX);
}

static uint32_t gate_of_order(Walk *walk, Leaf leaf);

/* min(a, b) < c is a < c or b < c, and so on. */
static uint32_t gate_through_extreme(Walk *walk, Leaf leaf) {
    bool on_left = is_extreme(leaf.left);
    const Node *extreme = on_left ? leaf.left.node : leaf.right.node;
    uint32_t gates[2];
    walk->depth++;
    for (int i = 0; i < 2; i++) {
        *(on_left ? &leaf.left : &leaf.right) = extreme->operands[i];
        gates[i] = gate_of_order(walk, leaf);
    }
    walk->depth--;
    bool holds_for_both = (extreme->op == OP_MAX) == on_left;
    return join(walk->margins, holds_for_both == leaf.wanted, gates[0], gates[1]);
}

typedef struct {
    Scalar items[MOST_VOTES];
    uint32_t count;
} Votes;

/* False unless the value is a sum of a few terms that are each 0 or 1. */
static bool list_votes(Scalar sum, Votes *votes, uint32_t depth) {
    if (!is_count(sum) || depth > MOST_VOTES || votes->count == MOST_VOTES) {
        return false;
    }
    if (range_of(sum).high <= 1) {
        votes->items[votes->count++] = sum;
        return true;
    }
    return is_op(sum, OP_ADD) && list_votes(sum.node->operands[0], votes, depth + 1) &&
           list_votes(sum.node->operands[1], votes, depth + 1);
}

/* That at least `needed` of the votes are as wanted, which is from 1 to all of them. */
static uint32_t gate_of_votes(Walk *walk, const Votes *votes, uint32_t needed, bool wanted) {
    uint32_t at_least[MOST_VOTES + 1] = {NO_GATE};
    for (uint32_t k = 1; k <= needed; k++) {
        at_least[k] = NEVER;
    }
    for (uint32_t i = 0; i < votes->count; i++) {
        uint32_t vote = gate_of(walk, votes->items[i], wanted);
        for (uint32_t k = needed; k > 0; k--) {
            uint32_t with = join(walk->margins, true, vote, at_least[k - 1]);
            at_least[k] = join(walk->margins, false, at_least[k], with);
        }
    }
    return at_least[needed];
}

/* How many of a vote's terms must be as `wanted` for the leaf to hold; 0 if it is no vote. */
static uint32_t votes_needed(Leaf leaf, Votes *votes, bool *wanted) {
    bool is_upwards = is_constant(leaf.left);
    Scalar bound = is_upwards ? leaf.left : leaf.right;
    if (!is_constant(bound) || !list_votes(is_upwards ? leaf.right : leaf.left, votes, 0)) {
        return 0;
    }
    bool is_strict = (leaf.op == OP_LT) == is_upwards;
    double least = is_strict ? floor(number_of(bound)) + 1 : ceil(number_of(bound));
    *wanted = leaf.wanted == is_upwards;
    double needed = *wanted ? least : votes->count + 1 - least;
    return needed >= 1 && needed <= votes->count ? (uint32_t)needed : 0;
}

static bool is_spent(Walk *walk) {
    return ++walk->steps > MOST_STEPS || walk->depth > MOST_DEPTH;
}

static uint32_t gate_of_order(Walk *walk, Leaf leaf) {
    Node alone = {leaf.op, TYPE_BOOL, .operands = {leaf.left, leaf.right}};
    uint32_t verdict = verdict_of(range_from_operands(&alone), leaf.wanted);
    if (verdict || is_spent(walk)) {
        return verdict ?: NO_GATE;
    }
    if (is_count(leaf.right) && is_number(leaf.left, leaf.op == OP_LT ? 0 : 1)) {
        return gate_of(walk, leaf.right, leaf.wanted);
    }
    Votes votes = {};
    bool wanted = false;
    uint32_t needed = votes_needed(leaf, &votes, &wanted);
    if (needed > 0) {
        return gate_of_votes(walk, &votes, needed, wanted);
    }
    if (is_extreme(leaf.left) || is_extreme(leaf.right)) {
        return gate_through_extreme(walk, leaf);
    }
    return add_leaf(walk->margins, leaf);
}

static uint32_t gate_of_equality(Walk *walk, Leaf leaf) {
    bool wants_equal = (leaf.op == OP_EQ) == leaf.wanted;
    if (is_number(leaf.right, 0)) {
        return gate_of(walk, leaf.left, !wants_equal);
    }
    if (is_number(leaf.right, 1) && is_count(leaf.left) && range_of(leaf.left).high == 1) {
        return gate_of(walk, leaf.left, wants_equal);
    }
    return add_leaf(walk->margins, leaf);
}

static uint32_t gate_of_store(Walk *walk, const Node *store, bool wanted) {
    uint32_t gate = store->op == OP_STORE ? gate_of(walk, store->operands[1], wanted) : NO_GATE;
    for (const Region *region = store->scope; region->parent; region = region->parent) {
        if (gate != NEVER && !is_loop_body(region)) {
            uint32_t taken = gate_of(walk, region->control->operands[0], true);
            gate = join(walk->margins, true, gate, taken);
        }
    }
    return gate;
}

static uint32_t gate_of_local(Walk *walk, const Storage *local, bool wanted) {
    for (const Visit *visit = walk->visits; visit; visit = visit->outer) {
        if (visit->local == local) {
            return visit->wanted == wanted ? NEVER : NO_GATE;
        }
    }
    const GPtrArray *stores = g_hash_table_lookup(walk->margins->stores, local);
    Visit visit = {local, wanted, walk->visits};
    uint32_t gate = stores ? NEVER : NO_GATE;
    walk->visits = &visit;
    for (guint i = 0; stores && i < stores->len && gate != NO_GATE; i++) {
        gate = join(walk->margins, false, gate, gate_of_store(walk, stores->pdata[i], wanted));
    }
    walk->visits = visit.outer;
    return gate;
}

static uint32_t gate_of_pair(Walk *walk, const Node *node, bool needs_both, bool wanted) {
    uint32_t first = gate_of(walk, node->operands[0], wanted);
    return join(walk->margins, needs_both == wanted, first,
                gate_of(walk, node->operands[1], wanted));
}

static uint32_t gate_of_select(Walk *walk, const Node *node, bool wanted) {
    uint32_t sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = gate_of(walk, node->operands[1 + i], wanted);
        if (sides[i] != NEVER) {
            uint32_t taken = gate_of(walk, node->operands[0], i == 0);
            sides[i] = join(walk->margins, true, taken, sides[i]);
        }
    }
    return join(walk->margins, false, sides[0], sides[1]);
}

static uint32_t gate_of_node(Walk *walk, const Node *node, bool wanted) {
    const Scalar *operands = node->operands;
    Leaf comparison = {node, node->op, operands[0], operands[1], wanted};
    bool are_counts = is_count(operands[0]) && is_count(operands[1]);
    switch (node->op) {
    case OP_LT:
    case OP_LE:
        return gate_of_order(walk, comparison);
    case OP_EQ:
    case OP_NE:
        return gate_of_equality(walk, comparison);
    case OP_AND:
    case OP_OR:
        return node->type == TYPE_BOOL ? gate_of_pair(walk, node, node->op == OP_AND, wanted)
                                       : NO_GATE;
    case OP_XOR:
        return node->type == TYPE_BOOL && is_constant(operands[1])
                   ? gate_of(walk, operands[0], !wanted)
                   : NO_GATE;
    case OP_MUL:
    case OP_DIV:
        return gate_of_pair(walk, node, true, wanted);
    case OP_ADD:
    case OP_MAX:
    case OP_MIN:
        return are_counts ? gate_of_pair(walk, node, node->op == OP_MIN, wanted) : NO_GATE;
    case OP_SELECT:
        return gate_of_select(walk, node, wanted);
    case OP_CONVERT:
        return is_float(node->type) ? gate_of(walk, operands[0], wanted) : NO_GATE;
    case OP_LOAD:
        /* The stores would not tell one element from another. */
        return node->storage->length > 1 && is_constant(operands[0])
                   ? NO_GATE
                   : gate_of_local(walk, node->storage, wanted);
    default:
        return NO_GATE;
    }
}

/* Where its logic is hidden, a value at least shows whether it is as wanted. */
static uint32_t gate_of(Walk *walk, Scalar value, bool wanted) {
    uint32_t verdict = verdict_of(range_of(value), wanted);
    if (verdict || !value.node || !value.node->random || is_spent(walk)) {
        return verdict ?: NO_GATE;
    }
    walk->depth++;
    uint32_t gate = gate_of_node(walk, value.node, wanted);
    walk->depth--;
    Leaf itself = {value.node, OP_NE, value, constant_of(value.type, 0), wanted};
    return gate == NO_GATE ? add_leaf(walk->margins, itself) : gate;
}

static void list_stores(Margins *margins, const Region *region) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        if (node->body) {
            list_stores(margins, node->body);
        } else if (node->op == OP_STORE || node->op == OP_EXTERN) {
            GPtrArray *stores = g_hash_table_lookup(margins->stores, node->storage);
            stores = stores
                         ?: adopt(margins->context, g_ptr_array_new(),
                                  (GDestroyNotify)g_ptr_array_unref);
            g_ptr_array_add(stores, node);
            g_hash_table_insert(margins->stores, node->storage, stores);
        }
    }
}

Margins *margins_new(const Form *form) {
    Margins *margins = NEW(form->builder->context, Margins, 1);
    margins->context = form->builder->context;
    margins->stores = new_map(margins->context, nullptr, nullptr);
    list_stores(margins, form->builder->root);
    return margins;
}

uint32_t gate_of_value(Margins *margins, Value value, bool wanted) {
    Walk walk = {.margins = margins};
    uint32_t gate = NO_GATE;
    if (is_in_memory(value)) {
        gate = gate_of_local(&walk, value.tensor->storage, wanted);
    } else if (!value.tensor && has_value(value)) {
        gate = gate_of(&walk, value.scalar, wanted);
    }
    return gate == NEVER ? NO_GATE : gate;
}

uint32_t gate_of_both(Margins *margins, uint32_t first, uint32_t second) {
    return join(margins, true, first, second);
}
