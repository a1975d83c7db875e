/* A job in memory: its plan, and the ledger of its pilot or, after that, of the job itself. No I/O.
   The calls marked slow belong off the loop, which may meanwhile call run_result alone. */
#pragma once

#include "coordinator/scheduler/scheduler.h"
#include "coordinator/store.h"

typedef enum {
    PHASE_UNCOMPILED,
    PHASE_PILOT,
    PHASE_PILOTED, /* the pilot is complete, and the job's programs are yet to be made */
    PHASE_MAIN,
} Phase;

typedef struct {
    Job *job;
    Phase phase;
    Plan *plan;
    Ledger *ledger;
    Features needs;
    bool text_saved;
    ExternVersions saved_externs; /* as in that text; the scheduler may bind the job's since */
    bool plan_saved;

    /* How it has ended, while that is not yet saved. */
    bool ended;
    JobState outcome;
    Stop stop;
    char *error;
    bool unexplained; /* it failed at `invalid_sample`, and has no `error` yet */
    uint64_t invalid_sample;
    GBytes *transcript; /* of that sample's calls of externs, or NULL */
} Run;

/* Takes the job. */
Run *run_new(Job *job);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Both are slow. */
Run *run_of_self_test(GError **error);
Run *run_restore(const JobRecord *record, GError **error);

/* Slow. Compiles what PHASE_UNCOMPILED or PHASE_PILOTED lacks. Then call run_next_phase. */
bool run_compile(Run *run, Diagnostic *diagnostic);
void run_next_phase(Run *run);

/* For PHASE_PILOT or PHASE_MAIN. */
TaskSpec run_task_spec(Run *run, const JobSummary *summary);

/* Whether its task is one that the referee cannot run in their stead. */
bool run_needs_workers(const Run *run);

/* As a JobSummary has it. */
uint64_t run_budget(const Run *run);

uint64_t run_samples_counted(const Run *run);

/* Takes the job, which draws the same samples, unless its budget is below what is counted. */
bool run_replace_job(Run *run, Job *job, GError **error);

/* Fills in what the store lacks. If the write then fails, call run_mark_unsaved. */
void run_take_changes(Run *run, JobRecord *record);
void run_mark_unsaved(Run *run);

json_t *run_result(const Run *run, const JobSummary *summary);
