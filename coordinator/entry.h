/* What the coordinator's files share. Each job has an entry, and one that has not ended has a run.

   Events only note what happened and wake the entry. It then takes one step at a time, with at
   most one errand out, so that nothing about a job ever happens in two places at once.

     coordinator.c   the loop: mail, the scheduler's actions, and waking
     entry.c         which step comes next; loading and saving
     submission.c    from a job's text to its entry
     steering.c      what users ask of a job */
#pragma once

#include "coordinator/coordinator.h"
#include "coordinator/run.h"

typedef enum { REQUEST_ORDER, REQUEST_EXTEND, REQUEST_REVISE } RequestKind;

typedef struct {
    RequestKind kind;
    Order order;
    uint64_t samples;
    Job *job;
    Reply reply;
    bool carried_out; /* and waits to be saved */
} Request;

typedef struct {
    Coordinator *coordinator;
    JobSummary summary; /* its state is what users are told: an end shows once it is saved */
    Run *run;
    Task *task;
    GQueue requests;
    bool awake;
    bool busy;
    bool unloadable; /* it is tried again when someone asks */
    bool save_due;
    char *save_error;  /* of the last try */
    double clock_read; /* when `summary.seconds` was brought up to date */
} Entry;

struct Coordinator {
    Clerk *clerk;
    Gate *gate;
    Scheduler *scheduler;
    Run *self_test;
    uv_prepare_t *before_sleep;
    uv_idle_t *stay_awake;
    uv_timer_t *ticker;
    double next_save;

    GTree *entries; /* by id */
    unsigned unfinished;
    GQueue awake;
    GHashTable *unsaved;   /* a set of entries */
    GHashTable *listeners; /* by their data */
    bool expects_nobody;
    bool finishing;
};

static inline bool state_has_ended(JobState state) {
    return state == JOB_DONE || state == JOB_FAILED || state == JOB_CANCELLED;
}

/* coordinator.c */
Entry *entry_add(Coordinator *coordinator, const JobSummary *summary);
Entry *entry_find(const Coordinator *coordinator, int64_t id);
void entry_remove(Entry *entry);
void entry_wake(Entry *entry);
void entry_announce(const Entry *entry, NewsKind kind, json_t *result);

/* entry.c */
void entry_step(Entry *entry);
void entry_load(Entry *entry);
void entry_set_state(Entry *entry, JobState state);
void entry_update_summary(Entry *entry);
void entry_drop_task(Entry *entry);
void entry_mark_unsaved(Entry *entry, bool urgent);
void entry_end(Entry *entry, JobState outcome, const char *error);
void entry_end_errand(Entry *entry);
json_t *entry_result(Entry *entry);

/* steering.c */
void request_carry_out(Entry *entry, Request *request);
void request_answer(Entry *entry, Answer answer);
