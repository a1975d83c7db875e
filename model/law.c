#include "model/law.h"

#include "model/factors.h"
#include "model/linear.h"
#include "model/points.h"

bool draws_path(Law law) {
    return g_str_equal(law.distribution->name, "brownian");
}

Law law_at(Elaborator *e, Law law, Scalar position) {
    if (law.distribution->takes_vector) {
        return law;
    }
    uint32_t count = law.distribution->defaults.count;
    Value *arguments = NEW(e->context, Value, count);
    for (uint32_t i = 0; i < count; i++) {
        Scalar element = element_of(e->builder, law.arguments[i], position);
        arguments[i] = scalar_value(as_number(e->builder, element));
    }
    return (Law){law.distribution, arguments};
}

static Scalar apply_width(Elaborator *e, const Scalar *operands, int widens) {
    if (widens && operands[0].type == TYPE_F32) {
        return build_convert(e->builder, TYPE_F64, operands[0]);
    }
    return widens ? operands[0] : working_number(e, operands[0]);
}

/* Under `f32` a distribution still works in f64, until it says `working` or returns. */
static Value run_narrow_law(Elaborator *e, Law law) {
    uint32_t count = law.distribution->defaults.count;
    Value *arguments = NEW(e->context, Value, count);
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = map_in_f64(e, (Mapping){apply_width, true, .arity = 1}, &law.arguments[i]);
    }
    e->builder->is_narrow = false;
    Value drawn = run_function(e, law.distribution, arguments);
    e->builder->is_narrow = true;
    return map_elements(e, (Mapping){apply_width, false, .arity = 1}, &drawn);
}

static Value run_law(Elaborator *e, Law law, Value score) {
    if (is_linear(e)) {
        return linear_input(e, law);
    }
    e->score = score;
    Value drawn = e->builder->is_narrow ? run_narrow_law(e, law)
                                        : run_function(e, law.distribution, law.arguments);
    e->score = (Value){};
    return drawn;
}

static Scalar draw_at(Elaborator *e, Law law, Value scores, Scalar position) {
    Value score = scalar_value(element_of(e->builder, scores, position));
    return single_number(e, run_law(e, law_at(e, law, position), score), "a draw");
}

/* Arguments that are arrays give each element its own. */
static Shape shape_drawn(Elaborator *e, Law law, const Shape *wanted) {
    bool is_single = law.distribution->takes_vector && !draws_path(law);
    Shape shape = common_shape(e, law.arguments, is_single ? 0 : law.distribution->defaults.count);
    if (wanted && shape.rank > 0 && !same_shape(shape, *wanted)) {
        REJECT(e, "this draws %s, but an argument is %s", describe_shape(e->context, *wanted),
               describe_shape(e->context, shape));
    }
    return wanted ? *wanted : shape;
}

/* In a loop, such arguments would vary; but only a constant law can be fitted to its scores. */
static bool has_constant_rows(Law law) {
    bool has_array = false;
    for (uint32_t i = 0; i < law.distribution->defaults.count; i++) {
        has_array |= law.arguments[i].tensor && is_known(law.arguments[i]);
    }
    return has_array && !law.distribution->takes_vector;
}

/* A draw by inversion is long, and short code gets more lanes and compiles sooner. */
static bool is_better_in_a_loop(const Elaborator *e, Law law, uint32_t count) {
    return e->form && is_stratified(e->form->sampler) && count > 2 && !has_constant_rows(law);
}

Value draw_shaped(Elaborator *e, Law law, const Shape *wanted, Value scores) {
    Shape shape = shape_drawn(e, law, wanted);
    if (draws_path(law)) {
        return run_law(e, law, scores);
    }
    if (shape.rank == 0) {
        return scalar_value(draw_at(e, law, scores, index_at(0)));
    }
    Each each = each_of(e->builder, size_of(shape));
    each.unrolled &= !is_better_in_a_loop(e, law, each.count);
    each.unrolled |= has_value(scores) && has_constant_rows(law);
    Tensor *drawn = tensor_new(e->context, shape, each.unrolled);
    while (each_next(&each)) {
        put_element(e->builder, drawn, each.index, draw_at(e, law, scores, each.index));
    }
    return tensor_value(drawn);
}

static Value draw_factors(Elaborator *e, Law law, Shape shape) {
    const char *name = e->builder->factor;
    Tensor *drawn = tensor_new(e->context, shape, true);
    for (uint32_t i = 0; i < size_of(shape); i++) {
        e->builder->factor = element_name(e->context, name, shape, i);
        drawn->items[i] = draw_at(e, law, (Value){}, index_at(i));
    }
    return tensor_value(drawn);
}

static Value draw_whole(Elaborator *e, Law law, const Shape *wanted, Value scores) {
    Shape shape = shape_drawn(e, law, wanted);
    bool is_users_array = shape.rank > 0 && !e->frame->in_prelude && !has_value(scores);
    return is_users_array && splits_into_factors(e, law, shape)
               ? draw_factors(e, law, shape)
               : draw_shaped(e, law, wanted, scores);
}

void draw_variable(Elaborator *e, Origin *origin, const Shape *wanted, Value scores) {
    note_place(e, origin->place);
    origin->first_input = is_linear(e) ? linear_inputs_so_far(e) : (Scalar){};
    origin->nodes.first = e->builder->node_count;
    assign(e, origin->slot, draw_whole(e, origin->law, wanted, scores));
    origin->nodes.end = e->builder->node_count;
    origin->value = variable_at(e, origin->slot)->value;
    variable_at(e, origin->slot)->origin = origin;
}

static void retract_in(const Region *region, NodeSpan nodes) {
    for (uint32_t i = 0; region && i < region->nodes.count; i++) {
        Node *node = region->nodes.items[i];
        if (node->id < nodes.first || node->id >= nodes.end) {
            continue;
        }
        if (node->op == OP_DRAW) {
            node->op = OP_ABS;
            node->immediate = 0;
            node->operands[0] = real(0.5);
        }
        retract_in(node->body, nodes);
    }
}

void retract_draws(Elaborator *e, NodeSpan nodes) {
    for (const Region *region = e->builder->current; region; region = region->parent) {
        retract_in(region, nodes);
    }
}
