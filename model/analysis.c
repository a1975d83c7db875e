/* Runs the form on ranges in place of numbers. A local's range only grows, so a loop is done when
   nothing changes or when it has had all its turns. The second bounds a sum over a short loop;
   in a long one, ranges jump outwards instead. */
#include "model/analysis.h"

#include <math.h>

#include "model/maths.h"
#include "model/ops.h"

enum {
    MOST_PATIENT_TURNS = 400,
    MOST_PATIENT_STEPS = 20000,
    MOST_STEPS = 1000000, /* after that, nothing is assumed about any local */
    CALL_STEPS = 20,
};

typedef struct {
    bool visited;
    Range built; /* sound, but made before the loops around it were finished */
    Range arguments[2];
    Range of_arguments; /* a call's range for those, which is slow to work out */
} Facts;

typedef struct {
    Elaborator *e;
    Facts *facts;        /* by node */
    GHashTable *reached; /* the locals stored so far */
    uint64_t steps;
    uint64_t changes;
    bool gave_up;
} Analysis;

/* What holds for the code in a region. */
typedef struct {
    bool hasty;
    bool random; /* whether it runs depends on a draw */
} Setting;

static void visit_region(Analysis *a, const Region *region, Setting setting);

static double outwards(double bound, double direction) {
    for (int stop = -1; stop <= 1; stop++) {
        if (direction * bound <= stop) {
            return direction * stop + 0.0;
        }
    }
    return direction * INFINITY;
}

static void visit_store(Analysis *a, const Node *store, Setting setting) {
    Storage *local = store->storage;
    if (!local->random && (store->random || setting.random)) {
        local->random = true;
        a->changes++;
    }
    if (local->settled) {
        return;
    }
    Range stored = range_of(store->operands[1]);
    if (g_hash_table_add(a->reached, local)) {
        local->range = stored;
        a->changes++;
    }
    Range old = local->range;
    if (range_contains(old, stored)) {
        return;
    }
    Range *range = &local->range;
    *range = range_hull(old, stored);
    if (setting.hasty) {
        Range limits = range_of_type(local->type);
        range->low = range->low < old.low ? fmax(outwards(range->low, -1), limits.low) : old.low;
        range->high =
            range->high > old.high ? fmin(outwards(range->high, 1), limits.high) : old.high;
    }
    a->changes++;
}

static bool same_range(Range a, Range b) {
    return range_contains(a, b) && range_contains(b, a);
}

static Range call_range(Analysis *a, const Node *call, Facts *facts) {
    Range first = range_of(call->operands[0]);
    Range second = range_of(call->operands[1]);
    if (!facts->visited || !same_range(first, facts->arguments[0]) ||
        !same_range(second, facts->arguments[1])) {
        a->steps += CALL_STEPS;
        facts->arguments[0] = first;
        facts->arguments[1] = second;
        facts->of_arguments = maths_range(a->e, (int)call->immediate, call->type, first, second);
    }
    return facts->of_arguments;
}

static void visit_value(Analysis *a, Node *node) {
    Facts *facts = &a->facts[node->id];
    facts->built = facts->visited ? facts->built : node->range;
    Range range = facts->built;
    if (is_arithmetic(node->op)) {
        range = range_from_operands(node);
    } else if (node->op == OP_CALL && !a->gave_up) {
        range = call_range(a, node, facts);
    } else if (node->op == OP_LOAD && !a->gave_up &&
               g_hash_table_contains(a->reached, node->storage)) {
        range = node->storage->range;
    }
    range = range_intersection(range, facts->built);
    node->range = facts->visited ? range_hull(node->range, range) : range;
    node->random |=
        node->op == OP_DRAW || node->op == OP_STREAM || (node->storage && node->storage->random);
    facts->visited = true;
}

static bool exits_at_random(const Region *body) {
    for (uint32_t i = 0; i < body->nodes.count; i++) {
        if (body->nodes.items[i]->op == OP_EXIT && body->nodes.items[i]->random) {
            return true;
        }
    }
    return false;
}

static void visit_loop(Analysis *a, const Node *loop, Setting setting) {
    for (uint64_t turn = 0; turn < loop->immediate; turn++) {
        if (a->steps > MOST_STEPS && !a->gave_up) {
            a->gave_up = true;
            a->changes++;
        }
        /* The first turns are taken exactly even so: most ranges are steady after them. */
        setting.hasty |= turn > 1 && loop->immediate > MOST_PATIENT_TURNS;
        setting.hasty |= a->steps > MOST_PATIENT_STEPS;
        uint64_t changes = a->changes;
        bool gave_up = a->gave_up;
        visit_region(a, loop->body, setting);
        if (!setting.random && exits_at_random(loop->body)) {
            setting.random = true;
            turn--;
        } else if (a->changes == changes || gave_up) {
            return;
        }
    }
}

static void visit_region(Analysis *a, const Region *region, Setting setting) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        a->steps++;
        for (int k = 0; k < 3; k++) {
            node->random |= node->operands[k].node && node->operands[k].node->random;
        }
        if (node->op == OP_LOOP) {
            visit_loop(a, node, setting);
        } else if (node->op == OP_IF) {
            visit_region(a, node->body, (Setting){setting.hasty, setting.random || node->random});
        } else if (node->op == OP_STORE) {
            visit_store(a, node, setting);
        } else if (node->type != TYPE_NONE) {
            visit_value(a, node);
        }
    }
}

void analyse(Elaborator *e) {
    Analysis a = {
        .e = e,
        .facts = NEW(e->context, Facts, e->builder->node_count),
        .reached = new_map(e->context, nullptr, nullptr),
    };
    visit_region(&a, e->builder->root, (Setting){});

    GHashTableIter iterator;
    void *reached = nullptr;
    g_hash_table_iter_init(&iterator, a.reached);
    while (g_hash_table_iter_next(&iterator, &reached, nullptr)) {
        Storage *local = reached;
        local->range = a.gave_up ? range_of_type(local->type) : local->range;
        local->random |= a.gave_up;
        local->settled = true;
    }
}
