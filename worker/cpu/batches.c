#include "worker/cpu/batches.h"

#include <string.h>

enum { BACKLOG_LENGTH = 256 };

/* Counts that wait while their cells are fetched, as a ring. */
typedef struct Backlog {
    uint64_t *cells[BACKLOG_LENGTH];
    uint64_t values[BACKLOG_LENGTH];
    unsigned oldest;
    uint64_t nowhere; /* the cell of an entry that is not in use */
} Backlog;

static void backlog_begin(Backlog *backlog) {
    *backlog = (Backlog){};
    for (unsigned i = 0; i < BACKLOG_LENGTH; i++) {
        backlog->cells[i] = &backlog->nowhere;
    }
}

static void backlog_end(const Backlog *backlog) {
    for (unsigned i = 0; i < BACKLOG_LENGTH; i++) {
        *backlog->cells[i] += backlog->values[i];
    }
}

static void tally_one_cell(Frame *frame, uint32_t bank, uint64_t lanes) {
    lanes &= first_lanes(frame->batch.stream_count);
    size_t count = 0;
    if (lanes & (lanes + 1)) {
        FOR_EACH_LANE (lane, lanes) {
            frame->values[count++] = frame->values[lane];
        }
    } else if (lanes) { /* no gaps to close */
        count = 64 - __builtin_clzll(lanes);
    }
    tally_add(frame->tally, bank, frame->indices[0], frame->values, count);
}

static void count_later(Frame *frame, uint64_t *counts, uint64_t lanes) {
    Backlog *backlog = frame->backlog;
    unsigned oldest = backlog->oldest;
    FOR_EACH_LANE (lane, lanes) {
        *backlog->cells[oldest] += backlog->values[oldest];
        backlog->cells[oldest] = &counts[frame->indices[lane]];
        backlog->values[oldest] = frame->values[lane];
        __builtin_prefetch(backlog->cells[oldest]);
        oldest = (oldest + 1) % BACKLOG_LENGTH;
    }
    backlog->oldest = oldest;
}

static void tally_each_cell(Frame *frame, uint32_t bank, uint64_t lanes) {
    lanes &= first_lanes(frame->batch.stream_count);
    if (frame->counts[bank]) {
        count_later(frame, frame->counts[bank], lanes);
        return;
    }
    size_t count = 0;
    FOR_EACH_LANE (lane, lanes) {
        frame->indices[count] = frame->indices[lane];
        frame->values[count++] = frame->values[lane];
    }
    tally_scatter(frame->tally, bank, frame->indices, frame->values, count);
}

/* The lanes beyond the batch's last stream repeat that one, so they are given its results. */
static uint32_t call_extern(Frame *frame, uint32_t at, uint64_t lanes) {
    lanes &= first_lanes(frame->batch.stream_count);
    const Compiled *compiled = frame->task->context;
    uint64_t immediate = compiled->program->code[at].immediate;
    const Home *home = &compiled->mapping->homes[extern_local_in(immediate)];
    ExternCall call = {
        .callee = &compiled->program->externs[extern_number_in(immediate)],
        .frames = (uint64_t *)((char *)frame->scratch + home->start),
        .stride = mapping_lanes(compiled->mapping),
        .lanes = lanes,
    };
    Caller *caller = frame->task->work.caller;
    if (caller && lanes && !caller->call(caller, call)) {
        return false;
    }
    for (uint32_t lane = frame->batch.stream_count; lane < call.stride; lane++) {
        for (size_t word = 0; word < extern_frame_words(call.callee); word++) {
            call.frames[word * call.stride + lane] = call.frames[word * call.stride + lane - 1];
        }
    }
    return true;
}

static void find_counts(Frame *frame, const Compiled *compiled) {
    for (uint32_t bank = 0; bank < compiled->program->bank_count; bank++) {
        if (compiled->mapping->counting[bank] != COUNTING_BY_CALL) {
            frame->counts[bank] = tally_dense_counts(frame->tally, bank);
        }
    }
}

/* A lower lane might have failed later, so after a failure the lower lanes run again. What they
   tally twice does not matter: a failed tally is nothing but its first failure. */
static bool finish_batch(Shift *shift, Frame *frame, const Compiled *compiled) {
    while (frame->batch.stream_count > 0) {
        memset(frame->scratch, 0, compiled->mapping->scratch_bytes);
        StreamEnd end = compiled->run_batch(frame);
        if (end != STREAM_FAILED) {
            return end == STREAM_DONE;
        }
        unsigned lane = lowest_lane(frame->failed_lanes);
        shift_fail(shift, frame->batch.first_stream + lane, frame->indices[lane]);
        frame->batch.stream_count = lane;
    }
    return true;
}

static bool compute(Shift *shift) {
    const Task *task = shift->task;
    const Compiled *compiled = task->context;
    Backlog backlog;
    backlog_begin(&backlog);
    Frame frame = {
        .seed = task->work.seed,
        .cancel = task->cancel,
        .tables = task->program->table_data,
        .scratch = g_aligned_alloc(1, compiled->mapping->scratch_bytes, VECTOR_ALIGNMENT),
        .tally_one_cell = tally_one_cell,
        .tally_each_cell = tally_each_cell,
        .tally = shift->tally,
        .call_extern = call_extern,
        .task = task,
        .backlog = &backlog,
    };
    find_counts(&frame, compiled);
    bool finished = true;
    while (finished && shift_next(shift, &frame.batch)) {
        finished = finish_batch(shift, &frame, compiled);
    }
    backlog_end(&backlog);
    g_aligned_free(frame.scratch);
    return finished;
}

bool run_batches(Team *team, Compiled compiled, Work work, Tally *tally, const atomic_bool *cancel,
                 GError **error) {
    Task task = {
        .program = compiled.program,
        .work = work,
        .cancel = cancel,
        .batch_streams = mapping_lanes(compiled.mapping),
        .compute = compute,
        .context = &compiled,
    };
    return team_run(team, &task, tally, error);
}
