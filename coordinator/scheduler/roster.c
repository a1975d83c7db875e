/* Workers joining and leaving, and how each stands with each task. */
#include <math.h>

#include "coordinator/scheduler/state.h"

#define SILENCE_SECONDS (5.0 * HEARTBEAT_SECONDS)

/* A heartbeat may fail to list a lease that is younger than this: they crossed on the way. */
#define CROSSING_SECONDS 3.0

/* A lease is taken from a live worker once it is late by both of these. */
#define OVERDUE_SECONDS 30.0
#define OVERDUE_FACTOR 20.0

bool member_can_run(const Member *member, const Task *task) {
    const Standing *standing = g_hash_table_lookup(task->standings, member);
    return (task->spec.needs & ~member->features) == 0 && member_suits_externs(member, task) &&
           !(standing && standing->state == STANDING_UNABLE);
}

Standing *standing_of(Task *task, Member *member) {
    Standing *standing = g_hash_table_lookup(task->standings, member);
    if (!standing) {
        bool probed = member->status.sender.trust == TRUST_REMOTE && !task_calls_externs(task);
        standing = g_new0(Standing, 1);
        standing->member = member;
        standing->state = probed ? STANDING_UNPROVEN : STANDING_PROVEN;
        g_hash_table_insert(task->standings, member, standing);
    }
    return standing;
}

void standing_free(void *standing) {
    g_bytes_unref(((Standing *)standing)->answer);
    g_free(standing);
}

/* In streams a second, of each of its slots; 0 until it has been timed. */
double standing_rate(const Standing *standing) {
    return standing->streams / fmax(standing->seconds, 1e-6);
}

void standing_set_rate(Task *task, Standing *standing, double streams, double seconds) {
    task->rate -= standing_rate(standing) * standing->member->slots;
    standing->streams = streams;
    standing->seconds = seconds;
    task->rate += standing_rate(standing) * standing->member->slots;
}

static void refuse(Scheduler *scheduler, Peer peer, const char *reason) {
    emit_message(scheduler, peer, (Message){.type = MESSAGE_DISMISS, .text = g_strdup(reason)});
}

static Member *member_new(Sender sender, const Introduction *worker, uint64_t id) {
    Member *member = g_new0(Member, 1);
    member->status.identity = identity_new(id, worker->name, worker->kind);
    member->status.device = g_strdup(worker->device);
    member->status.sender = sender;
    member->granule = worker->granule;
    member->slots = MAX(worker->slots, 1);
    member->externs = worker->externs ? *worker->externs : (ExternVersions){};
    member->features = worker->features;
    member->link.data = member;
    return member;
}

static void enrol(Scheduler *scheduler, Member *member) {
    WorkerStatus *status = &member->status;
    member->heard = scheduler->now;
    g_queue_push_head_link(&scheduler->members, &member->link);
    g_hash_table_insert(scheduler->members_by_peer, &status->sender.peer, member);
    g_hash_table_insert(scheduler->members_by_id, &status->identity->id, member);
    emit_message(scheduler, status->sender.peer, (Message){.type = MESSAGE_WELCOME});
    if (status->sender.trust == TRUST_REFEREE) {
        scheduler->referee = member;
    } else {
        emit_note(scheduler, "worker %s joined: %s", status->identity->name, status->device);
    }
}

void roster_admit(Scheduler *scheduler, Sender sender, const Message *hello) {
    if (hello->version != WIRE_VERSION) {
        g_autofree char *reason =
            g_strdup_printf("it speaks protocol %u, and the coordinator (Ulam %s) protocol %d",
                            hello->version, ULAM_VERSION, WIRE_VERSION);
        emit_note(scheduler, "a worker was refused: %s", reason);
        refuse(scheduler, sender.peer, reason);
        return;
    }
    uint64_t id = hello->introduction.instance;
    if (g_hash_table_contains(scheduler->convicts, &id)) {
        refuse(scheduler, sender.peer, "it has returned wrong results");
        return;
    }
    Member *earlier = g_hash_table_lookup(scheduler->members_by_id, &id);
    if (earlier) {
        roster_remove(scheduler, earlier, "reconnected");
    }
    enrol(scheduler, member_new(sender, &hello->introduction, id));
}

static void forget_standings(Scheduler *scheduler, const Member *member) {
    GHashTableIter tasks;
    g_hash_table_iter_init(&tasks, scheduler->tasks);
    for (void *key = nullptr; g_hash_table_iter_next(&tasks, &key, nullptr);) {
        Task *task = key;
        Standing *standing = g_hash_table_lookup(task->standings, member);
        if (standing) {
            standing_set_rate(task, standing, 0, 0);
            g_hash_table_remove(task->standings, member);
        }
    }
}

void roster_remove(Scheduler *scheduler, Member *member, const char *what_happened) {
    WorkerStatus *status = &member->status;
    scheduler->totals.leases_lost += member->leases.length;
    while (member->leases.head) {
        lease_give_up(scheduler, member->leases.head->data);
    }
    forget_standings(scheduler, member);
    if (member == scheduler->referee) {
        scheduler->referee = nullptr;
    } else {
        emit_note(scheduler, "worker %s %s", status->identity->name, what_happened);
    }
    g_queue_unlink(&scheduler->members, &member->link);
    g_hash_table_remove(scheduler->members_by_peer, &status->sender.peer);
    g_hash_table_remove(scheduler->members_by_id, &status->identity->id);
    identity_unref(status->identity);
    g_free(status->device);
    g_free(member);
}

void roster_dismiss(Scheduler *scheduler, Member *member, const char *reason) {
    g_autofree char *what_happened = g_strconcat("was dismissed: ", reason, nullptr);
    refuse(scheduler, member->status.sender.peer, reason);
    roster_remove(scheduler, member, what_happened);
}

/* Strikes add up only when each lease was granted after the crash before, so many workers killed
   at one stroke make one strike. */
static void strike(Scheduler *scheduler, Lease *lease) {
    Task *task = lease->task;
    if (lease->audit || task == scheduler->entrance) {
        return;
    }
    task->trial_start = scheduler->now;
    unsigned strikes = lease->strikes + 1;
    if (strikes < FATAL_STRIKES) {
        unsigned *record = lease->piece ? &lease->piece->strikes : &task->probe_strikes;
        *record = MAX(*record, strikes);
        return;
    }
    uint64_t first = lease->range.first * ledger_stream_length(task->spec.ledger);
    uint64_t last = first + ledger_samples_in(task->spec.ledger, lease->range) - 1;
    task_fail(scheduler, task,
              "%d workers in turn crashed while computing samples %" G_GUINT64_FORMAT
              " to %" G_GUINT64_FORMAT "; the last was %s. Extending the job tries again.",
              FATAL_STRIKES, first, last, lease->member->status.identity->name);
}

/* A closed connection may be a crash that a lease caused. Silence is the network's doing. */
void roster_note_crash(Scheduler *scheduler, Member *member) {
    g_autofree uint64_t *ids = g_new(uint64_t, member->leases.length);
    size_t count = 0;
    for (GList *link = member->leases.head; link; link = link->next) {
        ids[count++] = ((const Lease *)link->data)->id;
    }
    for (size_t i = 0; i < count; i++) {
        /* A task that failed has called back its other leases. */
        Lease *lease = g_hash_table_lookup(scheduler->leases, &ids[i]);
        if (lease) {
            strike(scheduler, lease);
        }
    }
}

/* Only where there is someone else to try: a lone worker would just start again. An extern's
   calls may vary without bound, and have a time limit of their own. */
static bool is_overdue(const Scheduler *scheduler, const Lease *lease) {
    double allowed = fmax(OVERDUE_SECONDS, OVERDUE_FACTOR * (lease->due - lease->granted));
    unsigned workers = scheduler->members.length - (scheduler->referee != nullptr);
    return lease->timed && scheduler->now - lease->granted > allowed && workers > 1 &&
           lease->member != scheduler->referee && !task_calls_externs(lease->task);
}

void roster_take_heartbeat(Scheduler *scheduler, Member *member, const Message *heartbeat) {
    emit_message(scheduler, member->status.sender.peer, (Message){.type = MESSAGE_HEARTBEAT});
    GList *link = member->leases.head;
    while (link) {
        Lease *lease = link->data;
        link = link->next;
        double age = scheduler->now - lease->granted;
        bool overdue = is_overdue(scheduler, lease);
        if (overdue) {
            standing_set_rate(lease->task, standing_of(lease->task, member),
                              (double)range_size(lease->range), age);
        }
        if (overdue || (age > CROSSING_SECONDS && !message_holds(heartbeat, lease->id))) {
            scheduler->totals.leases_lost++;
            lease_revoke(scheduler, lease);
        }
    }
}

void roster_tick(Scheduler *scheduler) {
    GList *link = scheduler->members.head;
    while (link) {
        Member *member = link->data;
        link = link->next;
        bool remote = member->status.sender.trust == TRUST_REMOTE;
        if (remote && scheduler->now - member->heard > SILENCE_SECONDS) {
            roster_remove(scheduler, member, "fell silent");
        } else {
            dispatch(scheduler, member);
        }
    }
}

GPtrArray *scheduler_workers(const Scheduler *scheduler) {
    GPtrArray *workers = g_ptr_array_new();
    for (GList *link = scheduler->members.head; link; link = link->next) {
        Member *member = link->data;
        if (member != scheduler->referee) {
            g_ptr_array_add(workers, &member->status);
        }
    }
    return workers;
}

char *scheduler_why_waiting(const Scheduler *scheduler, const Task *task) {
    char *lack = why_externs_are_lacking(scheduler, task);
    if (lack) {
        return lack;
    }
    bool any = false;
    for (GList *link = scheduler->members.head; link; link = link->next) {
        const Member *member = link->data;
        if (member == scheduler->referee || member->status.draining) {
            continue;
        }
        if (member_can_run(member, task)) {
            return nullptr;
        }
        any = true;
    }
    if (!any) {
        return g_strdup("no worker is connected");
    }
    const char *why = task->last_refusal ?: "each lacks a type or an operation that it needs";
    return g_strconcat("no connected worker can run it: ", why, nullptr);
}
