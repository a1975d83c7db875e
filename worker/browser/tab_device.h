/* A browser's tab as a device. It lives in the coordinator's process, compiles there, and talks to
   the tab, which knows nothing of leases or statistics. docs/dashboard.md has their messages. */
#pragma once

#include "worker/device.h"

typedef struct {
    const char *description;
    unsigned threads;
    bool fused; /* its relaxed multiply-add has passed a known-answer test */
    bool has_gpu;
    /* Takes JSON text for the tab. It is called on the device's thread. */
    void (*send)(void *data, char *text);
    void *data;
    GAsyncQueue *replies; /* of GBytes, from the tab; outlives the device */
} TabSpec;

Device *tab_device_new(const TabSpec *spec);
