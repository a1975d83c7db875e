/* A hand's thread touches the hand's device, kernels and tally only while it has a piece. Rank 0
   sends the notes that touch them from here only when every piece has been reported. */
#include "worker/mpi/station.h"

#include <string.h>

#include "worker/mpi/share.h"

/* MPI has no wait that does not burn a core, so a station looks for notes between naps. */
enum {
    SHORTEST_BUSY_NAP_MICROSECONDS = 500,
    SHORTEST_NAP_MICROSECONDS = 20,
    LONGEST_NAP_MICROSECONDS = 20000,
    NAPS_A_PIECE = 4,
    QUIET_PER_NAP = 16,
};

typedef struct {
    Station *station;
    Device *device;
    GThreadPool *thread;
    Tally *tally; /* of the run under way, if it has had a part */
} Hand;

typedef struct {
    Station *station;
    Program *program;
    Kernel *kernels[MOST_DEVICES_A_RANK]; /* each is NULL until it is needed */
} Loaded;

typedef struct {
    Note note;
    Loaded *loaded;
} Errand;

struct Station {
    char *device_name;
    unsigned threads;
    Hand hands[MOST_DEVICES_A_RANK];
    uint32_t hand_count;
    GHashTable *programs;  /* Loaded, by number */
    GAsyncQueue *finished; /* Errand */
    unsigned errands;
    double piece_seconds; /* the likely ones of the latest */
    atomic_bool cancel;
};

static void loaded_free(void *data) {
    Loaded *loaded = data;
    for (uint32_t i = 0; i < loaded->station->hand_count; i++) {
        Device *device = loaded->station->hands[i].device;
        if (loaded->kernels[i]) {
            device->type->unload(device, loaded->kernels[i]);
        }
    }
    program_free(loaded->program);
    g_free(loaded);
}

Station *station_new(const char *device, unsigned threads) {
    Station *station = g_new0(Station, 1);
    station->device_name = g_strdup(device);
    station->threads = threads;
    station->programs = g_hash_table_new_full(nullptr, nullptr, nullptr, loaded_free);
    station->finished = g_async_queue_new();
    return station;
}

void station_free(Station *station) {
    g_hash_table_unref(station->programs);
    for (uint32_t i = 0; i < station->hand_count; i++) {
        g_thread_pool_free(station->hands[i].thread, false, true);
        device_close(station->hands[i].device);
    }
    g_async_queue_unref(station->finished);
    g_free(station->device_name);
    g_free(station);
}

static Tally *tally_for(const Loaded *loaded) {
    return tally_new(loaded->program->banks, loaded->program->bank_count);
}

static void compute(Hand *hand, Loaded *loaded, Note *note, GError **error) {
    Device *device = hand->device;
    Kernel **kernel = &loaded->kernels[note->device];
    *kernel = *kernel ?: device->type->load(device, loaded->program, error);
    hand->tally = hand->tally ?: tally_for(loaded);
    g_autoptr(Tally) scratch = note->piece.is_rehearsal ? tally_for(loaded) : nullptr;
    int64_t start = g_get_monotonic_time();
    if (*kernel && device->type->run(device, *kernel, note->piece.work, scratch ?: hand->tally,
                                     &hand->station->cancel, error)) {
        uint64_t sample = 0;
        note->met_invalid_sample = tally_failed(hand->tally, &sample);
        note->seconds = 1e-6 * (double)MAX(g_get_monotonic_time() - start, 1);
    }
}

static void run_errand(void *task, void *data) {
    Errand *errand = task;
    Hand *hand = data;
    g_autoptr(GError) error = nullptr;
    compute(hand, errand->loaded, &errand->note, &error);
    errand->note.type = NOTE_REPORT;
    errand->note.trouble = trouble_of(error);
    g_async_queue_push(hand->station->finished, errand);
}

static bool add_hand(Station *station, const char *name, unsigned threads, GError **error) {
    if (station->hand_count == MOST_DEVICES_A_RANK) {
        return error_set(error, ERROR_FAILED, "a rank drives at most %d devices",
                         MOST_DEVICES_A_RANK);
    }
    Device *device = device_open(name, threads, error);
    if (device) {
        Hand *hand = &station->hands[station->hand_count++];
        *hand = (Hand){.station = station, .device = device};
        hand->thread = g_thread_pool_new(run_errand, hand, 1, true, nullptr);
    }
    return device != nullptr;
}

static void add_cards(Station *station, const Share *share) {
    for (char **name = share->cards; *name; name++) {
        g_autoptr(GError) error = nullptr;
        if (!add_hand(station, *name, 0, &error)) {
            g_message("rank %d is going on without %s: %s", world_rank(), *name, error->message);
        }
    }
}

/* `--device cuda` means the rank's share of the cards, not the first card for all. */
static void open_devices(Station *station, const Share *share, Roll *roll, GError **error) {
    const char *name = station->device_name;
    bool cards_alone = share->sees_cards && g_strcmp0(name, "cuda") == 0;
    unsigned threads = station->threads ?: share->threads;
    if (!cards_alone && add_hand(station, name ?: "cpu", threads, error)) {
        roll->threads = station->hands[0].device->type->count ? 0 : threads;
    }
    if (cards_alone || !name) {
        add_cards(station, share);
    }
    roll->cards = station->hand_count - (roll->threads > 0);
}

Roll *station_open(Station *station) {
    g_auto(Share) share = share_of_node();
    Roll roll = {.nodes = share.is_first};
    g_autoptr(GError) error = nullptr;
    open_devices(station, &share, &roll, &error);
    roll.trouble = trouble_of(error);
    roll.cores_off = share.is_first && roll.threads > 0 ? share.cores_off : 0;
    roll.device_count = station->hand_count;
    for (uint32_t i = 0; i < station->hand_count; i++) {
        roll.granules[i] = station->hands[i].device->granule;
    }
    return world_gather(&roll, sizeof roll);
}

void station_load(Station *station, uint32_t program, GBytes *encoded) {
    g_autoptr(GBytes) bytes = world_broadcast(encoded);
    g_autoptr(GError) error = nullptr;
    Loaded *loaded = g_new0(Loaded, 1);
    loaded->station = station;
    loaded->program =
        program_decode(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), &error);
    if (!loaded->program) {
        g_error("rank %d has another release than rank 0: %s", world_rank(), error->message);
    }
    g_hash_table_insert(station->programs, GUINT_TO_POINTER(program), loaded);
}

static Loaded *loaded_for(const Station *station, const Note *note) {
    return g_hash_table_lookup(station->programs, GUINT_TO_POINTER(note->program));
}

static void start_errand(Station *station, const Note *note) {
    Errand errand = {.note = *note, .loaded = loaded_for(station, note)};
    station->errands++;
    station->piece_seconds = note->piece.likely_seconds;
    g_thread_pool_push(station->hands[note->device].thread, g_memdup2(&errand, sizeof errand),
                       nullptr);
}

static void end_run(Station *station) {
    for (uint32_t i = 0; i < station->hand_count; i++) {
        g_clear_pointer(&station->hands[i].tally, tally_free);
    }
    station->cancel = false;
}

void station_merge(Station *station, Tally *tally) {
    for (uint32_t i = 0; i < station->hand_count; i++) {
        if (station->hands[i].tally) {
            tally_merge(tally, station->hands[i].tally);
        }
    }
    world_merge(tally);
    end_run(station);
}

void station_obey(Station *station, const Note *note) {
    g_autoptr(Tally) tally = nullptr;
    switch (note->type) {
    case NOTE_OPEN:
        g_free(station_open(station));
        break;
    case NOTE_LOAD:
        station_load(station, note->program, nullptr);
        break;
    case NOTE_UNLOAD:
        g_hash_table_remove(station->programs, GUINT_TO_POINTER(note->program));
        break;
    case NOTE_PIECE:
        start_errand(station, note);
        break;
    case NOTE_CANCEL:
        station->cancel = true;
        break;
    case NOTE_MERGE:
        tally = tally_for(loaded_for(station, note));
        station_merge(station, tally);
        break;
    case NOTE_DISCARD:
        end_run(station);
        break;
    default:
        break;
    }
}

/* A busy station need only hear in time for the piece after next. An idle one is quick at first,
   and slower the longer all is quiet. */
static uint64_t nap_microseconds(const Station *station, int64_t quiet_since) {
    int64_t nap = (g_get_monotonic_time() - quiet_since) / QUIET_PER_NAP;
    if (station->errands > 0) {
        nap = MAX(nap, (int64_t)(1e6 * station->piece_seconds / NAPS_A_PIECE));
        nap = MAX(nap, SHORTEST_BUSY_NAP_MICROSECONDS);
    }
    return CLAMP(nap, SHORTEST_NAP_MICROSECONDS, LONGEST_NAP_MICROSECONDS);
}

bool station_await(Station *station, const atomic_bool *cancel, Note *note) {
    int64_t quiet_since = g_get_monotonic_time();
    while (!(cancel && *cancel)) {
        if (world_receive(note)) {
            return true;
        }
        g_autofree Errand *errand =
            g_async_queue_timeout_pop(station->finished, nap_microseconds(station, quiet_since));
        if (errand) {
            station->errands--;
            world_send(0, &errand->note);
            quiet_since = g_get_monotonic_time();
        }
    }
    return false;
}
