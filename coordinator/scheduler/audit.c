/* What is believed. Any range can be computed again, so remote workers are checked three ways:

   - A probe. Before it may work on a task, a worker computes the task's first streams, and must
     match the referee. The referee answers once, however many workers there are.
   - An audit of its first long lease on each task and a random share of the later ones, by
     another worker or else the referee.
   - Any claim that a sample fails the job goes to the referee.

   The referee settles every disagreement. Whoever it finds wrong is shut out, and the segments
   that worker had a part in are computed again. */
#include <math.h>
#include <string.h>

#include "coordinator/scheduler/state.h"

enum { LEASES_PER_AUDIT = 16, LEASES_PER_BROWSER_AUDIT = 4 };

/* An audit costs a worker at most the first of these. It costs the referee the second if there is
   nobody else to check it, and otherwise at most the third, to break a tie. */
#define AUDIT_SECONDS 0.02
#define SOLE_CHECK_SECONDS 0.02
#define TIE_BREAK_SECONDS 0.2

/* After this long, an audit that no worker has taken, or answered, goes to the referee. */
#define CHECKER_WAIT_SECONDS 0.15
#define ANSWER_WAIT_SECONDS 1.0

static Claim claim_new(Identity *worker, GBytes *tally) {
    return (Claim){.worker = identity_ref(worker), .tally = g_bytes_ref(tally)};
}

static void claim_clear(Claim *claim) {
    g_clear_pointer(&claim->worker, identity_unref);
    g_clear_pointer(&claim->tally, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Claim, claim_clear)

static void audit_free(Scheduler *scheduler, Audit *audit) {
    if (audit->lease) {
        lease_revoke(scheduler, audit->lease);
    }
    audit->task->audit_count--;
    g_queue_unlink(&scheduler->audits, &audit->link);
    claim_clear(&audit->claim);
    claim_clear(&audit->rival);
    g_free(audit);
}

void audit_abandon(Scheduler *scheduler, Audit *audit) {
    task_reopen(scheduler, audit->task, audit->range, 0);
    audit_free(scheduler, audit);
}

void audit_set_lease(Scheduler *scheduler, Audit *audit, Lease *lease) {
    audit->lease = lease;
    g_queue_unlink(&scheduler->audits, &audit->link);
    if (lease) {
        g_queue_push_tail_link(&scheduler->audits, &audit->link);
    } else {
        g_queue_push_head_link(&scheduler->audits, &audit->link);
    }
}

static void redo_work_of(Scheduler *scheduler, Task *task, uint64_t worker) {
    g_auto(RangeSet) reopened = {};
    ledger_forget(task->spec.ledger, worker, &reopened);
    for (size_t i = 0; i < reopened.count; i++) {
        task_reopen(scheduler, task, reopened.ranges[i], 0);
    }
    if (reopened.count > 0) {
        emit(scheduler, ACTION_SETBACK, task);
    }
}

static void abandon_claims_of(Scheduler *scheduler, uint64_t worker) {
    GList *link = scheduler->audits.head;
    while (link) {
        Audit *audit = link->data;
        link = link->next;
        if (audit->claim.worker->id == worker) {
            audit_abandon(scheduler, audit);
        }
    }
}

static void convict(Scheduler *scheduler, const Identity *worker, const Task *task) {
    uint64_t id = worker->id;
    if (!g_hash_table_add(scheduler->convicts, g_memdup2(&id, sizeof id))) {
        return;
    }
    scheduler->totals.workers_convicted++;
    g_autofree char *reason =
        task == scheduler->entrance
            ? g_strdup("it failed the known-answer test")
            : g_strdup_printf("it returned a wrong result for job %" G_GINT64_FORMAT,
                              task->spec.job);
    Member *member = g_hash_table_lookup(scheduler->members_by_id, &id);
    if (member) {
        roster_dismiss(scheduler, member, reason);
    } else {
        emit_note(scheduler, "worker %s is shut out: %s", worker->name, reason);
    }

    abandon_claims_of(scheduler, id);
    g_autoptr(GList) tasks = g_hash_table_get_keys(scheduler->tasks);
    for (GList *link = tasks; link; link = link->next) {
        if (!((const Task *)link->data)->ended) {
            redo_work_of(scheduler, link->data, id);
        }
    }
}

static void acquit(Scheduler *scheduler, const Identity *worker) {
    Member *member = g_hash_table_lookup(scheduler->members_by_id, &worker->id);
    if (member) {
        member->status.audits_passed++;
    }
    scheduler->totals.audits_passed++;
}

void probe_grant(Scheduler *scheduler, Task *task, Member *member) {
    if (!task->answer_asked) {
        task->answer_asked = true;
        g_queue_push_tail(&scheduler->unanswered, task);
    }
    standing_of(task, member)->state = STANDING_PROBED;
    lease_grant(scheduler, task, member,
                (Lease){.range = task->probe, .strikes = task->probe_strikes});
}

void probe_recall_all(Scheduler *scheduler, Task *task) {
    g_autoptr(GList) probes = g_hash_table_get_keys(task->leases);
    for (GList *link = probes; link; link = link->next) {
        lease_revoke(scheduler, link->data);
    }
    if (task->answer || !task->answer_asked) {
        return;
    }
    task->answer_asked = false;
    g_queue_remove(&scheduler->unanswered, task);
    g_autoptr(GList) standings = g_hash_table_get_values(task->standings);
    for (GList *link = standings; link; link = link->next) {
        Standing *standing = link->data;
        if (standing->state == STANDING_ANSWERED) {
            standing->state = STANDING_UNPROVEN;
            g_clear_pointer(&standing->answer, g_bytes_unref);
        }
    }
}

static void mark_answer(Scheduler *scheduler, Task *task, Standing *standing) {
    Member *member = standing->member;
    if (!g_bytes_equal(standing->answer, task->answer)) {
        convict(scheduler, member->status.identity, task);
        return;
    }
    g_clear_pointer(&standing->answer, g_bytes_unref);
    standing->state = STANDING_PROVEN;
    acquit(scheduler, member->status.identity);
    dispatch(scheduler, member);
}

void probe_take_answer(Scheduler *scheduler, Task *task, Member *member, GBytes *answer) {
    if (member != scheduler->referee) {
        Standing *standing = standing_of(task, member);
        standing->state = STANDING_ANSWERED;
        standing->answer = g_bytes_ref(answer);
        task->probe_strikes = 0;
        if (task->answer) {
            mark_answer(scheduler, task, standing);
        }
        return;
    }
    task->answer = g_bytes_ref(answer);
    g_autoptr(GList) standings = g_hash_table_get_values(task->standings);
    for (GList *link = standings; link; link = link->next) {
        if (((const Standing *)link->data)->state == STANDING_ANSWERED) {
            mark_answer(scheduler, task, link->data);
        }
    }
}

static bool has_second_worker(const Scheduler *scheduler) {
    return scheduler->members.length > 2; /* the referee is a member too */
}

/* How many streams the worker's next lease should have if it is to be audited, else 0. */
uint64_t audit_draw(Scheduler *scheduler, Task *task, Standing *standing) {
    bool checkers_are_behind = task->audit_count >= scheduler->members.length;
    bool is_browser = strcmp(standing->member->status.identity->kind, "browser") == 0;
    int one_in = is_browser ? LEASES_PER_BROWSER_AUDIT : LEASES_PER_AUDIT;
    if (!scheduler->referee || checkers_are_behind ||
        (standing->audited && g_rand_int_range(scheduler->random, 0, one_in) != 0)) {
        return 0;
    }
    standing->audited = true;
    double referee_seconds = has_second_worker(scheduler) ? TIE_BREAK_SECONDS : SOLE_CHECK_SECONDS;
    double streams = fmin(standing_rate(standing_of(task, scheduler->referee)) * referee_seconds,
                          standing_rate(standing) * AUDIT_SECONDS);
    return (uint64_t)fmax(streams, 1);
}

static Audit *audit_open(Scheduler *scheduler, Task *task, Range range, Claim claim) {
    Audit *audit = g_new0(Audit, 1);
    audit->task = task;
    audit->range = range;
    audit->checked = range;
    audit->claim = claim_new(claim.worker, claim.tally);
    audit->for_referee = !has_second_worker(scheduler) && !task_calls_externs(task);
    audit->since = scheduler->now;
    audit->link.data = audit;
    g_queue_push_head_link(&scheduler->audits, &audit->link);
    task->audit_count++;
    return audit;
}

static void believe(Scheduler *scheduler, Task *task, Range range, Claim claim) {
    uint64_t sample = 0;
    if (ledger_examine(task->spec.ledger, range, claim.tally, &sample) == TALLY_SOUND) {
        task_accept(scheduler, task, range, claim);
    } else {
        task_invalidate(scheduler, task, range, sample, nullptr);
    }
}

/* Takes the first result for a piece. */
void audit_judge(Scheduler *scheduler, Task *task, Member *member, Range range, bool audited,
                 const Message *result) {
    GBytes *tally = result->data;
    Claim claim = {.worker = member->status.identity, .tally = tally};
    uint64_t sample = 0;
    TallyVerdict verdict = ledger_examine(task->spec.ledger, range, tally, &sample);
    if (verdict == TALLY_MALFORMED) {
        task_reopen(scheduler, task, range, 0);
        convict(scheduler, claim.worker, task);
    } else if (verdict == TALLY_SOUND && audited) {
        audit_open(scheduler, task, range, claim);
    } else if (verdict == TALLY_SOUND) {
        task_accept(scheduler, task, range, claim);
    } else if (member->status.sender.trust != TRUST_REMOTE || task_calls_externs(task)) {
        task_invalidate(scheduler, task, range, sample, result->transcript);
    } else {
        /* A failed tally holds nothing but the sample, so its one stream gives the same. */
        Audit *audit = audit_open(scheduler, task, range, claim);
        audit->checked.first = sample / ledger_stream_length(task->spec.ledger);
        audit->checked.end = audit->checked.first + 1;
        audit->for_referee = true;
    }
}

static bool may_check(const Scheduler *scheduler, const Audit *audit, Member *member) {
    bool has_waited = scheduler->now - audit->since > CHECKER_WAIT_SECONDS;
    if (task_calls_externs(audit->task)) { /* failing another, the same worker repeats it */
        return member_can_run(member, audit->task) &&
               (member->status.identity->id != audit->claim.worker->id || has_waited ||
                g_hash_table_size(audit->task->standings) == 1);
    }
    if (member == scheduler->referee) {
        return audit->for_referee || has_waited;
    }
    const Standing *standing = g_hash_table_lookup(audit->task->standings, member);
    return !audit->for_referee && member->status.identity->id != audit->claim.worker->id &&
           standing && standing->state == STANDING_PROVEN && standing_rate(standing) > 0 &&
           lease_estimate(standing, audit->checked) <= 2 * AUDIT_SECONDS;
}

static bool offer_unanswered_probe(Scheduler *scheduler) {
    Task *task = g_queue_pop_head(&scheduler->unanswered);
    if (task) {
        lease_grant(scheduler, task, scheduler->referee, (Lease){.range = task->probe});
    }
    return task != nullptr;
}

/* A worker takes one at a time. The referee takes one of each task, and so never waits on a slow
   one. */
static bool holds_a_check(const Scheduler *scheduler, const Member *member, const Task *task) {
    for (GList *link = member->leases.head; link; link = link->next) {
        const Lease *lease = link->data;
        if (lease->audit && (member != scheduler->referee || lease->task == task)) {
            return true;
        }
    }
    return false;
}

bool audit_offer(Scheduler *scheduler, Member *member) {
    if (member == scheduler->referee && offer_unanswered_probe(scheduler)) {
        return true;
    }
    for (GList *link = scheduler->audits.head; link; link = link->next) {
        Audit *audit = link->data;
        if (audit->lease) {
            break;
        }
        if (may_check(scheduler, audit, member) && !holds_a_check(scheduler, member, audit->task)) {
            lease_grant(scheduler, audit->task, member,
                        (Lease){.range = audit->checked, .audit = audit});
            return true;
        }
    }
    return false;
}

void audit_tick(Scheduler *scheduler) {
    GList *link = scheduler->audits.head;
    while (link) {
        Audit *audit = link->data;
        link = link->next;
        if (audit->lease && audit->lease->member != scheduler->referee &&
            !task_calls_externs(audit->task) &&
            scheduler->now - audit->lease->granted > ANSWER_WAIT_SECONDS) {
            audit->for_referee = true;
            lease_revoke(scheduler, audit->lease);
        }
    }
}

void audit_take_check(Scheduler *scheduler, Audit *audit, Member *checker, GBytes *tally) {
    bool upheld = g_bytes_equal(audit->claim.tally, tally);
    bool is_excused = !upheld && task_calls_externs(audit->task);
    if (is_excused) {
        repeat_note_difference(scheduler, audit, checker);
    } else if (!upheld && checker != scheduler->referee) {
        audit->rival = claim_new(checker->status.identity, tally);
        audit->for_referee = true;
        return;
    }
    Task *task = audit->task;
    Range range = audit->range;
    g_auto(Claim) claim = claim_new(audit->claim.worker, audit->claim.tally);
    g_auto(Claim) rival = audit->rival;
    audit->rival = (Claim){};
    audit_free(scheduler, audit);

    if (rival.worker && !g_bytes_equal(rival.tally, tally)) {
        convict(scheduler, rival.worker, task);
    }
    if (upheld) {
        acquit(scheduler, claim.worker);
    }
    if (upheld || is_excused) {
        believe(scheduler, task, range, claim);
    } else {
        task_reopen(scheduler, task, range, 0);
        convict(scheduler, claim.worker, task);
    }
}
