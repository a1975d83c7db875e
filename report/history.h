/* How an estimate moved as the samples came in. It rests on the tallies up to each checkpoint, so
   it is the same however the job was run. */
#pragma once

#include "coordinator/run.h"
#include "tally/interval.h"

typedef struct {
    uint64_t samples;
    double mean;
    double standard_error;
    Interval interval;
} Moment;

/* Of a run in PHASE_MAIN, for `count` outputs of a point from `first` on: an array of Moment each.
 */
GPtrArray *history_of(Run *run, size_t point, size_t first, size_t count);
