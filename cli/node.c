#include "cli/node.h"

#include "cli/machine.h"

/* Every job waits for the referee, so one whose samples take hours must not have it all. With one
   thread the interpreter keeps no state, and any number may run it at once. */
enum { REFEREE_SLOTS = 64 };

static Link *link_as_worker(const void *gate) {
    return gate_link(gate, TRUST_LOCAL);
}

static Link *link_as_referee(const void *gate) {
    return gate_link(gate, TRUST_REFEREE);
}

static bool start_crews(Node *node, const ComputeOptions *compute, GError **error) {
    CrewSpec spec = {.link_new = link_as_referee, .context = coordinator_gate(node->coordinator)};
    Device *interpreter = device_open("interpreter", 1, error);
    if (!interpreter) {
        return false;
    }
    interpreter->slots = REFEREE_SLOTS;
    node->referee = crew_start_with(&spec, interpreter);
    if (!compute) {
        return true;
    }
    spec.link_new = link_as_worker;
    node->crew = machine_start(&spec, compute, error);
    return node->crew != nullptr;
}

bool node_open(Node *node, const char *path, const ComputeOptions *compute, GError **error) {
    node->loop = uv_default_loop();
    node->store = store_open(path, error);
    node->coordinator = node->store ? coordinator_new(node->loop, node->store, error) : nullptr;
    return node->coordinator && start_crews(node, compute, error);
}

void node_close(Node *node) {
    if (node->coordinator) {
        coordinator_finish(node->coordinator);
        g_clear_pointer(&node->crew, crew_free);
        g_clear_pointer(&node->referee, crew_free);
        g_clear_pointer(&node->coordinator, coordinator_free);
        uv_run(node->loop, UV_RUN_NOWAIT); /* to free the handles that were closed */
    }
    g_clear_pointer(&node->store, store_close);
}
