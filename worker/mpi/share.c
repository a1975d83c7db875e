#include "worker/mpi/share.h"

#include <mpi.h>

#include "worker/cores.h"
#include "worker/device.h"

/* A rank could use a core or a card. */
typedef struct {
    uint64_t thing;
    int choices; /* how many things the rank could use */
    int rank;
} Claim;

/* Ranks with few choices come first, and so win ties. */
static int by_thing(const void *left, const void *right) {
    const Claim *a = left;
    const Claim *b = right;
    int order = (a->thing > b->thing) - (a->thing < b->thing);
    return order ?: (a->choices - b->choices) ?: (a->rank - b->rank);
}

static GArray *claims_on_node(MPI_Comm node, int rank, int ranks, const GArray *things) {
    g_autofree Claim *mine = g_new(Claim, things->len);
    for (guint i = 0; i < things->len; i++) {
        mine[i] = (Claim){g_array_index(things, uint64_t, i), (int)things->len, rank};
    }
    int size = (int)(things->len * sizeof(Claim));
    g_assert(ranks > 0);
    g_autofree int *sizes = g_new(int, ranks);
    g_autofree int *starts = g_new0(int, ranks + 1);
    MPI_Allgather(&size, 1, MPI_INT, sizes, 1, MPI_INT, node);
    for (int i = 0; i < ranks; i++) {
        starts[i + 1] = starts[i] + sizes[i];
    }
    GArray *claims = g_array_new(false, false, sizeof(Claim));
    g_array_set_size(claims, starts[ranks] / sizeof(Claim));
    MPI_Allgatherv(mine, size, MPI_BYTE, claims->data, sizes, starts, MPI_BYTE, node);
    g_array_sort(claims, by_thing);
    return claims;
}

/* Each thing goes to the claimant that has won fewest. Gives those that this rank wins, and sets
   `total` to the number of things. */
static GArray *divide(MPI_Comm node, const GArray *things, unsigned *total) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &ranks);
    g_autoptr(GArray) all = claims_on_node(node, rank, ranks, things);
    const Claim *claims = (const Claim *)all->data;
    g_autofree unsigned *wins = g_new0(unsigned, ranks);
    GArray *won = g_array_new(false, false, sizeof(uint64_t));
    *total = 0;
    for (guint i = 0; i < all->len; ++*total) {
        const Claim *winner = &claims[i];
        for (; i < all->len && claims[i].thing == winner->thing; i++) {
            winner = wins[claims[i].rank] < wins[winner->rank] ? &claims[i] : winner;
        }
        wins[winner->rank]++;
        if (winner->rank == rank) {
            g_array_append_val(won, winner->thing);
        }
    }
    return won;
}

static void share_cores(MPI_Comm node, Share *share) {
    g_autoptr(GArray) cores = affinity_cores();
    unsigned total = 0;
    g_autoptr(GArray) won = divide(node, cores, &total);
    unsigned allowed = MIN(cores_if_unbound(), allotted_cores());
    share->threads = MAX(1, total > allowed ? won->len * allowed / total : won->len);
    share->cores_off = allowed > total ? allowed - total : 0;
}

static void share_cards(MPI_Comm node, Share *share) {
    g_autoptr(GArray) identities = g_array_new(false, false, sizeof(uint64_t));
    g_auto(GStrv) names = device_discover(identities);
    unsigned total = 0;
    g_autoptr(GArray) won = divide(node, identities, &total);
    g_autoptr(GStrvBuilder) cards = g_strv_builder_new();
    for (guint i = 0; i < identities->len; i++) {
        for (guint j = 0; j < won->len; j++) {
            if (g_array_index(won, uint64_t, j) == g_array_index(identities, uint64_t, i)) {
                g_strv_builder_add(cards, names[i]);
            }
        }
    }
    share->cards = g_strv_builder_end(cards);
    share->sees_cards = identities->len > 0;
}

Share share_of_node(void) {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int rank = 0;
    MPI_Comm_rank(node, &rank);
    Share share = {.is_first = rank == 0};
    share_cores(node, &share);
    share_cards(node, &share);
    MPI_Comm_free(&node);
    return share;
}

void share_clear(Share *share) {
    g_strfreev(share->cards);
}
