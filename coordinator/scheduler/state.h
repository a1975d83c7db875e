/* What the scheduler's files share. Each stream of a task is in exactly one place: open, in a
   piece that is out on lease, in an audit, or in the ledger.

     scheduler.c   tasks, and the events of the public interface
     ending.c      where a task stops, and why
     roster.c      workers joining and leaving
     lease.c       granting a lease, and the ways it can end
     dispatch.c    which lease a worker gets next
     audit.c       what is believed
     externs.c     how all that differs for the user's own code */
#pragma once

#include "coordinator/scheduler/scheduler.h"

#define LEASE_SECONDS 0.5

/* A lease that is expected to take no longer than this is brief. */
#define BRIEF_SECONDS 0.025

enum {
    FATAL_STRIKES = 3, /* crashes, one after another, that the same streams may cause */
    PROBE_STREAMS = 4,
    MOST_TWINS = 3, /* leases on one piece */
};

typedef struct {
    WorkerStatus status;
    uint32_t granule;
    uint32_t slots;
    Features features;
    ExternVersions externs;
    double heard;
    GQueue leases;
    GList link; /* in the scheduler's `members` */
} Member;

typedef enum {
    STANDING_UNPROVEN,
    STANDING_PROBED,   /* it holds the task's probe */
    STANDING_ANSWERED, /* its answer waits for the referee's */
    STANDING_PROVEN,
    STANDING_UNABLE,
} StandingState;

/* One worker on one task. */
typedef struct {
    Member *member;
    StandingState state;
    GBytes *answer;
    bool warm;      /* it has returned a lease */
    bool audited;   /* at least once */
    double streams; /* these two decay together; their ratio is its rate */
    double seconds;
} Standing;

typedef struct Lease Lease;

/* Streams that are out, on one lease or on twins of which the first to return wins. */
typedef struct {
    Range range;
    unsigned strikes;
    bool audited;
    bool timed; /* these two are of its latest lease */
    double due;
    GSList *leases;
    GList link; /* in the task's `pieces` */
} Piece;

typedef struct {
    Identity *worker;
    GBytes *tally;
} Claim;

/* A result that is held back until someone else gets the same. */
typedef struct {
    Task *task;
    Range range;
    Range checked; /* all of it, or the one stream in which it claims that the job fails */
    Claim claim;
    Claim rival; /* from a checker that disagreed */
    bool for_referee;
    double since;
    Lease *lease;
    GList link; /* in the scheduler's `audits` */
} Audit;

/* With neither a piece nor an audit it is a probe: the task's first streams, as a known answer. */
struct Lease {
    uint64_t id;
    Task *task;
    Member *member;
    Range range;
    Piece *piece;
    Audit *audit;
    unsigned strikes; /* against its streams when it was granted */
    bool timed;       /* `expected` comes from a measured rate */
    double expected;  /* seconds of computing */
    double granted;
    double due;
    GList link; /* in the member's `leases` */
};

struct Task {
    TaskSpec spec;
    ProgramHash hashes[2];        /* of the program and the late one */
    RangeSet open[FATAL_STRIKES]; /* by the strikes against them */
    GQueue pieces;
    GHashTable *leases;    /* a set */
    GHashTable *standings; /* by member */
    double rate;           /* streams a second, of all its workers */
    size_t tally_bytes;    /* of its latest result */
    char *last_refusal;
    ExternVersions *open_externs; /* as they were before a lease bound them; else NULL */

    /* Nothing from `end` on is wanted: `stop` ends the job there, or a sample fails it. */
    uint64_t end;
    uint64_t invalid_sample;
    GBytes *transcript; /* of that sample, if it calls externs */
    double deadline;    /* infinite unless its time is running */
    Stop stop;
    bool invalid;
    bool ended;

    bool started;
    bool tried;         /* a worker has survived it */
    double trial_start; /* until then, it spreads slowly from this time on */

    Range probe;    /* whole streams, wherever the job ends */
    GBytes *answer; /* the referee's, to the probe */
    bool answer_asked;
    unsigned probe_strikes;
    unsigned audit_count;

    GSequenceIter *place; /* in its line; NULL while it is paused or has ended */
    double turn;          /* the virtual time at which its next turn is due */
    double turn_end;      /* orders the line, so a job that needs less than a turn goes early */
    double spent;         /* seconds granted since `turn` last moved */
};

struct Scheduler {
    double now;
    double outside_time;
    GRand *random;
    uint64_t next_lease;
    GQueue actions;
    SchedulerTotals totals;

    GQueue members; /* the most recently idle first */
    GHashTable *members_by_peer;
    GHashTable *members_by_id;
    GHashTable *convicts; /* a set of workers' ids */
    Member *referee;

    GHashTable *tasks;  /* a set */
    GHashTable *leases; /* by id */
    Task *entrance;
    GSequence *line;       /* the tasks that anyone may run, the most owed first */
    GSequence *local_line; /* and those that stay in this process */
    double turn;           /* virtual time */
    double line_weight;    /* the priorities in both lines, added up */
    GQueue unanswered;     /* tasks whose probe the referee has yet to be granted */
    GQueue audits;         /* those that wait for a checker first */
    GHashTable *timed;     /* a set: the tasks with a deadline */
    GHashTable *stirred;   /* a set: the tasks that this event may have given work to offer */
};

/* scheduler.c */
Action *emit(Scheduler *scheduler, ActionType type, const Task *task);
void emit_message(Scheduler *scheduler, Peer peer, Message message);
void emit_note(Scheduler *scheduler, const char *format, ...) G_GNUC_PRINTF(2, 3);
void task_reopen(Scheduler *scheduler, Task *task, Range range, unsigned strikes);
void advance_virtual_time(Scheduler *scheduler, double seconds);
void task_charge(Scheduler *scheduler, Task *task, double seconds);
void task_recall(Scheduler *scheduler, Task *task, uint64_t first);
void task_suspend(Scheduler *scheduler, Task *task);
bool task_stays_local(const Task *task);

/* ending.c */
void task_accept(Scheduler *scheduler, Task *task, Range range, Claim claim);
void task_invalidate(Scheduler *scheduler, Task *task, Range range, uint64_t sample,
                     GBytes *transcript);
void task_fail(Scheduler *scheduler, Task *task, const char *format, ...) G_GNUC_PRINTF(3, 4);
void task_review(Scheduler *scheduler, Task *task);
void task_start_clock(Scheduler *scheduler, Task *task);
void task_stop_clock(Scheduler *scheduler, Task *task);

/* roster.c */
void roster_admit(Scheduler *scheduler, Sender sender, const Message *hello);
void roster_remove(Scheduler *scheduler, Member *member, const char *what_happened);
void roster_dismiss(Scheduler *scheduler, Member *member, const char *reason);
void roster_note_crash(Scheduler *scheduler, Member *member);
void roster_take_heartbeat(Scheduler *scheduler, Member *member, const Message *heartbeat);
void roster_tick(Scheduler *scheduler);
bool member_can_run(const Member *member, const Task *task);
Standing *standing_of(Task *task, Member *member);
void standing_free(void *standing);
double standing_rate(const Standing *standing);
void standing_set_rate(Task *task, Standing *standing, double streams, double seconds);

/* lease.c */
double lease_estimate(const Standing *standing, Range range);
void lease_grant(Scheduler *scheduler, Task *task, Member *member, Lease draft);
void lease_give_up(Scheduler *scheduler, Lease *lease);
void lease_revoke(Scheduler *scheduler, Lease *lease);
void lease_take_result(Scheduler *scheduler, Lease *lease, const Message *result);
void lease_take_refusal(Scheduler *scheduler, Lease *lease, const char *reason);
void lease_send_program(Scheduler *scheduler, const Lease *lease);

/* dispatch.c */
void dispatch(Scheduler *scheduler, Member *member);
void dispatch_task(Scheduler *scheduler, Task *task);

/* audit.c */
void probe_grant(Scheduler *scheduler, Task *task, Member *member);
void probe_recall_all(Scheduler *scheduler, Task *task);
void probe_take_answer(Scheduler *scheduler, Task *task, Member *member, GBytes *answer);
uint64_t audit_draw(Scheduler *scheduler, Task *task, Standing *standing);
void audit_judge(Scheduler *scheduler, Task *task, Member *member, Range range, bool audited,
                 const Message *result);
bool audit_offer(Scheduler *scheduler, Member *member);
void audit_take_check(Scheduler *scheduler, Audit *audit, Member *checker, GBytes *tally);
void audit_set_lease(Scheduler *scheduler, Audit *audit, Lease *lease);
void audit_tick(Scheduler *scheduler);
void audit_abandon(Scheduler *scheduler, Audit *audit);

/* externs.c */
bool task_calls_externs(const Task *task);
bool member_suits_externs(const Member *member, const Task *task);
void task_bind_externs(Task *task, const Member *member);
void task_unbind_if_unused(Scheduler *scheduler, Task *task);
char *why_externs_are_lacking(const Scheduler *scheduler, const Task *task);
uint64_t repeat_draw(Scheduler *scheduler, const Task *task, Standing *standing);
void repeat_note_difference(Scheduler *scheduler, const Audit *audit, const Member *checker);
