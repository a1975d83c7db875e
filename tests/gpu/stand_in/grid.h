/* Runs a kernel on host threads. */
#pragma once

#include <stdint.h>

enum { KERNEL_ARGUMENTS = 6 };

/* run_thread() of host.hpp. */
typedef void RunThread(const unsigned *place, const uint64_t *arguments, void (*wait)(void *),
                       void *barrier);

typedef struct {
    RunThread *run_thread;
    unsigned blocks;
    unsigned block_threads;
    uint64_t arguments[KERNEL_ARGUMENTS];
} Grid;

/* A thread for each of a block's, and the blocks one after another, from the last. */
void grid_run(const Grid *grid);
