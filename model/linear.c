#include "model/linear.h"

#include <math.h>

#include "model/derivative.h"
#include "model/prelude.h"
#include "model/routine.h"

enum { FACT_LENGTH = FIRST_CORRELATION + MOST_LINEAR_INPUTS };

struct Linear {
    Scalar step;   /* a seed of 0, by which the chosen input lies off its estimate */
    Scalar chosen; /* i32 */
    Storage *count;
    Tensor *facts;
    LIST(const char *) names;
};

static void note_fact(Elaborator *e, Scalar place, Scalar value) {
    put_element(e->builder, e->form->linear->facts, place, value);
}

void start_linear(Elaborator *e, const Module *model) {
    if (model->externs.count > 0) {
        fault(e->context, model->externs.items[0]->place,
              "an extern cannot be differentiated; \"sensitivity\" gives a budget without slopes");
    }
    Builder *builder = e->builder;
    Linear *linear = e->form->linear = NEW(e->context, Linear, 1);
    linear->step = build_seed(e, "an input", 0);
    linear->chosen = build_convert(builder, TYPE_I32, build_source(builder, OP_STREAM));
    linear->count = new_local(builder, TYPE_I32, 1);
    build_store(builder, linear->count, index_at(0), index_at(0));
    carry_local(linear->count);
    linear->facts = tensor_new(e->context, vector_shape(FACT_LENGTH), false);
    copy_into(builder, linear->facts, scalar_value(real(0)));
}

Scalar linear_inputs_so_far(Elaborator *e) {
    return build_load(e->builder, e->form->linear->count, index_at(0));
}

static bool is_truncated(Law law) {
    uint32_t count = law.distribution->defaults.count;
    return slot_named(law.distribution, "lower") &&
           !(is_number(law.arguments[count - 2].scalar, -INFINITY) &&
             is_number(law.arguments[count - 1].scalar, INFINITY));
}

/* [estimate, standard uncertainty, degrees of freedom] */
static Value summary_of(Elaborator *e, Law law) {
    const Function *distribution = law.distribution;
    const char *name = format_text(e->context, "summary_of_%s_by_%s", distribution->name,
                                   distribution->names.items[FIRST_NAMED_SLOT]);
    const Function *closed_form = prelude_function(name);
    if (closed_form && !is_truncated(law)) {
        return run_function(e, closed_form, law.arguments);
    }
    if (draws_path(law) || !are_known(law.arguments, distribution->defaults.count)) {
        REJECT(e, "a `%s` draw like this has no fixed mean and standard deviation to go by",
               distribution->name);
    }
    const Moments *moments = moments_of_law(e, law);
    if (!moments) {
        REJECT(e, "the tails of this draw are too heavy for a standard deviation");
    }
    return constant_array(e, vector_shape(3), (double[]){moments->mean, moments->sd, INFINITY});
}

static uint32_t number_of_name(Elaborator *e, const char *name) {
    Linear *linear = e->form->linear;
    for (uint32_t i = 0; i < linear->names.count; i++) {
        if (g_str_equal(linear->names.items[i], name)) {
            return i;
        }
    }
    APPEND(e->context, linear->names, name);
    return linear->names.count - 1;
}

Value linear_input(Elaborator *e, Law law) {
    Builder *builder = e->builder;
    Linear *linear = e->form->linear;
    Value summary = summary_of(e, law);
    Scalar number = linear_inputs_so_far(e);
    require_turns(e, build_binary(builder, OP_LT, number, index_at(MOST_LINEAR_INPUTS)),
                  format_text(e->context, "this takes the model past the limit of %d inputs",
                              MOST_LINEAR_INPUTS));
    build_store(builder, linear->count, index_at(0),
                build_binary(builder, OP_ADD, number, index_at(1)));
    Scalar is_chosen = build_binary(builder, OP_EQ, number, linear->chosen);
    begin_if(builder, is_chosen);
    for (Fact fact = FACT_ESTIMATE; fact <= FACT_DEGREES; fact++) {
        note_fact(e, index_at(fact), element_of(builder, summary, index_at(fact)));
    }
    note_fact(e, index_at(FACT_NAME), real(number_of_name(e, builder->factor)));
    end_region(builder);
    Scalar estimate = element_of(builder, summary, index_at(FACT_ESTIMATE));
    Scalar offset = build_select(builder, is_chosen, linear->step, real(0));
    return scalar_value(build_binary(builder, OP_ADD, offset, estimate));
}

static Scalar number_of_member(Builder *builder, Member member) {
    return build_binary(builder, OP_ADD, member.origin->first_input, index_at(member.position));
}

/* The budget needs each pair once, so it is noted for the later of the two alone. */
static void note_correlation(Elaborator *e, const Link *link) {
    Builder *builder = e->builder;
    Scalar a = number_of_member(builder, link->a);
    Scalar b = number_of_member(builder, link->b);
    Scalar later = build_binary(builder, OP_MAX, a, b);
    Scalar earlier = build_binary(builder, OP_MIN, a, b);
    begin_if(builder, build_binary(builder, OP_EQ, later, e->form->linear->chosen));
    note_fact(e, build_binary(builder, OP_ADD, earlier, index_at(FIRST_CORRELATION)),
              link->correlation);
    end_region(builder);
}

void note_correlations(Elaborator *e, const Copula *copula) {
    if (copula->links.count > MOST_LINEAR_INPUTS * (MOST_LINEAR_INPUTS - 1) / 2) {
        REJECT(e, "this joins more than the limit of %d inputs", MOST_LINEAR_INPUTS);
    }
    for (uint32_t i = 0; i < copula->links.count; i++) {
        const Link *link = &copula->links.items[i];
        note_place(e, link->place);
        if (link->by_rank) {
            REJECT(e, "the law of propagation needs a Pearson correlation, not one by `rank=`");
        }
        note_correlation(e, link);
    }
}

static Value all_outputs(Elaborator *e) {
    Builder *builder = e->builder;
    const Form *form = e->form;
    uint32_t count = 0;
    for (uint32_t i = 0; i < form->declared.count; i++) {
        const Named *output = &form->declared.items[i];
        if (has_value(output->given)) {
            fault(e->context, (Place){},
                  "the output `%s` has a condition, which no slope can follow", output->name);
        }
        count += size_of(shape_of(output->value));
    }
    Tensor *all = tensor_new(e->context, vector_shape(count), false);
    uint32_t first = 0;
    for (uint32_t i = 0; i < form->declared.count; i++) {
        Value value = form->declared.items[i].value;
        Each each = each_of(builder, size_of(shape_of(value)));
        while (each_next(&each)) {
            put_element(builder, all, build_binary(builder, OP_ADD, each.index, index_at(first)),
                        element_of(builder, value, each.index));
        }
        first += each.count;
    }
    return tensor_value(all);
}

void finish_linear(Elaborator *e) {
    Form *form = e->form;
    note_fact(e, index_at(FACT_COUNT),
              build_convert(e->builder, TYPE_F64, linear_inputs_so_far(e)));
    Value values = all_outputs(e);
    Value slopes = local_derivative(e, values, form->linear->step);
    form->variables.count = form->declared.count = 0;
    APPEND(e->context, form->variables,
           (Named){.name = "facts", .value = tensor_value(form->linear->facts)});
    APPEND(e->context, form->declared, (Named){.name = "values", .value = values});
    APPEND(e->context, form->declared, (Named){.name = "slopes", .value = slopes});
    form->most_turns = INFINITY; /* which keeps the check on the number of inputs */
}

const char *linear_name(const Form *form, uint32_t number) {
    return form->linear->names.items[number];
}
