#include "tests/gpu/stand_in/grid.h"

#include <glib.h>
#include <pthread.h>

typedef struct {
    const Grid *grid;
    pthread_barrier_t *barrier;
    unsigned number;
    GThread *thread;
} Thread;

static void wait_at(void *barrier) {
    pthread_barrier_wait(barrier);
}

static void *run_blocks(void *data) {
    const Thread *self = data;
    const Grid *grid = self->grid;
    for (unsigned block = grid->blocks; block-- > 0;) {
        unsigned place[] = {self->number, block, grid->block_threads, grid->blocks};
        grid->run_thread(place, grid->arguments, wait_at, self->barrier);
        wait_at(self->barrier);
    }
    return nullptr;
}

void grid_run(const Grid *grid) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, grid->block_threads);
    g_autofree Thread *threads = g_new(Thread, grid->block_threads);
    for (unsigned i = 0; i < grid->block_threads; i++) {
        threads[i] = (Thread){.grid = grid, .barrier = &barrier, .number = i};
        threads[i].thread = g_thread_new("block", run_blocks, &threads[i]);
    }
    for (unsigned i = 0; i < grid->block_threads; i++) {
        g_thread_join(threads[i].thread);
    }
    pthread_barrier_destroy(&barrier);
}
