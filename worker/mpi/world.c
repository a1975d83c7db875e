#include "worker/mpi/world.h"

#include <mpi.h>

/* Tallies are sparse, so they have no fixed size for MPI_Reduce. They are gathered up a tree
   instead, in which no rank takes in more than this many at once. */
enum { FAN_IN = 8, MOST_LEVELS = 12 };

typedef struct {
    Note note;
    MPI_Request request;
} Letter;

static MPI_Comm levels[MOST_LEVELS]; /* this rank's group at each level that it reaches */
static size_t level_count;
static GQueue letters; /* those still on their way */

Trouble trouble_of(const GError *error) {
    Trouble trouble = {};
    if (error) {
        trouble.code = error->code;
        g_strlcpy(trouble.text, error->message, sizeof trouble.text);
    }
    return trouble;
}

static int rank_in(MPI_Comm group) {
    int rank = 0;
    MPI_Comm_rank(group, &rank);
    return rank;
}

static int size_of(MPI_Comm group) {
    int size = 0;
    MPI_Comm_size(group, &size);
    return size;
}

int world_rank(void) {
    return rank_in(MPI_COMM_WORLD);
}

int world_size(void) {
    return size_of(MPI_COMM_WORLD);
}

static void build_tree(void) {
    int rank = world_rank();
    for (int stride = 1; stride < world_size(); stride *= FAN_IN) {
        bool reaches = rank % stride == 0;
        int group = reaches ? rank / stride / FAN_IN : MPI_UNDEFINED;
        MPI_Comm_split(MPI_COMM_WORLD, group, rank, &levels[level_count]);
        level_count += reaches;
    }
}

void world_join(void) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) {
        g_printerr("ulam: this MPI library lacks MPI_THREAD_SERIALIZED\n");
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    build_tree();
}

static void forget_sent_letters(void) {
    for (Letter *letter = nullptr; (letter = g_queue_peek_head(&letters));) {
        int sent = 0;
        MPI_Test(&letter->request, &sent, MPI_STATUS_IGNORE);
        if (!sent) {
            return;
        }
        g_free(g_queue_pop_head(&letters));
    }
}

void world_leave(void) {
    while (!g_queue_is_empty(&letters)) {
        forget_sent_letters();
    }
    MPI_Finalize();
}

void world_send(int rank, const Note *note) {
    Letter *letter = g_new(Letter, 1);
    letter->note = *note;
    g_queue_push_tail(&letters, letter);
    MPI_Isend(&letter->note, sizeof *note, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &letter->request);
}

bool world_receive(Note *note) {
    forget_sent_letters();
    int found = 0;
    /* Open MPI looks first and reads the network afterwards, so it takes two probes to be sure. */
    for (int probes = 0; probes < 2 && !found; probes++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    if (found) {
        MPI_Recv(note, sizeof *note, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    }
    return found;
}

GBytes *world_broadcast(GBytes *bytes) {
    int size = bytes ? (int)g_bytes_get_size(bytes) : 0;
    MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
    void *data = bytes ? g_memdup2(g_bytes_get_data(bytes, nullptr), size) : g_malloc(size);
    MPI_Bcast(data, size, MPI_BYTE, 0, MPI_COMM_WORLD);
    return g_bytes_new_take(data, size);
}

void *world_gather(const void *item, size_t size) {
    void *items = world_rank() == 0 ? g_malloc_n(world_size(), size) : nullptr;
    MPI_Gather(item, (int)size, MPI_BYTE, items, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD);
    return items;
}

static void hand_up(const Tally *tally, MPI_Comm group) {
    g_autoptr(GBytes) encoded = tally_encode(tally);
    int size = (int)g_bytes_get_size(encoded);
    MPI_Gather(&size, 1, MPI_INT, nullptr, 0, MPI_INT, 0, group);
    MPI_Gatherv(g_bytes_get_data(encoded, nullptr), size, MPI_BYTE, nullptr, nullptr, nullptr,
                MPI_BYTE, 0, group);
}

static void take_in(Tally *tally, MPI_Comm group) {
    int sizes[FAN_IN] = {};
    MPI_Gather(MPI_IN_PLACE, 0, MPI_INT, sizes, 1, MPI_INT, 0, group);
    int starts[FAN_IN + 1] = {};
    for (int i = 0; i < FAN_IN; i++) {
        starts[i + 1] = starts[i] + sizes[i];
    }
    g_autofree char *all = g_malloc(starts[FAN_IN]);
    MPI_Gatherv(MPI_IN_PLACE, 0, MPI_BYTE, all, sizes, starts, MPI_BYTE, 0, group);
    for (int i = 1; i < size_of(group); i++) {
        g_autoptr(GBytes) encoded = g_bytes_new_static(all + starts[i], sizes[i]);
        tally_merge_trusted(tally, encoded);
    }
}

void world_merge(Tally *tally) {
    for (size_t i = 0; i < level_count; i++) {
        if (rank_in(levels[i]) == 0) {
            take_in(tally, levels[i]);
        } else {
            hand_up(tally, levels[i]);
        }
    }
}
