/* The coordinator's side of the simulation, and its main loop. */
#include "tests/coordinator/sim_state.h"

enum { STREAM_LENGTH_OF_PROBE = 16, PROBE_SAMPLES = 64, TICKS_A_SAVE = 10 };

#define REFEREE_RATE 1e7

static void start_job(Simulation *simulation, SimJob *job) {
    TaskSpec spec = open_job(job);
    job->task = scheduler_add_task(simulation->scheduler, &spec);
}

static void start_coordinator(Simulation *simulation) {
    simulation->scheduler = scheduler_new((uint64_t)g_rand_int(simulation->random) << 1 | 1);
    scheduler_set_time(simulation->scheduler, simulation->now);
    TaskSpec entrance = open_job(simulation->jobs->pdata[0]);
    scheduler_set_entrance(simulation->scheduler, &entrance);
    for (guint i = 1; i < simulation->jobs->len; i++) {
        SimJob *job = simulation->jobs->pdata[i];
        if (job->task) {
            start_job(simulation, job);
        }
    }
}

static void crash_coordinator(Simulation *simulation) {
    scheduler_free(simulation->scheduler);
    simulation->first_live_peer = simulation->workers_by_peer->len;
    for (guint i = 0; i < simulation->workers->len; i++) {
        SimWorker *worker = simulation->workers->pdata[i];
        if (worker->peer) {
            hang_up(simulation, worker);
        }
    }
    start_coordinator(simulation);
}

static void take_action(Simulation *simulation, const Action *action) {
    SimJob *job = simulation->jobs->pdata[action->job];
    if (action->type == ACTION_SEND) {
        SimWorker *worker = simulation->workers_by_peer->pdata[action->peer];
        post(simulation, (Event){.type = EVENT_TO_WORKER, .worker = worker, .peer = action->peer},
             &action->message);
    } else if (action->type == ACTION_SETBACK) {
        save_job(job);
    } else if (action->type == ACTION_FAILED && !job->spec.deadly_sample) {
        g_assert(job->crashes >= 3);
        job->retries++;
        scheduler_remove_task(simulation->scheduler, job->task);
        start_job(simulation, job);
    } else if (action->type >= ACTION_DONE) {
        g_assert(!job->ended);
        job->ended = true;
        job->ended_at = simulation->now;
        job->outcome = action->type;
        job->stop = action->stop;
        job->invalid_sample = action->sample;
        scheduler_remove_task(simulation->scheduler, g_steal_pointer(&job->task));
        simulation->unfinished--;
    }
}

static void tick(Simulation *simulation) {
    scheduler_tick(simulation->scheduler);
    bool saves =
        ++simulation->ticks % TICKS_A_SAVE == 0 && simulation->now < simulation->faults.until;
    for (guint i = 1; saves && i < simulation->jobs->len; i++) {
        SimJob *job = simulation->jobs->pdata[i];
        if (job->task) {
            save_job(job);
        }
    }
    plan(simulation, TICK_SECONDS, (Event){.type = EVENT_TICK});
}

static void take_event(Simulation *simulation, const Event *event) {
    g_auto(Message) message = {};
    if (event->message && !message_decode(g_bytes_get_data(event->message, nullptr),
                                          g_bytes_get_size(event->message), &message)) {
        g_error("a message does not decode");
    }
    bool reaches_coordinator = event->peer >= simulation->first_live_peer;
    scheduler_set_time(simulation->scheduler, simulation->now);
    if (event->type == EVENT_TICK) {
        tick(simulation);
    } else if (event->type == EVENT_JOB_ARRIVES) {
        start_job(simulation, event->job);
    } else if (event->type == EVENT_CLOSED && reaches_coordinator) {
        scheduler_disconnect(simulation->scheduler, event->peer);
    } else if (event->type == EVENT_TO_COORDINATOR && reaches_coordinator) {
        Sender sender = {.peer = event->peer, .trust = event->worker->trust};
        scheduler_receive(simulation->scheduler, sender, &message);
    } else if (event->type <= EVENT_TO_WORKER && event->peer == event->worker->peer) {
        take_worker_event(simulation, event, &message);
    }
}

static void bring_misfortune(Simulation *simulation) {
    if (simulation->now >= simulation->faults.until) {
        return;
    }
    int count = (int)simulation->workers->len;
    SimWorker *worker = simulation->workers->pdata[g_rand_int_range(simulation->random, 0, count)];
    bool exposed = worker->trust == TRUST_REMOTE && worker->peer;
    if (befalls(simulation, simulation->faults.coordinator_crash)) {
        crash_coordinator(simulation);
    } else if (exposed && befalls(simulation, simulation->faults.worker_crash)) {
        crash_worker(simulation, worker);
    } else if (exposed && befalls(simulation, simulation->faults.outage)) {
        worker->cut_off_until = simulation->now + g_rand_double_range(simulation->random, 0, 20);
    }
}

bool simulation_run(Simulation *simulation, double until) {
    while (simulation->unfinished > 0 && simulation->now < until) {
        Slot slot = take_next(simulation->agenda);
        simulation->now = slot.time;
        take_event(simulation, slot.event);
        event_free(slot.event);
        for (Action *action = nullptr; (action = scheduler_next_action(simulation->scheduler));) {
            take_action(simulation, action);
            action_free(action);
        }
        bring_misfortune(simulation);
    }
    return simulation->unfinished == 0;
}

void simulation_add_worker(Simulation *simulation, SimWorkerSpec spec) {
    add_worker(simulation, spec, spec.local ? TRUST_LOCAL : TRUST_REMOTE);
}

SimJob *simulation_add_job(Simulation *simulation, SimJobSpec spec) {
    SimJob *job = sim_job_new(simulation, spec);
    simulation->unfinished++;
    plan(simulation, spec.arrives - simulation->now,
         (Event){.type = EVENT_JOB_ARRIVES, .job = job});
    return job;
}

Simulation *simulation_new(uint32_t seed, Faults faults) {
    Simulation *simulation = g_new(Simulation, 1);
    *simulation = (Simulation){
        .random = g_rand_new_with_seed(seed),
        .faults = faults,
        .agenda = g_array_new(false, false, sizeof(Slot)),
        .workers = g_ptr_array_new_with_free_func(sim_worker_free),
        .workers_by_peer = g_ptr_array_new(),
        .jobs = g_ptr_array_new_with_free_func(sim_job_free),
    };
    g_ptr_array_add(simulation->workers_by_peer, nullptr);
    sim_job_new(simulation,
                (SimJobSpec){.samples = PROBE_SAMPLES, .stream_length = STREAM_LENGTH_OF_PROBE});
    start_coordinator(simulation);
    SimWorkerSpec referee = {
        .rate = REFEREE_RATE, .granule = 1, .latency = 5e-5, .features = ~(Features)0};
    add_worker(simulation, referee, TRUST_REFEREE);
    plan(simulation, TICK_SECONDS, (Event){.type = EVENT_TICK});
    return simulation;
}

void simulation_free(Simulation *simulation) {
    while (simulation->agenda->len > 0) {
        event_free(take_next(simulation->agenda).event);
    }
    scheduler_free(simulation->scheduler);
    g_array_unref(simulation->agenda);
    g_ptr_array_unref(simulation->workers);
    g_ptr_array_unref(simulation->workers_by_peer);
    g_ptr_array_unref(simulation->jobs);
    g_rand_free(simulation->random);
    g_free(simulation);
}

Scheduler *simulation_scheduler(const Simulation *simulation) {
    return simulation->scheduler;
}
