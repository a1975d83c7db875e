/* Builds the form again with draws, calls and checks written out. The builder now folds whatever
   the analysed ranges decide, which removes most checks and the special cases of maths functions.
 */
#include "model/lower.h"

#include "model/formula.h"
#include "model/maths.h"
#include "model/ops.h"
#include "model/problem.h"
#include "model/tilt.h"
#include "model/variants.h"

/* A larger loop is not worth writing twice to save half a draw. */
enum { MOST_DOUBLED_COST = 600 };

static void lower_region(Lowering *l, const Region *region);

static Scalar lowered(const Lowering *l, Scalar value) {
    return value.node ? l->values[value.node->id] : value;
}

static Scalar widened(const Lowering *l, Scalar value) {
    value = lowered(l, value);
    return value.type == TYPE_F32 ? build_convert(l->builder, TYPE_F64, value) : value;
}

Value lowered_value(Lowering *lowering, Value value) {
    if (!value.tensor || is_in_memory(value)) {
        value.scalar = widened(lowering, value.scalar);
        return value;
    }
    Tensor *listed = listed_copy(lowering->builder->context, value.tensor);
    for (uint32_t i = 0; i < size_of(listed->shape); i++) {
        listed->items[i] = widened(lowering, listed->items[i]);
    }
    return tensor_value(listed);
}

Scalar lowered_given(Lowering *lowering, Value given, Scalar position) {
    if (!has_value(given)) {
        return boolean(true);
    }
    Scalar element = element_of(lowering->builder, lowered_value(lowering, given), position);
    return truth_of(lowering->e, scalar_value(element), false).scalar; /* an array holds numbers */
}

Scalar sample_is_invalid(Lowering *lowering) {
    return build_load(lowering->builder, lowering->invalid, index_at(0));
}

static Scalar has_fault(Builder *builder, Storage *fault) {
    return build_binary(builder, OP_NE, build_load(builder, fault, index_at(0)), index_at(0));
}

static void store_if(Builder *builder, Scalar condition, Storage *local, Scalar value) {
    begin_if(builder, condition);
    build_store(builder, local, index_at(0), value);
    end_region(builder);
}

static void lower_check(Lowering *l, const Node *check, Scalar holds) {
    Builder *builder = l->builder;
    bool fatal = l->form->sites.items[check->immediate].fatal;
    if (is_number(holds, true) || (fatal && !can_run_out_of_turns(l->form))) {
        return;
    }
    Scalar fails = build_not(builder, holds);
    if (l->first_fault) {
        store_if(builder, fails, l->invalid, boolean(true));
        Storage *fault = fatal ? l->fatal_fault : l->first_fault;
        fails = build_binary(builder, OP_AND, fails, build_not(builder, has_fault(builder, fault)));
        store_if(builder, fails, fault, index_at((uint32_t)check->immediate + 1));
    } else if (fatal) {
        build_effect(builder, OP_FAIL, 0, fails, l->sample);
    } else {
        store_if(builder, fails, l->invalid, boolean(true));
    }
}

/* The user's code is spared a sample that is already invalid. */
static void lower_extern(Lowering *l, const Node *call) {
    Builder *builder = l->builder;
    carry_local(l->invalid);
    begin_if(builder, build_not(builder, sample_is_invalid(l)));
    build_extern(builder, extern_number_in(call->immediate), call->storage);
    end_region(builder);
}

static void lower_if(Lowering *l, const Node *node, Scalar condition) {
    Survey survey = survey_of(node->body);
    Draws outside = draws_enter(&l->draws, draws_in(&survey));
    if (!is_constant(condition)) {
        begin_if(l->builder, condition);
        lower_region(l, node->body);
        end_region(l->builder);
    } else if (condition.bits) {
        lower_region(l, node->body);
    }
    l->draws = outside;
}

/* Two turns at a time use both halves of a pair of draws. */
static uint32_t turns_at_a_time(const Lowering *l, const Survey *body, uint64_t turns) {
    bool is_small = body->cost <= MOST_DOUBLED_COST && !body->nested_draws;
    bool wastes = !l->form->studies_sensitivity && !l->tilt && draws_leave_half(&l->draws, body);
    return turns > 1 && is_small && wastes ? 2 : 1;
}

static Scalar turn_within(Builder *builder, Scalar pass, uint32_t stride, uint32_t offset) {
    Scalar first = build_binary(builder, OP_MUL, pass, index_at(stride));
    return build_binary(builder, OP_ADD, first, index_at(offset));
}

static void lower_turn(Lowering *l, const Node *loop, Scalar turn) {
    l->values[loop->id] = turn;
    lower_region(l, loop->body);
}

static void lower_loop(Lowering *l, const Node *loop) {
    Builder *builder = l->builder;
    Survey body = survey_of(loop->body);
    Draws outside = draws_enter(&l->draws, body.exits && draws_in(&body));
    uint32_t turns = (uint32_t)loop->immediate;
    uint32_t stride = turns_at_a_time(l, &body, turns);
    Scalar pass = begin_loop(builder, body.exits ? (turns + stride - 1) / stride : turns / stride);
    if (l->fatal_fault) {
        build_exit(builder, has_fault(builder, l->fatal_fault));
    }
    for (uint32_t offset = 0; offset < stride; offset++) {
        Scalar turn = turn_within(builder, pass, stride, offset);
        build_exit(builder, build_binary(builder, OP_LE, index_at(turns), turn));
        lower_turn(l, loop, turn);
    }
    end_region(builder);
    l->draws = outside;
    if (!body.exits && turns % stride != 0) {
        lower_turn(l, loop, index_at(turns - 1));
    }
}

Scalar sample_number(Lowering *l) {
    Builder *builder = l->builder;
    Scalar length = constant_bits(TYPE_I64, l->stream_length);
    Scalar first = build_binary(builder, OP_MUL, build_source(builder, OP_STREAM), length);
    return build_binary(builder, OP_ADD, first, build_convert(builder, TYPE_I64, l->sample));
}

/* Every recipe but the normals' is monotone in its words, so their complement mirrors the draw. */
static Scalar mirrored_draw(Lowering *l, DrawKind kind) {
    if (kind == DRAW_NORMAL) {
        return negate(l->e, scalar_value(draw_next(&l->draws, kind))).scalar;
    }
    l->draws.generator.complements = true;
    Scalar drawn = draw_next(&l->draws, kind);
    l->draws.generator.complements = false;
    return drawn;
}

static Scalar lower_value(Lowering *l, const Node *node, const Scalar *operands) {
    switch (node->op) {
    case OP_TABLE:
        if (is_constant(node->operands[0])) {
            return load_unfolded(l->builder, node->storage, operands[0]);
        }
        return build_load(l->builder, node->storage, operands[0]);
    case OP_LOAD:
        return build_load(l->builder, node->storage, operands[0]);
    case OP_DRAW:
        if (l->tilt) {
            return tilt_draw(l, node);
        }
        if (l->is_mirrored) {
            return mirrored_draw(l, node->immediate);
        }
        return l->variants ? variant_draw(l, node) : draw_next(&l->draws, node->immediate);
    case OP_STREAM:
        return sample_number(l);
    case OP_CALL: {
        Mapping call = maths_mapping((int)node->immediate);
        return build_convert(l->builder, node->type, call.apply(l->e, operands, call.variant));
    }
    default:
        return build(l->builder, node->op, node->type, operands[0], operands[1], operands[2]);
    }
}

static void lower_node(Lowering *l, const Node *node) {
    Scalar operands[3];
    for (int i = 0; i < 3; i++) {
        operands[i] = lowered(l, node->operands[i]);
    }
    switch (node->op) {
    case OP_STORE:
        build_store(l->builder, node->storage, operands[0], operands[1]);
        break;
    case OP_CHECK:
        lower_check(l, node, operands[0]);
        break;
    case OP_EXTERN:
        lower_extern(l, node);
        break;
    case OP_IF:
        lower_if(l, node, operands[0]);
        break;
    case OP_LOOP:
        lower_loop(l, node);
        break;
    case OP_EXIT:
        build_exit(l->builder, operands[0]);
        break;
    default:
        l->values[node->id] = narrowed(l->builder, lower_value(l, node, operands), node->range);
    }
    if (l->shortfalls) {
        round_watch(l, node);
    }
}

static void lower_region(Lowering *l, const Region *region) {
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        if (!region->nodes.items[i]->invariant) {
            lower_node(l, region->nodes.items[i]);
        }
    }
}

static void lower_sample(Lowering *l) {
    lower_region(l, l->form->builder->root);
}

static void lower_invariants(Lowering *l, const Region *root) {
    for (uint32_t i = 0; i < root->nodes.count; i++) {
        if (root->nodes.items[i]->invariant) {
            lower_node(l, root->nodes.items[i]);
        }
    }
}

Lowering *lowering_new(Context *context, const Form *form, Arithmetic arithmetic) {
    Lowering *l = NEW(context, Lowering, 1);
    l->form = form;
    l->builder = builder_new(context);
    l->builder->externs = form->builder->externs;
    l->e = elaborator_new(l->builder);
    l->arithmetic = arithmetic;
    l->weight = real(1);
    l->values = NEW(context, Scalar, form->builder->node_count);
    return l;
}

/* The two samples of an antithetic pair take their words from twin generators. */
static void turn_to_twin(Lowering *l, Draws *twin) {
    Draws kept = l->draws;
    l->draws = *twin;
    *twin = kept;
    l->is_mirrored = !l->is_mirrored;
}

void lower_stream(Lowering *lowering, uint32_t stream_length, void (*record)(Lowering *, void *),
                  void *argument) {
    Builder *builder = lowering->builder;
    const Region *sample = lowering->form->builder->root;
    Survey survey = survey_of(sample);
    lowering->draws = draws_begin(lowering->e, lowering->form, lowering->arithmetic, stream_length);
    lowering->stream_length = stream_length;
    lowering->tilt = tilt_begin(lowering);
    /* A circuit would need all of its parts twice. */
    bool suits_circuit = lowering->arithmetic == ARITHMETIC_FIXED;
    uint32_t stride = suits_circuit ? 1 : turns_at_a_time(lowering, &survey, stream_length);
    Draws twin = {};
    if (lowering->form->antithetic) {
        twin = draws_begin(lowering->e, lowering->form, lowering->arithmetic, stream_length);
        stride = MIN(2 * stride, stream_length);
    }
    lower_invariants(lowering, sample);
    Scalar length = build_source(builder, OP_LENGTH);
    Scalar pass = begin_loop(builder, stream_length / stride);
    for (uint32_t offset = 0; offset < stride; offset++) {
        lowering->sample = turn_within(builder, pass, stride, offset);
        build_exit(builder, build_binary(builder, OP_LE, length, lowering->sample));
        lowering->invalid = new_local(builder, TYPE_BOOL, 1);
        build_store(builder, lowering->invalid, index_at(0), boolean(false));
        if (lowering->draws.points) {
            points_start_sample(lowering->draws.points, lowering->sample, sample_number(lowering));
        }
        if (lowering->tilt) {
            tilt_start_sample(lowering);
        }
        if (lowering->form->studies_sensitivity) {
            lower_variants(lowering, lower_sample);
        } else {
            lower_sample(lowering);
        }
        record(lowering, argument);
        if (lowering->form->antithetic) {
            turn_to_twin(lowering, &twin);
        }
    }
    end_region(builder);
}
