/* A simulated worker's side of the protocol. */
#include "tests/coordinator/sim_state.h"

#define LEASE_COST_SECONDS 2e-5
#define BRIEF_RUN_SECONDS 0.05
#define WORKER_SILENCE_SECONDS (8.0 * HEARTBEAT_SECONDS)

void add_worker(Simulation *simulation, SimWorkerSpec spec, Trust trust) {
    SimWorker *worker = g_new(SimWorker, 1);
    *worker = (SimWorker){
        .spec = spec,
        .trust = trust,
        .instance = ++simulation->serial,
        .held = g_array_new(false, false, sizeof(Held)),
        .compiled = g_ptr_array_new(),
        .programs = g_ptr_array_new(),
    };
    g_ptr_array_add(simulation->workers, worker);
    plan(simulation, spec.joins - simulation->now,
         (Event){.type = EVENT_CONNECT, .worker = worker});
}

void sim_worker_free(void *data) {
    SimWorker *worker = data;
    g_array_unref(worker->held);
    g_ptr_array_unref(worker->programs);
    g_ptr_array_unref(worker->compiled);
    g_free(worker);
}

static GBytes *compute(const SimWorker *worker, const Held *held) {
    const Terms *terms = &held->terms;
    uint64_t end = terms->first_sample + terms->sample_count;
    g_autoptr(Tally) tally = tally_of_lease(held->job, terms);
    uint64_t every = held->job->spec.invalid_every;
    uint64_t invalid = every ? MAX((terms->first_sample + every - 1) / every, 1) * every : end;
    if (worker->spec.conduct == ALWAYS_WRONG ||
        (worker->spec.conduct == WRONG_AFTER_PROBES && terms->first_sample > 0)) {
        tally_add(tally, 0, 1, &worker->instance, 1);
    } else if (invalid < end) {
        tally_fail(tally, invalid);
    }
    return tally_encode(tally);
}

static void tell_coordinator(Simulation *simulation, SimWorker *worker, Message message) {
    post(simulation, (Event){.type = EVENT_TO_COORDINATOR, .worker = worker, .peer = worker->peer},
         &message);
}

static void drop_leases(SimWorker *worker) {
    g_array_set_size(worker->held, 0);
    worker->in_hand = 0;
    worker->joined = false;
}

static void greet(Simulation *simulation, SimWorker *worker) {
    drop_leases(worker);
    worker->heard = simulation->now;
    Introduction introduction = {
        .instance = worker->instance,
        .name = "simulated",
        .kind = "cpu",
        .device = "a formula",
        .granule = worker->spec.granule,
        .features = worker->spec.features,
    };
    tell_coordinator(
        simulation, worker,
        (Message){.type = MESSAGE_HELLO, .version = WIRE_VERSION, .introduction = introduction});
}

static void open_connection(Simulation *simulation, SimWorker *worker) {
    worker->peer = simulation->workers_by_peer->len;
    g_ptr_array_add(simulation->workers_by_peer, worker);
    greet(simulation, worker);
    plan(simulation, HEARTBEAT_SECONDS * g_rand_double_range(simulation->random, 0.5, 1),
         (Event){.type = EVENT_PULSE, .worker = worker, .peer = worker->peer});
}

void hang_up(Simulation *simulation, SimWorker *worker) {
    drop_leases(worker);
    if (simulation->now >= worker->cut_off_until) {
        plan(simulation, worker->spec.latency,
             (Event){.type = EVENT_CLOSED, .worker = worker, .peer = worker->peer});
    }
    worker->peer = 0;
    if (!worker->dismissed) {
        plan(simulation, 0.25, (Event){.type = EVENT_CONNECT, .worker = worker});
    }
}

/* It comes back as a new process. */
void crash_worker(Simulation *simulation, SimWorker *worker) {
    for (guint i = 0; i < simulation->jobs->len; i++) {
        ((SimJob *)simulation->jobs->pdata[i])->crashes++;
    }
    worker->instance = ++simulation->serial;
    g_ptr_array_set_size(worker->compiled, 0);
    g_ptr_array_set_size(worker->programs, 0);
    hang_up(simulation, worker);
}

static Held *held_at(const SimWorker *worker, guint place) {
    return &g_array_index(worker->held, Held, place);
}

static const Held *oldest_ready(const SimWorker *worker, bool brief) {
    for (guint i = 0; i < worker->held->len; i++) {
        if (held_at(worker, i)->has_program && held_at(worker, i)->terms.brief == brief) {
            return held_at(worker, i);
        }
    }
    return nullptr;
}

static void start_next_lease(Simulation *simulation, SimWorker *worker) {
    bool brief_first = worker->brief_seconds < BRIEF_RUN_SECONDS;
    const Held *held = oldest_ready(worker, brief_first) ?: oldest_ready(worker, !brief_first);
    if (worker->in_hand || !held) {
        return;
    }
    double seconds = (double)held->terms.sample_count / worker->spec.rate + LEASE_COST_SECONDS;
    if (!g_ptr_array_find(worker->compiled, held->job, nullptr)) {
        g_ptr_array_add(worker->compiled, held->job);
        seconds += worker->spec.compile_seconds;
    }
    worker->brief_seconds = held->terms.brief ? worker->brief_seconds + seconds : 0;
    worker->in_hand = held->id;
    plan(simulation, seconds,
         (Event){.type = EVENT_COMPUTED,
                 .worker = worker,
                 .peer = worker->peer,
                 .lease = held->id,
                 .seconds = seconds});
}

static bool take_lease(SimWorker *worker, uint64_t id, Held *held) {
    worker->in_hand = worker->in_hand == id ? 0 : worker->in_hand;
    for (guint i = 0; i < worker->held->len; i++) {
        if (held_at(worker, i)->id == id) {
            *held = *held_at(worker, i);
            g_array_remove_index(worker->held, i);
            return true;
        }
    }
    return false;
}

static void finish_lease(Simulation *simulation, SimWorker *worker, const Event *event) {
    Held held;
    if (worker->in_hand != event->lease || !take_lease(worker, event->lease, &held)) {
        return;
    }
    uint64_t deadly = held.job->spec.deadly_sample;
    if (deadly && deadly - held.terms.first_sample < held.terms.sample_count) {
        crash_worker(simulation, worker);
    } else if (worker->spec.conduct == DECLINES && held.job->id > 0) {
        tell_coordinator(simulation, worker,
                         (Message){.type = MESSAGE_DECLINE, .lease = held.id, .text = "too large"});
    } else {
        g_autoptr(GBytes) tally = compute(worker, &held);
        tell_coordinator(simulation, worker,
                         (Message){.type = MESSAGE_RESULT,
                                   .lease = held.id,
                                   .seconds = event->seconds,
                                   .data = tally});
    }
}

static ProgramHash *program_of(const Held *held) {
    return &held->job->hashes[is_late(held->job, &held->terms.program)];
}

static void hold_lease(Simulation *simulation, SimWorker *worker, const Message *message) {
    Held held = {message->lease, message->terms, simulation->jobs->pdata[message->terms.seed],
                 false};
    held.has_program = g_ptr_array_find(worker->programs, program_of(&held), nullptr);
    g_array_append_val(worker->held, held);
    if (!held.has_program) {
        tell_coordinator(simulation, worker,
                         (Message){.type = MESSAGE_WANT_PROGRAM, .lease = held.id});
    }
}

static void take_program(SimWorker *worker, GBytes *program) {
    for (guint i = 0; i < worker->held->len; i++) {
        Held *held = held_at(worker, i);
        GBytes *wanted = held->job->programs[is_late(held->job, &held->terms.program)];
        if (!held->has_program && g_bytes_equal(program, wanted)) {
            held->has_program = true;
            g_ptr_array_add(worker->programs, program_of(held));
        }
    }
}

static void worker_receive(Simulation *simulation, SimWorker *worker, const Message *message) {
    Held revoked;
    worker->heard = simulation->now;
    if (message->type == MESSAGE_DISMISS) {
        worker->dismissed = true;
        hang_up(simulation, worker);
    } else if (!worker->joined) {
        worker->joined = message->type == MESSAGE_WELCOME;
    } else if (message->type == MESSAGE_REJOIN) {
        greet(simulation, worker);
    } else if (message->type == MESSAGE_LEASE) {
        hold_lease(simulation, worker, message);
    } else if (message->type == MESSAGE_PROGRAM) {
        take_program(worker, message->data);
    } else if (message->type == MESSAGE_REVOKE) {
        take_lease(worker, message->lease, &revoked);
    }
}

static void pulse(Simulation *simulation, SimWorker *worker) {
    if (simulation->now - worker->heard > WORKER_SILENCE_SECONDS) {
        hang_up(simulation, worker);
        return;
    }
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < worker->held->len; i++) {
        if (held_at(worker, i)->has_program) {
            g_array_append_val(ids, held_at(worker, i)->id);
        }
    }
    if (worker->joined) {
        tell_coordinator(simulation, worker, (Message){.type = MESSAGE_HEARTBEAT, .held = ids});
    }
    plan(simulation, HEARTBEAT_SECONDS,
         (Event){.type = EVENT_PULSE, .worker = worker, .peer = worker->peer});
}

void take_worker_event(Simulation *simulation, const Event *event, const Message *message) {
    SimWorker *worker = event->worker;
    if (event->type == EVENT_CONNECT) {
        open_connection(simulation, worker);
    } else if (event->type == EVENT_PULSE) {
        pulse(simulation, worker);
    } else if (event->type == EVENT_COMPUTED) {
        finish_lease(simulation, worker, event);
    } else {
        worker_receive(simulation, worker, message);
    }
    start_next_lease(simulation, worker);
}
