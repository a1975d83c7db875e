/* What the simulation's files share. */
#pragma once

#include "tests/coordinator/simulation.h"

typedef struct {
    uint64_t id;
    Terms terms;
    SimJob *job;
    bool has_program;
} Held;

typedef struct {
    SimWorkerSpec spec;
    Trust trust;
    uint64_t instance;
    Peer peer; /* 0 while it has no connection */
    bool joined;
    bool dismissed;
    double heard;
    double cut_off_until;
    GArray *held;
    GPtrArray *programs;  /* the hashes, within jobs, of those it has been sent */
    uint64_t in_hand;     /* 0 if it is idle */
    double brief_seconds; /* since its last long lease */
    GPtrArray *compiled;  /* jobs */
} SimWorker;

typedef enum {
    EVENT_TICK,
    EVENT_JOB_ARRIVES,
    EVENT_CONNECT,
    EVENT_PULSE,
    EVENT_COMPUTED,
    EVENT_TO_WORKER,
    EVENT_TO_COORDINATOR,
    EVENT_CLOSED,
} EventType;

typedef struct {
    EventType type;
    SimWorker *worker;
    Peer peer; /* the connection that it belongs to */
    SimJob *job;
    uint64_t lease;
    double seconds;
    GBytes *message;
} Event;

typedef struct {
    double time;
    uint64_t order;
    Event *event;
} Slot;

struct Simulation {
    GRand *random;
    Faults faults;
    double now;
    GArray *agenda; /* of Slot: a binary heap */
    uint64_t serial;
    uint64_t ticks;
    Scheduler *scheduler;
    Peer first_live_peer; /* those before it were connected to a coordinator that crashed */
    GPtrArray *workers;
    GPtrArray *workers_by_peer;
    GPtrArray *jobs; /* by id; the first is the entrance test */
    unsigned unfinished;
};

/* sim_events.c */

void plan(Simulation *simulation, double delay, Event event);
Slot take_next(GArray *agenda);
void event_free(Event *event);
bool befalls(Simulation *simulation, double chance);
void post(Simulation *simulation, Event event, const Message *message);

/* sim_job.c */

SimJob *sim_job_new(Simulation *simulation, SimJobSpec spec);
void sim_job_free(void *data);
TaskSpec open_job(SimJob *job);
void save_job(SimJob *job);
Tally *tally_of_lease(const SimJob *job, const Terms *terms);
bool is_late(const SimJob *job, const ProgramHash *hash);

/* sim_worker.c */

void add_worker(Simulation *simulation, SimWorkerSpec spec, Trust trust);
void sim_worker_free(void *data);
void take_worker_event(Simulation *simulation, const Event *event, const Message *message);
void hang_up(Simulation *simulation, SimWorker *worker);
void crash_worker(Simulation *simulation, SimWorker *worker);
