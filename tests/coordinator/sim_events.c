/* Simulated time, and the faulty network that delivers messages in it. */
#include <math.h>

#include "tests/coordinator/sim_state.h"

static bool is_before(const Slot *a, const Slot *b) {
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

void plan(Simulation *simulation, double delay, Event event) {
    Slot slot = {simulation->now + delay, simulation->serial++, g_memdup2(&event, sizeof event)};
    g_array_append_val(simulation->agenda, slot);
    Slot *heap = (Slot *)simulation->agenda->data;
    size_t place = simulation->agenda->len - 1;
    for (; place > 0 && is_before(&slot, &heap[(place - 1) / 2]); place = (place - 1) / 2) {
        heap[place] = heap[(place - 1) / 2];
    }
    heap[place] = slot;
}

Slot take_next(GArray *agenda) {
    Slot *heap = (Slot *)agenda->data;
    Slot next = heap[0];
    size_t count = agenda->len - 1;
    size_t place = 0;
    for (size_t child = 1; child < count; place = child, child = 2 * place + 1) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &heap[count])) {
            break;
        }
        heap[place] = heap[child];
    }
    heap[place] = heap[count];
    g_array_set_size(agenda, count);
    return next;
}

void event_free(Event *event) {
    g_bytes_unref(event->message);
    g_free(event);
}

bool befalls(Simulation *simulation, double chance) {
    return simulation->now < simulation->faults.until && g_rand_double(simulation->random) < chance;
}

/* Only the network between machines is at fault, and not the way within one process. */
void post(Simulation *simulation, Event event, const Message *message) {
    const Faults *faults = &simulation->faults;
    bool remote = event.worker->trust == TRUST_REMOTE;
    if (remote &&
        (simulation->now < event.worker->cut_off_until || befalls(simulation, faults->loss))) {
        return;
    }
    g_autoptr(GBytes) bytes = message_encode(message);
    for (int copies = 1 + (remote && befalls(simulation, faults->repeat)); copies > 0; copies--) {
        double delay = event.worker->spec.latency;
        if (remote && befalls(simulation, faults->delay)) {
            delay += exp(g_rand_double_range(simulation->random, log(0.001), log(20)));
        }
        event.message = g_bytes_ref(bytes);
        plan(simulation, delay, event);
    }
}
