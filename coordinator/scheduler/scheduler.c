/* Tasks, their turns, and the events of the public interface. Every event ends by offering
   whatever work it has freed. */
#include <math.h>

#include "coordinator/scheduler/state.h"

#define LONGEST_LEAP_SECONDS 2.0

/* A task keeps its place in line until it has been granted this much, so that short jobs finish
   one after another and not all at the end. */
#define TURN_SECONDS 0.25

/* Streams are cut to about the same work whatever the model, so this is a fair first guess. */
#define GUESSED_STREAM_SECONDS 1e-5

void action_free(Action *action) {
    message_clear(&action->message);
    g_bytes_unref(action->transcript);
    g_free(action->text);
    g_free(action);
}

Action *emit(Scheduler *scheduler, ActionType type, const Task *task) {
    Action *action = g_new0(Action, 1);
    action->type = type;
    action->job = task ? task->spec.job : 0;
    g_queue_push_tail(&scheduler->actions, action);
    return action;
}

void emit_message(Scheduler *scheduler, Peer peer, Message message) {
    Action *action = emit(scheduler, ACTION_SEND, nullptr);
    action->peer = peer;
    action->message = message;
}

void emit_note(Scheduler *scheduler, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit(scheduler, ACTION_NOTE, nullptr)->text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

Action *scheduler_next_action(Scheduler *scheduler) {
    return g_queue_pop_head(&scheduler->actions);
}

static int by_turn(const void *left, const void *right, void *unused [[maybe_unused]]) {
    const Task *a = left;
    const Task *b = right;
    if (a->turn_end != b->turn_end) {
        return a->turn_end < b->turn_end ? -1 : 1;
    }
    return (a->spec.job > b->spec.job) - (a->spec.job < b->spec.job);
}

bool task_stays_local(const Task *task) {
    return task->spec.local_only && !task_calls_externs(task);
}

static void join_line(Scheduler *scheduler, Task *task) {
    GSequence *line = task_stays_local(task) ? scheduler->local_line : scheduler->line;
    double seconds = fmin((double)task->open[0].size * GUESSED_STREAM_SECONDS, TURN_SECONDS);
    task->turn = fmax(task->turn, scheduler->turn);
    task->turn_end = task->turn + seconds / task->spec.priority;
    task->place = g_sequence_insert_sorted(line, task, by_turn, nullptr);
    task->started = false;
    scheduler->line_weight += task->spec.priority;
    g_hash_table_add(scheduler->stirred, task);
}

/* Without this, a steady flow of new jobs would hold virtual time still and starve the old ones. */
void advance_virtual_time(Scheduler *scheduler, double seconds) {
    scheduler->turn += seconds / fmax(scheduler->line_weight, 1);
}

/* Weighted fair queueing over workers' seconds. */
void task_charge(Scheduler *scheduler, Task *task, double seconds) {
    if (!task->place) {
        return;
    }
    advance_virtual_time(scheduler, seconds);
    task->spent += seconds;
    if (task->spent < TURN_SECONDS) {
        return;
    }
    /* A task that could not use its share saves up no more than a moment of it. */
    double start = fmax(task->turn, scheduler->turn - 2 * LEASE_SECONDS);
    scheduler->turn = fmax(scheduler->turn, start);
    task->turn = start + task->spent / task->spec.priority;
    task->turn_end = task->turn + TURN_SECONDS / task->spec.priority;
    task->spent = 0;
    g_sequence_sort_changed(task->place, by_turn, nullptr);
}

/* Calls back all work from stream `first` on, but for probes. */
void task_recall(Scheduler *scheduler, Task *task, uint64_t first) {
    GList *link = scheduler->audits.head;
    while (link) {
        Audit *audit = link->data;
        link = link->next;
        if (audit->task == task && audit->range.first >= first) {
            audit_abandon(scheduler, audit);
        }
    }
    g_autoptr(GList) leases = g_hash_table_get_keys(task->leases);
    for (link = leases; link; link = link->next) {
        Lease *lease = link->data;
        if (lease->piece && lease->range.first >= first) {
            lease_revoke(scheduler, lease);
        }
    }
}

/* Takes the task out of its line and calls back all its work. */
void task_suspend(Scheduler *scheduler, Task *task) {
    if (task->place) {
        g_sequence_remove(g_steal_pointer(&task->place));
        scheduler->line_weight -= task->spec.priority;
    }
    task_stop_clock(scheduler, task);
    task_recall(scheduler, task, 0);
    probe_recall_all(scheduler, task);
}

void task_reopen(Scheduler *scheduler, Task *task, Range range, unsigned strikes) {
    if (range.first < task->end) {
        range_set_add(&task->open[strikes], (Range){range.first, MIN(range.end, task->end)});
        g_hash_table_add(scheduler->stirred, task);
    }
}

/* Tables are walked in the order of their hashes. Hashed by address, the same events would not
   always give the same actions, and a simulation's seed could not be replayed. */
static guint hash_task(const void *task) {
    return g_int64_hash(&((const Task *)task)->spec.job);
}

static guint hash_lease(const void *lease) {
    return g_int64_hash(&((const Lease *)lease)->id);
}

static guint hash_member(const void *member) {
    return g_int64_hash(&((const Member *)member)->status.identity->id);
}

static Task *task_new(Scheduler *scheduler, const TaskSpec *spec) {
    Task *task = g_new0(Task, 1);
    task->spec = *spec;
    task->hashes[0] = program_hash(g_bytes_ref(spec->program));
    if (spec->late_program) {
        task->hashes[1] = program_hash(g_bytes_ref(spec->late_program));
    }
    task->leases = g_hash_table_new(hash_lease, nullptr);
    task->standings = g_hash_table_new_full(hash_member, nullptr, nullptr, standing_free);
    task->deadline = INFINITY;
    task->end = ledger_streams(spec->ledger);
    task->probe = (Range){0, MIN(PROBE_STREAMS, task->end)};
    g_hash_table_add(scheduler->tasks, task);
    return task;
}

static void task_free(Scheduler *scheduler, Task *task) {
    task_suspend(scheduler, task);
    g_hash_table_remove(scheduler->stirred, task);
    g_hash_table_remove(scheduler->tasks, task);
    for (int strikes = 0; strikes < FATAL_STRIKES; strikes++) {
        range_set_clear(&task->open[strikes]);
    }
    g_bytes_unref(task->spec.program);
    g_bytes_unref(task->spec.late_program);
    g_bytes_unref(task->answer);
    g_bytes_unref(task->transcript);
    g_free(task->open_externs);
    g_hash_table_unref(task->leases);
    g_hash_table_unref(task->standings);
    g_free(task->last_refusal);
    g_free(task);
}

static Task *take_stirred(Scheduler *scheduler) {
    GHashTableIter tasks;
    void *task = nullptr;
    g_hash_table_iter_init(&tasks, scheduler->stirred);
    if (g_hash_table_iter_next(&tasks, &task, nullptr)) {
        g_hash_table_iter_remove(&tasks);
    }
    return task;
}

static void finish_event(Scheduler *scheduler) {
    if (scheduler->referee) {
        dispatch(scheduler, scheduler->referee);
    }
    for (Task *task = nullptr; (task = take_stirred(scheduler));) {
        dispatch_task(scheduler, task);
    }
    if (scheduler->referee && scheduler->unanswered.length > 0) {
        dispatch(scheduler, scheduler->referee);
    }
}

Scheduler *scheduler_new(uint64_t seed) {
    Scheduler *scheduler = g_new0(Scheduler, 1);
    guint32 words[] = {(guint32)seed, (guint32)(seed >> 32)};
    scheduler->random = g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
    scheduler->next_lease = (uint64_t)g_rand_int(scheduler->random) << 32;
    scheduler->members_by_peer = g_hash_table_new(g_int64_hash, g_int64_equal);
    scheduler->members_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    scheduler->convicts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
    scheduler->tasks = g_hash_table_new(hash_task, nullptr);
    scheduler->leases = g_hash_table_new(g_int64_hash, g_int64_equal);
    scheduler->line = g_sequence_new(nullptr);
    scheduler->local_line = g_sequence_new(nullptr);
    scheduler->timed = g_hash_table_new(hash_task, nullptr);
    scheduler->stirred = g_hash_table_new(hash_task, nullptr);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler) {
    g_autoptr(GList) tasks = g_hash_table_get_keys(scheduler->tasks);
    for (GList *link = tasks; link; link = link->next) {
        task_free(scheduler, link->data);
    }
    while (scheduler->members.head) {
        roster_remove(scheduler, scheduler->members.head->data, "left");
    }
    g_queue_clear_full(&scheduler->actions, (GDestroyNotify)action_free);
    g_rand_free(scheduler->random);
    g_hash_table_unref(scheduler->members_by_peer);
    g_hash_table_unref(scheduler->members_by_id);
    g_hash_table_unref(scheduler->convicts);
    g_hash_table_unref(scheduler->tasks);
    g_hash_table_unref(scheduler->leases);
    g_hash_table_unref(scheduler->timed);
    g_hash_table_unref(scheduler->stirred);
    g_sequence_free(scheduler->line);
    g_sequence_free(scheduler->local_line);
    g_free(scheduler);
}

void scheduler_set_time(Scheduler *scheduler, double now) {
    scheduler->now += CLAMP(now - scheduler->outside_time, 0, LONGEST_LEAP_SECONDS);
    scheduler->outside_time = now;
}

void scheduler_tick(Scheduler *scheduler) {
    g_autoptr(GList) timed = g_hash_table_get_keys(scheduler->timed);
    for (GList *link = timed; link; link = link->next) {
        task_review(scheduler, link->data);
    }
    audit_tick(scheduler);
    roster_tick(scheduler);
    finish_event(scheduler);
}

void scheduler_set_entrance(Scheduler *scheduler, const TaskSpec *spec) {
    scheduler->entrance = task_new(scheduler, spec);
}

/* A job that was finished when a worker was found wrong may have been extended since. */
static void forget_convicts(const Scheduler *scheduler, Ledger *ledger) {
    g_auto(RangeSet) reopened = {};
    g_autoptr(GList) ids = g_hash_table_get_keys(scheduler->convicts);
    for (GList *link = ids; link; link = link->next) {
        ledger_forget(ledger, *(const uint64_t *)link->data, &reopened);
    }
}

Task *scheduler_add_task(Scheduler *scheduler, const TaskSpec *spec) {
    Task *task = task_new(scheduler, spec);
    forget_convicts(scheduler, spec->ledger);
    ledger_missing(spec->ledger, &task->open[0]);
    ledger_rewind_prefix(spec->ledger);
    if (!spec->paused) {
        join_line(scheduler, task);
    }
    task_review(scheduler, task);
    finish_event(scheduler);
    return task;
}

/* Workers whose leases were called back should not idle until the next tick. */
static void stir_front(Scheduler *scheduler) {
    if (!g_sequence_is_empty(scheduler->line)) {
        Task *front = g_sequence_get(g_sequence_get_begin_iter(scheduler->line));
        g_hash_table_add(scheduler->stirred, front);
    }
}

void scheduler_remove_task(Scheduler *scheduler, Task *task) {
    bool had_work_out = g_hash_table_size(task->leases) > 0;
    task_free(scheduler, task);
    if (had_work_out) {
        stir_front(scheduler);
    }
    finish_event(scheduler);
}

void scheduler_pause_task(Scheduler *scheduler, Task *task, bool paused) {
    if (paused) {
        task_suspend(scheduler, task);
        stir_front(scheduler);
    } else if (!task->place && !task->ended) {
        join_line(scheduler, task);
    }
    finish_event(scheduler);
}

static void take_lease_message(Scheduler *scheduler, const Member *member, const Message *message) {
    Lease *lease = g_hash_table_lookup(scheduler->leases, &message->lease);
    if (!lease || lease->member != member) {
        return; /* late or repeated: its streams have moved on */
    }
    if (message->type == MESSAGE_RESULT) {
        lease_take_result(scheduler, lease, message);
    } else if (message->type == MESSAGE_DECLINE) {
        lease_take_refusal(scheduler, lease, message->text);
    } else {
        lease_send_program(scheduler, lease);
    }
}

static void take_member_message(Scheduler *scheduler, Member *member, const Message *message) {
    switch (message->type) {
    case MESSAGE_HELLO:
        emit_message(scheduler, member->status.sender.peer, (Message){.type = MESSAGE_WELCOME});
        break;
    case MESSAGE_HEARTBEAT:
        roster_take_heartbeat(scheduler, member, message);
        break;
    case MESSAGE_RESULT:
    case MESSAGE_DECLINE:
    case MESSAGE_WANT_PROGRAM:
        take_lease_message(scheduler, member, message);
        break;
    case MESSAGE_DRAIN:
        member->status.draining = true;
        break;
    case MESSAGE_GOODBYE:
        roster_remove(scheduler, member, "left");
        break;
    default:
        roster_dismiss(scheduler, member, "it sent a message that only a coordinator sends");
    }
}

void scheduler_receive(Scheduler *scheduler, Sender sender, const Message *message) {
    Member *member = g_hash_table_lookup(scheduler->members_by_peer, &sender.peer);
    if (member) {
        member->heard = scheduler->now;
        take_member_message(scheduler, member, message);
    } else if (message->type == MESSAGE_HELLO) {
        roster_admit(scheduler, sender, message);
    } else if (message->type != MESSAGE_GOODBYE) {
        emit_message(scheduler, sender.peer, (Message){.type = MESSAGE_REJOIN});
    }
    /* The message may have admitted its sender, or removed it. */
    member = g_hash_table_lookup(scheduler->members_by_peer, &sender.peer);
    if (member) {
        dispatch(scheduler, member);
    }
    finish_event(scheduler);
}

void scheduler_disconnect(Scheduler *scheduler, Peer peer) {
    Member *member = g_hash_table_lookup(scheduler->members_by_peer, &peer);
    if (member) {
        roster_note_crash(scheduler, member);
        roster_remove(scheduler, member, "lost its connection");
        finish_event(scheduler);
    }
}

void scheduler_revoke(Scheduler *scheduler, int64_t invitation) {
    GList *link = scheduler->members.head;
    while (link) {
        Member *member = link->data;
        link = link->next;
        const Sender *sender = &member->status.sender;
        if (sender->trust == TRUST_REMOTE && sender->invitation == invitation) {
            roster_dismiss(scheduler, member, "its invitation was revoked");
        }
    }
    finish_event(scheduler);
}

const SchedulerTotals *scheduler_totals(const Scheduler *scheduler) {
    return &scheduler->totals;
}
