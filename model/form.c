/* From a model's text to its form. */
#include <math.h>
#include <string.h>

#include "model/analysis.h"
#include "model/complex.h"
#include "model/derivative.h"
#include "model/extern_call.h"
#include "model/factors.h"
#include "model/fixed.h"
#include "model/formula.h"
#include "model/inputs.h"
#include "model/invariant.h"
#include "model/linear.h"
#include "model/points.h"
#include "model/problem.h"

static const Source *source_of(Context *context, const ModelSpec *spec) {
    size_t length = strlen(spec->source);
    if (length > MOST_SOURCE_BYTES) {
        fault(context, (Place){}, "a model may have at most %d bytes of text", MOST_SOURCE_BYTES);
    }
    if (!g_utf8_validate(spec->source, -1, nullptr)) {
        fault(context, (Place){}, "the model's text is not UTF-8");
    }
    Source *source = NEW(context, Source, 1);
    *source =
        (Source){memcpy(NEW(context, char, length + 1), spec->source, length), spec->low_level};
    return source;
}

static uint32_t slot_of_param(Context *context, Function *main, const Param *param) {
    const char *name = normal_name(context, param->name);
    if (!name) {
        fault(context, (Place){},
              "the param `%s` has no usable name: that takes letters, digits and `_`, and is no "
              "keyword",
              (char *)adopt(context, g_strescape(param->name, nullptr), g_free));
    }
    return claim_slot(context, main, name);
}

static Value value_of_param(Context *context, const Param *param) {
    if (param->shape.rank == 0) {
        return scalar_value(real(param->values[0]));
    }
    Tensor *array = tensor_new(context, param->shape, true);
    for (uint32_t i = 0; i < size_of(param->shape); i++) {
        array->items[i] = real(param->values[i]);
    }
    return tensor_value(array);
}

void enter_module(Elaborator *e, const Module *module) {
    e->model = module;
    e->model_frame = NEW(e->context, Frame, 1);
    e->was_read = NEW(e->context, bool, module->main.names.count);
    e->was_drawn = NEW(e->context, bool, module->main.names.count);
    enter_frame(e, e->model_frame, &module->main, false);
    e->form->turns_left = new_local(e->builder, TYPE_I32, 1);
    build_store(e->builder, e->form->turns_left, index_at(0), index_at(e->form->loop_limit));
    carry_local(e->form->turns_left);
}

static const char *unused_warning(Context *context, const char *param) {
    return format_text(context, "the param `%s` is not used", param);
}

void note_param_used(Form *form, const char *name) {
    const char *warning = unused_warning(form->builder->context, name);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < form->warnings.count; i++) {
        form->warnings.items[kept] = form->warnings.items[i];
        kept += g_strcmp0(form->warnings.items[i], warning) != 0;
    }
    form->warnings.count = kept;
}

static void run_model(Elaborator *e, Module *module, const ModelSpec *spec) {
    uint32_t *slots = NEW(e->context, uint32_t, spec->param_count);
    for (size_t i = 0; i < spec->param_count; i++) {
        slots[i] = slot_of_param(e->context, &module->main, &spec->params[i]);
    }
    enter_module(e, module);
    find_derivatives(e, module);
    for (size_t i = 0; i < spec->param_count; i++) {
        if (variable_at(e, slots[i])->certainty != VARIABLE_UNSET) {
            fault(e->context, (Place){}, "two params are named `%s`", name_at(e, slots[i]));
        }
        Value constant = value_of_param(e->context, &spec->params[i]);
        APPEND(e->context, e->form->constants, (Named){name_at(e, slots[i]), .value = constant});
        assign(e, slots[i], seeded_param(e, name_at(e, slots[i]), constant));
    }

    run_block(e, module->main.body);
    for (size_t i = 0; i < spec->param_count; i++) {
        if (!e->was_read[slots[i]]) {
            APPEND(e->context, e->form->warnings, unused_warning(e->context, name_at(e, slots[i])));
        }
    }
}

static void list_variables(Elaborator *e) {
    Form *form = e->form;
    GHashTable *outputs = new_map(e->context, g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < form->declared.count; i++) {
        g_hash_table_add(outputs, (void *)form->declared.items[i].name);
    }
    for (uint32_t slot = FIRST_NAMED_SLOT; slot < e->model->main.names.count; slot++) {
        const Variable *variable = variable_at(e, slot);
        Named named = {name_at(e, slot), ROLE_INPUT,
                       .value = as_pairs(e->context, variable->value)};
        if (!e->was_drawn[slot]) {
            named.role = ROLE_VARIABLE;
        }
        if (variable->certainty == VARIABLE_SET && is_known(named.value)) {
            APPEND(e->context, form->constants, named);
        }
        bool is_data = named.value.tensor && is_known(named.value) &&
                       size_of(shape_of(named.value)) > SHORT_ARRAY;
        bool is_shown =
            e->was_drawn[slot] || !(is_data || g_hash_table_contains(outputs, named.name));
        if (variable->certainty == VARIABLE_SET && !named.value.text && is_shown) {
            APPEND(e->context, form->variables, named);
        }
    }
}

static bool is_zero_or_one(Range range) {
    return range.whole && !range.nan && range.low >= 0 && range.high <= 1;
}

/* If the value is zero or one constant, returns that, and narrows the value to what decides it. */
static double yes_value_of(Builder *builder, Scalar *value) {
    const Node *node = value->node;
    if (!node || is_zero_or_one(node->range)) {
        return node != nullptr;
    }
    const Scalar *operands = node->operands;
    if ((node->op == OP_MUL || node->op == OP_DIV) && is_constant(operands[1])) {
        *value = operands[0];
        double inner = yes_value_of(builder, value);
        return node->op == OP_MUL ? inner * number_of(operands[1]) : inner / number_of(operands[1]);
    }
    if (node->op == OP_SELECT && is_constant(operands[1]) && is_number(operands[2], 0)) {
        *value = operands[0];
        return number_of(operands[1]);
    }
    if (node->op == OP_SELECT && is_number(operands[1], 0) && is_constant(operands[2])) {
        *value = build_not(builder, operands[0]);
        return number_of(operands[2]);
    }
    return 0;
}

/* The number of the run's first condition, or 0 if it has none. */
static uint32_t number_condition(Form *form, OutputRun *run) {
    if (!has_value(run->given)) {
        return 0;
    }
    for (const OutputRun *earlier = form->runs.items; earlier < run; earlier++) {
        if (same_value(earlier->given, run->given)) {
            return form->outputs.items[earlier->first].condition;
        }
    }
    uint32_t first = form->condition_count + 1;
    form->condition_count += size_of(shape_of(run->given));
    run->counts_given = true;
    return first;
}

static void add_run(Form *form, const Named *declared, uint32_t position, Value value,
                    Value given) {
    Context *context = form->builder->context;
    Range range = range_of_value(value);
    Output output = {.random = is_random(value), .least = range.low, .greatest = range.high};
    Value decider = value;
    double yes =
        value.tensor ? is_zero_or_one(range) : yes_value_of(form->builder, &decider.scalar);
    if (output.random && isnormal(yes)) {
        output.yes_no = form->method == METHOD_PLAIN; /* a weighted yes is any number */
        output.yes_value = yes;
        value = output.yes_no ? decider : value;
    }
    APPEND(context, form->runs, (OutputRun){value, .first = form->outputs.count, .given = given});
    output.condition = number_condition(form, &form->runs.items[form->runs.count - 1]);
    for (uint32_t i = 0; i < size_of(shape_of(value)); i++) {
        output.name =
            element_name(context, declared->name, shape_of(declared->value), position + i);
        output.slot = output.yes_no ? form->yes_no_count++ : form->real_count++;
        APPEND(context, form->outputs, output);
        output.condition += given.tensor != nullptr;
    }
}

static void list_outputs(Form *form) {
    for (uint32_t i = 0; i < form->declared.count; i++) {
        const Named *declared = &form->declared.items[i];
        if (is_in_memory(declared->value)) {
            add_run(form, declared, 0, declared->value, declared->given);
            continue;
        }
        for (uint32_t k = 0; k < size_of(shape_of(declared->value)); k++) {
            Scalar element = element_of(form->builder, declared->value, index_at(k));
            Scalar given = element_of(form->builder, declared->given, index_at(k));
            add_run(form, declared, k, scalar_value(element), scalar_value(given));
        }
    }
}

Module *module_of_model(Context *context, const ModelSpec *spec) {
    Module *module = module_new(context);
    parse(context, source_of(context, spec), module);
    return module;
}

Form *form_of_model(Context *context, const ModelSpec *spec) {
    Module *module = module_of_model(context, spec);
    Form *form = NEW(context, Form, 1);
    *form = (Form){
        .builder = builder_new(context),
        .arithmetic = spec->arithmetic,
        .sampler = spec->sampler,
        .method = spec->method,
        .replicates = spec->replicates ?: 1,
        .module = module,
        .antithetic = spec->antithetic,
        .skip_invalid = spec->skip_invalid,
        .studies_sensitivity = spec->sensitivity && !spec->inputs_as_outputs,
        .loop_limit = spec->loop_limit ?: DEFAULT_LOOP_LIMIT,
    };
    form->builder->is_form = true;
    form->builder->merges_roundings =
        spec->arithmetic == ARITHMETIC_MIXED && spec->sampler != SAMPLER_GRID;
    form->builder->keeps_order = spec->arithmetic == ARITHMETIC_FIXED;
    form->builder->is_narrow = spec->arithmetic == ARITHMETIC_F32;
    Elaborator *e = elaborator_new(form->builder);
    e->form = form;
    e->arithmetic = spec->arithmetic;
    if (spec->inputs_as_outputs) {
        start_noting_inputs(e);
    } else {
        declare_externs(e, module, spec->extern_seconds ?: DEFAULT_EXTERN_SECONDS);
    }
    if (spec->linear) {
        start_linear(e, module);
    }
    run_model(e, module, spec);
    if (form->declared.count == 0) {
        fault(context, (Place){}, "the model has no output; add a line such as `output y = ...`");
    }
    list_variables(e);
    if (spec->inputs_as_outputs) {
        declare_inputs_instead(e);
    }
    if (spec->linear) {
        finish_linear(e);
    }
    analyse(e);
    list_outputs(form);
    if (form->studies_sensitivity) {
        list_factors(form);
    }
    fit_points(form, spec);
    if (form->method != METHOD_PLAIN) {
        pose_problem(form);
    }
    if (spec->arithmetic == ARITHMETIC_FIXED) {
        make_fixed(form, spec->fraction_bits ?: DEFAULT_FRACTION_BITS);
    }
    mark_invariants(form);
    APPEND(context, form->warnings, nullptr);
    return form;
}
