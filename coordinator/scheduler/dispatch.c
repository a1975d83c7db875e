/* Which lease a worker gets next, and how large it is.

   A worker holds up to two long leases, one in hand and one waiting. Beside them it may hold a few
   hundredths of a second of brief ones, which it runs first. So a device stays fed while segments
   are still tiny, and a short job gets through a cluster that is full of a long one. A worker
   with several slots holds as much for each. */
#include <math.h>

#include "coordinator/scheduler/state.h"

enum {
    LONG_LEASES_HELD = 2,
    MOST_PASSED_OVER = 8,  /* tasks tried in vain for one worker that has little room left */
    PIECES_LOOKED_AT = 16, /* in one search for a slow piece */
};

#define SHORTEST_TAIL_SECONDS (2 * BRIEF_SECONDS)

/* Beside a lease this long, the wait for the next is nothing. */
#define VERY_LONG_SECONDS (4 * LEASE_SECONDS)

/* About ten times what it takes to encode, check, merge and save a tally. */
#define LEASE_SECONDS_A_TALLY_BYTE 1e-7

/* Until some worker has survived a task, the number of its leases doubles this often. */
#define TRIAL_DOUBLING_SECONDS 0.25

#define REFEREE_HEAD_START_SECONDS 0.03

typedef enum {
    OFFER_GRANTED,
    OFFER_NOTHING,   /* the task has no work for this worker */
    OFFER_NO_ROOM,   /* it has, but the worker holds enough of that length */
    OFFER_HOLD_BACK, /* the worker is to get nothing until it is idle */
} Offer;

static bool is_remote(const Member *member) {
    return member->status.sender.trust == TRUST_REMOTE;
}

static bool has_room(const Member *member, double seconds) {
    unsigned long_leases = 0;
    double brief_seconds = 0;
    for (GList *link = member->leases.head; link; link = link->next) {
        const Lease *lease = link->data;
        if (lease->expected > BRIEF_SECONDS) {
            long_leases++;
        } else {
            brief_seconds += lease->expected;
        }
    }
    return seconds > BRIEF_SECONDS ? long_leases < LONG_LEASES_HELD * member->slots
                                   : brief_seconds < 2 * BRIEF_SECONDS * member->slots;
}

/* A slow sample that waited here could have been under way on another machine. */
static bool must_start_at_once(const Task *task, const Standing *standing, double seconds) {
    return task_calls_externs(task) &&
           (standing_rate(standing) == 0 || seconds > VERY_LONG_SECONDS);
}

static uint32_t leases_on(const Member *member, const Task *task) {
    uint32_t count = 0;
    for (GList *link = member->leases.head; link; link = link->next) {
        count += ((const Lease *)link->data)->task == task;
    }
    return count;
}

static bool is_last_chance(unsigned strikes) {
    return strikes == FATAL_STRIKES - 1;
}

/* A crash fails the job only if the worker was just seen alive, and had nothing else to do. */
static bool may_take(const Scheduler *scheduler, const Member *member, unsigned strikes) {
    return !is_last_chance(strikes) ||
           (member->leases.length == 0 && member->heard == scheduler->now);
}

static bool is_full(const Member *member) {
    const GList *first = member->leases.head;
    return member->status.draining || member->leases.length >= MOST_LEASES_HELD * member->slots ||
           (first && is_last_chance(((const Lease *)first->data)->strikes));
}

/* A program that crashes its workers must not reach them all at once. */
static bool may_spread(const Scheduler *scheduler, const Task *task) {
    if (task->tried || !task->started || task_calls_externs(task)) {
        return true;
    }
    unsigned out = g_hash_table_size(task->leases);
    double doublings = floor((scheduler->now - task->trial_start) / TRIAL_DOUBLING_SECONDS);
    return doublings >= 32 || out < UINT64_C(1) << (int)doublings;
}

/* The most strikes against any open streams, or -1 if none are open. */
static int most_strikes(const Task *task) {
    int strikes = FATAL_STRIKES - 1;
    while (strikes >= 0 && task->open[strikes].size == 0) {
        strikes--;
    }
    return strikes;
}

/* Leases shrink towards the end, so that all workers finish together. Streams that were out when
   a worker crashed go out briefly, so that few of them can be blamed again by chance. */
static double lease_seconds(const Scheduler *scheduler, const Task *task, double rate,
                            unsigned strikes) {
    if (strikes > 0) {
        return BRIEF_SECONDS;
    }
    double seconds_left = (double)task->open[0].size / fmax(task->rate, rate);
    double time_allowed = task->deadline - scheduler->now;
    double usual =
        CLAMP(fmin(seconds_left, time_allowed) / 3, SHORTEST_TAIL_SECONDS, LEASE_SECONDS);
    double worth_its_tally = (double)task->tally_bytes * LEASE_SECONDS_A_TALLY_BYTE;
    return fmax(usual, fmin(worth_its_tally, time_allowed / 2));
}

static Range next_range(const Scheduler *scheduler, const Task *task, const Standing *standing,
                        unsigned strikes) {
    double rate = standing_rate(standing);
    double streams = rate > 0 ? rate * lease_seconds(scheduler, task, rate, strikes) : 0;
    uint64_t granule = standing->member->granule;
    uint64_t wanted = MAX((uint64_t)fmin(streams, 0x1p62) / granule, 1) * granule;
    Range open = task->open[strikes].ranges[0];
    uint64_t end = MIN(open.end, ledger_segment_end(task->spec.ledger, open.first));
    return (Range){open.first, MIN(end, open.first + wanted)};
}

static void grant_piece(Scheduler *scheduler, Task *task, Member *member, Piece *piece) {
    lease_grant(scheduler, task, member,
                (Lease){.range = piece->range, .piece = piece, .strikes = piece->strikes});
}

static uint64_t streams_to_audit(Scheduler *scheduler, Task *task, Standing *standing,
                                 double seconds) {
    if (task_calls_externs(task)) {
        return repeat_draw(scheduler, task, standing);
    }
    bool auditable = is_remote(standing->member) && seconds > SHORTEST_TAIL_SECONDS;
    return auditable ? audit_draw(scheduler, task, standing) : 0;
}

static Offer offer_streams(Scheduler *scheduler, Task *task, Standing *standing, unsigned strikes) {
    Member *member = standing->member;
    if (!may_take(scheduler, member, strikes)) {
        return OFFER_HOLD_BACK;
    }
    Range range = next_range(scheduler, task, standing, strikes);
    double seconds = lease_estimate(standing, range);
    if (!has_room(member, seconds) ||
        (must_start_at_once(task, standing, seconds) && leases_on(member, task) >= member->slots)) {
        return OFFER_NO_ROOM;
    }
    uint64_t audited = streams_to_audit(scheduler, task, standing, seconds);
    uint64_t count = audited ? MIN(audited, range_size(range)) : range_size(range);

    Piece *piece = g_new0(Piece, 1);
    piece->range = range_set_take(&task->open[strikes], count);
    piece->strikes = strikes;
    piece->audited = audited > 0;
    piece->link.data = piece;
    g_queue_push_tail_link(&task->pieces, &piece->link);
    grant_piece(scheduler, task, member, piece);
    return OFFER_GRANTED;
}

static Offer offer_probe(Scheduler *scheduler, Task *task, Member *member) {
    if (!may_spread(scheduler, task)) {
        return OFFER_NOTHING;
    }
    if (!may_take(scheduler, member, task->probe_strikes)) {
        return OFFER_HOLD_BACK;
    }
    if (!has_room(member, BRIEF_SECONDS)) {
        return OFFER_NO_ROOM;
    }
    probe_grant(scheduler, task, member);
    return OFFER_GRANTED;
}

static bool has_local_device_for(const Scheduler *scheduler, const Task *task) {
    for (GList *link = scheduler->members.head; link; link = link->next) {
        const Member *member = link->data;
        if (member->status.sender.trust == TRUST_LOCAL && !is_full(member) &&
            member_can_run(member, task)) {
            return true;
        }
    }
    return false;
}

/* Most pilots are interpreted sooner than they could be compiled, so the referee has a head start.
   On a heavy one it goes last, or the others would have to wait for its share. */
static bool is_left_to_others(const Scheduler *scheduler, const Task *task, const Member *member) {
    if (!task_stays_local(task) || !scheduler->referee) {
        return false;
    }
    if (task->spec.is_heavy) {
        return member == scheduler->referee && !task->started &&
               has_local_device_for(scheduler, task);
    }
    return member != scheduler->referee &&
           (!task->started || scheduler->now - task->trial_start < REFEREE_HEAD_START_SECONDS);
}

static bool may_work_on(const Scheduler *scheduler, const Task *task, const Member *member) {
    return member_can_run(member, task) && !is_left_to_others(scheduler, task, member);
}

static Offer offer_task(Scheduler *scheduler, Task *task, Member *member) {
    int strikes = most_strikes(task);
    bool has_its_share = member == scheduler->referee && leases_on(member, task) > 0;
    if (strikes < 0 || has_its_share || !may_work_on(scheduler, task, member)) {
        return OFFER_NOTHING;
    }
    Standing *standing = standing_of(task, member);
    if (standing->state == STANDING_PROVEN) {
        return offer_streams(scheduler, task, standing, (unsigned)strikes);
    }
    return standing->state == STANDING_UNPROVEN ? offer_probe(scheduler, task, member)
                                                : OFFER_NOTHING;
}

static Offer offer_line(Scheduler *scheduler, GSequence *line, Member *member) {
    unsigned passed_over = 0;
    GSequenceIter *place = g_sequence_get_begin_iter(line);
    for (; !g_sequence_iter_is_end(place); place = g_sequence_iter_next(place)) {
        Task *task = g_sequence_get(place);
        /* Only a task that is owed time may go ahead of one that waits for room. */
        if (passed_over > MOST_PASSED_OVER || (passed_over > 0 && task->turn > scheduler->turn)) {
            break;
        }
        Offer offer = offer_task(scheduler, task, member);
        if (offer == OFFER_GRANTED || offer == OFFER_HOLD_BACK) {
            return offer;
        }
        passed_over += offer == OFFER_NO_ROOM;
    }
    return OFFER_NOTHING;
}

/* A piece that is late by some time is taken to need as long again. Nobody waits for a device
   that has yet to compile. */
static bool is_worth_a_twin(const Scheduler *scheduler, const Piece *piece,
                            const Standing *standing) {
    double wait = fabs(piece->due - scheduler->now);
    bool sooner = wait > 2 * lease_estimate(standing, piece->range) + SHORTEST_TAIL_SECONDS ||
                  (!piece->timed && standing->warm);
    return sooner && g_slist_length(piece->leases) < MOST_TWINS && !is_last_chance(piece->strikes);
}

/* The pieces go round, so that many idle workers between them look at all. */
static Piece *find_slow_piece(const Scheduler *scheduler, Task *task, const Standing *standing) {
    for (guint left = MIN(task->pieces.length, PIECES_LOOKED_AT); left > 0; left--) {
        GList *link = g_queue_pop_head_link(&task->pieces);
        g_queue_push_tail_link(&task->pieces, link);
        if (is_worth_a_twin(scheduler, link->data, standing)) {
            return link->data;
        }
    }
    return nullptr;
}

static bool offer_twin(Scheduler *scheduler, Task *task, Member *member) {
    if (task->pieces.length == 0 || !may_work_on(scheduler, task, member)) {
        return false;
    }
    const Standing *standing = standing_of(task, member);
    Piece *piece = find_slow_piece(scheduler, task, standing);
    if (piece && standing->state == STANDING_PROVEN) {
        grant_piece(scheduler, task, member, piece);
        return true;
    }
    return piece && standing->state == STANDING_UNPROVEN &&
           offer_probe(scheduler, task, member) == OFFER_GRANTED;
}

static bool offer_any_twin(Scheduler *scheduler, GSequence *line, Member *member) {
    GSequenceIter *place = g_sequence_get_begin_iter(line);
    for (int tried = 0; tried <= MOST_PASSED_OVER && !g_sequence_iter_is_end(place); tried++) {
        if (offer_twin(scheduler, g_sequence_get(place), member)) {
            return true;
        }
        place = g_sequence_iter_next(place);
    }
    return false;
}

static bool offer_from(Scheduler *scheduler, GSequence *line, Member *member) {
    Offer offer = offer_line(scheduler, line, member);
    if (offer == OFFER_NOTHING && member->leases.length == 0) {
        return offer_any_twin(scheduler, line, member);
    }
    return offer == OFFER_GRANTED;
}

/* A worker that lacks what the entrance test needs is still probed on each task. */
static Standing *unfinished_entrance(const Scheduler *scheduler, Member *member) {
    Task *entrance = scheduler->entrance;
    if (!entrance || entrance->spec.needs & ~member->features ||
        member->features & FEATURE_SPECIALISED) {
        return nullptr;
    }
    Standing *standing = standing_of(entrance, member);
    return standing->state == STANDING_PROVEN ? nullptr : standing;
}

static bool offer_one(Scheduler *scheduler, Member *member) {
    const Standing *entrance = unfinished_entrance(scheduler, member);
    if (entrance) {
        if (entrance->state == STANDING_UNPROVEN) {
            probe_grant(scheduler, scheduler->entrance, member);
        }
        return false;
    }
    return audit_offer(scheduler, member) ||
           (!is_remote(member) && offer_from(scheduler, scheduler->local_line, member)) ||
           (member != scheduler->referee && offer_from(scheduler, scheduler->line, member));
}

void dispatch(Scheduler *scheduler, Member *member) {
    while (!is_full(member) && offer_one(scheduler, member)) {
    }
}

/* Goes through the workers for as long as the task may have something for them. */
void dispatch_task(Scheduler *scheduler, Task *task) {
    for (GList *link = scheduler->members.head; link; link = link->next) {
        Member *member = link->data;
        if (!task->place || most_strikes(task) < 0) {
            return;
        }
        bool barred = is_remote(member) && (task_stays_local(task) || !may_spread(scheduler, task));
        if (!barred) {
            dispatch(scheduler, member);
        }
    }
}
