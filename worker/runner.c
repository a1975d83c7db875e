/* One lock guards the lists. A slot's thread drops it while it computes, and only those threads
   free what they may be using: a lease in hand, and any program. */
#include "worker/runner.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

#define SLICE_SECONDS 0.05

/* Each run may clear and merge every count of a large image, and must last far longer than that. */
#define SLICE_SECONDS_A_COUNT 4e-7

enum {
    LEAST_GRANULES_A_SLICE = 8, /* so that few cores idle at a slice's end */
    IDLE_PROGRAMS_KEPT = 16,
};

typedef struct {
    ProgramHash hash;
    GBytes *encoded; /* NULL until it arrives */
    unsigned users;
    /* The slots' threads alone touch these. */
    GMutex loading;
    Program *program;
    Kernel *kernel;
    _Atomic double rate; /* streams a second */
} Cached;

typedef struct {
    uint64_t id;
    Terms terms;
    Cached *cached;
    bool in_hand;
    atomic_bool revoked;
    Tally *tally;
    GByteArray *transcript; /* NULL unless its program calls externs */
    uint64_t samples_done;
    double seconds;
} Held;

struct Runner {
    Device *device;
    int wake;
    GPtrArray *threads;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool stopping;
    GQueue leases;        /* Held, the oldest first */
    GQueue programs;      /* Cached, the last used first */
    GQueue outcomes;      /* Message */
    double brief_seconds; /* spent since a long lease last had a slice */
};

static void cached_free(Runner *runner, Cached *cached) {
    if (cached->kernel) {
        runner->device->type->unload(runner->device, cached->kernel);
    }
    g_clear_pointer(&cached->program, program_free);
    g_bytes_unref(cached->encoded);
    g_mutex_clear(&cached->loading);
    g_free(cached);
}

static GList *find_program(const Runner *runner, const ProgramHash *hash) {
    GList *link = runner->programs.head;
    while (link && memcmp(&((const Cached *)link->data)->hash, hash, sizeof *hash) != 0) {
        link = link->next;
    }
    return link;
}

static Cached *take_surplus_program(Runner *runner) {
    unsigned idle = 0;
    for (GList *link = runner->programs.head; link; link = link->next) {
        Cached *cached = link->data;
        if (cached->users == 0 && ++idle > IDLE_PROGRAMS_KEPT) {
            g_queue_delete_link(&runner->programs, link);
            return cached;
        }
    }
    return nullptr;
}

static void drop_lease(Runner *runner, Held *held) {
    g_queue_remove(&runner->leases, held);
    held->cached->users--;
    g_clear_pointer(&held->tally, tally_free);
    g_clear_pointer(&held->transcript, g_byte_array_unref);
    g_free(held);
}

static bool load(Device *device, Cached *cached, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cached->loading);
    if (!cached->program) {
        cached->program = program_decode(g_bytes_get_data(cached->encoded, nullptr),
                                         g_bytes_get_size(cached->encoded), error);
    }
    if (cached->program && cached->program->extern_count > 0 && !device->externs) {
        return error_set(error, ERROR_FAILED, "the device `%s` cannot call externs",
                         device->type->kind);
    }
    if (cached->program && !cached->kernel) {
        cached->kernel = device->type->load(device, cached->program, error);
    }
    return cached->kernel != nullptr;
}

static bool begin(Device *device, Held *held, GError **error) {
    if (!load(device, held->cached, error)) {
        return false;
    }
    const Program *program = held->cached->program;
    if (held->terms.sample_count == 0 || held->terms.first_sample % program->stream_length != 0) {
        return error_set(error, ERROR_BAD_INPUT, "the lease is not a range of streams");
    }
    held->tally = tally_new(program->banks, program->bank_count);
    held->transcript = program->extern_count > 0 ? g_byte_array_new() : nullptr;
    return true;
}

static double slice_seconds(const Device *device, const Program *program) {
    double counts = 0;
    for (const Bank *bank = program->banks; bank < program->banks + program->bank_count; bank++) {
        counts += bank->kind == CELL_COUNT ? bank->length : 0;
    }
    return fmax(device->slice_seconds ?: SLICE_SECONDS, counts * SLICE_SECONDS_A_COUNT);
}

static Work next_slice(const Device *device, const Held *held) {
    double seconds = slice_seconds(device, held->cached->program);
    double granules = held->cached->rate * seconds / device->granule;
    double samples = fmax(floor(granules), LEAST_GRANULES_A_SLICE) * device->granule *
                     held->cached->program->stream_length;
    uint64_t left = held->terms.sample_count - held->samples_done;
    return (Work){
        .seed = held->terms.seed,
        .first_sample = held->terms.first_sample + held->samples_done,
        .sample_count = (double)left < 1.5 * samples ? left : (uint64_t)samples,
        .budget = held->terms.budget,
        .may_stop_early = held->terms.may_stop_early,
        .tests_device = held->terms.tests_device,
        .transcript = held->transcript,
    };
}

static double seconds_since(int64_t microseconds) {
    return 1e-6 * (double)MAX(g_get_monotonic_time() - microseconds, 1);
}

static bool run_slice(Device *device, Held *held, GError **error) {
    int64_t start = g_get_monotonic_time();
    if (!held->tally && !begin(device, held, error)) {
        return false;
    }
    Cached *cached = held->cached;
    Work slice = next_slice(device, held);
    if (!device->type->run(device, cached->kernel, slice, held->tally, &held->revoked, error)) {
        return false;
    }
    double seconds = seconds_since(start);
    cached->rate = (double)slice.sample_count / cached->program->stream_length / seconds;
    held->samples_done += slice.sample_count;
    held->seconds += seconds;
    return true;
}

/* Runs one slice. Gives the lease's outcome if that ended it, else NULL. */
static Message *advance(Device *device, Held *held) {
    g_autoptr(GError) error = nullptr;
    uint64_t failed_sample = 0;
    Message outcome = {.lease = held->id};
    if (!run_slice(device, held, &error)) {
        outcome.type = MESSAGE_DECLINE;
        outcome.text = g_utf8_make_valid(error->message, -1);
    } else if (held->samples_done == held->terms.sample_count ||
               tally_failed(held->tally, &failed_sample)) {
        outcome.type = MESSAGE_RESULT;
        outcome.seconds = held->seconds;
        outcome.data = tally_encode(held->tally);
        if (held->transcript) {
            outcome.transcript = g_byte_array_free_to_bytes(g_steal_pointer(&held->transcript));
        }
    } else {
        return nullptr;
    }
    return g_memdup2(&outcome, sizeof outcome);
}

static void outcome_free(void *outcome) {
    message_clear(outcome);
    g_free(outcome);
}

static Held *oldest_ready(const Runner *runner, bool brief) {
    for (GList *link = runner->leases.head; link; link = link->next) {
        Held *held = link->data;
        if (held->terms.brief == brief && held->cached->encoded && !held->in_hand) {
            return held;
        }
    }
    return nullptr;
}

/* Brief leases go first, but take no more than every other slice from a long one. */
static Held *choose(const Runner *runner) {
    bool brief_first = runner->brief_seconds < SLICE_SECONDS;
    return oldest_ready(runner, brief_first) ?: oldest_ready(runner, !brief_first);
}

/* Called and returns with the lock held. */
static void work_on(Runner *runner, Held *held) {
    Cached *surplus = take_surplus_program(runner);
    held->in_hand = true;
    pthread_mutex_unlock(&runner->lock);

    if (surplus) {
        cached_free(runner, surplus);
    }
    int64_t start = g_get_monotonic_time();
    Message *outcome = advance(runner->device, held);

    pthread_mutex_lock(&runner->lock);
    runner->brief_seconds = held->terms.brief ? runner->brief_seconds + seconds_since(start) : 0;
    held->in_hand = false;
    if (held->revoked) {
        g_clear_pointer(&outcome, outcome_free);
        drop_lease(runner, held);
    } else if (outcome) {
        g_queue_push_tail(&runner->outcomes, outcome);
        drop_lease(runner, held);
        eventfd_write(runner->wake, 1);
    }
}

static void *drive(void *data) {
    Runner *runner = data;
    pthread_mutex_lock(&runner->lock);
    while (!runner->stopping) {
        Held *held = choose(runner);
        if (held) {
            work_on(runner, held);
        } else {
            pthread_cond_wait(&runner->changed, &runner->lock);
        }
    }
    pthread_mutex_unlock(&runner->lock);
    return nullptr;
}

static void join_thread(GThread *thread) {
    g_thread_join(thread);
}

static void start_slot(Runner *runner) {
    g_ptr_array_add(runner->threads, g_thread_new("slot", drive, runner));
}

Runner *runner_new(Device *device, int wake) {
    Runner *runner = g_new0(Runner, 1);
    runner->device = device;
    runner->wake = wake;
    pthread_mutex_init(&runner->lock, nullptr);
    pthread_cond_init(&runner->changed, nullptr);
    runner->threads = g_ptr_array_new_with_free_func((GDestroyNotify)join_thread);
    start_slot(runner);
    return runner;
}

static void unlock_and_signal(Runner *runner) {
    pthread_mutex_unlock(&runner->lock);
    pthread_cond_broadcast(&runner->changed);
}

void runner_free(Runner *runner) {
    runner_revoke_all(runner);
    pthread_mutex_lock(&runner->lock);
    runner->stopping = true;
    unlock_and_signal(runner);
    g_ptr_array_unref(runner->threads);

    for (Cached *cached = nullptr; (cached = g_queue_pop_head(&runner->programs));) {
        cached_free(runner, cached);
    }
    pthread_mutex_destroy(&runner->lock);
    pthread_cond_destroy(&runner->changed);
    g_free(runner);
}

static Cached *use_program(Runner *runner, const ProgramHash *hash) {
    GList *link = find_program(runner, hash);
    Cached *cached = link ? link->data : g_new0(Cached, 1);
    if (link) {
        g_queue_delete_link(&runner->programs, link);
    } else {
        g_mutex_init(&cached->loading);
    }
    g_queue_push_head(&runner->programs, cached);
    cached->hash = *hash;
    cached->users++;
    return cached;
}

bool runner_add_lease(Runner *runner, uint64_t lease, const Terms *terms) {
    Held *held = g_new0(Held, 1);
    held->id = lease;
    held->terms = *terms;
    pthread_mutex_lock(&runner->lock);
    held->cached = use_program(runner, &terms->program);
    bool ready = held->cached->encoded != nullptr;
    g_queue_push_tail(&runner->leases, held);
    if (runner->threads->len < MIN(runner->leases.length, runner->device->slots)) {
        start_slot(runner);
    }
    unlock_and_signal(runner);
    return ready;
}

void runner_add_program(Runner *runner, GBytes *encoded) {
    ProgramHash hash = program_hash(encoded);
    pthread_mutex_lock(&runner->lock);
    GList *link = find_program(runner, &hash);
    Cached *cached = link ? link->data : nullptr;
    if (cached && !cached->encoded) {
        cached->encoded = g_bytes_ref(encoded);
    }
    unlock_and_signal(runner);
}

static void revoke_held(Runner *runner, Held *held) {
    if (held->in_hand) {
        held->revoked = true;
    } else {
        drop_lease(runner, held);
    }
}

/* NULL stands for every lease. */
static void revoke_matching(Runner *runner, const uint64_t *lease) {
    GList *link = runner->leases.head;
    while (link) {
        Held *held = link->data;
        link = link->next;
        if (!lease || held->id == *lease) {
            revoke_held(runner, held);
        }
    }
}

void runner_revoke(Runner *runner, uint64_t lease) {
    pthread_mutex_lock(&runner->lock);
    revoke_matching(runner, &lease);
    pthread_mutex_unlock(&runner->lock);
}

void runner_revoke_all(Runner *runner) {
    pthread_mutex_lock(&runner->lock);
    revoke_matching(runner, nullptr);
    g_queue_clear_full(&runner->outcomes, outcome_free);
    pthread_mutex_unlock(&runner->lock);
}

bool runner_take_outcome(Runner *runner, Message *outcome) {
    pthread_mutex_lock(&runner->lock);
    g_autofree Message *taken = g_queue_pop_head(&runner->outcomes);
    pthread_mutex_unlock(&runner->lock);
    if (taken) {
        *outcome = *taken;
    }
    return taken != nullptr;
}

GArray *runner_held(Runner *runner) {
    GArray *ids = g_array_new(false, false, sizeof(uint64_t));
    pthread_mutex_lock(&runner->lock);
    for (GList *link = runner->leases.head; link; link = link->next) {
        const Held *held = link->data;
        if (!held->revoked && held->cached->encoded) {
            g_array_append_val(ids, held->id);
        }
    }
    for (GList *link = runner->outcomes.head; link; link = link->next) {
        g_array_append_val(ids, ((const Message *)link->data)->lease);
    }
    pthread_mutex_unlock(&runner->lock);
    return ids;
}
