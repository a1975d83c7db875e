#include "base/parallel.h"

#include <glib.h>
#include <stdatomic.h>

typedef struct {
    void (*work)(void *data, size_t number);
    void *data;
    size_t count;
    atomic_size_t next;
} Pieces;

static void *take_pieces(void *argument) {
    Pieces *pieces = argument;
    for (size_t number = 0; (number = pieces->next++) < pieces->count;) {
        pieces->work(pieces->data, number);
    }
    return nullptr;
}

void parallel_for(size_t count, unsigned most_threads, void (*work)(void *data, size_t number),
                  void *data) {
    Pieces pieces = {work, data, count, .next = 0};
    GSList *helpers = nullptr;
    size_t threads = count > 1 ? MIN(most_threads, g_get_num_processors()) : 1;
    for (size_t started = 1; started < MIN(threads, count); started++) {
        GThread *helper = g_thread_try_new("helper", take_pieces, &pieces, nullptr);
        helpers = helper ? g_slist_prepend(helpers, helper) : helpers;
    }
    take_pieces(&pieces);
    for (; helpers; helpers = g_slist_delete_link(helpers, helpers)) {
        g_thread_join(helpers->data);
    }
}
