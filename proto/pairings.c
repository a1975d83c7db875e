#include "proto/pairings.h"

#include "model/evaluator.h"

typedef struct {
    const Layout *layout;
    GArray *pairings;
    GArray *members; /* of uint32_t: the subtotals that the next figure rests on */
} Chooser;

static void add_member(Chooser *chooser, uint32_t subtotal) {
    for (guint i = 0; i < chooser->members->len; i++) {
        if (g_array_index(chooser->members, uint32_t, i) == subtotal) {
            return;
        }
    }
    g_array_append_val(chooser->members, subtotal);
}

static void add_plain_mean(Chooser *chooser, const Output *output) {
    add_member(chooser, subtotal_of_sum(chooser->layout, output));
    add_member(chooser, subtotal_of_count(chooser->layout, output));
}

static void add_mean(Chooser *chooser, const Output *output) {
    add_plain_mean(chooser, output);
    for (uint32_t i = 0; i < output->control_count; i++) {
        add_plain_mean(chooser, &chooser->layout->outputs[output->controls[i].output]);
    }
}

/* Pairs every member with every other, and starts afresh. */
static void end_figure(Chooser *chooser) {
    const uint32_t *members = (const uint32_t *)chooser->members->data;
    for (guint i = 0; i < chooser->members->len; i++) {
        for (guint j = 0; j <= i; j++) {
            Pairing pairing = pairing_of(members[i], members[j]);
            g_array_append_val(chooser->pairings, pairing);
        }
    }
    g_array_set_size(chooser->members, 0);
}

static void add_formula(Chooser *chooser, const Formula *formula) {
    g_autoptr(Evaluator) evaluator = evaluator_new(chooser->layout, formula);
    size_t count = 0;
    const uint32_t *inputs = evaluator_inputs(evaluator, &count);
    for (size_t i = 0; i < count; i++) {
        add_mean(chooser, &chooser->layout->outputs[inputs[i]]);
    }
    end_figure(chooser);
}

static void keep_distinct(Layout *layout, GArray *pairings) {
    g_array_sort(pairings, compare_pairings);
    layout->pairings = g_new(Pairing, pairings->len);
    for (guint i = 0; i < pairings->len; i++) {
        const Pairing *pairing = &g_array_index(pairings, Pairing, i);
        if (i == 0 || compare_pairings(pairing - 1, pairing) != 0) {
            layout->pairings[layout->pairing_count++] = *pairing;
        }
    }
}

void pairings_choose(Layout *layout) {
    if (layout->design != DESIGN_RANDOM || is_weighted(layout)) {
        return;
    }
    g_autoptr(GArray) pairings = g_array_new(false, false, sizeof(Pairing));
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(uint32_t));
    Chooser chooser = {layout, pairings, members};
    for (size_t i = 0; i < layout->output_count; i++) {
        if (layout->antithetic || layout->outputs[i].control_count > 0) {
            add_mean(&chooser, &layout->outputs[i]);
            end_figure(&chooser);
        }
    }
    for (uint32_t i = 0; i < layout->formula_count; i++) {
        add_formula(&chooser, &layout->formulas[i]);
    }
    keep_distinct(layout, pairings);
}
