/* Draws whose number is fixed are made once, in pairs, before the variants. The others come from a
   side generator for each factor, which every variant starts afresh. */
#include "model/variants.h"

/* Written out, the variants share all that they compute alike; in a loop they compile sooner. */
enum { MOST_WRITTEN_COST = 2500 };

typedef struct {
    Scalar sets[2];
} Pair;

struct Variants {
    Scalar current; /* i32 */
    Pair *draws;    /* by node, for those outside loops */
    Storage *pool;  /* the pairs of those inside, in the order of their use */
    Storage *cursor;
    Pair *seeds; /* by factor, where its draws vary in number */
    Storage **sides;
    Storage *outputs; /* by variant and output */
};

static Scalar next_in_pool(Lowering *l) {
    Builder *builder = l->builder;
    Scalar place = build_load(builder, l->variants->cursor, index_at(0));
    build_store(builder, l->variants->cursor, index_at(0),
                build_binary(builder, OP_ADD, place, index_at(2)));
    return place;
}

static void draw_pair(Lowering *l, const Node *draw) {
    Builder *builder = l->builder;
    Pair *pair = &l->variants->draws[draw->id];
    bool is_pooled = draw->scope->parent;
    Scalar place = is_pooled ? next_in_pool(l) : index_at(0);
    for (uint32_t set = 0; set < 2; set++) {
        pair->sets[set] = draw_next(&l->draws, draw->immediate);
        if (is_pooled) {
            build_store(builder, l->variants->pool,
                        build_binary(builder, OP_ADD, place, index_at(set)), pair->sets[set]);
        }
    }
}

static void draw_pairs(Lowering *l, const Region *region) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        Survey body = node->op == OP_LOOP ? survey_of(node->body) : (Survey){};
        if (node->op == OP_DRAW) {
            draw_pair(l, node);
        } else if (body.fixed_draws > 0 && !body.exits) {
            Draws outside = draws_enter(&l->draws, false);
            begin_loop(l->builder, (uint32_t)node->immediate);
            draw_pairs(l, node->body);
            end_region(l->builder);
            l->draws = outside;
        }
    }
}

static void seed_sides(Lowering *l, const Region *region, bool number_varies) {
    Variants *v = l->variants;
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        uint32_t factor = l->form->factor_numbers[node->id];
        if (node->body) {
            bool may_skip = node->op == OP_IF || survey_of(node->body).exits;
            seed_sides(l, node->body, number_varies || may_skip);
        } else if (node->op == OP_DRAW && number_varies && !v->sides[factor]) {
            v->sides[factor] = new_local(l->builder, TYPE_I64, 1);
            carry_local(v->sides[factor]);
            v->seeds[factor].sets[0] = generator_word(&l->draws.generator).scalar;
            v->seeds[factor].sets[1] = generator_word(&l->draws.generator).scalar;
        }
    }
}

static Scalar takes_second(Lowering *l, uint32_t factor) {
    Builder *builder = l->builder;
    Scalar variant = l->variants->current;
    return build_binary(
        builder, OP_OR, build_binary(builder, OP_EQ, variant, index_at(VARIANT_SECOND)),
        build_binary(builder, OP_EQ, variant, index_at(VARIANT_OF_FIRST_FACTOR + factor)));
}

static Scalar chosen(Lowering *l, uint32_t factor, Pair pair) {
    return build_select(l->builder, takes_second(l, factor), pair.sets[1], pair.sets[0]);
}

Scalar variant_draw(Lowering *l, const Node *draw) {
    Builder *builder = l->builder;
    Variants *v = l->variants;
    uint32_t factor = l->form->factor_numbers[draw->id];
    if (l->draws.generator.side) {
        Draws own = l->draws;
        own.generator.side = v->sides[factor];
        return draw_next(&own, draw->immediate);
    }
    if (!draw->scope->parent) {
        return chosen(l, factor, v->draws[draw->id]);
    }
    Scalar set = build_select(builder, takes_second(l, factor), index_at(1), index_at(0));
    return build_load(builder, v->pool, build_binary(builder, OP_ADD, next_in_pool(l), set));
}

static Scalar output_cell(Lowering *l, Scalar variant, Scalar output) {
    Scalar first = build_binary(l->builder, OP_MUL, variant, index_at(l->form->outputs.count));
    return build_binary(l->builder, OP_ADD, first, output);
}

Scalar variant_output(Lowering *l, Scalar variant, Scalar output) {
    return build_load(l->builder, l->variants->outputs, output_cell(l, variant, output));
}

static void keep_outputs(Lowering *l) {
    Builder *builder = l->builder;
    for (uint32_t i = 0; i < l->form->runs.count; i++) {
        OutputRun run = l->form->runs.items[i];
        Value values = lowered_value(l, run.value);
        for (Each each = each_of(builder, size_of(shape_of(values))); each_next(&each);) {
            Scalar value = element_of(builder, values, each.index);
            if (l->form->outputs.items[run.first].yes_no) {
                value = as_number(builder, truth_of(l->e, scalar_value(value), false).scalar);
            }
            Scalar output = build_binary(builder, OP_ADD, each.index, index_at(run.first));
            build_store(builder, l->variants->outputs, output_cell(l, l->variants->current, output),
                        value);
        }
    }
}

static void lower_variant(Lowering *l, Scalar variant, void (*lower_sample)(Lowering *)) {
    Variants *v = l->variants;
    v->current = variant;
    build_store(l->builder, v->cursor, index_at(0), index_at(0));
    for (uint32_t factor = 0; factor < l->form->factors.count; factor++) {
        if (v->sides[factor]) {
            build_store(l->builder, v->sides[factor], index_at(0),
                        chosen(l, factor, v->seeds[factor]));
        }
    }
    lower_sample(l);
    keep_outputs(l);
}

static Variants *variants_new(Lowering *l) {
    const Form *form = l->form;
    Context *context = l->builder->context;
    uint32_t variants = VARIANT_OF_FIRST_FACTOR + form->factors.count;
    Variants *v = NEW(context, Variants, 1);
    *v = (Variants){
        .draws = NEW(context, Pair, form->builder->node_count),
        .pool = new_local(l->builder, TYPE_F64, MAX(form->dimensions, 1)),
        .cursor = new_local(l->builder, TYPE_I32, 1),
        .seeds = NEW(context, Pair, form->factors.count),
        .sides = NEW(context, Storage *, form->factors.count),
        .outputs = new_local(l->builder, TYPE_F64, variants * form->outputs.count),
    };
    carry_local(v->cursor);
    return v;
}

/* Notes the variant if it is the first to have a fault. */
static void note_fault(Lowering *l, Storage *shown) {
    Builder *builder = l->builder;
    Scalar faults = build_binary(builder, OP_OR, build_load(builder, l->first_fault, index_at(0)),
                                 build_load(builder, l->fatal_fault, index_at(0)));
    Scalar earlier = build_load(builder, shown, index_at(0));
    Scalar is_first =
        build_binary(builder, OP_AND, build_binary(builder, OP_NE, faults, index_at(0)),
                     build_binary(builder, OP_LT, earlier, index_at(0)));
    build_store(builder, shown, index_at(0),
                build_select(builder, is_first, l->variants->current, earlier));
}

static void replay_variants(Lowering *l, void (*lower_sample)(Lowering *)) {
    Builder *builder = l->builder;
    Storage *shown = new_local(builder, TYPE_I32, 1);
    carry_local(shown);
    build_store(builder, shown, index_at(0), index_at(UINT32_MAX));
    /* In the job's own order, which says which calls of externs are made before a fault. */
    uint32_t count = VARIANT_OF_FIRST_FACTOR + l->form->factors.count;
    Scalar next = build_binary(builder, OP_ADD, begin_loop(builder, count), index_at(1));
    Scalar is_last = build_binary(builder, OP_EQ, next, index_at(count));
    lower_variant(l, build_select(builder, is_last, index_at(VARIANT_FIRST), next), lower_sample);
    note_fault(l, shown);
    end_region(builder);
    build_store(builder, l->invalid, index_at(0),
                boolean(false)); /* so that it calls its externs */
    Scalar faulty = build_load(builder, shown, index_at(0));
    lower_variant(l, build_binary(builder, OP_MAX, faulty, index_at(VARIANT_FIRST)), lower_sample);
}

void lower_variants(Lowering *l, void (*lower_sample)(Lowering *)) {
    Builder *builder = l->builder;
    l->variants = variants_new(l);
    build_store(builder, l->variants->cursor, index_at(0), index_at(0));
    draw_pairs(l, l->form->builder->root);
    seed_sides(l, l->form->builder->root, false);
    if (l->first_fault) {
        replay_variants(l, lower_sample);
        return;
    }
    Each others = each_of(builder, l->form->factors.count + 1);
    others.unrolled = others.count * l->form->builder->cost <= MOST_WRITTEN_COST;
    while (each_next(&others)) {
        Scalar variant = build_binary(builder, OP_ADD, others.index, index_at(VARIANT_SECOND));
        lower_variant(l, variant, lower_sample);
    }
    lower_variant(l, index_at(VARIANT_FIRST), lower_sample);
}
