#include "proto/plan.h"

#include "base/bytes.h"
#include "base/suggest.h"
#include "tally/pivot.h"

enum { PLAN_FORMAT = 1, STAGE_COUNT = STAGE_LATE + 1, SCALE_BIAS = 1022 };

struct Plan {
    Model *model; /* until the plan is ready */
    uint32_t numerics;
    uint32_t pilot_samples;
    uint32_t stream_length;
    Output *outputs;
    size_t output_count;
    char **warnings;
    GBytes *programs[STAGE_COUNT]; /* NULL for a stage that it does not have now */
    Bank *banks[STAGE_COUNT];
    size_t bank_counts[STAGE_COUNT];
};

static void keep_banks(Plan *plan, Stage stage, const Program *program) {
    plan->stream_length = program->stream_length;
    plan->banks[stage] = g_memdup2(program->banks, program->bank_count * sizeof(Bank));
    plan->bank_counts[stage] = program->bank_count;
}

static bool build_stage(Plan *plan, Stage stage, Diagnostic *diagnostic) {
    const Output *outputs = stage == STAGE_PILOT ? NULL : plan->outputs;
    g_autoptr(Program) program = model_program(plan->model, stage, outputs, diagnostic);
    if (!program) {
        return false;
    }
    keep_banks(plan, stage, program);
    plan->programs[stage] = program_encode(program);
    return true;
}

Model *plan_compile_model(const Job *job, Diagnostic *diagnostic) {
    ModelSpec spec = {
        .source = job->source,
        .params = job->params,
        .param_count = job->param_count,
        .arithmetic = job->arithmetic,
        .skip_invalid = job->skip_invalid,
        .loop_limit = job->loop_limit,
    };
    return model_compile(&spec, diagnostic);
}

static void refuse_reference(const Plan *plan, const char *name, Diagnostic *diagnostic) {
    g_autofree char *element = g_strconcat(name, "[", NULL);
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < plan->output_count; i++) {
        if (g_str_has_prefix(plan->outputs[i].name, element)) {
            suggestion.nearest = plan->outputs[i].name;
            break;
        }
        suggestion_offer(&suggestion, plan->outputs[i].name);
    }
    g_autofree char *quoted = value_quote(name);
    g_autofree char *hint = value_hint(suggestion.nearest);
    *diagnostic = (Diagnostic){
        .message = g_strdup_printf("\"reference\" names %s, which is no output%s", quoted, hint),
        .excerpt = g_strdup(""),
    };
}

static bool check_references(const Plan *plan, const Job *job, Diagnostic *diagnostic) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < plan->output_count; i++) {
        g_hash_table_add(names, plan->outputs[i].name);
    }
    for (size_t i = 0; i < job->reference_count; i++) {
        if (!g_hash_table_contains(names, job->references[i].output)) {
            refuse_reference(plan, job->references[i].output, diagnostic);
            return false;
        }
    }
    return true;
}

static Plan *plan_of_model(Model *model) {
    Plan *plan = g_new0(Plan, 1);
    plan->model = model;
    plan->numerics = NUMERICS;
    plan->pilot_samples = model_pilot_samples(model);
    plan->warnings = g_strdupv((char **)model_warnings(model));
    const Output *outputs = model_outputs(model, &plan->output_count);
    plan->outputs = g_new(Output, plan->output_count);
    for (size_t i = 0; i < plan->output_count; i++) {
        plan->outputs[i] = outputs[i];
        plan->outputs[i].name = g_strdup(outputs[i].name);
    }
    return plan;
}

static Plan *compile(const Job *job, bool piloted, Diagnostic *diagnostic) {
    Model *model = plan_compile_model(job, diagnostic);
    if (!model) {
        return NULL;
    }
    g_autoptr(Plan) plan = plan_of_model(model);
    if (!check_references(plan, job, diagnostic)) {
        return NULL;
    }
    bool built = piloted && plan->pilot_samples > 0 ? build_stage(plan, STAGE_PILOT, diagnostic)
                                                    : plan_take_pilot(plan, NULL, diagnostic);
    return built ? g_steal_pointer(&plan) : NULL;
}

Plan *plan_compile(const Job *job, Diagnostic *diagnostic) {
    return compile(job, true, diagnostic);
}

Plan *plan_compile_unpiloted(const Job *job, Diagnostic *diagnostic) {
    return compile(job, false, diagnostic);
}

bool plan_take_pilot(Plan *plan, const Tally *pilot, Diagnostic *diagnostic) {
    for (size_t i = 0; i < plan->output_count; i++) {
        pivot_choose(&plan->outputs[i], pilot, pilot ? plan->pilot_samples : 0);
    }
    if (!build_stage(plan, STAGE_MAIN, diagnostic)) {
        return false;
    }
    if (model_has_late_stage(plan->model) && !build_stage(plan, STAGE_LATE, diagnostic)) {
        return false;
    }
    g_clear_pointer(&plan->model, model_free);
    g_clear_pointer(&plan->programs[STAGE_PILOT], g_bytes_unref);
    return true;
}

void plan_free(Plan *plan) {
    if (!plan) {
        return;
    }
    for (size_t i = 0; i < plan->output_count; i++) {
        g_free(plan->outputs[i].name);
    }
    for (size_t stage = 0; stage < STAGE_COUNT; stage++) {
        g_bytes_unref(plan->programs[stage]);
        g_free(plan->banks[stage]);
    }
    g_clear_pointer(&plan->model, model_free);
    g_strfreev(plan->warnings);
    g_free(plan->outputs);
    g_free(plan);
}

bool plan_is_ready(const Plan *plan) {
    return !plan->model;
}

uint32_t plan_pilot_samples(const Plan *plan) {
    return plan->pilot_samples;
}

uint32_t plan_stream_length(const Plan *plan) {
    return plan->stream_length;
}

Stage plan_stage_at(const Plan *plan, uint64_t sample) {
    return sample >= LATE_SAMPLE && plan->programs[STAGE_LATE] ? STAGE_LATE : STAGE_MAIN;
}

GBytes *plan_program(const Plan *plan, Stage stage) {
    return plan->programs[stage];
}

Tally *plan_new_tally(const Plan *plan, Stage stage) {
    Stage owner = stage == STAGE_PILOT ? STAGE_PILOT : STAGE_MAIN;
    return tally_new(plan->banks[owner], plan->bank_counts[owner]);
}

const Output *plan_outputs(const Plan *plan, size_t *count) {
    *count = plan->output_count;
    return plan->outputs;
}

const char *const *plan_warnings(const Plan *plan) {
    return (const char *const *)plan->warnings;
}

uint32_t plan_numerics(const Plan *plan) {
    return plan->numerics;
}

static void put_output(GByteArray *out, const Output *output) {
    put_text(out, output->name);
    put_number(out, output->slot);
    put_number(out, output->yes_no);
    put_number(out, output->random);
    put_double(out, output->yes_value);
    put_double(out, output->least);
    put_double(out, output->greatest);
    put_double(out, output->pivot);
    put_number(out, (uint64_t)output->scale + SCALE_BIAS);
}

static void get_output(Reader *in, Output *output) {
    output->name = get_text(in);
    output->slot = (uint32_t)get_number(in, UINT32_MAX);
    output->yes_no = get_number(in, 1);
    output->random = get_number(in, 1);
    output->yes_value = get_double(in);
    output->least = get_double(in);
    output->greatest = get_double(in);
    output->pivot = get_double(in);
    output->scale = (int)get_number(in, (uint64_t)2 * SCALE_BIAS) - SCALE_BIAS;
}

/* A stage that the plan does not have is an empty blob. */
static void put_stage(GByteArray *out, GBytes *program) {
    size_t size = 0;
    const void *data = program ? g_bytes_get_data(program, &size) : "";
    put_blob(out, data, size);
}

static void get_stage(Reader *in, Plan *plan, Stage stage) {
    size_t size = 0;
    const uint8_t *data = get_blob(in, &size);
    if (size == 0) {
        return;
    }
    g_autoptr(Program) program = program_decode(data, size, NULL);
    if (!program) {
        in->failed = true;
        return;
    }
    keep_banks(plan, stage, program);
    plan->programs[stage] = g_bytes_new(data, size);
}

GBytes *plan_encode(const Plan *plan) {
    g_assert(plan_is_ready(plan));
    GByteArray *out = g_byte_array_new();
    put_number(out, PLAN_FORMAT);
    put_number(out, plan->numerics);
    put_number(out, plan->pilot_samples);
    put_number(out, plan->output_count);
    for (size_t i = 0; i < plan->output_count; i++) {
        put_output(out, &plan->outputs[i]);
    }
    put_number(out, g_strv_length(plan->warnings));
    for (char **warning = plan->warnings; *warning; warning++) {
        put_text(out, *warning);
    }
    put_stage(out, plan->programs[STAGE_MAIN]);
    put_stage(out, plan->programs[STAGE_LATE]);
    return g_byte_array_free_to_bytes(out);
}

static bool has_cell(const Plan *plan, size_t bank, CellKind kind, uint32_t cell) {
    const Bank *banks = plan->banks[STAGE_MAIN];
    return bank < plan->bank_counts[STAGE_MAIN] && banks[bank].kind == kind &&
           cell < banks[bank].length;
}

static bool has_cells_of(const Plan *plan, const Output *output) {
    if (output->yes_no) {
        return has_cell(plan, BANK_HITS, CELL_COUNT, output->slot);
    }
    return has_cell(plan, BANK_MOVED, CELL_COUNT, output->slot) &&
           has_cell(plan, BANK_SUM, CELL_SUM, output->slot) &&
           has_cell(plan, BANK_SQUARES, CELL_SUM, output->slot) &&
           has_cell(plan, BANK_MIN, CELL_MIN, output->slot) &&
           has_cell(plan, BANK_MAX, CELL_MAX, output->slot);
}

/* Whether every cell that a result reads is there. */
static bool banks_fit_outputs(const Plan *plan) {
    bool fit =
        has_cell(plan, BANK_SAMPLES, CELL_COUNT, 0) && has_cell(plan, BANK_INVALID, CELL_COUNT, 0);
    for (size_t i = 0; fit && i < plan->output_count; i++) {
        fit = has_cells_of(plan, &plan->outputs[i]);
    }
    return fit;
}

static void get_plan(Reader *in, Plan *plan) {
    plan->numerics = (uint32_t)get_number(in, UINT32_MAX);
    plan->pilot_samples = (uint32_t)get_number(in, UINT32_MAX);
    plan->output_count = get_count(in);
    plan->outputs = g_new0(Output, plan->output_count);
    for (size_t i = 0; i < plan->output_count; i++) {
        get_output(in, &plan->outputs[i]);
    }
    size_t warning_count = get_count(in);
    plan->warnings = g_new0(char *, warning_count + 1);
    for (size_t i = 0; i < warning_count; i++) {
        plan->warnings[i] = get_text(in);
    }
    get_stage(in, plan, STAGE_MAIN);
    get_stage(in, plan, STAGE_LATE);
}

Plan *plan_decode(const void *data, size_t size, GError **error) {
    Reader in = reader_over(data, size);
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    if (get_number(&in, PLAN_FORMAT) == PLAN_FORMAT) {
        get_plan(&in, plan);
    }
    if (!reader_finished(&in) || !banks_fit_outputs(plan)) {
        error_set(error, ERROR_BAD_INPUT, "the compiled job is damaged, or from a newer version");
        return NULL;
    }
    return g_steal_pointer(&plan);
}
