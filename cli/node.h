/* A coordinator with its store, its referee and this machine's devices: all of `ulam run`, and
   the heart of `ulam serve`. */
#pragma once

#include "cli/options.h"
#include "coordinator/coordinator.h"
#include "worker/crew.h"

typedef struct {
    uv_loop_t *loop;
    Store *store;
    Coordinator *coordinator;
    Crew *referee;
    Crew *crew;
} Node;

/* Start `node` as {0} under g_auto. With no path the store is in memory, and with no `compute` the
   node has no devices of its own. */
bool node_open(Node *node, const char *path, const ComputeOptions *compute, GError **error);

/* Saves what is left to save, and waits for the devices. */
void node_close(Node *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Node, node_close)
