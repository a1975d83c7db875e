#include "tests/coordinator/simulation.h"

#include <math.h>
#include <string.h>

enum { STREAM_LENGTH_OF_PROBE = 16, PROBE_SAMPLES = 64, TICKS_A_SAVE = 10 };

#define REFEREE_RATE 1e7
#define LEASE_COST_SECONDS 2e-5
#define BRIEF_RUN_SECONDS 0.05
#define WORKER_SILENCE_SECONDS (8.0 * HEARTBEAT_SECONDS)

static const Bank banks[] = {{CELL_COUNT, 2}};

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

static bool is_before(const Slot *a, const Slot *b) {
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static void plan(Simulation *simulation, double delay, Event event) {
    Slot slot = {simulation->now + delay, simulation->serial++, g_memdup2(&event, sizeof event)};
    g_array_append_val(simulation->agenda, slot);
    Slot *heap = (Slot *)simulation->agenda->data;
    size_t place = simulation->agenda->len - 1;
    for (; place > 0 && is_before(&slot, &heap[(place - 1) / 2]); place = (place - 1) / 2) {
        heap[place] = heap[(place - 1) / 2];
    }
    heap[place] = slot;
}

static Slot take_next(GArray *agenda) {
    Slot *heap = (Slot *)agenda->data;
    Slot next = heap[0];
    size_t count = agenda->len - 1;
    size_t place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &heap[count])) {
            break;
        }
        heap[place] = heap[child];
    }
    heap[place] = heap[count];
    g_array_set_size(agenda, count);
    return next;
}

static void event_free(Event *event) {
    g_bytes_unref(event->message);
    g_free(event);
}

static bool befalls(Simulation *simulation, double chance) {
    return simulation->now < simulation->faults.until && g_rand_double(simulation->random) < chance;
}

static uint64_t hash_of(uint64_t seed, uint64_t sample) {
    uint64_t x = (sample + seed * 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
    return (x ^ x >> 31) * 0x94d049bb133111eb;
}

static void add_samples(Tally *tally, uint64_t seed, bool late, uint64_t first, uint64_t end) {
    uint64_t count = end - first;
    uint64_t mark = hash_of(2 * seed + late, end) - hash_of(2 * seed + late, first);
    tally_add(tally, 0, 0, &count, 1);
    tally_add(tally, 0, 1, &mark, 1);
}

bool sim_job_is_right(SimJob *job, uint64_t samples) {
    uint64_t turn = job->spec.late_sample ? MIN(job->spec.late_sample, samples) : samples;
    g_autoptr(Tally) whole = tally_new(banks, G_N_ELEMENTS(banks));
    add_samples(whole, (uint64_t)job->id, false, 0, turn);
    add_samples(whole, (uint64_t)job->id, true, turn, samples);
    g_autofree char *expected = tally_digest(whole);
    g_autofree char *found = tally_digest(ledger_total(job->ledger));
    return strcmp(expected, found) == 0 && ledger_samples_counted(job->ledger) == samples;
}

static bool is_late(const SimJob *job, const ProgramHash *hash) {
    return memcmp(hash, &job->hashes[1], sizeof *hash) == 0;
}

static GBytes *compute(const SimWorker *worker, const Held *held) {
    const Terms *terms = &held->terms;
    uint64_t end = terms->first_sample + terms->sample_count;
    g_autoptr(Tally) tally = tally_new(banks, G_N_ELEMENTS(banks));
    add_samples(tally, terms->seed, is_late(held->job, &terms->program), terms->first_sample, end);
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

/* Only the network between machines is at fault, and not the way within one process. */
static void post(Simulation *simulation, Event event, const Message *message) {
    const Faults *faults = &simulation->faults;
    bool remote = event.worker->trust == TRUST_REMOTE;
    if (remote &&
        (simulation->now < event.worker->cut_off_until || befalls(simulation, faults->loss))) {
        return;
    }
    g_autoptr(GBytes) bytes = message_encode(message);
    for (int copies = 1 + (remote && befalls(simulation, faults->repeat)); copies > 0; copies--) {
        double delay = event.worker->spec.latency;
        if (remote && befalls(simulation, faults->delay)) {
            delay += exp(g_rand_double_range(simulation->random, log(0.001), log(20)));
        }
        event.message = g_bytes_ref(bytes);
        plan(simulation, delay, event);
    }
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
    Introduction introduction = {worker->instance, "simulated",          "cpu",
                                 "a formula",      worker->spec.granule, worker->spec.features};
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

static void hang_up(Simulation *simulation, SimWorker *worker) {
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
static void crash_worker(Simulation *simulation, SimWorker *worker) {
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
    return NULL;
}

static void start_next_lease(Simulation *simulation, SimWorker *worker) {
    bool brief_first = worker->brief_seconds < BRIEF_RUN_SECONDS;
    const Held *held = oldest_ready(worker, brief_first) ?: oldest_ready(worker, !brief_first);
    if (worker->in_hand || !held) {
        return;
    }
    double seconds = (double)held->terms.sample_count / worker->spec.rate + LEASE_COST_SECONDS;
    if (!g_ptr_array_find(worker->compiled, held->job, NULL)) {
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
    held.has_program = g_ptr_array_find(worker->programs, program_of(&held), NULL);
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

static bool has_enough(void *context, const Tally *prefix) {
    return tally_count(prefix, 0, 0) >= ((const SimJob *)context)->spec.enough_samples;
}

/* From what was last saved. */
static TaskSpec open_job(SimJob *job) {
    const SimJobSpec *spec = &job->spec;
    g_clear_pointer(&job->ledger, ledger_free);
    job->ledger = ledger_new(tally_new(banks, G_N_ELEMENTS(banks)), spec->checkpoints,
                             spec->stream_length, spec->samples);
    g_autoptr(GArray) segments = saved_segments_new();
    GHashTableIter saved;
    g_hash_table_iter_init(&saved, job->saved);
    for (void *number = NULL, *data = NULL; g_hash_table_iter_next(&saved, &number, &data);) {
        SavedSegment segment = {GPOINTER_TO_UINT(number), g_bytes_ref(data)};
        g_array_append_val(segments, segment);
    }
    if (!ledger_restore(job->ledger, segments, NULL)) {
        g_error("job %d cannot be restored", (int)job->id);
    }
    return (TaskSpec){
        .job = job->id,
        .priority = spec->priority,
        .seed = (uint64_t)job->id,
        .ledger = job->ledger,
        .needs = spec->needs,
        .program = job->programs[0],
        .late_program = spec->late_sample ? job->programs[1] : NULL,
        .late_sample = spec->late_sample,
        .suffices = spec->enough_samples ? has_enough : NULL,
        .context = job,
        .time_limit = spec->time_limit,
    };
}

static void start_job(Simulation *simulation, SimJob *job) {
    TaskSpec spec = open_job(job);
    job->task = scheduler_add_task(simulation->scheduler, &spec);
}

static void save_job(SimJob *job) {
    g_autoptr(GArray) changes = ledger_take_changes(job->ledger);
    for (guint i = 0; i < changes->len; i++) {
        const SavedSegment *segment = &g_array_index(changes, SavedSegment, i);
        g_hash_table_insert(job->saved, GUINT_TO_POINTER(segment->number),
                            g_bytes_ref(segment->data));
    }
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

static void take_worker_event(Simulation *simulation, const Event *event, const Message *message) {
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

static void take_event(Simulation *simulation, const Event *event) {
    g_auto(Message) message = {0};
    if (event->message && !message_decode(g_bytes_get_data(event->message, NULL),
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
        for (Action *action = NULL; (action = scheduler_next_action(simulation->scheduler));) {
            take_action(simulation, action);
            action_free(action);
        }
        bring_misfortune(simulation);
    }
    return simulation->unfinished == 0;
}

static void add_worker(Simulation *simulation, SimWorkerSpec spec, Trust trust) {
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

void simulation_add_worker(Simulation *simulation, SimWorkerSpec spec) {
    add_worker(simulation, spec, spec.local ? TRUST_LOCAL : TRUST_REMOTE);
}

static SimJob *job_new(Simulation *simulation, SimJobSpec spec) {
    SimJob *job = g_new0(SimJob, 1);
    job->spec = spec;
    job->spec.priority = MAX(spec.priority, 1);
    job->spec.checkpoints = spec.checkpoints.unit ? spec.checkpoints : USUAL_CHECKPOINTS;
    job->id = simulation->jobs->len;
    job->saved = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    for (int late = 0; late < 2; late++) {
        int64_t code[] = {job->id, late};
        job->programs[late] = g_bytes_new(code, sizeof code);
        job->hashes[late] = program_hash(job->programs[late]);
    }
    g_ptr_array_add(simulation->jobs, job);
    return job;
}

SimJob *simulation_add_job(Simulation *simulation, SimJobSpec spec) {
    SimJob *job = job_new(simulation, spec);
    simulation->unfinished++;
    plan(simulation, spec.arrives - simulation->now,
         (Event){.type = EVENT_JOB_ARRIVES, .job = job});
    return job;
}

static void worker_free(void *data) {
    SimWorker *worker = data;
    g_array_unref(worker->held);
    g_ptr_array_unref(worker->programs);
    g_ptr_array_unref(worker->compiled);
    g_free(worker);
}

static void sim_job_free(void *data) {
    SimJob *job = data;
    g_clear_pointer(&job->ledger, ledger_free);
    g_bytes_unref(job->programs[0]);
    g_bytes_unref(job->programs[1]);
    g_hash_table_unref(job->saved);
    g_free(job);
}

Simulation *simulation_new(uint32_t seed, Faults faults) {
    Simulation *simulation = g_new(Simulation, 1);
    *simulation = (Simulation){
        .random = g_rand_new_with_seed(seed),
        .faults = faults,
        .agenda = g_array_new(false, false, sizeof(Slot)),
        .workers = g_ptr_array_new_with_free_func(worker_free),
        .workers_by_peer = g_ptr_array_new(),
        .jobs = g_ptr_array_new_with_free_func(sim_job_free),
    };
    g_ptr_array_add(simulation->workers_by_peer, NULL);
    job_new(simulation,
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
