#include "cli/autoscale.h"

#include <signal.h>
#include <unistd.h>

#include "cli/slurm.h"

/* It looks at the coordinator once a second, and asks for at most one allocation each time. */
enum {
    SECONDS_BEFORE_ASKING = 2,    /* so that a short job costs no allocation */
    SECONDS_BETWEEN_SQUEUES = 10, /* Slurm's controller serves a whole site */
    MOST_FAILURES = 3,
};

typedef struct {
    const AutoscaleSpec *spec;
    GHashTable *allocations; /* the ids of ours that may not have ended */
    GHashTable *unproven;    /* those of them that no worker has joined from */
    unsigned seconds_of_demand;
    unsigned failures; /* since a worker last joined */
    bool out_of_touch;
} Scaler;

static volatile sig_atomic_t told_to_stop;

static void take_signal(int number [[maybe_unused]]) {
    told_to_stop = true;
}

/* NULL while the coordinator is away. */
static json_t *fetch(Scaler *scaler, const char *path) {
    g_auto(Answer) answer = client_ask(scaler->spec->client, &(ClientRequest){.path = path});
    bool lost = answer_is_refusal(&answer);
    if (lost && !scaler->out_of_touch) {
        g_info("%s; trying again", answer_error(&answer));
    }
    if (lost) {
        client_locate(scaler->spec->client, nullptr);
    }
    scaler->out_of_touch = lost;
    return lost ? nullptr : json_incref(answer.body);
}

static bool jobs_wait(Scaler *scaler) {
    g_autoptr(json_t) queued = fetch(scaler, "/v1/jobs?state=queued&limit=1");
    g_autoptr(json_t) running = fetch(scaler, "/v1/jobs?state=running&limit=1");
    return json_array_size(queued) + json_array_size(running) > 0;
}

static void notice_arrivals(Scaler *scaler) {
    if (g_hash_table_size(scaler->unproven) == 0) {
        return;
    }
    g_autoptr(json_t) workers = fetch(scaler, "/v1/workers");
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(workers, i), "name"));
        if (g_hash_table_remove(scaler->unproven, slurm_id_in(name ?: ""))) {
            scaler->failures = 0;
        }
    }
}

static void notice_departures(Scaler *scaler) {
    g_autoptr(GError) error = nullptr;
    g_auto(GStrv) alive = slurm_list(&error);
    if (!alive) {
        g_info("%s", error->message);
        return;
    }
    GHashTableIter allocations;
    g_hash_table_iter_init(&allocations, scaler->allocations);
    for (void *id = nullptr; g_hash_table_iter_next(&allocations, &id, nullptr);) {
        if (g_strv_contains((const char *const *)alive, id)) {
            continue;
        }
        if (g_hash_table_remove(scaler->unproven, id)) {
            g_info("allocation %s ended before its worker joined", (char *)id);
            scaler->failures++;
        }
        g_hash_table_iter_remove(&allocations);
    }
}

/* A refusal may be only a limit on the user's jobs, so it counts just when none of ours is left. */
static void ask_for_one(Scaler *scaler) {
    g_autoptr(GError) error = nullptr;
    char *id = slurm_submit(scaler->spec->opening, scaler->spec->sbatch_options, &error);
    if (id) {
        g_info("jobs wait; asked for allocation %s", id);
        g_hash_table_add(scaler->allocations, id);
        g_hash_table_add(scaler->unproven, id);
        return;
    }
    g_info("%s", error->message);
    scaler->failures += g_hash_table_size(scaler->allocations) == 0;
    sleep(SECONDS_BETWEEN_SQUEUES);
}

static void withdraw(Scaler *scaler) {
    g_autofree char **ids = (char **)g_hash_table_get_keys_as_array(scaler->unproven, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!slurm_withdraw(ids, &error)) {
        g_info("%s", error->message);
    } else if (*ids) {
        g_info("withdrew the allocations that had not started");
    }
    g_hash_table_remove_all(scaler->unproven);
}

static void step(Scaler *scaler) {
    notice_arrivals(scaler);
    bool needed = jobs_wait(scaler);
    if (scaler->out_of_touch) {
        return; /* a place in the queue is worth keeping through a restart */
    }
    if (!needed) {
        scaler->seconds_of_demand = 0;
        withdraw(scaler);
        return;
    }
    unsigned seconds = scaler->seconds_of_demand++;
    if (seconds % SECONDS_BETWEEN_SQUEUES == SECONDS_BEFORE_ASKING) {
        notice_departures(scaler);
    }
    if (seconds >= SECONDS_BEFORE_ASKING && scaler->failures < MOST_FAILURES &&
        g_hash_table_size(scaler->allocations) < scaler->spec->most) {
        ask_for_one(scaler);
    }
}

bool autoscale(const AutoscaleSpec *spec, GError **error) {
    g_autoptr(GHashTable) allocations =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) unproven = g_hash_table_new(g_str_hash, g_str_equal);
    Scaler scaler = {.spec = spec, .allocations = allocations, .unproven = unproven};
    signal(SIGINT, take_signal);
    signal(SIGTERM, take_signal);
    g_info("asking for up to %u allocations while jobs wait", spec->most);
    while (!told_to_stop && scaler.failures < MOST_FAILURES) {
        step(&scaler);
        sleep(!told_to_stop);
    }
    withdraw(&scaler);
    return told_to_stop || error_set(error, ERROR_FAILED,
                                     "%u tries in a row brought no worker; see the lines above, "
                                     "and the workers' logs, ulam-worker-*.log",
                                     scaler.failures);
}
