/* The coordinator's state as the API shows it. */
#pragma once

#include "coordinator/coordinator.h"

/* All zeros lets every job through. */
typedef struct {
    const char *state;
    uint64_t before; /* only lesser ids */
    uint64_t limit;  /* only so many, the newest */
} JobFilter;

/* The oldest first. */
json_t *view_jobs(const Coordinator *coordinator, const JobFilter *filter);
json_t *view_workers(const Coordinator *coordinator);

/* In Prometheus's text format. It holds no text of any user's. */
GBytes *view_metrics(const Coordinator *coordinator);
