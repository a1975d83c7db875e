/* A job: what a user asks for, read from JSON and checked key by key. Its model is still text;
   plan.h compiles it. Every error here is ERROR_BAD_INPUT and names the key or the place. */
#pragma once

#include "model/model.h"
#include "proto/value.h"

#define MOST_SAMPLES (UINT64_C(1) << 62)

enum { LARGEST_JOB_BYTES = 32 << 20, HIGHEST_PRIORITY = 1000 };

typedef enum { SAMPLER_XOSHIRO } Sampler;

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
    uint64_t samples; /* the budget: from 1 to MOST_SAMPLES */
    uint64_t seed;
    bool seed_drawn;   /* the job said "random", and `seed` was drawn on reading it */
    uint32_t priority; /* from 1 to HIGHEST_PRIORITY */
    uint32_t loop_limit;
    double confidence;
    Sampler sampler;
    Arithmetic arithmetic;
    bool skip_invalid;
} Job;

/* Takes any bytes. */
Job *job_parse(const char *text, size_t size, GError **error);

/* The two halves of job_parse, for a client that changes keys in between. */
json_t *job_json_parse(const char *text, size_t size, GError **error);
Job *job_from_json(const json_t *object, GError **error);

/* A job's file as UTF-8, from that or from UTF-16 with a byte-order mark. */
char *job_decode_text(const char *data, size_t size, GError **error);

void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

const char *job_sampler_name(const Job *job);
const char *job_arithmetic_name(const Job *job);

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
