/* Where a task stops, and why. A tolerance and an invalid sample are judged on a complete prefix
   alone, so the order in which results came never matters. A time limit only chooses the prefix. */
#include <math.h>

#include "coordinator/scheduler/state.h"

static Action *end_task(Scheduler *scheduler, Task *task, ActionType outcome) {
    task->ended = true;
    task_suspend(scheduler, task);
    return emit(scheduler, outcome, task);
}

void task_fail(Scheduler *scheduler, Task *task, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    end_task(scheduler, task, ACTION_FAILED)->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void want_nothing_from(Scheduler *scheduler, Task *task, uint64_t end) {
    task->end = end;
    for (int strikes = 0; strikes < FATAL_STRIKES; strikes++) {
        range_set_cut(&task->open[strikes], end);
    }
    task_recall(scheduler, task, end);
}

/* An invalid sample beyond the stop is dropped with the rest. */
static void stop_at(Scheduler *scheduler, Task *task, uint64_t end, Stop stop) {
    task->invalid = false;
    task->stop = stop;
    want_nothing_from(scheduler, task, end);
    ledger_cut(task->spec.ledger, end);
}

static void stop_if_sufficient(Scheduler *scheduler, Task *task) {
    const TaskSpec *spec = &task->spec;
    uint64_t end = 0;
    for (const Tally *prefix = nullptr; (prefix = ledger_next_prefix(spec->ledger, &end));) {
        if (spec->suffices && spec->suffices(spec->context, prefix)) {
            stop_at(scheduler, task, end, STOP_TOLERANCE);
            return;
        }
    }
}

void task_start_clock(Scheduler *scheduler, Task *task) {
    if (task->spec.time_limit > 0) {
        task->deadline = scheduler->now + task->spec.time_limit - task->spec.time_spent;
        g_hash_table_add(scheduler->timed, task);
    }
}

void task_stop_clock(Scheduler *scheduler, Task *task) {
    if (g_hash_table_remove(scheduler->timed, task)) {
        task->spec.time_spent = task->spec.time_limit - (task->deadline - scheduler->now);
        task->deadline = INFINITY;
    }
}

static bool is_out_of_time(const Scheduler *scheduler, const Task *task) {
    const TaskSpec *spec = &task->spec;
    return scheduler->now >= task->deadline ||
           (spec->time_limit > 0 && spec->time_spent >= spec->time_limit);
}

/* The first stream from which on nothing is counted or out. */
static uint64_t frontier(const Task *task) {
    const RangeSet *open = &task->open[0];
    const Range *last = open->count > 0 ? &open->ranges[open->count - 1] : nullptr;
    return last && last->end == task->end ? last->first : task->end;
}

static void stop_if_out_of_time(Scheduler *scheduler, Task *task) {
    if (task->invalid || task->stop != STOP_SAMPLES || !is_out_of_time(scheduler, task)) {
        return;
    }
    uint64_t end = ledger_nearest_stop(task->spec.ledger, frontier(task));
    if (end < task->end) {
        stop_at(scheduler, task, end, STOP_SECONDS);
    }
}

static void end_if_complete(Scheduler *scheduler, Task *task) {
    bool may_be_complete = task->pieces.length == 0 && task->open[0].size == 0;
    if (may_be_complete && ledger_covers_prefix(task->spec.ledger, task->end)) {
        Action *action = end_task(scheduler, task, task->invalid ? ACTION_INVALID : ACTION_DONE);
        action->sample = task->invalid_sample;
        action->transcript = g_steal_pointer(&task->transcript);
        action->stop = task->stop;
    }
}

void task_review(Scheduler *scheduler, Task *task) {
    stop_if_sufficient(scheduler, task);
    stop_if_out_of_time(scheduler, task);
    end_if_complete(scheduler, task);
}

void task_accept(Scheduler *scheduler, Task *task, Range range, Claim claim) {
    ledger_record(task->spec.ledger, range, claim.tally, claim.worker);
    if (!task->spec.local_only) {
        scheduler->totals.samples_counted += ledger_samples_in(task->spec.ledger, range);
    }
    emit(scheduler, ACTION_PROGRESS, task);
    task_review(scheduler, task);
}

/* The range's streams before the failing one were sound, and no tally of them is needed. */
void task_invalidate(Scheduler *scheduler, Task *task, Range range, uint64_t sample,
                     GBytes *transcript) {
    task->invalid = true;
    task->invalid_sample = sample;
    g_bytes_unref(task->transcript);
    task->transcript = transcript ? g_bytes_ref(transcript) : nullptr;
    want_nothing_from(scheduler, task, range.first);
    end_if_complete(scheduler, task);
}
