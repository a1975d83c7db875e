#include "model/filter.h"

#include <math.h>

#include "model/maths.h"
#include "model/ops.h"
#include "model/sketch.h"

enum {
    LEAST_SAVING = 12,  /* in the units of op_info */
    MOST_SAVING = 1000, /* the sample is compiled twice */
    COST_OF_DOUBT = 4,
    PROBES = 32,
    /* If no probe comes within so many margins of a tie, about one sample in 4,000 is in doubt. */
    CLEARANCE = 128,
};

struct Filter {
    NodeList results; /* the truth values that the tally takes */
    NodeList nodes;   /* all that those need, in order */
    double *errors;   /* by node of the form, like the next */
    Scalar *values;   /* sketches; before that, a probe's constants */
};

static bool add_result(Context *context, Filter *filter, Value value) {
    if (value.tensor) {
        return false;
    }
    Node *node = value.scalar.node;
    if (node) {
        APPEND(context, filter->results, node);
    }
    return !node || range_contains(range_of_type(TYPE_BOOL), node->range);
}

static bool find_results(Context *context, const Form *form, Filter *filter) {
    for (uint32_t i = 0; i < form->runs.count; i++) {
        if (!add_result(context, filter, form->runs.items[i].value) ||
            !add_result(context, filter, form->runs.items[i].given)) {
            return false;
        }
    }
    return true;
}

static bool can_tie(const Node *node) {
    return is_comparison(node->op) || node->op == OP_FLOOR;
}

/* A uniform costs as much as its sketch. A draw with none is made in full, and then rounded. */
static int saving_of(const Node *node) {
    int cost = (int)cost_of(node);
    if (node->op != OP_DRAW) {
        return can_tie(node) ? -COST_OF_DOUBT : cost;
    }
    if (node->immediate == DRAW_UNIFORM) {
        return 0;
    }
    return draw_has_sketch(node->immediate) ? cost : -cost / 2;
}

/* False if little would be saved, as when a check needs f64 values in every sample. */
static bool find_nodes(Context *context, const Form *form, Filter *filter) {
    NodeList all = form->builder->root->nodes;
    bool *is_needed = NEW(context, bool, form->builder->node_count);
    for (uint32_t i = 0; i < filter->results.count; i++) {
        is_needed[filter->results.items[i]->id] = true;
    }
    for (uint32_t i = all.count; i-- > 0;) {
        const Node *node = all.items[i];
        if (node->body || node->op == OP_EXTERN ||
            (node->op == OP_CHECK && range_of(node->operands[0]).low < 1)) {
            return false;
        }
        for (int k = 0; k < 3 && is_needed[node->id]; k++) {
            if (node->operands[k].node) {
                is_needed[node->operands[k].node->id] = true;
            }
        }
    }
    int64_t saving = 0;
    for (uint32_t i = 0; i < all.count; i++) {
        if (is_needed[all.items[i]->id]) {
            APPEND(context, filter->nodes, all.items[i]);
            saving += saving_of(all.items[i]);
        }
    }
    return saving >= LEAST_SAVING && saving <= MOST_SAVING;
}

static double error_of(const Filter *filter, Scalar value) {
    return value.node ? filter->errors[value.node->id] : sketch_error_of_constant(value);
}

static bool bound_errors(Filter *filter) {
    for (uint32_t i = 0; i < filter->nodes.count; i++) {
        const Node *node = filter->nodes.items[i];
        double errors[3];
        for (int k = 0; k < 3; k++) {
            errors[k] = error_of(filter, node->operands[k]);
        }
        filter->errors[node->id] = sketch_error(node, errors);
        if (!isfinite(filter->errors[node->id])) {
            return false;
        }
    }
    return true;
}

/* How far from a tie the node's sketch must be to be believed; 0 if it decides nothing inexact. The
   factor allows for the rounding of this and of the distance. */
static double margin_of(const Filter *filter, const Node *node) {
    if (!can_tie(node)) {
        return 0;
    }
    double error = error_of(filter, node->operands[0]) + error_of(filter, node->operands[1]);
    return error > 0 ? error * (1 + 0x1p-20) + 0x1p-126 : 0;
}

/* From the nearest operands for which the node would jump. */
static Scalar distance_from_tie(Builder *builder, const Node *node, const Scalar *operands) {
    Scalar tie = operands[1];
    if (node->op == OP_FLOOR) {
        Scalar raised =
            build_binary(builder, OP_ADD, operands[0], constant_of(operands[0].type, 0.5));
        tie = build_unary(builder, OP_FLOOR, raised);
    }
    return build_unary(builder, OP_ABS, build_binary(builder, OP_SUB, operands[0], tie));
}

static void fetch_operands(Builder *builder, const Filter *filter, const Node *node, Type real_type,
                           Scalar *operands) {
    for (int k = 0; k < 3; k++) {
        Scalar operand = node->operands[k];
        operands[k] = operand.node ? filter->values[operand.node->id] : operand;
        if (operands[k].type == TYPE_F64) {
            operands[k] = build_convert(builder, real_type, operands[k]);
        }
    }
}

static Scalar computed(Elaborator *e, const Node *node, Type real_type, const Scalar *operands) {
    Type type = node->type == TYPE_F64 ? real_type : node->type;
    if (node->op != OP_CALL) {
        return build(e->builder, node->op, type, operands[0], operands[1], operands[2]);
    }
    Mapping call = maths_mapping((int)node->immediate);
    return build_convert(e->builder, type, call.apply(e, operands, call.variant));
}

/* A value that such a draw might well have. */
static Scalar probe_draw(const Node *draw, uint64_t *state) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    double share = (double)(*state >> 12 | 1) * 0x1p-52;
    if (draw->immediate == DRAW_NORMAL) {
        return real(5 * share - 2.5);
    }
    return real(draw->immediate == DRAW_EXPONENTIAL ? 3 * share : share);
}

/* A bound that holds far out in the tails may be too wide for the usual sample. */
static bool is_doubt_rare(Builder *builder, Filter *filter) {
    Elaborator *e = elaborator_new(builder);
    uint64_t state = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        for (uint32_t i = 0; i < filter->nodes.count; i++) {
            const Node *node = filter->nodes.items[i];
            Scalar operands[3];
            fetch_operands(builder, filter, node, TYPE_F64, operands);
            double near = CLEARANCE * margin_of(filter, node);
            if (near > 0 && number_of(distance_from_tie(builder, node, operands)) < near) {
                return false;
            }
            filter->values[node->id] = node->op == OP_DRAW ? probe_draw(node, &state)
                                                           : computed(e, node, TYPE_F64, operands);
        }
    }
    return true;
}

Filter *filter_new(Lowering *l) {
    const Form *form = l->form;
    Context *context = l->builder->context;
    if (l->arithmetic != ARITHMETIC_MIXED || is_stratified(form->sampler) || form->real_count > 0 ||
        form->method != METHOD_PLAIN || form->studies_sensitivity) {
        return nullptr;
    }
    Filter *filter = NEW(context, Filter, 1);
    if (!find_results(context, form, filter) || !find_nodes(context, form, filter)) {
        return nullptr;
    }
    filter->errors = NEW(context, double, form->builder->node_count);
    filter->values = NEW(context, Scalar, form->builder->node_count);
    return bound_errors(filter) && is_doubt_rare(l->builder, filter) ? filter : nullptr;
}

static Scalar sketch_of(Lowering *l, const Node *node, Scalar *operands) {
    Builder *builder = l->builder;
    if (node->op == OP_DRAW) {
        return draw_sketch(&l->draws, l->values[node->id]);
    }
    if (node->op == OP_SQRT && range_of(operands[0]).low < 0) {
        operands[0] = build_binary(builder, OP_MAX, operands[0], constant_of(TYPE_F32, 0));
    }
    if (node->op != OP_CALL || !factors_of_power(node)) {
        return computed(l->e, node, TYPE_F32, operands);
    }
    Scalar power = operands[0];
    for (unsigned i = 1; i < factors_of_power(node); i++) {
        power = build_binary(builder, OP_MUL, power, operands[0]);
    }
    return power;
}

/* Returns whether the sample is in doubt. */
static Scalar build_sketches(Lowering *l, Filter *filter) {
    Builder *builder = l->builder;
    Scalar doubt = boolean(false);
    for (uint32_t i = 0; i < filter->nodes.count; i++) {
        const Node *node = filter->nodes.items[i];
        Scalar operands[3];
        fetch_operands(builder, filter, node, TYPE_F32, operands);
        if (margin_of(filter, node) > 0) {
            Scalar is_close =
                build_binary(builder, OP_LE, distance_from_tie(builder, node, operands),
                             constant_of(TYPE_F32, margin_of(filter, node)));
            doubt = build_binary(builder, OP_OR, doubt, is_close);
        }
        filter->values[node->id] = sketch_of(l, node, operands);
    }
    return doubt;
}

static Scalar as_truth(Lowering *l, Scalar value) {
    return truth_of(l->e, scalar_value(value), false).scalar;
}

void filter_sample(Lowering *l, Filter *filter) {
    Builder *builder = l->builder;
    const NodeList *results = &filter->results;
    Scalar doubt = build_sketches(l, filter);
    Storage **answers = NEW(builder->context, Storage *, results->count);
    for (uint32_t i = 0; i < results->count; i++) {
        answers[i] = new_local(builder, TYPE_BOOL, 1);
        Scalar quick = as_truth(l, filter->values[results->items[i]->id]);
        build_store(builder, answers[i], index_at(0), quick);
    }
    begin_if(builder, doubt);
    for (uint32_t i = 0; i < results->count; i++) {
        Scalar exact = as_truth(l, l->values[results->items[i]->id]);
        build_store(builder, answers[i], index_at(0), exact);
    }
    end_region(builder);
    for (uint32_t i = 0; i < results->count; i++) {
        Scalar answer = build_load(builder, answers[i], index_at(0));
        l->values[results->items[i]->id] = build_convert(builder, results->items[i]->type, answer);
    }
}
