/* A cluster in simulated time, around the real scheduler, ledgers and tallies. Its workers keep
   the protocol as worker/worker.c does, but compute by formula, so they can be of any speed.
   They never interrupt a long lease for a brief one.

   The tally of samples a to b holds hash(b) - hash(a). Such tallies add up to that of the whole
   job only if every sample is in exactly one of them. */
#pragma once

#include "coordinator/scheduler/scheduler.h"

typedef struct Simulation Simulation;

/* Until `until`, each message is lost, repeated or held up with these chances, and after each
   event a worker or the coordinator crashes, or a worker is cut off for a while, with these. */
typedef struct {
    double until;
    double loss;
    double repeat;
    double delay;
    double worker_crash;
    double coordinator_crash;
    double outage;
} Faults;

typedef enum {
    HONEST,
    ALWAYS_WRONG,
    WRONG_AFTER_PROBES,
    DECLINES,
} Conduct;

typedef struct {
    double rate; /* samples a second */
    uint32_t granule;
    double latency; /* seconds, each way */
    double compile_seconds;
    double joins; /* when */
    Conduct conduct;
    Features features;
    bool local;
} SimWorkerSpec;

/* Fields that are 0 play no part. */
typedef struct {
    uint64_t samples;
    uint32_t stream_length;
    Checkpoints checkpoints;
    uint32_t priority;
    double arrives;
    Features needs;
    uint64_t late_sample;
    uint64_t enough_samples; /* it meets its tolerance at the first checkpoint from here on */
    double time_limit;
    uint64_t invalid_every; /* the multiples of this, from itself on, are invalid */
    uint64_t deadly_sample; /* crashes the worker that computes it */
} SimJobSpec;

typedef struct {
    SimJobSpec spec;
    int64_t id;
    bool ended;
    double ended_at;
    ActionType outcome;
    Stop stop;
    uint64_t invalid_sample;
    unsigned crashes; /* of workers, since it was added */
    unsigned retries; /* after crashes that it did not cause were blamed on it */
    Ledger *ledger;
    Task *task;
    GBytes *programs[2];
    ProgramHash hashes[2];
    GHashTable *saved; /* GBytes, by segment */
} SimJob;

Simulation *simulation_new(uint32_t seed, Faults faults);
void simulation_free(Simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

void simulation_add_worker(Simulation *simulation, SimWorkerSpec spec);
SimJob *simulation_add_job(Simulation *simulation, SimJobSpec spec);

/* Until every job has ended, which it reports, or until that time. */
bool simulation_run(Simulation *simulation, double until);

Scheduler *simulation_scheduler(const Simulation *simulation);

/* Whether the job's ledger has the digest of its first `samples`. */
bool sim_job_is_right(SimJob *job, uint64_t samples);
