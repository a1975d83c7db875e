/* The workers of one process, each on a thread of its own with one device and one link. So a
   device that is slow to start, or that fails, holds up no other. */
#pragma once

#include "worker/worker.h"

typedef struct Crew Crew;

typedef struct {
    /* Called from any thread, once for each device. */
    Link *(*link_new)(const void *context);
    const void *context;
    const char *name; /* NULL for this machine's */
    double idle_exit;
    bool may_restart; /* then losing a device drains the crew */
} CrewSpec;

/* Sets the named device to work, or with NULL the CPU at once and each accelerator as it is found.
   Fails if the first cannot be opened. */
Crew *crew_start(const CrewSpec *spec, const char *device, unsigned threads, GError **error);

/* Sets one device to work, and takes it. */
Crew *crew_start_with(const CrewSpec *spec, Device *device);

/* Sets one more to work, and takes it. */
void crew_add(Crew *crew, Device *device);

/* Those that a device from crew_add can call, if any. */
const ExternVersions *crew_externs(const Crew *crew);

/* As worker_drain and worker_stop. */
void crew_drain(Crew *crew);
void crew_stop(Crew *crew);

/* Waits until every worker has left. Fails if one was turned away. */
bool crew_wait(Crew *crew, GError **error);

/* Whether they left only because a device was lost, which a new process would get back. */
bool crew_wants_restart(const Crew *crew);

/* Stops them all, and waits. */
void crew_free(Crew *crew);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crew, crew_free)
