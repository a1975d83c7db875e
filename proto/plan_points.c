/* Each point of a sweep is compiled as a model of its own, and their programs are joined. */
#include <stdatomic.h>

#include "base/parallel.h"
#include "model/capacity.h"
#include "model/join.h"
#include "proto/plan_state.h"
#include "proto/rounds.h"

enum {
    /* A sweep's pilot does the work of this many points' at most, down to a least size. */
    FULL_PILOTS = 16,
    LEAST_PILOT = 64,
    BINNED_PILOT_FACTOR = 16,      /* bins are fitted to the pilot, so they need a larger one */
    CONDITIONAL_PILOT_FACTOR = 16, /* few of its samples may meet a condition */
    MOST_POINTS_AT_ONCE = 64,
    MOST_THREADS = 4, /* each may take all the memory that a model is allowed */
};

bool plan_refuse(Diagnostic *diagnostic, const char *message) {
    *diagnostic = (Diagnostic){.message = g_strdup(message), .excerpt = g_strdup("")};
    return false;
}

bool plan_blame_point(Diagnostic *diagnostic, const Job *job, size_t point) {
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
    return plan_refuse(diagnostic, message);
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
    atomic_uint_fast64_t bytes; /* that all the waves' models have taken */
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
        parallel_for(wave->count, MOST_THREADS, work, wave);
    }
    return point - wave->first;
}

static bool take_fault(Wave *wave, size_t place, Diagnostic *diagnostic) {
    *diagnostic = wave->faults[place];
    wave->faults[place] = (Diagnostic){};
    return plan_blame_point(diagnostic, wave->job, wave->first + place);
}

static void compile_in_wave(void *data, size_t place) {
    Wave *wave = data;
    /* Places are taken in order, so the sweep will be refused before this one is wanted. */
    if (wave->bytes > MOST_SWEEP_EFFORT.bytes) {
        plan_refuse(&wave->faults[place], "the sweep is too large to compile");
        return;
    }
    Model *model = compile_point(wave->job, wave->first + place, &wave->faults[place]);
    wave->bytes += model ? model_effort(model).bytes : 0;
    wave->models[place] = model;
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
            plan_refuse(diagnostic,
                        "the number of draws changes along the sweep, so no one grid fits");
            plan_blame_point(diagnostic, job, point);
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

bool plan_build_stage(Plan *plan, Stage stage, Diagnostic *diagnostic) {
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
    return plan->programs[stage] || plan_refuse(diagnostic, error->message);
}
