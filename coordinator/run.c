#include "coordinator/run.h"

#include <inttypes.h>
#include <string.h>

#include "proto/self_test.h"
#include "proto/stopping.h"

/* The interpreter would take about as long as compiling does. */
#define HEAVY_PILOT_COST 0x1p23

Run *run_new(Job *job) {
    Run *run = g_new0(Run, 1);
    run->job = job;
    return run;
}

void run_free(Run *run) {
    g_clear_pointer(&run->ledger, ledger_free);
    plan_free(run->plan);
    job_free(run->job);
    g_free(run->error);
    g_bytes_unref(run->transcript);
    g_free(run);
}

static Stage first_stage(const Run *run) {
    return plan_is_ready(run->plan) ? STAGE_MAIN : STAGE_PILOT;
}

static Features needs_of(GBytes *code) {
    if (!code) {
        return 0;
    }
    g_autoptr(Program) program =
        program_decode(g_bytes_get_data(code, nullptr), g_bytes_get_size(code), nullptr);
    return program ? features_needed(program) : 0;
}

static void open_ledger(Run *run) {
    const Plan *plan = run->plan;
    Stage stage = first_stage(run);
    uint64_t samples =
        stage == STAGE_PILOT ? plan_pilot_samples(plan) : plan_budget(plan, run->job);
    Checkpoints checkpoints = stage == STAGE_PILOT ? USUAL_CHECKPOINTS : plan_checkpoints(plan);
    g_clear_pointer(&run->ledger, ledger_free);
    run->ledger =
        ledger_new(plan_new_tally(plan, stage), checkpoints, plan_stream_length(plan), samples);
    run->needs = needs_of(plan_program(plan, stage)) | needs_of(plan_program(plan, STAGE_LATE));
}

/* Takes the plan, which is ready, or NULL after an error. */
static bool adopt_plan(Run *run, Plan *plan) {
    run->plan = plan;
    if (plan) {
        run->phase = PHASE_MAIN;
        open_ledger(run);
    }
    return plan != nullptr;
}

Run *run_of_self_test(GError **error) {
    Run *run = run_new(self_test_job());
    if (!adopt_plan(run, self_test_plan(run->job, error))) {
        g_clear_pointer(&run, run_free);
    }
    return run;
}

static bool restore_progress(Run *run, const JobRecord *record, GError **error) {
    size_t size = 0;
    const void *plan = g_bytes_get_data(record->plan, &size);
    run->plan_saved = true;
    return adopt_plan(run, plan_decode(plan, size, error)) &&
           ledger_restore(run->ledger, record->segments, error);
}

Run *run_restore(const JobRecord *record, GError **error) {
    Job *job = job_parse(record->text, strlen(record->text), error);
    if (!job) {
        return nullptr;
    }
    Run *run = run_new(job);
    run->text_saved = true;
    if (record->plan && !restore_progress(run, record, error)) {
        g_clear_pointer(&run, run_free);
    }
    return run;
}

bool run_compile(Run *run, Diagnostic *diagnostic) {
    bool compiled = run->phase == PHASE_UNCOMPILED
                        ? (run->plan = plan_compile(run->job, diagnostic)) != nullptr
                        : plan_take_pilot(run->plan, ledger_total(run->ledger), diagnostic);
    if (compiled) {
        open_ledger(run);
    }
    return compiled;
}

void run_next_phase(Run *run) {
    run->phase = plan_is_ready(run->plan) ? PHASE_MAIN : PHASE_PILOT;
}

static bool suffices(void *context, const Tally *prefix) {
    const Run *run = context;
    return stopping_is_due(run->job, run->plan, prefix);
}

TaskSpec run_task_spec(Run *run, const JobSummary *summary) {
    TaskSpec spec = {
        .job = summary->id,
        .priority = run->job->priority,
        .seed = run->job->seed,
        .ledger = run->ledger,
        .needs = run->needs,
        .externs = &run->job->externs,
        .program = plan_program(run->plan, first_stage(run)),
        .points = plan_points(run->plan),
        .local_only = run->phase == PHASE_PILOT,
        .is_heavy = plan_pilot_cost(run->plan) > HEAVY_PILOT_COST,
    };
    if (run->phase == PHASE_MAIN) {
        spec.late_program = plan_program(run->plan, STAGE_LATE);
        spec.late_sample = LATE_SAMPLE;
        spec.suffices = tolerance_is_given(&run->job->tolerance) ? suffices : nullptr;
        spec.context = run;
        spec.time_limit = run->job->seconds;
        spec.time_spent = summary->seconds;
    }
    return spec;
}

bool run_needs_workers(const Run *run) {
    return run->phase == PHASE_MAIN || run->job->externs.count > 0;
}

uint64_t run_budget(const Run *run) {
    return job_is_open_ended(run->job) ? 0 : run->job->samples;
}

uint64_t run_samples_counted(const Run *run) {
    return run->phase == PHASE_MAIN ? ledger_samples_counted(run->ledger) : 0;
}

static void start_over(Run *run) {
    g_clear_pointer(&run->ledger, ledger_free);
    g_clear_pointer(&run->plan, plan_free);
    run->phase = PHASE_UNCOMPILED;
    run->plan_saved = false;
}

bool run_replace_job(Run *run, Job *job, GError **error) {
    if (run->phase == PHASE_MAIN) {
        uint64_t least = MAX(ledger_least_budget(run->ledger), run_samples_counted(run));
        if (job->samples < least) {
            return error_set(error, ERROR_BAD_INPUT,
                             "the job has already got as far as sample %" PRIu64
                             ", so its budget cannot be %" PRIu64,
                             least, job->samples);
        }
        ledger_set_budget(run->ledger, plan_budget(run->plan, job));
    }
    if (run->plan && plan_is_tied_to_budget(run->plan, run->job, job->samples)) {
        start_over(run);
    }
    job_free(run->job);
    run->job = job;
    run->text_saved = false;
    return true;
}

void run_take_changes(Run *run, JobRecord *record) {
    const ExternVersions *externs = &run->job->externs;
    run->text_saved &= memcmp(externs, &run->saved_externs, sizeof *externs) == 0;
    run->saved_externs = *externs;
    record->text = run->text_saved ? nullptr : job_text(run->job);
    run->text_saved = true;
    record->afresh = !run->plan_saved;
    if (run->phase == PHASE_MAIN) {
        record->plan = run->plan_saved ? nullptr : plan_encode(run->plan);
        run->plan_saved = true;
        record->segments = ledger_take_changes(run->ledger);
    }
}

void run_mark_unsaved(Run *run) {
    run->text_saved = false;
    run->plan_saved = false;
    if (run->phase == PHASE_MAIN) {
        ledger_retake_changes(run->ledger);
    }
}

json_t *run_result(const Run *run, const JobSummary *summary) {
    ResultFacts facts = {
        .id = summary->id,
        .state = summary->state,
        .stopped_by = run->stop,
        .error = summary->state == JOB_FAILED ? run->error : nullptr,
        .seconds = summary->seconds,
    };
    if (run->phase != PHASE_MAIN) {
        return result_json(run->job, nullptr, nullptr, &facts);
    }
    g_autoptr(GArray) workers = ledger_contributions(run->ledger);
    facts.doubt = ledger_doubt(run->ledger);
    facts.workers = (const Contribution *)workers->data;
    facts.worker_count = workers->len;
    return result_json(run->job, run->plan, ledger_total(run->ledger), &facts);
}
