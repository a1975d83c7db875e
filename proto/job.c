#include "proto/job.h"

#include "proto/gum.h"
#include "proto/job_clash.h"
#include "proto/job_externs.h"
#include "proto/job_keys.h"

enum { DEFAULT_SAMPLES = 1000000, DEFAULT_TOLERANCE_SECONDS = 3600, DEFAULT_REPLICATES = 32 };

#define DEFAULT_CONFIDENCE 0.95

uint64_t job_round_budget(const Job *job, uint64_t samples) {
    if (job->sampler != SAMPLER_SOBOL) {
        return samples;
    }
    uint64_t points = samples / job->replicates;
    return points > 0 ? (uint64_t)job->replicates << (g_bit_storage(points) - 1) : 0;
}

bool job_is_open_ended(const Job *job) {
    return job->seconds > 0 && job->samples == job_round_budget(job, MOST_SAMPLES);
}

/* A grid with sizes has its own budget, which `samples` can only fall short of. */
static bool settle_grid(Job *job, GError **error) {
    double points = 1;
    for (size_t i = 0; i < job->grid_count; i++) {
        points *= job->grid[i];
    }
    if (job->samples > 0 && (double)job->samples < points) {
        return error_set(error, ERROR_BAD_INPUT,
                         "the \"grid\" has %.15g points, which is more than \"samples\"", points);
    }
    job->samples = (uint64_t)MIN(points, (double)MOST_SAMPLES);
    return true;
}

static bool settle_stops(Job *job, GError **error) {
    if (job->grid) {
        return settle_grid(job, error);
    }
    if (job->samples == 0 && job->seconds == 0 && tolerance_is_given(&job->tolerance)) {
        job->seconds = DEFAULT_TOLERANCE_SECONDS;
        json_object_set_new(job->as_written, "seconds", json_real(job->seconds));
    }
    if (job->samples == 0) {
        job->samples = job->seconds > 0 ? MOST_SAMPLES : DEFAULT_SAMPLES;
    }
    job->samples = job_round_budget(job, job->samples);
    return job->samples > 0 ||
           error_set(error, ERROR_BAD_INPUT,
                     "\"samples\" must be at least the number of replicates, %u", job->replicates);
}

/* Evenly spread points converge fast enough to see the grade of `mixed` draws. */
static void default_by_sampler(Job *job, const json_t *object) {
    if (job->sampler >= SAMPLER_SOBOL && !json_object_get(object, "arithmetic")) {
        job->arithmetic = ARITHMETIC_F64;
    }
    if (job->sampler == SAMPLER_SOBOL && !json_object_get(object, "replicates")) {
        job->replicates = DEFAULT_REPLICATES;
    }
}

Job *job_from_json(const json_t *object, GError **error) {
    if (!json_is_object(object)) {
        value_refuse(object, "a job", "a JSON object", error);
        return nullptr;
    }
    g_autoptr(Job) job = g_new(Job, 1);
    *job = (Job){
        .seed = 1,
        .priority = 1,
        .loop_limit = DEFAULT_LOOP_LIMIT,
        .confidence = DEFAULT_CONFIDENCE,
        .replicates = 1,
        .as_written = json_object(),
    };
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach((json_t *)object, name, value) {
        if (!job_read_key(job, name, value, error)) {
            return nullptr;
        }
    }
    default_by_sampler(job, object);
    if (job->summaries.gum_digits > 0 && job->summaries.coverage == 0) {
        job->summaries.coverage = GUM_COVERAGE;
    }
    const char *clash = job_clash(job);
    if (clash) {
        error_set(error, ERROR_BAD_INPUT, "%s", clash);
        return nullptr;
    }
    bool is_settled =
        settle_stops(job, error) && job_externs_complete(&job->externs, job->source, error);
    return is_settled ? g_steal_pointer(&job) : nullptr;
}

Job *job_parse(const char *text, size_t size, GError **error) {
    g_autoptr(json_t) object = job_json_parse(text, size, error);
    return object ? job_from_json(object, error) : nullptr;
}

void job_free(Job *job) {
    if (!job) {
        return;
    }
    for (size_t i = 0; i < job->param_count; i++) {
        param_clear(&job->params[i]);
    }
    for (size_t i = 0; i < job->reference_count; i++) {
        g_free(job->references[i].output);
    }
    sweep_clear(&job->sweep);
    summaries_clear(&job->summaries);
    tolerance_clear(&job->tolerance);
    json_decref(job->as_written);
    g_free(job->grid);
    g_free(job->name);
    g_free(job->source);
    g_free(job->params);
    g_free(job->references);
    g_free(job);
}
