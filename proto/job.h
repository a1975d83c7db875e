/* A job: what a user asks for, read from JSON and checked key by key. Its model is still text;
   plan.h compiles it. Every error here is ERROR_BAD_INPUT and names the key or the place. */
#pragma once

#include "model/extern_versions.h"
#include "model/model.h"
#include "proto/summaries.h"
#include "proto/sweep.h"
#include "proto/tolerance.h"

#define MOST_SAMPLES (UINT64_C(1) << 62)

enum { LARGEST_JOB_BYTES = 32 << 20, HIGHEST_PRIORITY = 1000 };

typedef struct {
    char *output;
    double value;
} Reference;

typedef struct {
    char *name; /* NULL if it has none */
    char *source;
    Param *params; /* sorted by name, like the references */
    size_t param_count;
    Reference *references;
    size_t reference_count;
    Sweep sweep;
    Summaries summaries;
    Tolerance tolerance;
    double seconds;   /* the time limit; 0 for none */
    uint64_t samples; /* the budget, rounded; MOST_SAMPLES if only the two above can stop it */
    uint64_t seed;
    bool seed_drawn;   /* the job said "random", and `seed` was drawn on reading it */
    uint32_t priority; /* from 1 to HIGHEST_PRIORITY */
    uint32_t loop_limit;
    ExternVersions
        externs; /* all that the model declares; a version stays empty until it is bound */
    double extern_seconds; /* 0 for the default */
    double confidence;
    Method method;
    Sampler sampler;
    uint32_t replicates; /* 1 unless the sampler is `sobol` */
    uint32_t *grid;      /* NULL unless the job gives its sizes */
    size_t grid_count;
    Arithmetic arithmetic;
    uint32_t fraction_bits; /* 0 for the default */
    bool antithetic;
    bool skip_invalid;
    bool inputs_as_outputs; /* set by no key: see ModelSpec */
    json_t *as_written;     /* the keys that job_to_json gives back unchanged */
} Job;

/* Takes any bytes. */
Job *job_parse(const char *text, size_t size, GError **error);

/* The two halves of job_parse, for a client that changes keys in between. */
json_t *job_json_parse(const char *text, size_t size, GError **error);
Job *job_from_json(const json_t *object, GError **error);

/* A job's file as UTF-8, from that or from UTF-16 with a byte-order mark. */
char *job_decode_text(const char *data, size_t size, GError **error);

Job *job_copy(const Job *job);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

const char *job_sampler_name(const Job *job);
const char *job_arithmetic_name(const Job *job);

/* The greatest budget up to `samples` that the job could be given, or 0 if there is none. Under
   `sobol` that is a power of two for each replicate. */
uint64_t job_round_budget(const Job *job, uint64_t samples);

/* Whether it has no budget, and only its tolerance or its time can stop it. */
bool job_is_open_ended(const Job *job);

/* NULL if the job gives none for that output. */
const Reference *job_reference(const Job *job, const char *output);

/* Every key, with defaults filled in and the seed as drawn. */
json_t *job_to_json(const Job *job);

/* The canonical text, to store or to send: job_parse gives the same job back. */
char *job_text(const Job *job);

/* The first key by which `job` would compute other samples than `stored` does, or NULL if it can
   go on from `stored`'s tallies. The budget, and keys that only label or report, may differ. A
   drawn seed in `job` matches any: go on with the stored one. */
const char *job_conflict(const Job *stored, const Job *job);
