#include "model/linear_model.h"

#include "model/linear.h"
#include "model/replay.h"

enum { FACTS, VALUES, SLOPES };

typedef struct {
    Context *context;
    ModelSpec spec;
    const Form *form;
    const Program *tracing;
} Compilation;

static void compile(void *argument) {
    Compilation *c = argument;
    c->form = form_of_model(c->context, &c->spec);
    Program *tracing = tracing_program(lowering_new(c->context, c->form, ARITHMETIC_F64), 1);
    c->tracing = adopt(c->context, tracing, (GDestroyNotify)program_free);
}

static void input_clear(void *data) {
    LinearInput *input = data;
    g_free(input->name);
    g_free(input->correlations);
    g_free(input->slopes);
}

static LinearInput trace_input(const Compilation *c, uint32_t number) {
    g_autoptr(Replay) replay = trace_sample(c->form, c->tracing, 0, number, nullptr, nullptr);
    const double *facts = replay->values[FACTS].values;
    return (LinearInput){
        .name = g_strdup(linear_name(c->form, (uint32_t)facts[FACT_NAME])),
        .estimate = facts[FACT_ESTIMATE],
        .uncertainty = facts[FACT_UNCERTAINTY],
        .degrees = facts[FACT_DEGREES],
        .correlations = g_memdup2(facts + FIRST_CORRELATION, number * sizeof(double)),
        .slopes = g_steal_pointer(&replay->values[SLOPES].values),
    };
}

static void number_namesakes(LinearInput *inputs, guint count) {
    for (guint i = 0; i < count; i++) {
        guint namesakes = 0;
        for (guint k = i + 1; k < count; k++) {
            namesakes += g_str_equal(inputs[k].name, inputs[i].name);
        }
        g_autofree char *name = g_strdup(inputs[i].name);
        for (guint k = i, number = 1; namesakes > 0 && k < count; k++) {
            if (g_str_equal(inputs[k].name, name)) {
                g_free(inputs[k].name);
                inputs[k].name = g_strdup_printf("%s[%u]", name, number++);
            }
        }
    }
}

/* Each input takes one more run along the same path. */
static bool can_afford_inputs(const Replay *replay, int64_t one_run, int64_t fuel) {
    return !(replay->values[FACTS].values[FACT_COUNT] * (double)one_run > (double)fuel);
}

LinearModel *linear_model_new(ModelSpec spec, int64_t fuel, Diagnostic *diagnostic) {
    g_autoptr(Context) context = context_new();
    spec.arithmetic = ARITHMETIC_F64;
    spec.linear = true;
    Compilation c = {context, .spec = spec};
    if (!context_run(context, compile, &c, diagnostic)) {
        return nullptr;
    }
    int64_t left = fuel;
    g_autoptr(Replay) replay = trace_sample(c.form, c.tracing, 0, 0, nullptr, &left);
    if (!replay || !can_afford_inputs(replay, fuel - left, fuel)) {
        *diagnostic = diagnostic_at((Place){}, "the model takes too long to compute");
        return nullptr;
    }
    if (replay->invalid || replay->out_of_turns) {
        *diagnostic = replay->cause;
        replay->cause = (Diagnostic){};
        return nullptr;
    }
    LinearModel *model = g_new(LinearModel, 1);
    model->values = g_steal_pointer(&replay->values[VALUES].values);
    model->inputs = g_array_new(false, false, sizeof(LinearInput));
    g_array_set_clear_func(model->inputs, input_clear);
    for (uint32_t i = 0; i < (uint32_t)replay->values[FACTS].values[FACT_COUNT]; i++) {
        LinearInput input = trace_input(&c, i);
        g_array_append_val(model->inputs, input);
    }
    number_namesakes(&g_array_index(model->inputs, LinearInput, 0), model->inputs->len);
    return model;
}

void linear_model_free(LinearModel *model) {
    g_array_unref(model->inputs);
    g_free(model->values);
    g_free(model);
}
