#include "model/summary.h"

#include <math.h>

#include "model/flatten.h"

enum { FIRST_SUM_BANK = BANK_MOVED, SUM_BANKS = BANK_COUNT - FIRST_SUM_BANK };

/* A stream keeps a local for each bank, and hands it to the tally at its end. */
typedef struct {
    const Output *outputs;
    Bank banks[BANK_COUNT];
    Storage *locals[BANK_COUNT];
    Value pivots; /* by slot */
    Value factors;
} Summary;

static void build_tally(Builder *builder, uint32_t bank, Scalar cell, Scalar value) {
    value = is_float(value.type) ? value : build_convert(builder, TYPE_I64, value);
    build_effect(builder, OP_TALLY, bank, cell, value);
}

static Scalar cell_of(Builder *builder, const Output *first, Scalar position) {
    return build_binary(builder, OP_ADD, position, index_at(first->slot));
}

static void count_if(Builder *builder, Storage *counts, Scalar cell, Scalar condition) {
    Scalar count = build_load(builder, counts, cell);
    Scalar more = build_binary(builder, OP_ADD, count, index_at(1));
    build_store(builder, counts, cell, build_select(builder, condition, more, count));
}

static void add_to_sums(Elaborator *e, Summary *summary, Scalar cell, Scalar value) {
    Builder *builder = e->builder;
    Scalar sums[SUM_BANKS];
    for (int i = 0; i < SUM_BANKS; i++) {
        sums[i] = build_load(builder, summary->locals[FIRST_SUM_BANK + i], cell);
    }
    Value added =
        CALL_PRELUDE(e, "add_to_sums", vector_of(e->context, sums, SUM_BANKS), scalar_value(value),
                     scalar_value(element_of(builder, summary->pivots, cell)),
                     scalar_value(element_of(builder, summary->factors, cell)));
    for (int i = 0; i < SUM_BANKS; i++) {
        Scalar sum = element_of(builder, added, index_at(i));
        build_store(builder, summary->locals[FIRST_SUM_BANK + i], cell, sum);
    }
}

static void add_outputs(Lowering *l, Summary *summary) {
    Builder *builder = l->builder;
    for (uint32_t i = 0; i < l->form->runs.count; i++) {
        OutputRun run = l->form->runs.items[i];
        const Output *first = &summary->outputs[run.first];
        Value values = lowered_value(l, run.value);
        for (Each each = each_of(builder, size_of(shape_of(values))); each_next(&each);) {
            Scalar cell = cell_of(builder, first, each.index);
            Scalar value = element_of(builder, values, each.index);
            if (first->yes_no) {
                Scalar is_hit = truth_of(l->e, scalar_value(value), false).scalar;
                count_if(builder, summary->locals[BANK_HITS], cell, is_hit);
            } else {
                add_to_sums(l->e, summary, cell, value);
            }
        }
    }
}

static void add_sample(Lowering *l, void *argument) {
    Summary *summary = argument;
    Builder *builder = l->builder;
    Scalar invalid = sample_is_invalid(l);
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
}

static void start_bank(Builder *builder, Summary *summary, int bank, Bank shape) {
    summary->banks[bank] = shape;
    if (shape.length == 0) {
        return;
    }
    Storage *local =
        new_local(builder, shape.kind == CELL_COUNT ? TYPE_I32 : TYPE_F64, shape.length);
    carry_local(local);
    summary->locals[bank] = local;
    if (shape.kind == CELL_MIN || shape.kind == CELL_MAX) {
        for (Each each = each_of(builder, shape.length); each_next(&each);) {
            build_store(builder, local, each.index,
                        real(shape.kind == CELL_MIN ? INFINITY : -INFINITY));
        }
    }
}

static void start_summary(Lowering *l, Summary *summary) {
    const Form *form = l->form;
    Builder *builder = l->builder;
    summary->banks[BANK_SAMPLES] = (Bank){CELL_COUNT, 1};
    start_bank(builder, summary, BANK_INVALID, (Bank){CELL_COUNT, 1});
    start_bank(builder, summary, BANK_HITS, (Bank){CELL_COUNT, form->yes_no_count});
    start_bank(builder, summary, BANK_MOVED, (Bank){CELL_COUNT, form->real_count});
    start_bank(builder, summary, BANK_SUM, (Bank){CELL_SUM, form->real_count});
    start_bank(builder, summary, BANK_SQUARES, (Bank){CELL_SUM, form->real_count});
    start_bank(builder, summary, BANK_MIN, (Bank){CELL_MIN, form->real_count});
    start_bank(builder, summary, BANK_MAX, (Bank){CELL_MAX, form->real_count});

    Shape shape = vector_shape(form->real_count);
    summary->pivots = tensor_value(tensor_new(builder->context, shape, true));
    summary->factors = tensor_value(tensor_new(builder->context, shape, true));
    for (const Output *output = summary->outputs; output < summary->outputs + form->outputs.count;
         output++) {
        if (!output->yes_no) {
            summary->pivots.tensor->items[output->slot] = real(output->pivot);
            summary->factors.tensor->items[output->slot] = real(ldexp(1, -output->scale));
        }
    }
}

static void hand_over(Lowering *l, const Summary *summary) {
    Builder *builder = l->builder;
    build_tally(builder, BANK_SAMPLES, index_at(0), build_source(builder, OP_LENGTH));
    for (uint32_t bank = l->form->skip_invalid ? BANK_INVALID : BANK_HITS; bank < BANK_COUNT;
         bank++) {
        for (Each each = each_of(builder, summary->banks[bank].length); each_next(&each);) {
            Scalar value = build_load(builder, summary->locals[bank], each.index);
            if (l->form->skip_invalid && bank >= BANK_MIN) {
                /* A stream of invalid samples has no extremes, and the tally ignores a NaN. */
                Scalar size = build_unary(builder, OP_ABS, value);
                Scalar is_real = build_binary(builder, OP_LT, size, real(INFINITY));
                value = build_select(builder, is_real, value, real(NAN));
            }
            build_tally(builder, bank, each.index, value);
        }
    }
}

Program *summing_program(Lowering *lowering, uint32_t stream_length, const Output *outputs) {
    Summary summary = {.outputs = outputs};
    start_summary(lowering, &summary);
    lower_stream(lowering, stream_length, add_sample, &summary);
    hand_over(lowering, &summary);
    return flatten(lowering->builder, stream_length, summary.banks, BANK_COUNT);
}

typedef struct {
    uint32_t samples;
    Scalar first_sample; /* of the stream */
} Pilot;

static void record_pilot_sample(Lowering *l, void *argument) {
    const Pilot *pilot = argument;
    Builder *builder = l->builder;
    Scalar sample = build_binary(builder, OP_ADD, pilot->first_sample, l->sample);
    begin_if(builder, build_not(builder, sample_is_invalid(l)));
    for (uint32_t i = 0; i < l->form->runs.count; i++) {
        OutputRun run = l->form->runs.items[i];
        const Output *first = &l->form->outputs.items[run.first];
        Value values = lowered_value(l, run.value);
        uint32_t count = first->yes_no ? 0 : size_of(shape_of(values));
        for (Each each = each_of(builder, count); each_next(&each);) {
            Scalar slot = cell_of(builder, first, each.index);
            Scalar start = build_binary(builder, OP_MUL, slot, index_at(pilot->samples));
            Scalar cell = build_binary(builder, OP_ADD, start, sample);
            build_tally(builder, BANK_PILOT, cell, element_of(builder, values, each.index));
        }
    }
    end_region(builder);
}

Program *pilot_program(Lowering *lowering, uint32_t stream_length, uint32_t pilot_samples) {
    Builder *builder = lowering->builder;
    Scalar stream = build_convert(builder, TYPE_I32, build_source(builder, OP_STREAM));
    Pilot pilot = {pilot_samples, build_binary(builder, OP_MUL, stream, index_at(stream_length))};
    lower_stream(lowering, stream_length, record_pilot_sample, &pilot);
    Bank bank = {CELL_MIN, lowering->form->real_count * pilot_samples};
    return flatten(builder, stream_length, &bank, 1);
}
