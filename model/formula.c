#include "model/formula.h"

#include <string.h>

#include "model/analysis.h"
#include "model/evaluator.h"
#include "model/flatten.h"
#include "model/lower.h"
#include "model/parser.h"

static const Expr *parse_formula(Context *context, Module *module, const char *text) {
    Source *source = NEW(context, Source, 1);
    source->text = format_text(context, "%s", text);
    Parser parser = {
        .context = context,
        .token = tokenize(context, source),
        .module = module,
        .function = &module->main,
    };
    const Expr *expr = parse_expression(&parser);
    accept_token(&parser, TOKEN_NEWLINE);
    expect_token(&parser, TOKEN_END, "the end of the formula");
    return expr;
}

/* By definition; NULL for those that the last does not need. */
static const Expr **parse_needed(Context *context, Module *module, const Definition *definitions,
                                 size_t count) {
    const Expr **exprs = NEW(context, const Expr *, count);
    for (size_t i = count; i-- > 0;) {
        const char *name = normal_name(context, definitions[i].name);
        if (!name) {
            fault(context, (Place){}, "a name takes letters, digits and `_`, and is no keyword");
        }
        if (i == count - 1 || slot_named(&module->main, name)) {
            exprs[i] = parse_formula(context, module, definitions[i].text);
        }
    }
    return exprs;
}

static void claim_names(Context *context, Module *module, const Form *model) {
    for (uint32_t i = 0; i < model->constants.count; i++) {
        claim_slot(context, &module->main, model->constants.items[i].name);
    }
    for (uint32_t i = 0; i < model->declared.count; i++) {
        claim_slot(context, &module->main, model->declared.items[i].name);
    }
}

static Storage *table_of_means(Builder *builder, uint32_t count) {
    uint64_t *marks = NEW(builder->context, uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        marks[i] = MEAN_TO_COME;
    }
    Storage *table = new_table(builder, TYPE_F64, marks, count);
    table->range = range_of_type(TYPE_F64);
    table->written = true;
    return table;
}

static void assign_means(Elaborator *e, const Form *model) {
    Storage *table = table_of_means(e->builder, model->outputs.count);
    uint32_t output = 0;
    for (uint32_t i = 0; i < model->declared.count; i++) {
        const Named *declared = &model->declared.items[i];
        Shape shape = shape_of(declared->value);
        Tensor *means = tensor_new(e->context, shape, true);
        for (uint32_t k = 0; k < size_of(shape); k++) {
            means->items[k] = load_unfolded(e->builder, table, index_at(output++));
        }
        assign(e, slot_named(&e->model->main, declared->name),
               shape.rank > 0 ? tensor_value(means) : scalar_value(means->items[0]));
    }
}

static Elaborator *elaborator_beside(const Form *model, const Module *module) {
    Context *context = model->builder->context;
    Form *form = NEW(context, Form, 1);
    *form = (Form){
        .builder = builder_new(context),
        .arithmetic = ARITHMETIC_F64,
        .loop_limit = model->loop_limit,
    };
    form->builder->is_form = true;
    Elaborator *e = elaborator_new(form->builder);
    e->form = form;
    e->arithmetic = ARITHMETIC_F64;
    enter_module(e, module);
    for (uint32_t i = 0; i < model->constants.count; i++) {
        const Named *constant = &model->constants.items[i];
        assign(e, slot_named(&module->main, constant->name), constant->value);
    }
    assign_means(e, model);
    return e;
}

/* It would only be "not defined" otherwise, though the model plainly defines it. */
static void reject_variables(Elaborator *e, const Form *model, const Definition *definitions,
                             size_t count) {
    for (uint32_t i = 0; i < model->variables.count; i++) {
        const char *name = model->variables.items[i].name;
        uint32_t slot = slot_named(&e->model->main, name);
        bool is_missing = slot && variable_at(e, slot)->certainty == VARIABLE_UNSET;
        for (size_t k = 0; k < count; k++) {
            is_missing &= strcmp(definitions[k].name, name) != 0;
        }
        if (is_missing) {
            fault(e->context, (Place){},
                  "`%s` differs from sample to sample; to use its mean, add `output %s`", name,
                  name);
        }
    }
}

static bool draws_or_calls(const Region *region) {
    bool found = false;
    for (uint32_t i = 0; region && i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        found |= node->op == OP_DRAW || node->op == OP_EXTERN || draws_or_calls(node->body);
    }
    return found;
}

static void report_values(Lowering *l, void *argument) {
    Builder *builder = l->builder;
    Value values = lowered_value(l, *(const Value *)argument);
    begin_if(builder, build_not(builder, sample_is_invalid(l)));
    for (Each each = each_of(builder, size_of(shape_of(values))); each_next(&each);) {
        Scalar value = build_convert(builder, TYPE_F64, element_of(builder, values, each.index));
        build_effect(builder, OP_TALLY, 0, each.index, value);
    }
    end_region(builder);
}

static void finish(Elaborator *e, const char *name, Value value, Formula *formula) {
    Shape shape = shape_of(value);
    if (value.text || size_of(shape) > MOST_OUTPUTS) {
        REJECT(e, "a formula must give a number, or an array of up to %d", MOST_OUTPUTS);
    }
    if (draws_or_calls(e->builder->root)) {
        fault(e->context, (Place){}, "a formula can neither draw nor call an extern");
    }
    analyse(e);
    Lowering *lowering = lowering_new(e->context, e->form, ARITHMETIC_F64);
    lower_stream(lowering, 1, report_values, &value);
    g_autoptr(Program) program =
        flatten(lowering->builder, 1, &(Bank){CELL_SUM, size_of(shape)}, 1);
    formula->code = g_bytes_unref_to_data(program_encode(program), &formula->code_size);
    formula->value_count = size_of(shape);
    formula->values = g_new0(Output, size_of(shape));
    for (uint32_t i = 0; i < size_of(shape); i++) {
        formula->values[i].name = g_strdup(element_name(e->context, name, shape, i));
    }
}

void compile_formula(Form *model, const Definition *definitions, size_t count, Formula *formula) {
    Context *context = model->builder->context;
    Module *module = module_new(context);
    module->main.place = model->module->main.place;
    module->functions = model->module->functions;
    module->distributions = model->module->distributions;
    const Expr **exprs = parse_needed(context, module, definitions, count);
    claim_names(context, module, model);

    Elaborator *e = elaborator_beside(model, module);
    reject_variables(e, model, definitions, count);
    for (size_t i = 0; i + 1 < count; i++) {
        if (exprs[i]) {
            uint32_t slot = slot_named(&module->main, normal_name(context, definitions[i].name));
            assign(e, slot, evaluate_expression(e, exprs[i]));
        }
    }
    finish(e, definitions[count - 1].name, evaluate_expression(e, exprs[count - 1]), formula);
    for (uint32_t slot = FIRST_NAMED_SLOT; slot < module->main.names.count; slot++) {
        if (e->was_read[slot]) {
            note_param_used(model, name_at(e, slot));
        }
    }
}
