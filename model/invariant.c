#include "model/invariant.h"

enum { MOST_PASSES = 8 };

typedef struct {
    const Form *form;
    bool *varies;          /* by node of the root */
    GHashTable *changing;  /* locals that each sample must set again */
    GHashTable *consulted; /* locals that a sample has read so far */
    bool changed;
} Marker;

/* Nothing is left of the loop budget's bookkeeping if no sample can spend it. */
static const Storage *local_of(const Marker *m, const Node *node) {
    bool is_dropped = node->storage == m->form->turns_left && !can_run_out_of_turns(m->form);
    return is_dropped ? nullptr : node->storage;
}

static bool depends_on_sample(const Marker *m, const Node *node) {
    if (node->op == OP_DRAW || node->op == OP_STREAM || node->op == OP_EXTERN ||
        g_hash_table_contains(m->changing, local_of(m, node))) {
        return true;
    }
    if (node->op == OP_CHECK && range_of(node->operands[0]).low < 1 &&
        (!m->form->sites.items[node->immediate].fatal || can_run_out_of_turns(m->form))) {
        return true;
    }
    for (int i = 0; i < 3; i++) {
        if (node->operands[i].node && m->varies[node->operands[i].node->id]) {
            return true;
        }
    }
    for (uint32_t i = 0; node->body && i < node->body->nodes.count; i++) {
        if (depends_on_sample(m, node->body->nodes.items[i])) {
            return true;
        }
    }
    return false;
}

static void note_locals(Marker *m, const Node *node, bool varies) {
    void *local = (void *)local_of(m, node);
    if (local && node->op == OP_LOAD && varies) {
        g_hash_table_add(m->consulted, local);
    } else if (local && (node->op == OP_STORE || node->op == OP_EXTERN) &&
               (varies || g_hash_table_contains(m->consulted, local))) {
        m->changed |= g_hash_table_add(m->changing, local);
    }
    for (uint32_t i = 0; node->body && i < node->body->nodes.count; i++) {
        note_locals(m, node->body->nodes.items[i], varies);
    }
}

void mark_invariants(Form *form) {
    Context *context = form->builder->context;
    const Region *root = form->builder->root;
    Marker m = {form, NEW(context, bool, form->builder->node_count),
                new_map(context, nullptr, nullptr), new_map(context, nullptr, nullptr),
                .changed = true};
    for (int pass = 0; pass < MOST_PASSES && m.changed; pass++) {
        m.changed = false;
        g_hash_table_remove_all(m.consulted);
        for (uint32_t i = 0; i < root->nodes.count; i++) {
            const Node *node = root->nodes.items[i];
            m.varies[node->id] = depends_on_sample(&m, node);
            note_locals(&m, node, m.varies[node->id]);
        }
    }
    for (uint32_t i = 0; i < root->nodes.count && !m.changed; i++) {
        root->nodes.items[i]->invariant = !m.varies[root->nodes.items[i]->id];
    }
}
