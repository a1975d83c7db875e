/* A core runs ahead until it rings or waits. Its beats say how long that took, and the host sees
   its new status only when the time has come. */
#include "tests/worker/mailbox/simulated_chip.h"

#include <ucontext.h>

#include "worker/mailbox/core.h"

enum { BEAT_MICROSECONDS = 1000, STACK_BYTES = 1 << 17 };

typedef enum { HALTED, RUNNING, HUNG, GONE } CoreState;

typedef struct {
    uint32_t offset;
    uint32_t word;
} LateWrite;

typedef struct {
    union {
        uint64_t words[CORE_BYTES / sizeof(uint64_t)];
        char bytes[CORE_BYTES];
    };
    GQueue writes; /* LateWrite */
    CoreState state;
    bool has_rung;
    CoreStatus shown;
    int64_t busy_until;
    ucontext_t context;
    ucontext_t host;
    void *stack;
    Chip *chip;
} SimulatedCore;

typedef struct {
    Transport transport;
    Chip *chip;
    GRand *random;
    SimulatedCore *cores;
} Simulation;

static int64_t now;
static SimulatedCore *resumed; /* makecontext() can pass no pointer */

int64_t simulated_time(void) {
    return now;
}

static SimulatedCore *core_of(Transport *transport, unsigned core) {
    return &((Simulation *)transport)->cores[core];
}

static Mailbox *mailbox_of(SimulatedCore *core) {
    return (Mailbox *)&core->words[MAILBOX_AT / sizeof(uint64_t)];
}

static void deliver(SimulatedCore *core, unsigned count) {
    for (; count > 0; count--) {
        g_autofree LateWrite *write = g_queue_pop_head(&core->writes);
        memcpy(core->bytes + write->offset, &write->word, sizeof write->word);
    }
}

static void deliver_some(const Simulation *self, SimulatedCore *core) {
    deliver(core, g_rand_int_range(self->random, 0, (int)core->writes.length + 1));
}

static void yield(void *context) {
    SimulatedCore *core = context;
    swapcontext(&core->context, &core->host);
}

static void ring_and_yield(void *context) {
    ((SimulatedCore *)context)->has_rung = true;
    yield(context);
}

static void live(void) {
    SimulatedCore *core = resumed;
    core_serve(mailbox_of(core), MAILBOX_AT, &(Bell){ring_and_yield, yield, core});
    core->state = GONE;
    core->chip->cores_stopped++;
}

static bool load(Transport *transport, unsigned number, GError **error [[maybe_unused]]) {
    SimulatedCore *core = core_of(transport, number);
    deliver(core, core->writes.length);
    core->state = HALTED;
    core->busy_until = now;
    return true;
}

static bool start(Transport *transport, unsigned number, GError **error [[maybe_unused]]) {
    SimulatedCore *core = core_of(transport, number);
    deliver(core, core->writes.length);
    g_free(core->stack);
    core->stack = g_malloc(STACK_BYTES);
    getcontext(&core->context);
    core->context.uc_stack = (stack_t){.ss_sp = core->stack, .ss_size = STACK_BYTES};
    core->context.uc_link = &core->host;
    makecontext(&core->context, live, 0);
    core->state = RUNNING;
    core->shown = mailbox_of(core)->status;
    return true;
}

static bool read_core(Transport *transport, unsigned number, uint32_t offset, void *data,
                      uint32_t size) {
    SimulatedCore *core = core_of(transport, number);
    bool is_status = offset == MAILBOX_AT + offsetof(Mailbox, status) && core->state != HALTED;
    memcpy(data, is_status ? (char *)&core->shown : core->bytes + offset, size);
    deliver_some((Simulation *)transport, core);
    return core->state != GONE;
}

static void write_core(Transport *transport, unsigned number, uint32_t offset, const void *data,
                       uint32_t size) {
    for (uint32_t done = 0; done < size; done += sizeof(uint32_t)) {
        LateWrite write = {.offset = offset + done};
        memcpy(&write.word, (const char *)data + done, sizeof write.word);
        g_queue_push_tail(&core_of(transport, number)->writes, g_memdup2(&write, sizeof write));
    }
}

static void ring(Transport *transport [[maybe_unused]], unsigned core [[maybe_unused]]) {
}

static void maybe_strike(const Simulation *self, SimulatedCore *core) {
    bool is_doomed = self->chip->doomed >> (core - self->cores) & 1;
    if (!is_doomed && g_rand_double(self->random) >= self->chip->mishap_chance) {
        return;
    }
    Mishap mishap = g_rand_int_range(self->random, 0, MISHAP_KIND_COUNT);
    self->chip->mishaps[mishap]++;
    core->state = mishap == MISHAP_CRASH ? GONE : HUNG;
    if (mishap == MISHAP_WILD_COUNT) {
        core->shown.records_written += RECORD_SLOTS + 1;
    }
}

static void advance(const Simulation *self, SimulatedCore *core) {
    const CoreStatus *status = &mailbox_of(core)->status;
    uint32_t beats = status->beats;
    core->has_rung = false;
    resumed = core;
    swapcontext(&core->host, &core->context);
    int64_t time = (int64_t)(status->beats - beats) * BEAT_MICROSECONDS;
    core->busy_until = now + time;
    self->chip->busy_time += time;
    if (core->has_rung && status->records_written > 0) {
        maybe_strike(self, core);
    }
}

/* No time passes while a write is on its way. */
static void wait_for_cores(Transport *transport, int most_milliseconds) {
    const Simulation *self = (Simulation *)transport;
    SimulatedCore *end = self->cores + transport->cores;
    int64_t next = now + most_milliseconds * G_TIME_SPAN_MILLISECOND;
    for (SimulatedCore *core = self->cores; core < end; core++) {
        deliver_some(self, core);
        if (core->state == RUNNING && core->busy_until <= now) {
            advance(self, core);
            next = core->has_rung ? MIN(next, core->busy_until) : next;
        }
        next = core->busy_until > now ? MIN(next, core->busy_until) : next;
        next = core->writes.length > 0 ? now : next;
    }
    now = next;
    for (SimulatedCore *core = self->cores; core < end; core++) {
        if (core->state == RUNNING && core->busy_until <= now) {
            core->shown = mailbox_of(core)->status;
        }
    }
}

static void close_chip(Transport *transport) {
    Simulation *self = (Simulation *)transport;
    for (SimulatedCore *core = self->cores; core < self->cores + transport->cores; core++) {
        deliver(core, core->writes.length);
        if (core->state == RUNNING) {
            advance(self, core);
        }
        g_free(core->stack);
    }
    g_rand_free(self->random);
    g_free(self->cores);
    g_free(self);
}

static const TransportType simulated_transport = {
    .description = "simulated",
    .load = load,
    .start = start,
    .read = read_core,
    .write = write_core,
    .ring = ring,
    .wait = wait_for_cores,
    .close = close_chip,
};

Transport *simulated_chip_open(Chip *chip, unsigned cores) {
    Simulation *self = g_new(Simulation, 1);
    *self = (Simulation){{&simulated_transport, cores},
                         chip,
                         g_rand_new_with_seed(chip->seed),
                         g_new(SimulatedCore, cores)};
    for (SimulatedCore *core = self->cores; core < self->cores + cores; core++) {
        *core = (SimulatedCore){.chip = chip};
        memset(core->bytes, 0xa5, CORE_BYTES);
    }
    return &self->transport;
}
