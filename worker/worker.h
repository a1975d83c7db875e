/* The lease loop: joins a coordinator, keeps one device supplied, and rejoins after any outage.
   A worker keeps nothing worth saving. It tells of its connection through g_info. */
#pragma once

#include "proto/link.h"
#include "worker/device.h"

typedef struct Worker Worker;

/* The device, the link and the name outlive the worker. */
typedef struct {
    Device *device;
    Link *link;
    const char *name;
    double idle_exit; /* it leaves after this many seconds without a lease; 0 for never */
} WorkerSpec;

Worker *worker_new(const WorkerSpec *spec);
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/* Works until it is asked to leave or has idled long enough. Fails if it is turned away. */
bool worker_run(Worker *worker, GError **error);

/* Any thread or signal handler may call these. A worker that drains first finishes the leases it
   holds; one that stops hands them back. */
void worker_drain(Worker *worker);
void worker_stop(Worker *worker);
