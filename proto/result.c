#include "proto/result.h"

#include <math.h>

#include "tally/estimate.h"

enum { MOST_NAMES_IN_WARNING = 3 };

static const char *const state_names[] = {
    [JOB_QUEUED] = "queued", [JOB_RUNNING] = "running", [JOB_PAUSED] = "paused",
    [JOB_DONE] = "done",     [JOB_FAILED] = "failed",   [JOB_CANCELLED] = "cancelled",
};

static const char *const stop_names[] = {
    [STOP_SAMPLES] = "samples",
    [STOP_TOLERANCE] = "tolerance",
    [STOP_SECONDS] = "seconds",
};

static const char *const doubt_texts[DOUBT_COUNT] = {
    [DOUBT_NO_SAMPLES] = "every sample was invalid, so there is no estimate",
    [DOUBT_ONE_SAMPLE] = "one sample gives no error bar",
    [DOUBT_NO_SPREAD] = "every sample had the same value, so there is no error bar; other values "
                        "may be too rare for this many samples",
    [DOUBT_FEW_MOVED] = "fewer than 100 samples differ from the usual value, so the error bar "
                        "cannot be trusted; take more samples",
    [DOUBT_OUT_OF_RANGE] = "the values lie so far from those of the first samples that their sums "
                           "overflowed or lost all precision, so there is no error bar",
};

/* The outputs that share a doubt share one warning. */
typedef struct {
    size_t count;
    const char *names[MOST_NAMES_IN_WARNING];
} Doubted;

const char *job_state_name(JobState state) {
    return state_names[state];
}

static json_t *count_json(uint64_t count) {
    return json_integer((json_int_t)MIN(count, MOST_SAMPLES));
}

static json_t *interval_json(Interval interval) {
    bool known = isfinite(interval.low) && isfinite(interval.high);
    return known ? json_pack("[ff]", interval.low, interval.high) : json_null();
}

static json_t *output_json(const Job *job, const Output *output, const Estimate *estimate) {
    json_t *fields = json_object();
    json_object_set_new(fields, "mean", value_of_number(estimate->mean));
    json_object_set_new(fields, "sd", value_of_number(estimate->sd));
    json_object_set_new(fields, "stderr", value_of_number(estimate->standard_error));
    json_object_set_new(fields, "interval", interval_json(estimate->interval));
    json_object_set_new(fields, "min", value_of_number(estimate->min));
    json_object_set_new(fields, "max", value_of_number(estimate->max));
    if (output->yes_no) {
        json_object_set_new(fields, "hits", count_json(estimate->hits));
    }
    const Reference *reference = job_reference(job, output->name);
    if (reference) {
        double true_error = estimate->mean - reference->value;
        json_object_set_new(fields, "reference", json_real(reference->value));
        json_object_set_new(fields, "true_error", value_of_number(true_error));
    }
    return fields;
}

static void note_doubt(Doubted *doubted, const char *name) {
    if (doubted->count < MOST_NAMES_IN_WARNING) {
        doubted->names[doubted->count] = name;
    }
    doubted->count++;
}

static json_t *warning_json(const Doubted *doubted, Doubt doubt) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < MIN(doubted->count, MOST_NAMES_IN_WARNING); i++) {
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", doubted->names[i]);
    }
    if (doubted->count > MOST_NAMES_IN_WARNING) {
        g_string_append_printf(names, " and %zu more", doubted->count - MOST_NAMES_IN_WARNING);
    }
    return json_sprintf("%s: %s", names->str, doubt_texts[doubt]);
}

/* Adds what it has doubts about to `warnings`. */
static json_t *outputs_json(const Job *job, const Plan *plan, const Tally *tally,
                            json_t *warnings) {
    json_t *estimates = json_object();
    Doubted doubted[DOUBT_COUNT] = {0};
    size_t count = 0;
    const Output *outputs = plan_outputs(plan, &count);
    for (size_t i = 0; i < count; i++) {
        Estimate estimate = estimate_output(&outputs[i], tally, job->confidence);
        json_object_set_new(estimates, outputs[i].name, output_json(job, &outputs[i], &estimate));
        note_doubt(&doubted[estimate.doubt], outputs[i].name);
    }
    for (Doubt doubt = DOUBT_NONE + 1; doubt < DOUBT_COUNT; doubt++) {
        if (doubted[doubt].count > 0) {
            json_array_append_new(warnings, warning_json(&doubted[doubt], doubt));
        }
    }
    return estimates;
}

static json_t *compiler_warnings_json(const Plan *plan) {
    json_t *warnings = json_array();
    for (size_t i = 0; plan && plan_warnings(plan)[i]; i++) {
        json_array_append_new(warnings, value_of_text(plan_warnings(plan)[i]));
    }
    return warnings;
}

static json_t *workers_json(const ResultFacts *facts) {
    json_t *workers = json_array();
    for (size_t i = 0; i < facts->worker_count; i++) {
        const Contribution *worker = &facts->workers[i];
        json_array_append_new(workers,
                              json_pack("{ss ss so}", "name", worker->name, "kind", worker->kind,
                                        "samples", count_json(worker->samples)));
    }
    return workers;
}

static void add_status(json_t *result, const Job *job, const ResultFacts *facts) {
    json_object_set_new(result, "id", json_integer(facts->id));
    json_object_set_new(result, "name", value_of_text(job->name));
    json_object_set_new(result, "state", json_string(job_state_name(facts->state)));
    json_object_set_new(
        result, "stopped_by",
        value_of_text(facts->state == JOB_DONE ? stop_names[facts->stopped_by] : NULL));
    if (facts->error) {
        json_object_set_new(result, "error", value_of_text(facts->error));
    }
}

static void add_settings(json_t *result, const Job *job, const Plan *plan) {
    json_object_set_new(result, "budget", count_json(job->samples));
    json_object_set_new(result, "seed", value_of_whole(job->seed));
    json_object_set_new(result, "sampler", json_string(job_sampler_name(job)));
    json_object_set_new(result, "arithmetic", json_string(job_arithmetic_name(job)));
    json_object_set_new(result, "confidence", json_real(job->confidence));
    json_object_set_new(result, "numerics", json_integer(plan ? plan_numerics(plan) : NUMERICS));
}

json_t *result_json(const Job *job, const Plan *plan, const Tally *tally,
                    const ResultFacts *facts) {
    bool counted = tally && facts->state != JOB_FAILED && !tally_failed(tally, NULL);
    uint64_t samples = counted ? tally_count(tally, BANK_SAMPLES, 0) : 0;
    uint64_t invalid = counted ? tally_count(tally, BANK_INVALID, 0) : 0;
    g_autofree char *digest = samples > 0 ? tally_digest(tally) : NULL;
    json_t *warnings = compiler_warnings_json(plan);
    json_t *outputs = samples > 0 ? outputs_json(job, plan, tally, warnings) : json_object();

    json_t *result = json_object();
    add_status(result, job, facts);
    json_object_set_new(result, "samples", count_json(samples));
    json_object_set_new(result, "invalid", count_json(invalid));
    add_settings(result, job, plan);
    json_object_set_new(result, "digest", value_of_text(digest));
    json_object_set_new(result, "seconds", value_of_number(facts->seconds));
    json_object_set_new(result, "warnings", warnings);
    json_object_set_new(result, "outputs", outputs);
    json_object_set_new(result, "workers", workers_json(facts));
    return result;
}
