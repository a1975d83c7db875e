#include "model/summary.h"

#include <math.h>

#include "model/filter.h"
#include "model/fixed_sums.h"
#include "model/flatten.h"
#include "model/indices.h"
#include "model/scatter.h"
#include "model/subtotals.h"
#include "model/weighted_sums.h"

enum { FIRST_SUM_BANK = BANK_SUM, SUM_BANKS = BANK_MAX + 1 - FIRST_SUM_BANK };

/* A stream keeps a local for most banks, and hands it to the tally at its end. */
typedef struct {
    const Layout *layout;
    Bank banks[BANK_COUNT];
    Storage *locals[BANK_COUNT];
    Value pivots; /* by slot */
    Value factors;
    Tensor *deviations; /* by output, in the sample being recorded; only for their products */
    Filter *filter;
    Indices *indices;
    Subtotals *subtotals;
    WeightedSums *weighted;
    FixedSums **fixed_sums; /* by run; NULL where it is summed as f64 */
} Summary;

static Scalar slot_of(Builder *builder, const Output *first, Scalar position) {
    return build_binary(builder, OP_ADD, position, index_at(first->slot));
}

static Scalar is_left_out(Lowering *l) {
    return l->form->counts_invalid ? boolean(false) : sample_is_invalid(l);
}

static void count_if(Builder *builder, Storage *counts, Scalar cell, Scalar condition) {
    Scalar count = build_load(builder, counts, cell);
    Scalar more = build_binary(builder, OP_ADD, count, index_at(1));
    build_store(builder, counts, cell, build_select(builder, condition, more, count));
}

static Scalar deviation_of(Elaborator *e, const Summary *summary, Scalar slot, Scalar value) {
    Value pivot = scalar_value(element_of(e->builder, summary->pivots, slot));
    Value factor = scalar_value(element_of(e->builder, summary->factors, slot));
    return CALL_PRELUDE(e, "deviation_of", scalar_value(value), pivot, factor).scalar;
}

static void add_to_sums(Elaborator *e, Summary *summary, Scalar slot, Scalar value,
                        Scalar deviation) {
    Builder *builder = e->builder;
    Scalar sums[SUM_BANKS];
    for (int i = 0; i < SUM_BANKS; i++) {
        sums[i] = build_load(builder, summary->locals[FIRST_SUM_BANK + i], slot);
    }
    Value pivot = scalar_value(element_of(builder, summary->pivots, slot));
    Value added = CALL_PRELUDE(e, "add_to_sums", vector_of(e->context, sums, SUM_BANKS),
                               scalar_value(value), pivot, scalar_value(deviation));
    for (int i = 0; i < SUM_BANKS; i++) {
        Scalar sum = element_of(builder, added, index_at(i));
        build_store(builder, summary->locals[FIRST_SUM_BANK + i], slot, sum);
    }
}

/* Opens an `if` only where one is needed. */
static void begin_where(Builder *builder, Scalar condition) {
    if (!is_number(condition, true)) {
        begin_if(builder, condition);
    }
}

static void end_where(Builder *builder, Scalar condition) {
    if (!is_number(condition, true)) {
        end_region(builder);
    }
}

static void add_element(Lowering *l, Summary *summary, uint32_t run_number, Element element) {
    Builder *builder = l->builder;
    OutputRun run = l->form->runs.items[run_number];
    Scalar slot = slot_of(builder, element.outputs, element.position);
    Scalar given = lowered_given(l, run.given, element.position);
    Scalar summed = summary->weighted ? weighted_value(l, summary->weighted, slot, element.value)
                                      : element.value;
    Scalar deviation;
    if (element.outputs->yes_no) {
        Scalar is_yes = truth_of(l->e, scalar_value(element.value), false).scalar;
        Scalar is_hit = build_binary(builder, OP_AND, given, is_yes);
        count_if(builder, summary->locals[BANK_HITS], slot, is_hit);
        deviation = build_select(builder, is_hit, real(1), real(0));
        element.value = build_select(builder, is_hit, real(element.outputs->yes_value), real(0));
    } else {
        deviation = deviation_of(l->e, summary, slot, summed);
    }
    begin_where(builder, given);
    if (summary->fixed_sums[run_number]) {
        fixed_sums_add(l, summary->fixed_sums[run_number], element.position);
    } else if (!element.outputs->yes_no) {
        add_to_sums(l->e, summary, slot, summed, deviation);
    }
    scatter_element(l, summary->layout, &element);
    end_where(builder, given);

    deviation = build_select(builder, given, deviation, real(0));
    Scalar place = build_binary(builder, OP_ADD, element.position, index_at(run.first));
    subtotals_add(summary->subtotals, place, deviation);
    if (summary->deviations && summary->weighted) { /* so that a product has the weight once */
        deviation = build_binary(builder, OP_MUL, deviation_of(l->e, summary, slot, element.value),
                                 build_unary(builder, OP_SQRT, l->weight));
        deviation = build_select(builder, given, deviation, real(0));
    }
    if (summary->deviations) {
        put_element(builder, summary->deviations, place, deviation);
    }
}

static void count_given(Lowering *l, const Summary *summary, OutputRun run) {
    Builder *builder = l->builder;
    uint32_t first = summary->layout->outputs[run.first].condition - 1;
    for (Each each = each_of(builder, size_of(shape_of(run.given))); each_next(&each);) {
        Scalar cell = build_binary(builder, OP_ADD, each.index, index_at(first));
        Scalar is_met = lowered_given(l, run.given, each.index);
        count_if(builder, summary->locals[BANK_GIVEN], cell, is_met);
        subtotals_count(summary->subtotals, build_binary(builder, OP_ADD, cell, index_at(1)),
                        is_met);
    }
}

static void add_products(Builder *builder, const Summary *summary) {
    Storage *sums = summary->locals[BANK_PRODUCTS];
    Pairing *pairings = NEW(builder->context, Pairing, sums->length);
    for (uint32_t later = 1; later < summary->layout->output_count; later++) {
        for (uint32_t earlier = 0; earlier < later; earlier++) {
            pairings[product_cell(earlier, later)] = (Pairing){earlier, later};
        }
    }
    add_paired_products(builder, sums, pairings, tensor_value(summary->deviations));
}

static void add_outputs(Lowering *l, Summary *summary) {
    Builder *builder = l->builder;
    uint32_t outputs = l->form->outputs.count;
    if (summary->locals[BANK_PRODUCTS]) {
        summary->deviations =
            tensor_new(builder->context, vector_shape(outputs), outputs <= SHORT_ARRAY);
    }
    for (uint32_t i = 0; i < l->form->runs.count; i++) {
        OutputRun run = l->form->runs.items[i];
        Value values = lowered_value(l, run.value);
        Element element = {&summary->layout->outputs[run.first],
                           .count = size_of(shape_of(values))};
        for (Each each = each_of(builder, element.count); each_next(&each);) {
            element.position = each.index;
            element.value = element_of(builder, values, each.index);
            add_element(l, summary, i, element);
        }
        if (run.counts_given) {
            count_given(l, summary, run);
        }
    }
    subtotals_count(summary->subtotals, index_at(0), boolean(true));
    if (summary->locals[BANK_PRODUCTS]) {
        add_products(builder, summary);
    }
    if (summary->indices) {
        indices_add(l, summary->indices);
    }
}

static void add_sample(Lowering *l, void *argument) {
    Summary *summary = argument;
    Builder *builder = l->builder;
    Scalar invalid = is_left_out(l);
    if (summary->filter) {
        filter_sample(l, summary->filter);
    }
    if (summary->weighted) {
        weighted_sums_add(l, summary->weighted);
    }
    if (is_number(invalid, false)) {
        add_outputs(l, summary);
    } else if (l->form->skip_invalid) {
        count_if(builder, summary->locals[BANK_INVALID], index_at(0), invalid);
        begin_if(builder, build_not(builder, invalid));
        add_outputs(l, summary);
        end_region(builder);
    } else {
        build_effect(builder, OP_FAIL, 0, invalid, l->sample);
        add_outputs(l, summary);
    }
    subtotals_end_sample(summary->subtotals, l);
}

static void start_local(Builder *builder, Summary *summary, int bank, uint32_t length) {
    if (length == 0) {
        return;
    }
    CellKind kind = summary->banks[bank].kind;
    Storage *local = new_local(builder, kind == CELL_COUNT ? TYPE_I32 : TYPE_F64, length);
    carry_local(local);
    summary->locals[bank] = local;
    if (kind == CELL_MIN || kind == CELL_MAX) {
        for (Each each = each_of(builder, length); each_next(&each);) {
            build_store(builder, local, each.index, real(kind == CELL_MIN ? INFINITY : -INFINITY));
        }
    }
}

static void start_summary(Lowering *l, Summary *summary) {
    const Form *form = l->form;
    const Layout *layout = summary->layout;
    Builder *builder = l->builder;
    layout_banks(layout, summary->banks);
    start_local(builder, summary, BANK_INVALID, form->skip_invalid);
    start_local(builder, summary, BANK_HITS, form->yes_no_count);
    start_local(builder, summary, BANK_GIVEN, form->condition_count);
    for (int i = 0; i < SUM_BANKS; i++) {
        start_local(builder, summary, FIRST_SUM_BANK + i, form->real_count);
    }
    start_local(builder, summary, BANK_PRODUCTS, layout_first_term(layout));
    summary->indices = indices_begin(l, layout);
    summary->subtotals = subtotals_begin(builder, layout);
    summary->fixed_sums = NEW(builder->context, FixedSums *, form->runs.count);
    for (uint32_t i = 0; i < form->runs.count; i++) {
        const OutputRun *run = &form->runs.items[i];
        summary->fixed_sums[i] = fixed_sums_begin(l, run, &layout->outputs[run->first]);
    }

    Shape shape = vector_shape(form->real_count);
    summary->pivots = tensor_value(tensor_new(builder->context, shape, true));
    summary->factors = tensor_value(tensor_new(builder->context, shape, true));
    for (size_t i = 0; i < layout->output_count; i++) {
        const Output *output = &layout->outputs[i];
        if (!output->yes_no) {
            summary->pivots.tensor->items[output->slot] = real(output->pivot);
            summary->factors.tensor->items[output->slot] = real(ldexp(1, -output->scale));
        }
    }
    summary->weighted = weighted_sums_begin(l, layout, summary->pivots, summary->factors);
}

static void hand_over_peaks(Lowering *l, const Summary *summary) {
    Builder *builder = l->builder;
    for (Each each = each_of(builder, l->form->real_count); each_next(&each);) {
        Scalar least = build_load(builder, summary->locals[BANK_MIN], each.index);
        Scalar greatest = build_load(builder, summary->locals[BANK_MAX], each.index);
        Scalar pivot = element_of(builder, summary->pivots, each.index);
        Scalar below = build_binary(builder, OP_SUB, pivot, least);
        Scalar above = build_binary(builder, OP_SUB, greatest, pivot);
        Scalar peak = build_binary(builder, OP_MAX, below, above);
        Value bin = CALL_PRELUDE(l->e, "peak_bin", scalar_value(peak),
                                 scalar_value(real(PEAK_SHIFT)), scalar_value(real(PEAK_BINS)));
        Scalar first = build_binary(builder, OP_MUL, each.index, index_at(PEAK_BINS));
        Scalar cell = build_binary(builder, OP_ADD, first, bin.scalar);
        tally_at(builder, summary->layout, BANK_PEAKS, cell,
                 build_binary(builder, OP_LT, real(0), peak));
    }
}

/* A stream in which no sample counts has no extremes, and the tally ignores a NaN. */
static Scalar nan_if_infinite(Builder *builder, Scalar value) {
    Scalar is_real =
        build_binary(builder, OP_LT, build_unary(builder, OP_ABS, value), real(INFINITY));
    return build_select(builder, is_real, value, real(NAN));
}

static void hand_over_bank(Lowering *l, const Summary *summary, uint32_t bank, Scalar replicate) {
    Builder *builder = l->builder;
    for (Each each = each_of(builder, summary->locals[bank]->length); each_next(&each);) {
        Scalar value = build_load(builder, summary->locals[bank], each.index);
        Scalar cell = each.index;
        if (bank <= BANK_SUM || bank == BANK_GIVEN) {
            cell = build_binary(builder, OP_MUL, cell, index_at(summary->layout->replicates));
            cell = build_binary(builder, OP_ADD, cell, replicate);
        }
        bool may_be_empty = l->form->skip_invalid || l->form->condition_count > 0;
        if (may_be_empty && (bank == BANK_MIN || bank == BANK_MAX)) {
            value = nan_if_infinite(builder, value);
        }
        tally_at(builder, summary->layout, bank, cell, value);
    }
}

static void hand_over(Lowering *l, const Summary *summary) {
    Builder *builder = l->builder;
    Scalar replicate =
        CALL_PRELUDE(l->e, "replicate_of", scalar_value(build_source(builder, OP_STREAM)),
                     scalar_value(real(summary->layout->replicates)))
            .scalar;
    tally_at(builder, summary->layout, BANK_SAMPLES, replicate, build_source(builder, OP_LENGTH));
    for (uint32_t i = 0; i < l->form->runs.count; i++) {
        if (summary->fixed_sums[i]) {
            fixed_sums_finish(l, summary->fixed_sums[i], summary->layout, summary->locals);
        }
    }
    for (uint32_t bank = 0; bank < BANK_COUNT; bank++) {
        if (summary->locals[bank]) {
            hand_over_bank(l, summary, bank, replicate);
        }
    }
    hand_over_peaks(l, summary);
    subtotals_hand_over(summary->subtotals);
    if (summary->weighted) {
        weighted_sums_hand_over(l, summary->weighted, replicate);
    }
    if (summary->indices) {
        indices_hand_over(l, summary->indices, replicate);
    }
}

Program *summing_program(Lowering *lowering, uint32_t stream_length, const Layout *layout) {
    Summary summary = {.layout = layout, .filter = filter_new(lowering)};
    start_summary(lowering, &summary);
    lower_stream(lowering, stream_length, add_sample, &summary);
    hand_over(lowering, &summary);
    return flatten(lowering->builder, stream_length, summary.banks, BANK_COUNT);
}

typedef struct {
    uint32_t samples;
    Scalar first_cell; /* of the stream, for the first output */
} Pilot;

static void record_pilot_sample(Lowering *l, void *argument) {
    const Pilot *pilot = argument;
    Builder *builder = l->builder;
    Scalar sample = build_binary(builder, OP_ADD, pilot->first_cell, l->sample);
    begin_if(builder, build_not(builder, is_left_out(l)));
    for (uint32_t i = 0; i < l->form->runs.count; i++) {
        OutputRun run = l->form->runs.items[i];
        const Output *first = &l->form->outputs.items[run.first];
        Value values = lowered_value(l, run.value);
        uint32_t count = first->yes_no ? 0 : size_of(shape_of(values));
        for (Each each = each_of(builder, count); each_next(&each);) {
            Scalar slot = slot_of(builder, first, each.index);
            Scalar start = build_binary(builder, OP_MUL, slot, index_at(pilot->samples));
            Scalar cell = build_binary(builder, OP_ADD, start, sample);
            Scalar value = element_of(builder, values, each.index);
            Scalar given = lowered_given(l, run.given, each.index);
            begin_where(builder, given);
            build_effect(builder, OP_TALLY, BANK_PILOT, cell, value);
            end_where(builder, given);
        }
    }
    end_region(builder);
}

Program *pilot_program(Lowering *lowering, uint32_t stream_length, uint32_t pilot_samples,
                       const Layout *layout) {
    Builder *builder = lowering->builder;
    Scalar stream = build_convert(builder, TYPE_I32, build_source(builder, OP_STREAM));
    Scalar first = build_binary(builder, OP_MUL, stream, index_at(stream_length));
    Pilot pilot = {pilot_samples,
                   build_binary(builder, OP_ADD, first, index_at(layout->first_pilot))};
    lower_stream(lowering, stream_length, record_pilot_sample, &pilot);
    Bank bank = {CELL_MIN, layout->first_pilot + lowering->form->real_count * pilot_samples};
    return flatten(builder, stream_length, &bank, 1);
}
