#include "model/model.h"

#include "model/formula.h"
#include "model/problem.h"
#include "model/replay.h"
#include "model/scatter.h"
#include "model/summary.h"
#include "model/tilt.h"
#include "model/variants.h"

/* In the units of op_info. A stream must outweigh the cost of seeding it and of its tallies. */
enum {
    STREAM_COST = 1 << 17,
    STREAM_COST_PER_OUTPUT = 1 << 14,
    STREAM_COST_PER_INVARIANT = 4,
    SUMMING_COST = 7,
    MIXTURE_COST = 150, /* of drawing from the proposal of `rare`, and of weighting */
    MIXTURE_COST_PER_DRAW = 30,
    PILOT_COST = 1 << 19,
    FEWEST_PILOT_SAMPLES = 16,
};

struct Model {
    Context *context;
    Form *form;
    Survey survey;
    uint32_t stream_length;
    uint32_t pilot_samples;
    Program *tracing[2]; /* before LATE_SAMPLE and from there on; made when first needed */
    Caller *caller;
    int64_t *fuel;
    const Round *round;
    const Proposal *proposal;
};

typedef struct {
    Model *model;
    const ModelSpec *spec;
} Compilation;

double model_sample_cost(const Model *model) {
    double cost = model->survey.cost + SUMMING_COST * (double)model->form->outputs.count;
    if (model->form->method == METHOD_RARE) {
        cost += MIXTURE_COST + MIXTURE_COST_PER_DRAW * model->form->problem.dimensions;
    }
    cost *=
        model->form->studies_sensitivity ? VARIANT_OF_FIRST_FACTOR + model->form->factors.count : 1;
    return cost;
}

/* The most samples, a power of two, that the budget pays for. */
static uint32_t samples_within(const Model *model, double budget, uint32_t fewest, uint32_t most) {
    if (model->form->builder->externs.count > 0) {
        return fewest; /* for all that the model says, one call may take an hour */
    }
    double cost = model_sample_cost(model);
    uint32_t samples = fewest;
    while (samples < most && 2 * samples * cost <= budget) {
        samples *= 2;
    }
    return samples;
}

static void choose_lengths(Model *model) {
    uint32_t sums = model->form->real_count;
    uint32_t indices = model->form->outputs.count * model->form->factors.count;
    double budget = STREAM_COST + STREAM_COST_PER_OUTPUT * (double)(sums + indices);
    budget += STREAM_COST_PER_INVARIANT * model->survey.invariant_cost;
    model->stream_length =
        samples_within(model, budget, model->form->antithetic ? 2 : 1, MOST_STREAM_LENGTH);
    model->pilot_samples =
        sums > 0 ? samples_within(model, PILOT_COST, FEWEST_PILOT_SAMPLES, MOST_PILOT_SAMPLES) : 0;
}

static void compile(void *argument) {
    const Compilation *compilation = argument;
    Model *model = compilation->model;
    model->form = form_of_model(model->context, compilation->spec);
    model->survey = survey_of(model->form->builder->root);
    choose_lengths(model);
}

Model *model_compile(const ModelSpec *spec, Diagnostic *diagnostic) {
    g_autoptr(Model) model = g_new0(Model, 1);
    model->context = context_new();
    Compilation compilation = {model, spec};
    bool compiled = context_run(model->context, compile, &compilation, diagnostic);
    return compiled ? g_steal_pointer(&model) : nullptr;
}

typedef struct {
    Context *context;
    const char *source;
    const Module *module;
} Parsing;

static void parse_only(void *argument) {
    Parsing *parsing = argument;
    parsing->module = module_of_model(parsing->context, &(ModelSpec){.source = parsing->source});
}

char **model_extern_names(const char *source) {
    g_autoptr(Context) context = context_new();
    g_auto(Diagnostic) diagnostic = {};
    Parsing parsing = {.context = context, .source = source};
    if (!context_run(context, parse_only, &parsing, &diagnostic)) {
        return nullptr;
    }
    char **names = g_new0(char *, parsing.module->externs.count + 1);
    for (uint32_t i = 0; i < parsing.module->externs.count; i++) {
        names[i] = g_strdup(parsing.module->externs.items[i]->name);
    }
    return names;
}

void model_free(Model *model) {
    if (!model) {
        return;
    }
    program_free(model->tracing[0]);
    program_free(model->tracing[1]);
    context_free(model->context);
    g_free(model);
}

const Output *model_outputs(const Model *model, size_t *count) {
    *count = model->form->outputs.count;
    return model->form->outputs.items;
}

const char *const *model_factors(const Model *model, uint32_t *count) {
    *count = model->form->factors.count;
    return model->form->factors.items;
}

const char *const *model_warnings(const Model *model) {
    return model->form->warnings.items;
}

Effort model_effort(const Model *model) {
    return context_effort(model->context);
}

uint64_t model_grid_points(const Model *model) {
    return model->form->grid_points;
}

uint32_t model_stream_length(const Model *model) {
    return model->stream_length;
}

uint32_t model_pilot_samples(const Model *model) {
    return model->pilot_samples;
}

void model_set_lengths(Model *model, uint32_t stream_length, uint32_t pilot_samples) {
    model->stream_length = stream_length;
    model->pilot_samples = pilot_samples;
}

const Problem *model_problem(const Model *model) {
    return &model->form->problem;
}

static void draw_from(Model *model, const Round *round, const Proposal *proposal) {
    g_clear_pointer(&model->tracing[0], program_free);
    g_clear_pointer(&model->tracing[1], program_free);
    model->round = round;
    model->proposal = proposal;
}

void model_set_round(Model *model, const Round *round) {
    draw_from(model, round, nullptr);
}

void model_set_proposal(Model *model, const Proposal *proposal) {
    draw_from(model, nullptr, proposal);
}

bool model_has_strata(const Model *model) {
    return tilt_has_strata(model->form);
}

bool model_variable_bounds(const Model *model, const char *name, double *least, double *greatest) {
    Value value = final_number(model->form, name);
    if (!has_value(value)) {
        return false;
    }
    *least = range_of_value(value).low;
    *greatest = range_of_value(value).high;
    return true;
}

typedef struct {
    Form *form;
    const Definition *definitions;
    size_t count;
    Formula *formula;
} Derivation;

static void derive(void *argument) {
    const Derivation *derivation = argument;
    compile_formula(derivation->form, derivation->definitions, derivation->count,
                    derivation->formula);
}

bool model_formula(Model *model, const Definition *definitions, size_t count, Formula *formula,
                   GError **error) {
    Derivation derivation = {model->form, definitions, count, formula};
    g_auto(Diagnostic) fault = {};
    if (context_run(model->context, derive, &derivation, &fault)) {
        return true;
    }
    g_autofree char *text = diagnostic_format(&fault);
    return error_set(error, ERROR_BAD_INPUT, "%s", text);
}

bool model_has_late_stage(const Model *model) {
    unsigned rounded_draws = 1U << DRAW_NORMAL | 1U << DRAW_EXPONENTIAL;
    return model->form->arithmetic == ARITHMETIC_MIXED && !is_stratified(model->form->sampler) &&
           (model->form->method == METHOD_RARE || draws_in(&model->survey) & rounded_draws);
}

typedef struct {
    const Model *model;
    Stage stage;
    const Layout *layout;
    bool traces;
    Context *context;
    Program *program;
} Request;

static void lower(void *argument) {
    Request *request = argument;
    const Model *model = request->model;
    Arithmetic arithmetic = request->stage == STAGE_LATE ? ARITHMETIC_F64 : model->form->arithmetic;
    Lowering *lowering = lowering_new(request->context, model->form, arithmetic);
    uint32_t length = model_stream_length(model);
    lowering->round = model->round;
    lowering->proposal = model->proposal;
    if (request->traces) {
        request->program = tracing_program(lowering, length);
    } else if (model->round) {
        request->program = round_program(lowering, length);
    } else if (request->stage == STAGE_PILOT) {
        request->program = pilot_program(lowering, length, model->pilot_samples, request->layout);
    } else {
        request->program = summing_program(lowering, length, request->layout);
    }
}

static Program *program_for(Request request, Diagnostic *diagnostic) {
    g_autoptr(Context) context = context_new();
    request.context = context;
    return context_run(context, lower, &request, diagnostic) ? request.program : nullptr;
}

Program *model_program(Model *model, Stage stage, const Layout *layout, Diagnostic *diagnostic) {
    return program_for((Request){model, stage, .layout = layout}, diagnostic);
}

static const Program *tracing_at(Model *model, uint64_t sample, Diagnostic *diagnostic) {
    bool is_late = sample >= LATE_SAMPLE && model_has_late_stage(model);
    Program **tracing = &model->tracing[is_late];
    if (!*tracing) {
        Request request = {model, is_late ? STAGE_LATE : STAGE_MAIN, .traces = true};
        *tracing = program_for(request, diagnostic);
    }
    return *tracing;
}

void model_set_caller(Model *model, Caller *caller) {
    model->caller = caller;
}

void model_set_fuel(Model *model, int64_t *fuel) {
    model->fuel = fuel;
}

Replay *model_replay(Model *model, uint64_t seed, uint64_t sample, Diagnostic *diagnostic) {
    const Program *tracing = tracing_at(model, sample, diagnostic);
    if (!tracing) {
        return nullptr;
    }
    Replay *replay = trace_sample(model->form, tracing, seed, sample, model->caller, model->fuel);
    if (!replay) {
        *diagnostic = diagnostic_at((Place){}, "the sample takes too long to replay");
    }
    return replay;
}

bool model_replay_range(Model *model, uint64_t seed, uint64_t first, uint64_t end,
                        const Onlooker *onlooker, Diagnostic *diagnostic) {
    while (first < end && !onlooker->has_had_enough(onlooker->data)) {
        const Program *tracing = tracing_at(model, first, diagnostic);
        if (!tracing) {
            return false;
        }
        uint64_t stop = MIN(end, (first | (tracing->stream_length - 1)) + 1);
        trace_range(model->form, tracing, seed, first, stop, onlooker);
        first = stop;
    }
    return true;
}
