#include "model/indices.h"

#include <math.h>

#include "base/terms.h"
#include "model/scatter.h"
#include "model/variants.h"

enum { TERM_PARTS = TERM_SUMS + 1 };

struct Indices {
    const Layout *layout;
    uint32_t terms;             /* of each output */
    Storage *parts[TERM_PARTS]; /* by output and term */
    Value factors;              /* by output: from its values to its d */
};

Indices *indices_begin(Lowering *l, const Layout *layout) {
    if (layout->factor_count == 0) {
        return nullptr;
    }
    Context *context = l->builder->context;
    uint32_t outputs = (uint32_t)layout->output_count;
    Tensor *factors = tensor_new(context, vector_shape(outputs), true);
    for (uint32_t i = 0; i < outputs; i++) {
        factors->items[i] = real(ldexp(1, -layout->outputs[i].scale));
    }
    Indices *indices = NEW(context, Indices, 1);
    *indices =
        (Indices){layout, terms_per_output(layout->factor_count), .factors = tensor_value(factors)};
    for (int part = 0; part < TERM_PARTS; part++) {
        indices->parts[part] = new_local(l->builder, TYPE_F64, outputs * indices->terms);
        carry_local(indices->parts[part]);
    }
    return indices;
}

static Scalar step_from(Builder *builder, Scalar start, uint32_t stride, Scalar steps) {
    Scalar distance = build_binary(builder, OP_MUL, steps, index_at(stride));
    return build_binary(builder, OP_ADD, start, distance);
}

static void add_term(Builder *builder, Indices *indices, Scalar place, Scalar term,
                     Scalar variance) {
    Scalar weights[TERM_PARTS] = {
        [TERM_SQUARES] = term, [TERM_PRODUCTS] = variance, [TERM_SUMS] = real(1)};
    for (int part = 0; part < TERM_PARTS; part++) {
        Scalar sum = build_load(builder, indices->parts[part], place);
        build_store(builder, indices->parts[part], place,
                    build_fma(builder, term, weights[part], sum));
    }
}

static Scalar change_in(Lowering *l, const Indices *indices, Scalar variant, Scalar output) {
    Builder *builder = l->builder;
    Scalar change = build_binary(builder, OP_SUB, variant_output(l, variant, output),
                                 variant_output(l, index_at(VARIANT_FIRST), output));
    return build_binary(builder, OP_MUL, change, element_of(builder, indices->factors, output));
}

static void add_output(Lowering *l, Indices *indices, Scalar output) {
    Builder *builder = l->builder;
    Scalar first = step_from(builder, index_at(0), indices->terms, output);
    Scalar whole = change_in(l, indices, index_at(VARIANT_SECOND), output);
    Scalar variance = build_binary(builder, OP_MUL, whole, whole);
    add_term(builder, indices, first, variance, variance);
    for (Each factor = each_of(builder, indices->layout->factor_count); each_next(&factor);) {
        Scalar variant = step_from(builder, index_at(VARIANT_OF_FIRST_FACTOR), 1, factor.index);
        Scalar own = change_in(l, indices, variant, output);
        Scalar rest = build_binary(builder, OP_SUB, whole, own);
        Scalar partners[INDEX_KINDS] = {
            [INDEX_FIRST_ORDER] = build_binary(builder, OP_ADD, whole, rest), [INDEX_TOTAL] = own};
        for (IndexKind kind = 0; kind < INDEX_KINDS; kind++) {
            Scalar term = step_from(builder, index_at(term_of(0, kind)), INDEX_KINDS, factor.index);
            add_term(builder, indices, build_binary(builder, OP_ADD, first, term),
                     build_binary(builder, OP_MUL, own, partners[kind]), variance);
        }
    }
}

void indices_add(Lowering *l, Indices *indices) {
    Each output = each_of(l->builder, (uint32_t)indices->layout->output_count);
    output.unrolled &= output.count * indices->layout->factor_count <= SHORT_ARRAY;
    while (each_next(&output)) {
        add_output(l, indices, output.index);
    }
}

void indices_hand_over(Lowering *l, const Indices *indices, Scalar replicate) {
    Builder *builder = l->builder;
    const Layout *layout = indices->layout;
    Each term = each_of(builder, indices->parts[0]->length);
    term.unrolled = layout->output_count * layout->factor_count <= SHORT_ARRAY;
    while (each_next(&term)) {
        Scalar first = step_from(builder, index_at(layout_first_term(layout)),
                                 TERM_SUMS + layout->replicates, term.index);
        for (uint32_t part = 0; part < TERM_PARTS; part++) {
            Scalar cell = build_binary(builder, OP_ADD, first, index_at(part));
            cell = part == TERM_SUMS ? build_binary(builder, OP_ADD, cell, replicate) : cell;
            tally_at(builder, layout, BANK_PRODUCTS, cell,
                     build_load(builder, indices->parts[part], term.index));
        }
    }
}
