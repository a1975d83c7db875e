#include "proto/result.h"

#include <math.h>

#include "proto/differences.h"
#include "proto/figures.h"
#include "proto/gum.h"
#include "proto/job_externs.h"
#include "proto/stopping.h"

static const char *const state_names[] = {
    [JOB_QUEUED] = "queued", [JOB_RUNNING] = "running", [JOB_PAUSED] = "paused",
    [JOB_DONE] = "done",     [JOB_FAILED] = "failed",   [JOB_CANCELLED] = "cancelled",
};

static const char *const stop_names[] = {
    [STOP_SAMPLES] = "samples",
    [STOP_TOLERANCE] = "tolerance",
    [STOP_SECONDS] = "seconds",
};

/* What has been counted. Each point of a sweep has the same samples, but its own invalid ones. */
typedef struct {
    uint64_t samples;
    uint64_t most_invalid;
    double shortfall; /* of the tolerance */
} Counted;

const char *job_state_name(JobState state) {
    return state_names[state];
}

static Counted count_up(const Job *job, const Plan *plan, const Tally *tally) {
    Counted counted = {.shortfall = INFINITY};
    for (size_t point = 0; tally && point < plan_points(plan); point++) {
        Reading reading = {plan_layout(plan, point), tally};
        counted.samples = reading_total(reading, BANK_SAMPLES, 0);
        counted.most_invalid = MAX(counted.most_invalid, reading_total(reading, BANK_INVALID, 0));
    }
    if (counted.samples > 0 && tolerance_is_given(&job->tolerance)) {
        counted.shortfall = stopping_shortfall(job, plan, tally);
    }
    return counted;
}

static json_t *points_json(const Job *job, const Plan *plan, const Tally *tally,
                           Warnings *warnings) {
    json_t *points = json_array();
    for (size_t i = 0; tally && i < plan_points(plan); i++) {
        Reading reading = {plan_layout(plan, i), tally};
        json_t *point = json_pack("{so so}", "params", sweep_point_json(&job->sweep, i), "invalid",
                                  value_of_count(reading_total(reading, BANK_INVALID, 0)));
        figures_add(point, job, reading, i, warnings);
        gum_add_verdicts(point, job, plan_gum_budgets(plan, i));
        json_array_append_new(points, point);
    }
    differences_add(points, job, plan, tally);
    return points;
}

/* `tally` is NULL if there are no samples to go by. */
static void add_figures(json_t *result, const Job *job, const Plan *plan, const Tally *tally) {
    json_t *texts = json_array();
    for (size_t i = 0; plan && plan_warnings(plan)[i]; i++) {
        json_array_append_new(texts, value_of_text(plan_warnings(plan)[i]));
    }
    json_object_set_new(result, "warnings", texts);
    json_object_set_new(result, "outputs", json_object());

    Warnings warnings = {.job = job};
    if (job->sweep.param_count > 0) {
        json_object_set_new(result, "points", points_json(job, plan, tally, &warnings));
    } else if (tally) {
        figures_add(result, job, (Reading){plan_layout(plan, 0), tally}, 0, &warnings);
        gum_add_verdicts(result, job, plan_gum_budgets(plan, 0));
    }
    warnings_finish(&warnings, texts);
}

static json_t *workers_json(const ResultFacts *facts) {
    json_t *workers = json_array();
    for (size_t i = 0; i < facts->worker_count; i++) {
        const Contribution *worker = &facts->workers[i];
        json_array_append_new(workers,
                              json_pack("{ss ss so}", "name", worker->name, "kind", worker->kind,
                                        "samples", value_of_count(worker->samples)));
    }
    return workers;
}

static void add_status(json_t *result, const Job *job, const ResultFacts *facts) {
    bool done = facts->state == JOB_DONE;
    json_object_set_new(result, "id", json_integer(facts->id));
    json_object_set_new(result, "name", value_of_text(job->name));
    json_object_set_new(result, "state", json_string(job_state_name(facts->state)));
    json_object_set_new(result, "stopped_by",
                        value_of_text(done ? stop_names[facts->stopped_by] : nullptr));
    if (facts->error) {
        json_object_set_new(result, "error", value_of_text(facts->error));
    }
}

/* How near the job is to the first of its stops. An error falls as one over the samples' root. */
static double progress_of(const Job *job, const Plan *plan, Counted counted,
                          const ResultFacts *facts) {
    double progress = (double)counted.samples / (double)plan_budget(plan, job);
    progress = fmax(progress, 1 / (counted.shortfall * counted.shortfall));
    progress = fmax(progress, job->seconds > 0 ? facts->seconds / job->seconds : 0);
    return facts->state == JOB_DONE ? 1 : fmin(progress, 1);
}

static void add_counts(json_t *result, const Job *job, const Plan *plan, Counted counted,
                       const ResultFacts *facts) {
    if (tolerance_is_given(&job->tolerance)) {
        json_object_set_new(result, "tolerance_met", json_boolean(counted.shortfall <= 1));
    }
    json_object_set_new(result, "progress", json_real(progress_of(job, plan, counted, facts)));
    json_object_set_new(result, "samples", value_of_count(counted.samples));
    json_object_set_new(result, "invalid", value_of_count(counted.most_invalid));
    json_object_set_new(result, "budget",
                        job_is_open_ended(job) ? json_null()
                                               : value_of_count(plan_budget(plan, job)));
}

static void add_settings(json_t *result, const Job *job, const Plan *plan) {
    json_object_set_new(result, "seed", value_of_whole(job->seed));
    json_object_set_new(result, "sampler", json_string(job_sampler_name(job)));
    json_object_set_new(result, "arithmetic", json_string(job_arithmetic_name(job)));
    json_object_set_new(result, "method", json_string(method_name(job->method)));
    json_object_set_new(result, "confidence", json_real(job->confidence));
    if (job->summaries.coverage > 0) {
        json_object_set_new(result, "coverage", json_real(job->summaries.coverage));
    }
    json_object_set_new(result, "extern_versions", job_externs_json(&job->externs)); /* if any */
    json_object_set_new(result, "numerics", json_integer(plan ? plan_numerics(plan) : NUMERICS));
}

json_t *result_json(const Job *job, const Plan *plan, const Tally *tally,
                    const ResultFacts *facts) {
    bool sound = tally && facts->state != JOB_FAILED && !tally_failed(tally, nullptr);
    Counted counted = count_up(job, plan, sound ? tally : nullptr);
    g_autofree char *digest = counted.samples > 0 ? tally_digest(tally) : nullptr;

    json_t *result = json_object();
    add_status(result, job, facts);
    add_counts(result, job, plan, counted, facts);
    add_settings(result, job, plan);
    json_object_set_new(result, "digest", value_of_text(digest));
    json_object_set_new(result, "seconds", value_of_number(facts->seconds));
    add_figures(result, job, plan, counted.samples > 0 ? tally : nullptr);
    if (facts->doubt) {
        json_array_insert_new(json_object_get(result, "warnings"), 0, value_of_text(facts->doubt));
    }
    json_object_set_new(result, "workers", workers_json(facts));
    return result;
}
