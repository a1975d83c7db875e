#include "worker/team.h"

#include "worker/cores.h"

struct Team {
    unsigned size;
    GThreadPool *helpers;
    GAsyncQueue *finished; /* Shift */
};

typedef struct Progress {
    uint64_t first_stream;
    uint64_t whole_streams;
    uint64_t whole_batches; /* a short last stream is one more */
    uint64_t batch_count;
    atomic_uint_fast64_t next_batch;
    atomic_bool failed;
    atomic_bool unfinished;
} Progress;

static void work_shift(Shift *shift) {
    const Program *program = shift->task->program;
    shift->tally = tally_new(program->banks, program->bank_count);
    if (!shift->task->compute(shift)) {
        shift->progress->unfinished = true;
    }
}

static void help(void *shift, void *finished) {
    work_shift(shift);
    g_async_queue_push(finished, shift);
}

Team *team_new(unsigned size, GError **error) {
    Team *team = g_new0(Team, 1);
    team->size = size ? size : usable_cores();
    team->finished = g_async_queue_new();
    g_autoptr(GError) cause = nullptr;
    team->helpers = g_thread_pool_new(help, team->finished, (int)team->size - 1, true, &cause);
    if (cause) {
        error_set(error, ERROR_FAILED, "cannot start %u threads: %s", team->size, cause->message);
        g_clear_pointer(&team, team_free);
    }
    return team;
}

void team_free(Team *team) {
    if (team->helpers) {
        g_thread_pool_free(team->helpers, true, true);
    }
    g_async_queue_unref(team->finished);
    g_free(team);
}

unsigned team_size(const Team *team) {
    return team->size;
}

static Batch batch_at(const Task *task, const Progress *progress, uint64_t number) {
    uint32_t length = task->program->stream_length;
    if (number == progress->whole_batches) {
        return (Batch){.first_stream = progress->first_stream + progress->whole_streams,
                       .stream_count = 1,
                       .length = (uint32_t)(task->work.sample_count % length)};
    }
    uint64_t before = number * task->batch_streams;
    return (Batch){.first_stream = progress->first_stream + before,
                   .stream_count = MIN(task->batch_streams, progress->whole_streams - before),
                   .length = length};
}

/* Batches go out in order, so when one fails, all the lower ones are already in hand. */
bool shift_next(Shift *shift, Batch *batch) {
    Progress *progress = shift->progress;
    if (*shift->task->cancel) {
        progress->unfinished = true;
    }
    if (progress->failed || progress->unfinished) {
        return false;
    }
    uint64_t number = progress->next_batch++;
    if (number >= progress->batch_count) {
        return false;
    }
    *batch = batch_at(shift->task, progress, number);
    return true;
}

void shift_fail(Shift *shift, uint64_t stream, uint32_t sample_in_stream) {
    tally_fail(shift->tally, stream * shift->task->program->stream_length + sample_in_stream);
    shift->progress->failed = true;
}

static void plan_batches(const Task *task, Progress *progress) {
    uint32_t length = task->program->stream_length;
    progress->first_stream = task->work.first_sample / length;
    progress->whole_streams = task->work.sample_count / length;
    progress->whole_batches =
        (progress->whole_streams + task->batch_streams - 1) / task->batch_streams;
    progress->batch_count = progress->whole_batches + (task->work.sample_count % length != 0);
}

bool team_run(Team *team, const Task *task, Tally *tally, GError **error) {
    Progress progress = {};
    plan_batches(task, &progress);
    unsigned count = CLAMP(progress.batch_count, 1, team->size);
    g_autofree Shift *shifts = g_new(Shift, count);
    for (unsigned i = 0; i < count; i++) {
        shifts[i] = (Shift){.task = task, .progress = &progress};
    }

    for (unsigned i = 1; i < count; i++) {
        g_thread_pool_push(team->helpers, &shifts[i], nullptr);
    }
    work_shift(&shifts[0]);
    for (unsigned i = 1; i < count; i++) {
        g_async_queue_pop(team->finished);
    }

    for (unsigned i = 0; i < count; i++) {
        if (!progress.unfinished) {
            tally_absorb(tally, shifts[i].tally);
        }
        tally_free(shifts[i].tally);
    }
    return !progress.unfinished || error_cancelled(error);
}
