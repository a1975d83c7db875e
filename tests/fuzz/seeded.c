/* Drives a fuzz target without libFuzzer, the same way each time.

     TARGET ROUNDS          runs its seeds, and so many random changes of them
     TARGET --seeds FOLDER  writes its seeds, for libFuzzer to start from */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

#pragma weak LLVMFuzzerCustomMutator

enum { ROOM_TO_GROW = 256, MOST_CHANGES = 3, LONGEST_PIECE = 16 };

static GRand *dice;

static size_t below(size_t bound) {
    return (size_t)g_rand_int_range(dice, 0, (gint32)bound);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) {
    if (size == 0) {
        return 0;
    }
    size_t at = below(size);
    size_t from = below(size);
    size_t piece = 1 + below(LONGEST_PIECE);
    piece = MIN(piece, size - MAX(at, from));
    switch (below(5)) {
    case 0:
        data[at] ^= 1U << below(8);
        return size;
    case 1:
        data[at] = (uint8_t)below(256);
        return size;
    case 2:
        data[at] = data[from];
        return size;
    case 3:
        memmove(data + at, data + at + piece, size - at - piece);
        return size - piece;
    default:
        piece = MIN(piece, room - size);
        memmove(data + at + piece, data + at, size - at);
        memmove(data + at, data + from, piece);
        return size + piece;
    }
}

static void try_changed(GBytes *seed, size_t changes) {
    size_t size = g_bytes_get_size(seed);
    size_t room = size + ROOM_TO_GROW;
    g_autofree uint8_t *data = memcpy(g_malloc(room), g_bytes_get_data(seed, nullptr), size);
    for (; changes > 0; changes--) {
        size = LLVMFuzzerCustomMutator ? LLVMFuzzerCustomMutator(data, size, room, g_rand_int(dice))
                                       : LLVMFuzzerMutate(data, size, room);
    }
    g_autofree uint8_t *exact = g_memdup2(data, size); /* so that a sanitizer sees any overrun */
    LLVMFuzzerTestOneInput(exact ?: data, size);
}

static void write_seeds(const GPtrArray *seeds, const char *folder) {
    for (guint i = 0; i < seeds->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
        size_t size = 0;
        const char *data = g_bytes_get_data(seeds->pdata[i], &size);
        g_assert_true(g_file_set_contents(path, data, (gssize)size, nullptr));
    }
}

int main(int argc, char **argv) {
    g_assert_true(argc > 1);
    g_autoptr(GPtrArray) seeds = fuzz_seeds();
    if (argc == 3 && strcmp(argv[1], "--seeds") == 0) {
        write_seeds(seeds, argv[2]);
        return EXIT_SUCCESS;
    }
    dice = g_rand_new_with_seed(1);
    long rounds = strtol(argv[1], nullptr, 10) * (g_getenv("ULAM_LONG_TESTS") ? 20 : 1);
    for (long round = 0; round < seeds->len + rounds; round++) {
        try_changed(seeds->pdata[round % seeds->len],
                    round < seeds->len ? 0 : 1 + below(MOST_CHANGES));
    }
    return EXIT_SUCCESS;
}
