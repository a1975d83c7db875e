#include "coordinator/departures.h"

#define SUSPICION_SECONDS 1.0

typedef struct {
    Peer peer;
    double since;
} Suspect;

struct Departures {
    GArray *peers;        /* by descriptor: the last heard on it */
    GHashTable *suspects; /* by peer */
    GArray *gone;
};

Departures *departures_new(void) {
    Departures *departures = g_new(Departures, 1);
    departures->peers = g_array_new(false, true, sizeof(Peer));
    departures->suspects = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, g_free);
    departures->gone = g_array_new(false, false, sizeof(Peer));
    return departures;
}

void departures_free(Departures *departures) {
    g_array_unref(departures->peers);
    g_hash_table_unref(departures->suspects);
    g_array_unref(departures->gone);
    g_free(departures);
}

static Peer *peer_on(Departures *departures, int descriptor) {
    g_array_set_size(departures->peers, MAX(departures->peers->len, (guint)descriptor + 1));
    return &g_array_index(departures->peers, Peer, descriptor);
}

void departures_note_closing(Departures *departures, int descriptor, double now) {
    Suspect suspect = {*peer_on(departures, descriptor), now};
    if (suspect.peer) {
        Suspect *kept = g_memdup2(&suspect, sizeof suspect);
        g_hash_table_replace(departures->suspects, &kept->peer, kept);
    }
}

void departures_note_message(Departures *departures, Peer peer, int descriptor, double now) {
    if (descriptor >= 0 && *peer_on(departures, descriptor) != peer) {
        departures_note_closing(departures, descriptor, now);
        *peer_on(departures, descriptor) = peer;
    }
}

void departures_note_undeliverable(Departures *departures, Peer peer) {
    g_hash_table_remove(departures->suspects, &peer);
    g_array_append_val(departures->gone, peer);
}

GArray *departures_suspects(Departures *departures, double now) {
    GArray *peers = g_array_new(false, false, sizeof(Peer));
    GHashTableIter suspects;
    g_hash_table_iter_init(&suspects, departures->suspects);
    for (void *value = nullptr; g_hash_table_iter_next(&suspects, nullptr, &value);) {
        const Suspect *suspect = value;
        g_array_append_val(peers, suspect->peer);
        if (now - suspect->since > SUSPICION_SECONDS) {
            g_hash_table_iter_remove(&suspects);
        }
    }
    return peers;
}

bool departures_any(const Departures *departures) {
    return departures->gone->len > 0;
}

bool departures_take(Departures *departures, Peer *peer) {
    if (!departures_any(departures)) {
        return false;
    }
    *peer = g_array_index(departures->gone, Peer, departures->gone->len - 1);
    g_array_set_size(departures->gone, departures->gone->len - 1);
    return true;
}
