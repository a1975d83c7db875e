/* The scheduler decides who computes what, and what is believed. It is a pure state machine:
   events and the time go in, and actions come out. It does no I/O and reads no clock, so a seeded
   simulation can drive it through any fault.

   Whatever is lost, late or repeated, each stream enters a ledger once. Nothing from a remote
   worker enters one before that worker has matched the interpreter on the same program, unless
   that calls externs, which the interpreter does not have. */
#pragma once

#include "coordinator/scheduler/ledger.h"
#include "proto/wire.h"

/* How often scheduler_tick should be called. */
#define TICK_SECONDS 0.1

typedef struct Scheduler Scheduler;

/* A run of samples to compute: a job's pilot, or the job itself. */
typedef struct Task Task;

typedef struct {
    int64_t job; /* names it in actions; of two equal tasks, the lesser goes first */
    uint32_t priority;
    uint64_t seed;
    Ledger *ledger; /* outlives the task, and is changed only by the scheduler meanwhile */
    Features needs;
    GBytes *program;
    GBytes *late_program; /* from `late_sample` on, which starts a segment; may be NULL */
    uint64_t late_sample;
    size_t points;   /* of a sweep: each stream runs them all */
    bool paused;     /* to begin with */
    bool local_only; /* all else rests on it, so no remote worker is given it, but for externs */
    bool is_heavy;   /* such a pilot goes to the referee last */

    /* Those that it calls; may be NULL. Its first lease fills in any version that is open. */
    ExternVersions *externs;

    /* Asked at each checkpoint in turn, of all that lies before it. May be NULL. */
    bool (*suffices)(void *context, const Tally *prefix);
    void *context;

    double time_limit; /* 0 for none. Time runs from the first lease, and not while paused. */
    double time_spent; /* already */
} TaskSpec;

typedef enum {
    TRUST_REMOTE,  /* audited */
    TRUST_LOCAL,   /* in this process, and believed */
    TRUST_REFEREE, /* the interpreter in this process: it runs pilots and settles audits */
} Trust;

/* One connection. */
typedef uint64_t Peer;

typedef struct {
    Peer peer;
    Trust trust;
    int64_t invitation; /* the one that let a remote worker in */
} Sender;

typedef enum {
    ACTION_SEND,     /* `message` to `peer` */
    ACTION_NOTE,     /* `text`, for the operator's log */
    ACTION_STARTED,  /* `job`'s task has been granted its first lease since it was added or resumed
                      */
    ACTION_PROGRESS, /* its ledger has grown */
    ACTION_SETBACK,  /* its ledger has shrunk, which should be saved at once */
    ACTION_DECLINED, /* a worker cannot run it, for the reason in `text` */
    ACTION_DONE,     /* its ledger is complete, as far as where `stop` ended it */
    ACTION_INVALID,  /* `sample` is the first that fails it */
    ACTION_FAILED,   /* it cannot be computed, for the reason in `text` */
} ActionType;

/* After any of the last three, the task does nothing more but wait to be removed. */
typedef struct {
    ActionType type;
    Peer peer;
    Message message;
    int64_t job;
    uint64_t sample;
    GBytes *transcript; /* of that sample's calls of externs, or NULL */
    Stop stop;
    char *text;
} Action;

void action_free(Action *action);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Action, action_free)

/* `seed` chooses the audits and numbers the leases, so it should differ from start to start. */
Scheduler *scheduler_new(uint64_t seed);
void scheduler_free(Scheduler *scheduler);

/* The oldest action not yet taken, or NULL. Take them all after each event below. */
Action *scheduler_next_action(Scheduler *scheduler);

/* Gives the time of the events that follow, in seconds. A leap counts for little: if this process
   was stopped, its workers are not to blame. */
void scheduler_set_time(Scheduler *scheduler, double now);

void scheduler_tick(Scheduler *scheduler);

/* Sets the known-answer test that a remote worker must pass before any other work. */
void scheduler_set_entrance(Scheduler *scheduler, const TaskSpec *spec);

Task *scheduler_add_task(Scheduler *scheduler, const TaskSpec *spec);
void scheduler_remove_task(Scheduler *scheduler, Task *task);
void scheduler_pause_task(Scheduler *scheduler, Task *task, bool paused);

void scheduler_receive(Scheduler *scheduler, Sender sender, const Message *message);

/* The connection closed without a goodbye. */
void scheduler_disconnect(Scheduler *scheduler, Peer peer);

/* Dismisses the workers that an invitation let in. */
void scheduler_revoke(Scheduler *scheduler, int64_t invitation);

/* Why no connected worker can run the task, or NULL if one can. */
char *scheduler_why_waiting(const Scheduler *scheduler, const Task *task);

typedef struct {
    Identity *identity;
    char *device;
    Sender sender;
    bool draining;
    unsigned leases;        /* held now */
    uint64_t samples;       /* returned in this session */
    double rate;            /* samples a second, on the last lease returned */
    uint64_t audits_passed; /* in this session */
} WorkerStatus;

/* Of WorkerStatus, without the referee. Good until the next event. */
GPtrArray *scheduler_workers(const Scheduler *scheduler);

/* Since the start. */
typedef struct {
    uint64_t leases_granted;
    uint64_t leases_returned;
    uint64_t leases_lost;
    uint64_t samples_counted;
    uint64_t audits_passed;
    uint64_t workers_convicted;
} SchedulerTotals;

const SchedulerTotals *scheduler_totals(const Scheduler *scheduler);
