/* Slow work, kept off the event loop. The store has one thread, which takes its errands in order
   and commits the writes that have piled up as one transaction. Computing goes to libuv's pool.
   Either way the errand's end is reported on the loop. */
#pragma once

#include <uv.h>

#include "coordinator/store.h"

typedef struct Clerk Clerk;

/* A write may be run again, if its first transaction had to be rolled back. */
typedef bool (*StoreErrand)(Store *store, void *data, GError **error);
typedef bool (*ComputeErrand)(void *data, GError **error);

/* `error` is NULL if the errand succeeded and, for a write, is durable. */
typedef void (*ErrandDone)(void *data, const GError *error);

/* The store outlives the clerk. Nothing else may use it once the clerk has been given an errand. */
Clerk *clerk_new(uv_loop_t *loop, Store *store);

/* Only when it is not busy. */
void clerk_free(Clerk *clerk);

void clerk_read(Clerk *clerk, StoreErrand errand, ErrandDone done, void *data);
void clerk_write(Clerk *clerk, StoreErrand errand, ErrandDone done, void *data);
void clerk_compute(Clerk *clerk, ComputeErrand errand, ErrandDone done, void *data);

bool clerk_is_busy(const Clerk *clerk);
