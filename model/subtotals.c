#include "model/subtotals.h"

#include "model/scatter.h"

struct Subtotals {
    Builder *builder;
    const Layout *layout;
    Tensor *unit;      /* by subtotal, for the unit under way */
    Storage *products; /* by pairing */
};

static Storage *new_sums(Builder *builder, uint32_t length) {
    Storage *sums = new_local(builder, TYPE_F64, length);
    carry_local(sums);
    return sums;
}

Subtotals *subtotals_begin(Builder *builder, const Layout *layout) {
    if (layout->pairing_count == 0) {
        return nullptr;
    }
    Tensor *unit = tensor_new(builder->context, vector_shape(layout_subtotals(layout)), false);
    unit->storage = new_sums(builder, layout_subtotals(layout));
    Subtotals *subtotals = NEW(builder->context, Subtotals, 1);
    *subtotals = (Subtotals){builder, layout, unit, new_sums(builder, layout->pairing_count)};
    return subtotals;
}

void subtotals_add(const Subtotals *subtotals, Scalar output, Scalar deviation) {
    if (!subtotals) {
        return;
    }
    Builder *builder = subtotals->builder;
    Storage *unit = subtotals->unit->storage;
    build_store(builder, unit, output,
                build_binary(builder, OP_ADD, build_load(builder, unit, output), deviation));
}

void subtotals_count(const Subtotals *subtotals, Scalar condition, Scalar counts) {
    if (!subtotals) {
        return;
    }
    Builder *builder = subtotals->builder;
    Scalar first = index_at((uint32_t)subtotals->layout->output_count);
    subtotals_add(subtotals, build_binary(builder, OP_ADD, condition, first),
                  build_select(builder, counts, real(1), real(0)));
}

void add_paired_products(Builder *builder, Storage *sums, const Pairing *pairings, Value vector) {
    Tensor *earliers = tensor_new(builder->context, vector_shape(sums->length), true);
    Tensor *laters = tensor_new(builder->context, vector_shape(sums->length), true);
    for (uint32_t i = 0; i < sums->length; i++) {
        earliers->items[i] = index_at(pairings[i].earlier);
        laters->items[i] = index_at(pairings[i].later);
    }
    for (Each each = each_of(builder, sums->length); each_next(&each);) {
        Scalar earlier = element_of(builder, tensor_value(earliers), each.index);
        Scalar later = element_of(builder, tensor_value(laters), each.index);
        Scalar one = element_of(builder, vector, earlier);
        Scalar other = element_of(builder, vector, later);
        Scalar sum = build_fma(builder, one, other, build_load(builder, sums, each.index));
        build_store(builder, sums, each.index, sum);
    }
}

static void end_unit(const Subtotals *subtotals) {
    Builder *builder = subtotals->builder;
    add_paired_products(builder, subtotals->products, subtotals->layout->pairings,
                        tensor_value(subtotals->unit));
    copy_into(builder, subtotals->unit, scalar_value(real(0)));
}

void subtotals_end_sample(const Subtotals *subtotals, const Lowering *l) {
    if (subtotals && (!subtotals->layout->antithetic || l->is_mirrored)) {
        end_unit(subtotals);
    }
}

void subtotals_hand_over(const Subtotals *subtotals) {
    if (!subtotals) {
        return;
    }
    Builder *builder = subtotals->builder;
    if (subtotals->layout->antithetic) {
        end_unit(subtotals); /* an odd budget ends with half a pair */
    }
    for (Each each = each_of(builder, subtotals->products->length); each_next(&each);) {
        Scalar sum = build_load(builder, subtotals->products, each.index);
        tally_at(builder, subtotals->layout, BANK_PAIRINGS, each.index, sum);
    }
}
