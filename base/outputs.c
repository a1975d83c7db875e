#include "base/outputs.h"

#include <glib.h>

#include "base/terms.h"

static const CellKind kinds[BANK_COUNT] = {
    [BANK_SUM] = CELL_SUM,        [BANK_SQUARES] = CELL_SUM,     [BANK_PRODUCTS] = CELL_SUM,
    [BANK_MIN] = CELL_MIN,        [BANK_BIN_MIN] = CELL_MIN,     [BANK_MAX] = CELL_MAX,
    [BANK_BIN_MAX] = CELL_MAX,    [BANK_PAIRINGS] = CELL_SUM,    [BANK_WEIGHTS] = CELL_SUM,
    [BANK_UNWEIGHTED] = CELL_MIN, [BANK_BIN_WEIGHTS] = CELL_SUM,
};

uint32_t layout_slots(const Layout *layout, bool yes_no) {
    uint32_t count = 0;
    for (size_t i = 0; i < layout->output_count; i++) {
        count += layout->outputs[i].yes_no == yes_no;
    }
    return count;
}

uint32_t layout_conditions(const Layout *layout) {
    uint32_t count = 0;
    for (size_t i = 0; i < layout->output_count; i++) {
        count = MAX(count, layout->outputs[i].condition);
    }
    return count;
}

static uint64_t bins_of(const Output *output) {
    return output->binning ? binning_cells(output->binning) : 0;
}

static uint64_t chosen_of(const Output *output) {
    return output->edge_count > 0 ? (uint64_t)output->edge_count + 1 : 0;
}

uint32_t layout_first_term(const Layout *layout) {
    return layout->has_products ? product_cell(0, (uint32_t)layout->output_count) : 0;
}

static void measure(const Layout *layout, uint64_t lengths[BANK_COUNT]) {
    uint64_t replicates = layout->replicates;
    uint64_t numbers = layout_slots(layout, false);
    uint64_t outputs = layout->output_count;
    lengths[BANK_SAMPLES] = lengths[BANK_INVALID] = replicates;
    lengths[BANK_HITS] = layout_slots(layout, true) * replicates;
    lengths[BANK_GIVEN] = layout_conditions(layout) * replicates;
    lengths[BANK_SUM] = numbers * replicates;
    lengths[BANK_SQUARES] = lengths[BANK_MOVED] = lengths[BANK_MIN] = lengths[BANK_MAX] = numbers;
    lengths[BANK_PEAKS] = numbers * PEAK_BINS;
    lengths[BANK_BINS] = lengths[BANK_CHOSEN] = 0;
    bool lumpy = false;
    for (size_t i = 0; i < outputs; i++) {
        lengths[BANK_BINS] += bins_of(&layout->outputs[i]);
        lengths[BANK_CHOSEN] += chosen_of(&layout->outputs[i]);
        lumpy |= layout->outputs[i].binning && layout->outputs[i].binning->lumpy;
    }
    lengths[BANK_BIN_MIN] = lengths[BANK_BIN_MAX] = lumpy ? lengths[BANK_BINS] : 0;
    lengths[BANK_PRODUCTS] =
        layout_first_term(layout) +
        outputs * terms_per_output(layout->factor_count) * (TERM_SUMS + replicates);
    lengths[BANK_PIXELS] = (uint64_t)layout->image.x.pixels * layout->image.y.pixels;
    lengths[BANK_SHADES] = lengths[BANK_PIXELS];
    lengths[BANK_PAIRINGS] = layout->pairing_count;
    uint64_t weighted = is_weighted(layout) ? numbers : 0;
    lengths[BANK_WEIGHTS] = weighted * (WEIGHT_V + replicates);
    lengths[BANK_UNWEIGHTED] = weighted * UNWEIGHTED_CELLS;
    lengths[BANK_BIN_WEIGHTS] = weighted > 0 ? lengths[BANK_BINS] * BIN_WEIGHT_CELLS : 0;
}

void layout_banks(const Layout *layout, Bank banks[BANK_COUNT]) {
    uint64_t lengths[BANK_COUNT];
    measure(layout, lengths);
    for (size_t i = 0; i < BANK_COUNT; i++) {
        banks[i] = (Bank){.kind = kinds[i], .length = layout->first[i] + (uint32_t)lengths[i]};
    }
}

bool layout_place(Layout *layout, Bank banks[BANK_COUNT], uint32_t most_cells) {
    uint64_t lengths[BANK_COUNT];
    measure(layout, lengths);
    uint64_t cells = 0;
    for (size_t i = 0; i < BANK_COUNT; i++) {
        layout->first[i] = banks[i].length;
        cells += banks[i].length + lengths[i];
    }
    if (cells > most_cells) {
        return false;
    }
    uint32_t bins = 0;
    uint32_t chosen = 0;
    for (size_t i = 0; i < layout->output_count; i++) {
        Output *output = &layout->outputs[i];
        output->first_bin = bins;
        output->first_chosen = chosen;
        bins += (uint32_t)bins_of(output);
        chosen += (uint32_t)chosen_of(output);
    }
    layout_banks(layout, banks);
    return true;
}

void formula_clear(Formula *formula) {
    for (uint32_t i = 0; i < formula->value_count; i++) {
        g_free(formula->values[i].name);
    }
    g_free(formula->values);
    g_free(formula->code);
}

void layout_clear(Layout *layout) {
    for (size_t i = 0; i < layout->output_count; i++) {
        g_free(layout->outputs[i].name);
        g_free(layout->outputs[i].binning);
        g_free(layout->outputs[i].edges);
        g_free(layout->outputs[i].controls);
        g_free(layout->outputs[i].failure_point);
    }
    for (uint32_t i = 0; i < layout->formula_count; i++) {
        formula_clear(&layout->formulas[i]);
    }
    g_free(layout->formulas);
    g_free(layout->pairings);
    g_free(layout->outputs);
    g_strfreev(layout->factors);
    g_strfreev(layout->weighting.inputs);
    g_free(layout->image.x.input);
    g_free(layout->image.y.input);
}
