/* Granting a lease, and the ways it can end. Only a live lease counts: once it has ended, for any
   reason, whatever comes back under its number is dropped. */
#include <math.h>

#include "coordinator/scheduler/state.h"

enum { POINTS_A_PROBE_IS_WORTH = 4 };

/* Seconds of computing. A worker that has not been timed is assumed to be brief. */
double lease_estimate(const Standing *standing, Range range) {
    double rate = standing_rate(standing);
    return rate > 0 ? (double)range_size(range) / rate : BRIEF_SECONDS;
}

static uint64_t first_sample(const Lease *lease) {
    return lease->range.first * ledger_stream_length(lease->task->spec.ledger);
}

/* Work waits for the interpreter's answer to a probe, so that of a long sweep is cut short. */
static uint64_t probe_samples(const Task *task) {
    uint64_t whole = range_size(task->probe) * ledger_stream_length(task->spec.ledger);
    return MAX(whole / MAX(task->spec.points / POINTS_A_PROBE_IS_WORTH, 1), 1);
}

static bool is_probe(const Lease *lease) {
    return !lease->piece && !lease->audit;
}

static uint64_t sample_count(const Lease *lease) {
    return is_probe(lease) ? probe_samples(lease->task)
                           : ledger_samples_in(lease->task->spec.ledger, lease->range);
}

static double streams_run(const Lease *lease) {
    const Task *task = lease->task;
    return is_probe(lease) ? (double)probe_samples(task) / ledger_stream_length(task->spec.ledger)
                           : (double)range_size(lease->range);
}

static bool is_late_stage(const Lease *lease) {
    const TaskSpec *spec = &lease->task->spec;
    return spec->late_program && first_sample(lease) >= spec->late_sample;
}

static Terms terms_of(const Lease *lease) {
    const Task *task = lease->task;
    return (Terms){
        .program = task->hashes[is_late_stage(lease)],
        .seed = task->spec.seed,
        .first_sample = first_sample(lease),
        .sample_count = sample_count(lease),
        .budget = ledger_budget(task->spec.ledger),
        .may_stop_early = task->spec.suffices != nullptr,
        .brief = lease->expected <= BRIEF_SECONDS,
        .tests_device = !lease->piece,
    };
}

static void tell_holder(Scheduler *scheduler, const Lease *lease, Message message) {
    emit_message(scheduler, lease->member->status.sender.peer, message);
}

static double backlog(const Member *member) {
    double seconds = 0;
    for (GList *link = member->leases.head; link; link = link->next) {
        seconds += ((const Lease *)link->data)->expected;
    }
    return seconds / member->slots;
}

static void attach(Scheduler *scheduler, Lease *lease) {
    lease->link.data = lease;
    g_queue_push_tail_link(&lease->member->leases, &lease->link);
    lease->member->status.leases++;
    g_hash_table_insert(scheduler->leases, &lease->id, lease);
    g_hash_table_add(lease->task->leases, lease);
    if (lease->piece) {
        lease->piece->leases = g_slist_prepend(lease->piece->leases, lease);
        lease->piece->timed = lease->timed;
        lease->piece->due = lease->due;
    } else if (lease->audit) {
        audit_set_lease(scheduler, lease->audit, lease);
    }
}

/* `draft` gives the range, the strikes against it, and its piece or audit if it has one. */
void lease_grant(Scheduler *scheduler, Task *task, Member *member, Lease draft) {
    const Standing *standing = standing_of(task, member);
    Lease *lease = g_memdup2(&draft, sizeof draft);
    lease->id = scheduler->next_lease++;
    lease->task = task;
    lease->member = member;
    lease->timed = standing_rate(standing) > 0;
    lease->expected = lease_estimate(standing, lease->range);
    lease->granted = scheduler->now;
    lease->due = scheduler->now + backlog(member) + lease->expected;
    attach(scheduler, lease);
    task_bind_externs(task, member);

    scheduler->totals.leases_granted++;
    if (lease->timed) {
        task_charge(scheduler, task, lease->expected);
    }
    if (!task->started && task->place) {
        task->started = true;
        task->trial_start = scheduler->now;
        task_start_clock(scheduler, task);
        emit(scheduler, ACTION_STARTED, task);
    }
    tell_holder(scheduler, lease,
                (Message){.type = MESSAGE_LEASE, .lease = lease->id, .terms = terms_of(lease)});
}

void lease_send_program(Scheduler *scheduler, const Lease *lease) {
    const TaskSpec *spec = &lease->task->spec;
    GBytes *program = is_late_stage(lease) ? spec->late_program : spec->program;
    tell_holder(scheduler, lease, (Message){.type = MESSAGE_PROGRAM, .data = g_bytes_ref(program)});
}

/* Gives back what the lease was, for the caller to deal with its streams. */
static Lease detach(Scheduler *scheduler, Lease *lease) {
    Lease ended = *lease;
    g_queue_unlink(&lease->member->leases, &lease->link);
    lease->member->status.leases--;
    g_hash_table_remove(scheduler->leases, &lease->id);
    g_hash_table_remove(lease->task->leases, lease);
    if (lease->piece) {
        lease->piece->leases = g_slist_remove(lease->piece->leases, lease);
    } else if (lease->audit) {
        audit_set_lease(scheduler, lease->audit, nullptr);
    }
    g_free(lease);
    return ended;
}

static void piece_free(Task *task, Piece *piece) {
    g_queue_unlink(&task->pieces, &piece->link);
    g_free(piece);
}

static void give_up_probe(Scheduler *scheduler, Task *task, Member *member) {
    if (member == scheduler->referee) {
        g_queue_push_tail(&scheduler->unanswered, task);
    } else {
        standing_of(task, member)->state = STANDING_UNPROVEN;
        g_hash_table_add(scheduler->stirred, task);
    }
}

/* Ends the lease without a result, and without telling its holder. */
void lease_give_up(Scheduler *scheduler, Lease *lease) {
    Lease ended = detach(scheduler, lease);
    if (ended.piece && !ended.piece->leases) {
        task_reopen(scheduler, ended.task, ended.range, ended.piece->strikes);
        piece_free(ended.task, ended.piece);
    } else if (is_probe(&ended)) {
        give_up_probe(scheduler, ended.task, ended.member);
    }
}

static void tell_revoked(Scheduler *scheduler, const Lease *lease) {
    tell_holder(scheduler, lease, (Message){.type = MESSAGE_REVOKE, .lease = lease->id});
}

void lease_revoke(Scheduler *scheduler, Lease *lease) {
    tell_revoked(scheduler, lease);
    lease_give_up(scheduler, lease);
}

/* A device's first timing is mostly of its compiler, and is left out. */
static void take_timing(const Scheduler *scheduler, const Lease *lease, double seconds) {
    Standing *standing = standing_of(lease->task, lease->member);
    if (standing->warm || lease->member == scheduler->referee) {
        standing_set_rate(lease->task, standing, standing->streams / 2 + streams_run(lease),
                          standing->seconds / 2 + seconds);
    }
    standing->warm = true;

    WorkerStatus *status = &lease->member->status;
    const Ledger *ledger = lease->task->spec.ledger;
    status->rate = standing_rate(standing) * lease->member->slots * ledger_stream_length(ledger);
    status->samples += lease->piece ? ledger_samples_in(ledger, lease->range) : 0;
}

static void note_survival(Scheduler *scheduler, const Lease *lease) {
    Member *member = lease->member;
    if (!lease->task->tried && member != scheduler->referee) {
        lease->task->tried = true;
        g_hash_table_add(scheduler->stirred, lease->task);
    }
    if (member->leases.length == 0) {
        g_queue_unlink(&scheduler->members, &member->link);
        g_queue_push_head_link(&scheduler->members, &member->link);
    }
}

static void close_piece(Scheduler *scheduler, Task *task, Piece *piece) {
    g_autoptr(GSList) twins = g_steal_pointer(&piece->leases);
    for (GSList *link = twins; link; link = link->next) {
        tell_revoked(scheduler, link->data);
        detach(scheduler, link->data);
    }
    piece_free(task, piece);
}

void lease_take_result(Scheduler *scheduler, Lease *lease, const Message *result) {
    Lease ended = detach(scheduler, lease);
    scheduler->totals.leases_returned++;
    take_timing(scheduler, &ended, result->seconds);
    if (!ended.timed) {
        /* Compiling is charged to no job, or a short one would use up its turn on a large cluster.
         */
        advance_virtual_time(scheduler, fmin(result->seconds, LEASE_SECONDS));
    }
    note_survival(scheduler, &ended);
    if (ended.piece) {
        bool audited = ended.piece->audited;
        ended.task->tally_bytes = g_bytes_get_size(result->data);
        close_piece(scheduler, ended.task, ended.piece);
        audit_judge(scheduler, ended.task, ended.member, ended.range, audited, result);
    } else if (ended.audit) {
        audit_take_check(scheduler, ended.audit, ended.member, result->data);
    } else {
        probe_take_answer(scheduler, ended.task, ended.member, result->data);
    }
}

void lease_take_refusal(Scheduler *scheduler, Lease *lease, const char *reason) {
    Task *task = lease->task;
    Member *member = lease->member;
    g_autofree char *cut = g_utf8_substring(reason, 0, MIN(g_utf8_strlen(reason, -1), 500));
    if (task == scheduler->entrance) {
        g_autofree char *why = g_strconcat("it cannot run the known-answer test: ", cut, nullptr);
        roster_dismiss(scheduler, member, why);
        return;
    }
    if (member == scheduler->referee) {
        task_fail(scheduler, task, "the interpreter cannot run it: %s", cut);
        return;
    }
    lease_give_up(scheduler, lease);
    task_unbind_if_unused(scheduler, task);
    Standing *standing = standing_of(task, member);
    if (standing->state != STANDING_UNABLE) {
        standing->state = STANDING_UNABLE;
        standing_set_rate(task, standing, 0, 0);
        g_free(task->last_refusal);
        task->last_refusal = g_strdup_printf("%s says: %s", member->status.identity->name, cut);
        emit(scheduler, ACTION_DECLINED, task)->text = g_strdup(task->last_refusal);
    }
}
