/* Independent pieces of work, shared among the cores. */
#pragma once

#include <stddef.h>

/* Calls `work` once for each number below `count`, begun in rising order, and returns when all
 * have. */
void parallel_for(size_t count, unsigned most_threads, void (*work)(void *data, size_t number),
                  void *data);
