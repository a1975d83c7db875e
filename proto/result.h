/* A job's result as JSON, at any point in its life. docs/jobs.md describes the fields. */
#pragma once

#include "proto/plan.h"

/* The numbers are stored: add new ones at the end. */
typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_PAUSED, JOB_DONE, JOB_FAILED, JOB_CANCELLED } JobState;

const char *job_state_name(JobState state);

typedef enum { STOP_SAMPLES, STOP_TOLERANCE, STOP_SECONDS } Stop;

/* A worker's part in a job. The text is valid UTF-8. */
typedef struct {
    const char *name;
    const char *kind;
    uint64_t samples;
} Contribution;

/* What the coordinator knows and the tally does not. */
typedef struct {
    int64_t id;
    JobState state;
    Stop stopped_by;   /* of a job that is done */
    const char *error; /* why it failed, else NULL */
    const char *doubt; /* a warning from an audit, or NULL */
    double seconds;
    const Contribution *workers;
    size_t worker_count;
} ResultFacts;

/* `tally` is all that has been counted so far, with the banks of STAGE_MAIN. Until the plan is
   ready it is NULL, and `plan` may be too. A failed job gets no estimates. The object is the
   caller's, who may add keys. It costs some microseconds for each output, and up to a
   millisecond for one with quantiles. */
json_t *result_json(const Job *job, const Plan *plan, const Tally *tally, const ResultFacts *facts);
