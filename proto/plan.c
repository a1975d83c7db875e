/* Each point of a sweep is compiled as a model of its own, and their programs are joined. */
#include "proto/plan.h"

#include "base/parallel.h"
#include "base/terms.h"
#include "model/capacity.h"
#include "model/join.h"
#include "proto/differences.h"
#include "proto/fitting.h"
#include "proto/gum.h"
#include "proto/plan_state.h"
#include "proto/rounds.h"

enum {
    /* A sweep's pilot does the work of this many points' at most, down to a least size. */
    FULL_PILOTS = 16,
    LEAST_PILOT = 64,
    BINNED_PILOT_FACTOR = 16,      /* bins are fitted to the pilot, so they need a larger one */
    CONDITIONAL_PILOT_FACTOR = 16, /* few of its samples may meet a condition */
    /* Each segment keeps a tally, so beyond about this many cells there are fewer segments. */
    LIGHT_TALLY_CELLS = 1 << 14,
    CELLS_PER_NUMBER = 32,
    MOST_POINTS_AT_ONCE = 64,
    USUAL_DOUBLINGS = 12, /* of an output's bins that hold any sample */
};

static bool refuse(Diagnostic *diagnostic, const char *message) {
    *diagnostic = (Diagnostic){.message = g_strdup(message), .excerpt = g_strdup("")};
    return false;
}

static bool blame_point(Diagnostic *diagnostic, const Job *job, size_t point) {
    g_autofree char *where = plan_point_suffix(job, point);
    g_autofree char *message = diagnostic->message;
    diagnostic->message = g_strconcat(message, where, nullptr);
    return false;
}

char *plan_point_suffix(const Job *job, size_t point) {
    g_autoptr(json_t) params = sweep_point_json(&job->sweep, point);
    g_autofree char *text = sweep_point_text(params);
    return *text ? g_strdup_printf(" (at %s)", text) : g_strdup("");
}

static Model *compile_point(const Job *job, size_t point, Diagnostic *diagnostic) {
    g_autoptr(GArray) params = sweep_params(&job->sweep, point, job->params, job->param_count);
    ModelSpec spec = {
        .source = job->source,
        .params = &g_array_index(params, Param, 0),
        .param_count = params->len,
        .arithmetic = job->arithmetic,
        .fraction_bits = job->fraction_bits,
        .method = job->method,
        .sampler = job->sampler,
        .replicates = job->replicates,
        .grid = job->grid,
        .grid_count = job->grid_count,
        .grid_budget = job->samples,
        .antithetic = job->antithetic,
        .skip_invalid = job->skip_invalid,
        .sensitivity = job->summaries.sensitivity,
        .loop_limit = job->loop_limit,
        .extern_seconds = job->extern_seconds,
        .inputs_as_outputs = job->inputs_as_outputs,
    };
    return model_compile(&spec, diagnostic);
}

static bool sums_conditionally(const Model *model) {
    size_t count = 0;
    const Output *outputs = model_outputs(model, &count);
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= outputs[i].condition > 0 && !outputs[i].yes_no;
    }
    return found;
}

/* Only a job's last stream can be short, so none is longer than one replicate of Sobol points. */
static void share_lengths(GPtrArray *models, const Job *job) {
    uint64_t stream = job->sampler == SAMPLER_SOBOL ? job->samples / job->replicates : UINT32_MAX;
    uint32_t pilot = 0;
    for (guint i = 0; i < models->len; i++) {
        uint32_t wanted = model_pilot_samples(models->pdata[i]);
        stream = MIN(stream, model_stream_length(models->pdata[i]));
        pilot = pilot == 0 || (wanted > 0 && wanted < pilot) ? wanted : pilot;
    }
    if (sums_conditionally(models->pdata[0])) {
        pilot *= CONDITIONAL_PILOT_FACTOR;
    }
    if (summaries_need_bins(&job->summaries)) {
        pilot = MAX(pilot, MIN(pilot * BINNED_PILOT_FACTOR, MOST_PILOT_SAMPLES));
    }
    pilot = MIN(pilot, MAX(pilot * FULL_PILOTS / MAX(models->len, 1), LEAST_PILOT));
    for (guint i = 0; i < models->len; i++) {
        model_set_lengths(models->pdata[i], (uint32_t)stream, pilot);
    }
}

/* The points so far stand for the rest, so that a sweep is refused as soon as can be told. */
static bool fits_sweep(uint64_t so_far, size_t points_so_far, const Job *job, uint64_t most,
                       Diagnostic *diagnostic) {
    uint64_t affordable = most / MAX(so_far / points_so_far, 1);
    if (sweep_points(&job->sweep) <= affordable) {
        return true;
    }
    g_autofree char *message = g_strdup_printf(
        "the model is too large to compile for each point of the sweep; the limit for it is about "
        "%" G_GUINT64_FORMAT " points",
        affordable);
    return refuse(diagnostic, message);
}

static bool add_effort(Effort *total, const GPtrArray *models, const Job *job,
                       Diagnostic *diagnostic) {
    Effort effort = model_effort(models->pdata[models->len - 1]);
    total->bytes += effort.bytes;
    total->work += effort.work;
    return fits_sweep(total->bytes, models->len, job, MOST_SWEEP_EFFORT.bytes, diagnostic) &&
           fits_sweep(total->work, models->len, job, MOST_SWEEP_EFFORT.work, diagnostic);
}

/* Points that are compiled side by side. Each wave is as long as all before it, so a sweep that is
   too large is refused before much is spent on it. */
typedef struct {
    const Job *job;
    const Plan *plan;
    Stage stage;
    size_t first;
    size_t count;
    Model *models[MOST_POINTS_AT_ONCE];
    Program *programs[MOST_POINTS_AT_ONCE];
    Diagnostic faults[MOST_POINTS_AT_ONCE];
} Wave;

static void wave_clear(Wave *wave) {
    for (size_t i = 0; i < wave->count; i++) {
        g_clear_pointer(&wave->models[i], model_free);
        g_clear_pointer(&wave->programs[i], program_free);
        diagnostic_clear(&wave->faults[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wave, wave_clear)

/* Gives the point's place in the wave, after running the next wave if that is where it lies. */
static size_t wave_reach(Wave *wave, size_t point, void (*work)(void *, size_t)) {
    if (point == wave->first + wave->count) {
        wave_clear(wave);
        wave->first = point;
        wave->count =
            MIN(CLAMP(point, 1, MOST_POINTS_AT_ONCE), sweep_points(&wave->job->sweep) - point);
        parallel_for(wave->count, work, wave);
    }
    return point - wave->first;
}

static bool take_fault(Wave *wave, size_t place, Diagnostic *diagnostic) {
    *diagnostic = wave->faults[place];
    wave->faults[place] = (Diagnostic){};
    return blame_point(diagnostic, wave->job, wave->first + place);
}

static void compile_in_wave(void *data, size_t place) {
    Wave *wave = data;
    wave->models[place] = compile_point(wave->job, wave->first + place, &wave->faults[place]);
}

GPtrArray *plan_compile_models(const Job *job, Diagnostic *diagnostic) {
    g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func((GDestroyNotify)model_free);
    g_auto(Wave) wave = {.job = job};
    Effort effort = {};
    for (size_t point = 0; point < sweep_points(&job->sweep); point++) {
        size_t place = wave_reach(&wave, point, compile_in_wave);
        Model *model = g_steal_pointer(&wave.models[place]);
        if (!model) {
            take_fault(&wave, place, diagnostic);
            return nullptr;
        }
        g_ptr_array_add(models, model);
        if (!add_effort(&effort, models, job, diagnostic)) {
            return nullptr;
        }
        if (model_grid_points(model) != model_grid_points(models->pdata[0])) {
            refuse(diagnostic, "the number of draws changes along the sweep, so no one grid fits");
            blame_point(diagnostic, job, point);
            return nullptr;
        }
    }
    share_lengths(models, job);
    return g_steal_pointer(&models);
}

GPtrArray *plan_replay_models(const Job *job, const Plan *plan, Diagnostic *diagnostic) {
    GPtrArray *models = plan_compile_models(job, diagnostic);
    if (models && plan && plan->proposals) {
        rounds_tilt_models(plan, models);
    }
    return models;
}

static void lower_in_wave(void *data, size_t place) {
    Wave *wave = data;
    size_t point = wave->first + place;
    Model *model = wave->plan->models->pdata[point];
    Stage stage =
        wave->stage == STAGE_LATE && !model_has_late_stage(model) ? STAGE_MAIN : wave->stage;
    wave->programs[place] =
        model_program(model, stage, &wave->plan->layouts[point], &wave->faults[place]);
}

static bool build_stage(Plan *plan, Stage stage, Diagnostic *diagnostic) {
    g_clear_pointer(&plan->programs[stage], g_bytes_unref);
    g_autoptr(Joiner) joiner = joiner_new();
    g_auto(Wave) wave = {.job = plan->job, .plan = plan, .stage = stage};
    uint64_t instructions = 0;
    for (size_t point = 0; point < plan->point_count; point++) {
        size_t place = wave_reach(&wave, point, lower_in_wave);
        Program *program = g_steal_pointer(&wave.programs[place]);
        if (!program) {
            return take_fault(&wave, place, diagnostic);
        }
        instructions += program->code_length;
        joiner_add(joiner, program);
        if (!fits_sweep(instructions, point + 1, plan->job, MOST_SWEEP_INSTRUCTIONS, diagnostic)) {
            return false;
        }
    }
    g_autoptr(GError) error = nullptr;
    plan->programs[stage] = joiner_encode(joiner, &error);
    return plan->programs[stage] || refuse(diagnostic, error->message);
}

static char **gather_warnings(const GPtrArray *models) {
    GPtrArray *warnings = g_ptr_array_new();
    for (guint i = 0; i < models->len; i++) {
        for (const char *const *warning = model_warnings(models->pdata[i]); *warning; warning++) {
            if (!g_ptr_array_find_with_equal_func(warnings, *warning, g_str_equal, nullptr)) {
                g_ptr_array_add(warnings, g_strdup(*warning));
            }
        }
    }
    g_ptr_array_add(warnings, nullptr);
    return (char **)g_ptr_array_free(warnings, FALSE);
}

static Plan *plan_of_models(const Job *job, GPtrArray *models) {
    Plan *plan = g_new0(Plan, 1);
    plan->job = job_copy(job);
    plan->models = models;
    plan->numerics = NUMERICS;
    plan->pilot_samples = model_pilot_samples(models->pdata[0]);
    plan->stream_length = model_stream_length(models->pdata[0]);
    plan->grid_points = model_grid_points(models->pdata[0]);
    plan->point_count = models->len;
    plan->layouts = g_new0(Layout, models->len);
    plan->pilot_bank.kind = CELL_MIN;
    return plan;
}

static bool begin_layouts(Plan *plan, Diagnostic *diagnostic) {
    size_t outputs = 0;
    for (size_t point = 0; point < plan->point_count; point++) {
        Layout *layout = &plan->layouts[point];
        g_autoptr(GError) error = nullptr;
        if (!fitting_begin(layout, plan->job, plan->models->pdata[point], &error)) {
            refuse(diagnostic, error->message);
            return point > 0 && blame_point(diagnostic, plan->job, point);
        }
        outputs += layout->output_count;
        if (outputs > MOST_OUTPUTS) {
            g_autofree char *message = g_strdup_printf(
                "the sweep's points have more than the limit of %d outputs in all", MOST_OUTPUTS);
            return refuse(diagnostic, message);
        }
        layout->first_pilot = plan->pilot_bank.length;
        plan->pilot_bank.length += layout_slots(layout, false) * plan->pilot_samples;
    }
    return true;
}

static bool make_budgets(Plan *plan, Diagnostic *diagnostic) {
    if (plan->job->summaries.gum_digits == 0) {
        return true;
    }
    plan->budgets = json_array();
    for (size_t point = 0; point < plan->point_count; point++) {
        json_t *budgets = gum_budgets(plan->job, point, plan->models->pdata[point], diagnostic);
        if (!budgets) {
            return blame_point(diagnostic, plan->job, point);
        }
        json_array_append_new(plan->budgets, budgets);
    }
    return true;
}

/* Errors that no unit of base/units.h can show: between points, and among weighted means. */
static void deal_replicates(Plan *plan) {
    const Layout *first = plan->layouts;
    bool blends = first->formula_count > 0 || json_object_get(plan->job->as_written, "controls");
    bool is_needed = plan->point_count > 1 || (is_weighted(first) && blends);
    size_t sums = 0;
    for (const Layout *layout = first; layout < first + plan->point_count; layout++) {
        sums += layout->output_count * (1 + terms_per_output(layout->factor_count));
    }
    for (size_t i = 0; is_needed && first->design == DESIGN_RANDOM && i < plan->point_count; i++) {
        plan->layouts[i].replicates = differences_replicates(sums);
    }
}

static Plan *compile(const Job *job, bool piloted, Diagnostic *diagnostic) {
    GPtrArray *models = plan_compile_models(job, diagnostic);
    if (!models) {
        return nullptr;
    }
    g_autoptr(Plan) plan = plan_of_models(job, models);
    if (!make_budgets(plan, diagnostic) || !begin_layouts(plan, diagnostic)) {
        return nullptr;
    }
    deal_replicates(plan);
    plan->warnings = gather_warnings(models);
    if (piloted && job->method != METHOD_PLAIN) {
        rounds_begin(plan);
        return rounds_build(plan, diagnostic) ? g_steal_pointer(&plan) : nullptr;
    }
    bool built = piloted && plan->pilot_samples > 0 ? build_stage(plan, STAGE_PILOT, diagnostic)
                                                    : plan_take_pilot(plan, nullptr, diagnostic);
    return built ? g_steal_pointer(&plan) : nullptr;
}

Plan *plan_compile(const Job *job, Diagnostic *diagnostic) {
    return compile(job, true, diagnostic);
}

Plan *plan_compile_unpiloted(const Job *job, Diagnostic *diagnostic) {
    return compile(job, false, diagnostic);
}

bool plan_place_points(Plan *plan) {
    bool fit = true;
    for (size_t point = 0; fit && point < plan->point_count; point++) {
        fit = layout_place(&plan->layouts[point], plan->banks, MOST_CELLS);
    }
    return fit;
}

static bool has_late_stage(const Plan *plan) {
    bool late = false;
    for (size_t point = 0; point < plan->point_count; point++) {
        late |= model_has_late_stage(plan->models->pdata[point]);
    }
    return late;
}

static void drop_sources(Plan *plan) {
    rounds_end(plan);
    g_clear_pointer(&plan->models, g_ptr_array_unref);
    g_clear_pointer(&plan->job, job_free);
    g_clear_pointer(&plan->programs[STAGE_PILOT], g_bytes_unref);
}

static bool make_ready(Plan *plan, const Tally *pilot, Diagnostic *diagnostic) {
    for (size_t point = 0; point < plan->point_count; point++) {
        fitting_finish(&plan->layouts[point], plan->job, pilot, pilot ? plan->pilot_samples : 0);
        if (plan->rounds) {
            rounds_set_pivots(plan, point);
        }
    }
    if (!plan_place_points(plan)) {
        return refuse(diagnostic, "the job has too many bins or sums; ask about fewer outputs");
    }
    if (!build_stage(plan, STAGE_MAIN, diagnostic)) {
        return false;
    }
    if (has_late_stage(plan) && !build_stage(plan, STAGE_LATE, diagnostic)) {
        return false;
    }
    drop_sources(plan);
    return true;
}

/* The rounds give the pivots, so only bins need the usual pilot after them. */
static bool take_round(Plan *plan, const Tally *results, Diagnostic *diagnostic) {
    g_autoptr(GError) error = nullptr;
    if (!rounds_learn(plan, results, &error)) {
        refuse(diagnostic, error->message);
        return blame_point(diagnostic, plan->job, rounds_point(plan));
    }
    if (rounds_are_due(plan)) {
        return rounds_build(plan, diagnostic);
    }
    return summaries_need_bins(&plan->job->summaries) ? build_stage(plan, STAGE_PILOT, diagnostic)
                                                      : make_ready(plan, nullptr, diagnostic);
}

bool plan_take_pilot(Plan *plan, const Tally *pilot, Diagnostic *diagnostic) {
    return rounds_are_due(plan) ? take_round(plan, pilot, diagnostic)
                                : make_ready(plan, pilot, diagnostic);
}

void plan_free(Plan *plan) {
    if (!plan) {
        return;
    }
    drop_sources(plan);
    for (size_t point = 0; point < plan->point_count; point++) {
        layout_clear(&plan->layouts[point]);
        if (plan->proposals) {
            proposal_clear(&plan->proposals[point]);
        }
    }
    for (size_t stage = 0; stage < STAGE_COUNT; stage++) {
        g_bytes_unref(plan->programs[stage]);
    }
    g_strfreev(plan->warnings);
    json_decref(plan->budgets);
    g_free(plan->proposals);
    g_free(plan->layouts);
    g_free(plan);
}

bool plan_is_ready(const Plan *plan) {
    return !plan->models;
}

uint32_t plan_pilot_samples(const Plan *plan) {
    return plan->pilot_samples;
}

double plan_pilot_cost(const Plan *plan) {
    double cost = 0;
    for (guint i = 0; plan->models && i < plan->models->len; i++) {
        cost += model_sample_cost(plan->models->pdata[i]) * plan->pilot_samples;
    }
    return cost;
}

uint64_t plan_budget(const Plan *plan, const Job *job) {
    return plan && plan->grid_points ? plan->grid_points : job->samples;
}

bool plan_is_tied_to_budget(const Plan *plan, const Job *job, uint64_t samples) {
    return job->sampler == SAMPLER_SOBOL && samples != job->samples &&
           MIN(samples, job->samples) / job->replicates <= plan->stream_length;
}

uint32_t plan_stream_length(const Plan *plan) {
    return plan->stream_length;
}

static uint64_t usual_cells(const Plan *plan) {
    const Bank *banks = plan->banks;
    uint64_t cells = (uint64_t)banks[BANK_MOVED].length * CELLS_PER_NUMBER +
                     banks[BANK_CHOSEN].length + banks[BANK_PRODUCTS].length +
                     banks[BANK_PAIRINGS].length + banks[BANK_SUM].length +
                     banks[BANK_PIXELS].length + banks[BANK_WEIGHTS].length;
    for (size_t point = 0; point < plan->point_count; point++) {
        for (size_t i = 0; i < plan->layouts[point].output_count; i++) {
            const Binning *binning = plan->layouts[point].outputs[i].binning;
            cells += binning ? USUAL_DOUBLINGS << binning->precision : 0;
        }
    }
    return cells;
}

Checkpoints plan_checkpoints(const Plan *plan) {
    if (plan->layouts[0].design == DESIGN_REPLICATED) {
        return (Checkpoints){.unit = plan->layouts[0].replicates, .binding = true};
    }
    Checkpoints checkpoints = USUAL_CHECKPOINTS;
    uint64_t cells = usual_cells(plan);
    for (; cells > LIGHT_TALLY_CELLS && checkpoints.step_bits > 0; cells /= 2) {
        checkpoints.step_bits--;
    }
    return checkpoints;
}

Stage plan_stage_at(const Plan *plan, uint64_t sample) {
    return sample >= LATE_SAMPLE && plan->programs[STAGE_LATE] ? STAGE_LATE : STAGE_MAIN;
}

GBytes *plan_program(const Plan *plan, Stage stage) {
    return plan->programs[stage];
}

Program *plan_decoded_program(const Plan *plan, Stage stage) {
    GBytes *code = plan->programs[stage];
    return program_decode(g_bytes_get_data(code, nullptr), g_bytes_get_size(code), nullptr);
}

Tally *plan_new_tally(const Plan *plan, Stage stage) {
    return stage == STAGE_PILOT ? tally_new(&plan->pilot_bank, 1)
                                : tally_new(plan->banks, BANK_COUNT);
}

size_t plan_points(const Plan *plan) {
    return plan->point_count;
}

const Layout *plan_layout(const Plan *plan, size_t point) {
    return &plan->layouts[point];
}

const json_t *plan_gum_budgets(const Plan *plan, size_t point) {
    return json_array_get(plan->budgets, point);
}

const char *const *plan_warnings(const Plan *plan) {
    return (const char *const *)plan->warnings;
}

uint32_t plan_numerics(const Plan *plan) {
    return plan->numerics;
}
