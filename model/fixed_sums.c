#include "model/fixed_sums.h"

#include <math.h>

#include "model/capacity.h"
#include "model/scatter.h"

/* As add_to_fixed_sums in the prelude has them. */
enum { PART_SUM, PART_LOW_SQUARES, PART_MOVED, PART_MIN, PART_MAX, PART_HIGH_SQUARES, PART_COUNT };

struct FixedSums {
    Value units;
    double unit;
    const Output *outputs;
    uint32_t count;
    Storage *parts[PART_COUNT];

    /* Not constants, because they depend on the seed, and one circuit serves every seed. */
    Storage *pivots;
};

static bool pivots_are_whole(const FixedSums *sums) {
    for (uint32_t i = 0; i < sums->count; i++) {
        double units = sums->outputs[i].pivot / sums->unit;
        if (units != floor(units) || fabs(units) > INT32_MAX) {
            return false;
        }
    }
    return true;
}

static Storage *carried_local(Builder *builder, Type type, uint32_t length) {
    Storage *local = new_local(builder, type, length);
    carry_local(local);
    return local;
}

/* Whether it is worked out as an i32, and a stream's squares fit one. */
static bool is_small_count(const Form *form, Value value, const Output *output) {
    double reach = fmax(output->greatest - output->pivot, output->pivot - output->least);
    return form->method == METHOD_PLAIN && !output->yes_no && !value.tensor &&
           is_op(value.scalar, OP_CONVERT) && value.scalar.node->operands[0].type == TYPE_I32 &&
           reach * reach * MOST_STREAM_LENGTH <= INT32_MAX;
}

FixedSums *fixed_sums_begin(Lowering *l, const OutputRun *run, const Output *outputs) {
    Builder *builder = l->builder;
    uint32_t count = size_of(shape_of(run->value));
    FixedSums *sums = NEW(builder->context, FixedSums, 1);
    *sums = (FixedSums){run->units, run->unit, outputs, .count = count};
    Type type = TYPE_I64;
    if (!has_value(run->units) && is_small_count(l->form, run->value, outputs)) {
        sums->units = scalar_value(run->value.scalar.node->operands[0]);
        sums->unit = 1;
        type = TYPE_I32;
    }
    if (!has_value(sums->units) || !pivots_are_whole(sums)) {
        return nullptr;
    }
    sums->pivots = carried_local(builder, TYPE_I32, count);
    for (int part = 0; part < PART_COUNT; part++) {
        sums->parts[part] = carried_local(builder, type, count);
    }
    for (uint32_t i = 0; i < count; i++) {
        Scalar at = index_at(i);
        build_store(builder, sums->pivots, at,
                    constant_of(TYPE_I32, outputs[i].pivot / sums->unit));
        build_store(builder, sums->parts[PART_MIN], at, constant_of(type, INT32_MAX));
        build_store(builder, sums->parts[PART_MAX], at, constant_of(type, INT32_MIN));
    }
    return sums;
}

static Value load_parts(Builder *builder, const FixedSums *sums, Scalar position) {
    Scalar parts[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++) {
        parts[part] = build_load(builder, sums->parts[part], position);
    }
    return vector_of(builder->context, parts, PART_COUNT);
}

void fixed_sums_add(Lowering *l, const FixedSums *sums, Scalar position) {
    Builder *builder = l->builder;
    Scalar units = element_of(builder, lowered_value(l, sums->units), position);
    Value added = CALL_PRELUDE(l->e, "add_to_fixed_sums", load_parts(builder, sums, position),
                               scalar_value(units),
                               scalar_value(build_load(builder, sums->pivots, position)));
    for (int part = 0; part < PART_COUNT; part++) {
        build_store(builder, sums->parts[part], position,
                    element_of(builder, added, index_at(part)));
    }
}

static Value factors_of(Context *context, const FixedSums *sums) {
    Tensor *factors = tensor_new(context, vector_shape(sums->count), true);
    for (uint32_t i = 0; i < sums->count; i++) {
        factors->items[i] = real(ldexp(sums->unit, -sums->outputs[i].scale));
    }
    return tensor_value(factors);
}

void fixed_sums_finish(Lowering *l, const FixedSums *sums, const Layout *layout,
                       Storage *const *locals) {
    Builder *builder = l->builder;
    Value factors = factors_of(builder->context, sums);
    for (Each each = each_of(builder, sums->count); each_next(&each);) {
        Value totals = CALL_PRELUDE(l->e, "fixed_totals", load_parts(builder, sums, each.index),
                                    scalar_value(real(sums->unit)),
                                    scalar_value(element_of(builder, factors, each.index)));
        Scalar slot = build_binary(builder, OP_ADD, each.index, index_at(sums->outputs->slot));
        for (int part = PART_SUM; part <= PART_MAX; part++) {
            Storage *local = locals[BANK_SUM + part];
            Scalar total = element_of(builder, totals, index_at(part));
            build_store(builder, local, slot, build_convert(builder, local->type, total));
        }
        tally_at(builder, layout, BANK_SQUARES, slot,
                 element_of(builder, totals, index_at(PART_HIGH_SQUARES)));
    }
}
