/* Shares out the streams of a run among mailbox cores, and replaces a core that hangs. */
#pragma once

#include "worker/device.h"
#include "worker/mailbox/transport.h"

typedef struct Foreman Foreman;

/* In microseconds, as g_get_monotonic_time(). */
typedef int64_t (*Clock)(void);

/* Starts every core and waits for its greeting. Takes over the transport, even if it fails. */
Foreman *foreman_new(Transport *transport, Clock clock, GError **error);

/* Stops the cores with null jobs. */
void foreman_free(Foreman *foreman);

/* The bytes that every core has for a program. */
uint32_t foreman_room(const Foreman *foreman);

/* Whether it has given up on every core. */
bool foreman_is_alone(const Foreman *foreman);

typedef struct {
    const Program *program;
    GBytes *image;
    uint64_t number; /* above 0, and never that of another program */
} CoreProgram;

/* As DeviceType.run. */
bool foreman_run(Foreman *foreman, const CoreProgram *program, Work work, Tally *tally,
                 const atomic_bool *cancel, GError **error);
