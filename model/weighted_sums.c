#include "model/weighted_sums.h"

#include <math.h>

#include "model/scatter.h"

/* As `add_to_weights` has them. */
enum { RUNNING_U, RUNNING_V, RUNNING_MIN, RUNNING_MAX, RUNNING_CELLS };
enum { RUNNING_COUNT = RUNNING_CELLS + WEIGHT_SAMPLE_CELLS };

struct WeightedSums {
    const Layout *layout;
    Value pivots;
    Value factors;
    Storage *running[RUNNING_COUNT]; /* by slot */
};

WeightedSums *weighted_sums_begin(Lowering *l, const Layout *layout, Value pivots, Value factors) {
    if (l->form->method == METHOD_PLAIN) {
        return nullptr;
    }
    Builder *builder = l->builder;
    WeightedSums *sums = NEW(builder->context, WeightedSums, 1);
    *sums = (WeightedSums){layout, pivots, .factors = factors};
    for (int i = 0; i < RUNNING_COUNT; i++) {
        sums->running[i] = new_local(builder, TYPE_F64, l->form->real_count);
        carry_local(sums->running[i]);
    }
    for (Each each = each_of(builder, l->form->real_count); each_next(&each);) {
        build_store(builder, sums->running[RUNNING_MIN], each.index, real(INFINITY));
        build_store(builder, sums->running[RUNNING_MAX], each.index, real(-INFINITY));
    }
    return sums;
}

static void load_running(Builder *builder, const WeightedSums *sums, Scalar slot,
                         Scalar running[RUNNING_COUNT]) {
    for (int i = 0; i < RUNNING_COUNT; i++) {
        running[i] = build_load(builder, sums->running[i], slot);
    }
}

static void add_element(Lowering *l, const WeightedSums *sums, Element element, Scalar counts) {
    Builder *builder = l->builder;
    Scalar slot = build_binary(builder, OP_ADD, element.position, index_at(element.outputs->slot));
    Scalar v = is_ratio(sums->layout, element.outputs)
                   ? build_select(builder, counts, l->weight, real(0))
                   : build_select(builder, counts, real(1),
                                  build_binary(builder, OP_SUB, real(1), l->weight));
    Value x = scalar_value(element.value);
    Value d =
        CALL_PRELUDE(l->e, "deviation_of", x, scalar_value(element_of(builder, sums->pivots, slot)),
                     scalar_value(element_of(builder, sums->factors, slot)));
    Scalar running[RUNNING_COUNT];
    load_running(builder, sums, slot, running);
    Value added =
        CALL_PRELUDE(l->e, "add_to_weights", vector_of(builder->context, running, RUNNING_COUNT), x,
                     d, scalar_value(l->weight), scalar_value(v), scalar_value(counts));
    for (int i = 0; i < RUNNING_COUNT; i++) {
        build_store(builder, sums->running[i], slot, element_of(builder, added, index_at(i)));
    }
}

void weighted_sums_add(Lowering *l, const WeightedSums *sums) {
    Builder *builder = l->builder;
    Scalar valid = l->form->skip_invalid ? build_not(builder, sample_is_invalid(l)) : boolean(true);
    for (uint32_t i = 0; i < l->form->runs.count; i++) {
        OutputRun run = l->form->runs.items[i];
        Value values = lowered_value(l, run.value);
        Element element = {&sums->layout->outputs[run.first], .count = size_of(shape_of(values))};
        for (Each each = each_of(builder, element.count); each_next(&each);) {
            element.position = each.index;
            element.value = as_number(builder, element_of(builder, values, each.index));
            Scalar given = lowered_given(l, run.given, each.index);
            add_element(l, sums, element, build_binary(builder, OP_AND, valid, given));
        }
    }
}

Scalar weighted_value(Lowering *l, const WeightedSums *sums, Scalar slot, Scalar value) {
    Scalar pivot = element_of(l->builder, sums->pivots, slot);
    return build_fma(l->builder, build_binary(l->builder, OP_SUB, value, pivot), l->weight, pivot);
}

static void hand_over_output(Lowering *l, const WeightedSums *sums, Scalar slot, Scalar replicate) {
    Builder *builder = l->builder;
    const Layout *layout = sums->layout;
    Scalar running[RUNNING_COUNT];
    load_running(builder, sums, slot, running);
    Scalar u = running[RUNNING_U];
    Scalar v = running[RUNNING_V];
    Scalar cells[WEIGHT_V] = {
        [WEIGHT_STREAMS] = real(1),
        [WEIGHT_STREAM_UU] = build_binary(builder, OP_MUL, u, u),
        [WEIGHT_STREAM_UV] = build_binary(builder, OP_MUL, u, v),
        [WEIGHT_STREAM_VV] = build_binary(builder, OP_MUL, v, v),
    };
    uint32_t each_has = WEIGHT_V + layout->replicates;
    for (uint32_t i = 0; i < WEIGHT_V; i++) {
        tally_at(builder, layout, BANK_WEIGHTS, cell_in_row(builder, slot, each_has, index_at(i)),
                 i < WEIGHT_SAMPLE_CELLS ? running[RUNNING_CELLS + i] : cells[i]);
    }
    Scalar column = build_binary(builder, OP_ADD, replicate, index_at(WEIGHT_V));
    tally_at(builder, layout, BANK_WEIGHTS, cell_in_row(builder, slot, each_has, column), v);

    begin_if(builder, build_binary(builder, OP_LE, running[RUNNING_MIN], running[RUNNING_MAX]));
    tally_at(builder, layout, BANK_UNWEIGHTED,
             cell_in_row(builder, slot, UNWEIGHTED_CELLS, index_at(UNWEIGHTED_LEAST)),
             running[RUNNING_MIN]);
    tally_at(builder, layout, BANK_UNWEIGHTED,
             cell_in_row(builder, slot, UNWEIGHTED_CELLS, index_at(UNWEIGHTED_NEGATED)),
             build_binary(builder, OP_MUL, running[RUNNING_MAX], real(-1)));
    end_region(builder);
}

void weighted_sums_hand_over(Lowering *l, const WeightedSums *sums, Scalar replicate) {
    for (Each each = each_of(l->builder, l->form->real_count); each_next(&each);) {
        hand_over_output(l, sums, each.index, replicate);
    }
}
