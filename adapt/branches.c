#include "adapt/branches.h"

#include <float.h>
#include <math.h>

static void require_gate(const Problem *problem, GArray *branch, uint32_t number) {
    const LogicGate *gate = &problem->gates[number];
    if (gate->kind == GATE_ALL) {
        require_gate(problem, branch, gate->first);
        require_gate(problem, branch, gate->second);
        return;
    }
    for (guint i = 0; i < branch->len; i++) {
        if (g_array_index(branch, uint32_t, i) == number) {
            return;
        }
    }
    g_array_append_val(branch, number);
}

/* Keeps one side of the branch's first alternative, and returns a branch for the other, if any. */
static GArray *fork_branch(const Problem *problem, GArray *branch) {
    for (guint i = 0; i < branch->len; i++) {
        const LogicGate *gate = &problem->gates[g_array_index(branch, uint32_t, i)];
        if (gate->kind == GATE_ANY) {
            GArray *other = g_array_copy(g_array_remove_index(branch, i));
            require_gate(problem, branch, gate->first);
            require_gate(problem, other, gate->second);
            return other;
        }
    }
    return nullptr;
}

GPtrArray *branches_of(const Problem *problem, uint32_t output, uint32_t most) {
    GPtrArray *branches = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_ptr_array_add(branches, g_array_new(false, false, sizeof(uint32_t)));
    if (problem->targets[output].gate != NO_GATE) {
        require_gate(problem, branches->pdata[0], problem->targets[output].gate);
    }
    for (guint before = 0; before < branches->len;) {
        before = branches->len;
        for (guint i = 0; i < before && branches->len < most; i++) {
            GArray *other = fork_branch(problem, branches->pdata[i]);
            if (other) {
                g_ptr_array_add(branches, other);
            }
        }
    }
    return branches;
}

typedef struct {
    const Problem *problem;
    const double *rows;
    uint32_t count;
    GPtrArray *of_gates; /* the shortfalls of those worked out so far */
} Batch;

static double cell_of(const Batch *batch, size_t row, uint32_t column) {
    const Problem *problem = batch->problem;
    return batch->rows[row * (problem->target_count + problem->leaf_count) + column];
}

/* As a share of the worst in the batch, so that units do not count. A comparison that was not
   reached is worse than any that was. */
static void measure_leaf(const Batch *batch, uint32_t leaf, double *shortfalls) {
    double worst = DBL_MIN;
    for (uint32_t i = 0; i < batch->count; i++) {
        shortfalls[i] = cell_of(batch, i, batch->problem->target_count + leaf);
        worst = shortfalls[i] > worst ? MIN(shortfalls[i], DBL_MAX) : worst;
    }
    for (uint32_t i = 0; i < batch->count; i++) {
        if (shortfalls[i] != 0) {
            shortfalls[i] = shortfalls[i] <= worst ? MAX(shortfalls[i] / worst, DBL_MIN) : 2;
        }
    }
}

static const double *measure_gate(const Batch *batch, uint32_t number) {
    const LogicGate *gate = &batch->problem->gates[number];
    if (batch->of_gates->pdata[number]) {
        return batch->of_gates->pdata[number];
    }
    uint32_t count = batch->count;
    double *shortfalls = batch->of_gates->pdata[number] = g_new0(double, count);
    if (gate->kind == GATE_LEAF) {
        measure_leaf(batch, gate->first, shortfalls);
        return shortfalls;
    }
    const double *first = measure_gate(batch, gate->first);
    const double *second = measure_gate(batch, gate->second);
    for (uint32_t i = 0; i < count; i++) {
        shortfalls[i] = gate->kind == GATE_ALL ? first[i] + second[i] : MIN(first[i], second[i]);
    }
    return shortfalls;
}

double *branch_shortfalls(const Problem *problem, uint32_t output, const GArray *gates,
                          const double *rows, uint32_t count) {
    g_autoptr(GPtrArray) of_gates = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(of_gates, (gint)problem->gate_count);
    Batch batch = {problem, rows, count, of_gates};
    double *shortfalls = g_new0(double, count);
    for (guint k = 0; k < gates->len; k++) {
        const double *own = measure_gate(&batch, g_array_index(gates, uint32_t, k));
        for (uint32_t i = 0; i < count; i++) {
            shortfalls[i] += own[i];
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        double value = cell_of(&batch, i, output);
        if (isnan(value)) {
            shortfalls[i] = INFINITY;
        } else if (value == problem->targets[output].usual) {
            shortfalls[i] = MAX(shortfalls[i], DBL_MIN);
        }
    }
    return shortfalls;
}
