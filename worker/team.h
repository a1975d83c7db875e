/* The threads of a device that computes on the host. They share out the streams of a run in
   batches, in rising order, and each fills a tally of its own. */
#pragma once

#include "worker/device.h"

typedef struct Team Team;

/* `size` counts the calling thread; 0 means every usable core. */
Team *team_new(unsigned size, GError **error);
void team_free(Team *team);
unsigned team_size(const Team *team);

/* Consecutive streams of one length. */
typedef struct {
    uint64_t first_stream;
    uint32_t stream_count;
    uint32_t length;
} Batch;

typedef struct Task Task;

/* One thread's part in a task. */
typedef struct {
    const Task *task;
    Tally *tally;
    struct Progress *progress;
} Shift;

struct Task {
    const Program *program;
    Work work;
    const atomic_bool *cancel;
    uint32_t batch_streams;
    /* Takes batches until there are none. Returns false if it left one unfinished. */
    bool (*compute)(Shift *shift);
    void *context;
};

/* Ends early on a cancel, and before streams that lie beyond a failed sample. */
bool shift_next(Shift *shift, Batch *batch);

void shift_fail(Shift *shift, uint64_t stream, uint32_t sample_in_stream);

/* If any batch is left unfinished, gives ERROR_CANCELLED and leaves `tally` as it was. */
bool team_run(Team *team, const Task *task, Tally *tally, GError **error);
