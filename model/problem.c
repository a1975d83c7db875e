#include "model/problem.h"

#include <float.h>
#include <math.h>

#include "model/coordinates.h"
#include "model/flatten.h"
#include "model/margins.h"

static void add_targets(Form *form, const OutputRun *run) {
    Context *context = form->builder->context;
    Problem *problem = &form->problem;
    const Output *outputs = &form->outputs.items[run->first];
    bool seeks = form->method == METHOD_RARE;
    uint32_t given = seeks ? gate_of_value(form->margins, run->given, true) : NO_GATE;
    Target target = {.random = outputs->random,
                     .event = outputs->yes_value != 0,
                     .gate = NO_GATE,
                     .opposite = NO_GATE};
    if (seeks && target.event) {
        uint32_t own = gate_of_value(form->margins, run->value, true);
        target.gate = gate_of_both(form->margins, given, own);
        target.reversible = !has_value(run->given);
    }
    if (target.reversible) {
        target.opposite = gate_of_value(form->margins, run->value, false);
    }
    for (uint32_t i = 0; i < size_of(shape_of(run->value)); i++) {
        target.name = format_text(context, "`%s`", outputs[i].name);
        problem->targets[run->first + i] = target;
    }
    for (uint32_t i = 0; run->counts_given && i < size_of(shape_of(run->given)); i++) {
        problem->targets[form->outputs.count + outputs[i].condition - 1] = (Target){
            .name = format_text(context, "the condition of `%s`", outputs[i].name),
            .random = true,
            .event = true,
            .gate = given,
        };
    }
}

static void list_inputs(Form *form) {
    Context *context = form->builder->context;
    LIST(const char *) names = {};
    for (uint32_t i = 0; i < form->variables.count; i++) {
        const Named *input = &form->variables.items[i];
        Shape shape = shape_of(input->value);
        if (input->role == ROLE_INPUT && names.count + size_of(shape) <= MOST_COORDINATES) {
            APPEND(context, form->failure_inputs, input->value);
            for (uint32_t k = 0; k < size_of(shape); k++) {
                APPEND(context, names, element_name(context, input->name, shape, k));
            }
        }
    }
    form->problem.inputs = names.items;
    form->problem.input_count = names.count;
}

static void require_event(const Form *form) {
    for (uint32_t i = 0; i < form->problem.target_count; i++) {
        if (form->problem.targets[i].event) {
            return;
        }
    }
    fault(form->builder->context, (Place){},
          "\"rare\" needs an event to seek: an output such as `output failure = load > strength`, "
          "or a condition after `given`");
}

void pose_problem(Form *form) {
    Context *context = form->builder->context;
    if (form->outputs.count > MOST_WEIGHTED_OUTPUTS) {
        fault(context, (Place){}, "\"%s\" takes up to %d outputs, and the model has %u",
              method_name(form->method), MOST_WEIGHTED_OUTPUTS, form->outputs.count);
    }
    form->coordinates = number_coordinates(form);
    form->margins = margins_new(form);
    Problem *problem = &form->problem;
    problem->method = form->method;
    problem->dimensions = coordinate_count(form->coordinates);
    problem->target_count = form->outputs.count + form->condition_count;
    problem->targets = NEW(context, Target, problem->target_count);
    for (uint32_t i = 0; i < form->runs.count; i++) {
        add_targets(form, &form->runs.items[i]);
    }
    problem->gates = form->margins->gates.items;
    problem->gate_count = form->margins->gates.count;
    problem->leaf_count = form->margins->leaves.count;
    form->dimensions = problem->dimensions;
    if (form->method == METHOD_RARE) {
        require_event(form);
        list_inputs(form);
        form->dimensions++; /* one more picks the component */
    }
}

static Scalar side_of(Lowering *l, Scalar side) {
    return build_convert(l->builder, TYPE_F64, lowered_value(l, scalar_value(side)).scalar);
}

/* In a loop, the turn that comes nearest counts. */
void round_watch(Lowering *l, const Node *node) {
    Builder *builder = l->builder;
    for (uint32_t i = 0; i < l->form->margins->leaves.count; i++) {
        const Leaf *leaf = &l->form->margins->leaves.items[i];
        if (leaf->at != node) {
            continue;
        }
        Scalar left = side_of(l, leaf->left);
        Scalar right = side_of(l, leaf->right);
        Scalar holds = build_binary(builder, leaf->op, left, right);
        Scalar gap = build_unary(builder, OP_ABS, build_binary(builder, OP_SUB, left, right));
        gap = build_binary(builder, OP_MAX, gap, real(DBL_MIN));
        gap = build_select(builder, leaf->wanted ? holds : build_not(builder, holds), real(0), gap);
        Scalar earlier = build_load(builder, l->shortfalls, index_at(i));
        build_store(builder, l->shortfalls, index_at(i),
                    build_binary(builder, OP_MIN, earlier, gap));
    }
}

static void forget_shortfalls(Lowering *l) {
    for (Each each = each_of(l->builder, l->shortfalls->length); each_next(&each);) {
        build_store(l->builder, l->shortfalls, each.index, real(NAN));
    }
}

typedef struct {
    Builder *builder;
    Scalar first_cell;
} Row;

static void put_cell(Row row, uint32_t column, Scalar position, Scalar value) {
    Scalar cell = build_binary(row.builder, OP_ADD, position, index_at(column));
    cell = build_binary(row.builder, OP_ADD, row.first_cell, cell);
    build_effect(row.builder, OP_TALLY, BANK_PILOT, cell,
                 build_convert(row.builder, TYPE_F64, value));
}

/* Returns the column after them. */
static uint32_t put_cells(Row row, uint32_t column, Value values) {
    for (Each each = each_of(row.builder, size_of(shape_of(values))); each_next(&each);) {
        put_cell(row, column, each.index, element_of(row.builder, values, each.index));
    }
    return column + size_of(shape_of(values));
}

static void put_targets(Lowering *l, Row row, const OutputRun *run) {
    const Output *first = &l->form->outputs.items[run->first];
    Value values = lowered_value(l, run->value);
    for (Each each = each_of(l->builder, size_of(shape_of(values))); each_next(&each);) {
        Scalar value = as_number(l->builder, element_of(l->builder, values, each.index));
        Scalar counts = lowered_given(l, run->given, each.index);
        Scalar otherwise = real(first->yes_value != 0 ? 0 : NAN);
        put_cell(row, run->first, each.index, build_select(l->builder, counts, value, otherwise));
    }
    if (run->counts_given) {
        put_cells(row, l->form->outputs.count + first->condition - 1, lowered_value(l, run->given));
    }
}

static void record_row(Lowering *l, void *argument [[maybe_unused]]) {
    Builder *builder = l->builder;
    const Form *form = l->form;
    Scalar point = build_convert(builder, TYPE_I32, sample_number(l));
    Scalar columns = index_at(round_columns(&form->problem, l->round));
    Row row = {builder, build_binary(builder, OP_MUL, point, columns)};
    begin_if(builder, build_not(builder, sample_is_invalid(l)));
    for (uint32_t i = 0; i < form->runs.count; i++) {
        put_targets(l, row, &form->runs.items[i]);
    }
    uint32_t column = form->problem.target_count;
    for (uint32_t i = 0; l->round->shows_inputs && i < form->failure_inputs.count; i++) {
        column = put_cells(row, column, lowered_value(l, form->failure_inputs.items[i]));
    }
    if (l->shortfalls) {
        Tensor leaves = {vector_shape(l->shortfalls->length), .storage = l->shortfalls};
        put_cells(row, column, tensor_value(&leaves));
    }
    end_region(builder);
    if (l->shortfalls) {
        forget_shortfalls(l);
    }
}

Program *round_program(Lowering *l, uint32_t stream_length) {
    if (!l->round->shows_inputs && l->form->problem.leaf_count > 0) {
        l->shortfalls = new_local(l->builder, TYPE_F64, l->form->problem.leaf_count);
        carry_local(l->shortfalls);
        forget_shortfalls(l);
    }
    lower_stream(l, stream_length, record_row, nullptr);
    uint32_t cells = l->round->count * round_columns(&l->form->problem, l->round);
    return flatten(l->builder, stream_length, &(Bank){CELL_MIN, cells}, 1);
}
