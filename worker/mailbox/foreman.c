/* A job is one stream, and goes to whichever core has room, so uneven streams balance themselves.
   Between runs every ring is empty. */
#include "worker/mailbox/foreman.h"

#include "worker/mailbox/postbox.h"

enum {
    LOOK_MILLISECONDS = 20,
    MOST_MISHAPS = 3,     /* in a row, after which a core is not started again */
    STARTING_FACTOR = 10, /* how much more patience a core gets until it greets */
};

/* A core beats after every POLL_INTERVAL instructions, which takes a fraction of this. */
#define PATIENCE_SECONDS 2.0

/* A longer gap between two looks says that the host was held up, and perhaps the cores too. */
#define LONGEST_GAP_SECONDS 0.1

#define NO_STREAM UINT64_MAX

typedef struct {
    Postbox box;
    double silent_seconds;
    unsigned mishaps; /* since it last ended a job */
} Hand;

struct Foreman {
    Transport *transport;
    Clock clock;
    uint32_t room;
    Hand *hands; /* those that have not been given up */
    unsigned hand_count;
    int64_t last_look;
};

typedef struct {
    const CoreProgram *program;
    Work left;      /* not yet posted */
    GQueue orphans; /* Errand, from cores that were lost */
    Tally *tally;
    uint64_t failed_stream; /* the least */
    bool recalled;
} Run;

/* Gives the seconds for which the cores have had a chance to work. */
static double wait_for_news(Foreman *foreman) {
    foreman->transport->type->wait(foreman->transport, LOOK_MILLISECONDS);
    int64_t before = foreman->last_look;
    foreman->last_look = foreman->clock();
    return MIN(1e-6 * (double)(foreman->last_look - before), LONGEST_GAP_SECONDS);
}

static bool has_greeted(const Hand *hand) {
    return hand->box.status.greeting != 0;
}

static bool is_overdue(const Hand *hand) {
    unsigned factor = has_greeted(hand) ? 1 : STARTING_FACTOR;
    return hand->silent_seconds > factor * PATIENCE_SECONDS;
}

static bool await_greeting(Foreman *foreman, Hand *hand, GError **error) {
    while (!has_greeted(hand)) {
        if (postbox_collect(&hand->box, nullptr, nullptr) == CORE_BROKEN || is_overdue(hand)) {
            return error_set(error, ERROR_FAILED, "mailbox core %u does not start", hand->box.core);
        }
        hand->silent_seconds += has_greeted(hand) ? 0 : wait_for_news(foreman);
    }
    /* The read that first showed the greeting may have passed `room` too early. */
    postbox_collect(&hand->box, nullptr, nullptr);
    if (hand->box.status.greeting != CORE_GREETING) {
        return error_set(error, ERROR_BAD_INPUT,
                         "the cores' image was built by another release of Ulam; build it again");
    }
    hand->silent_seconds = 0;
    foreman->room = MIN(foreman->room, hand->box.status.room);
    return true;
}

static bool start_cores(Foreman *foreman, GError **error) {
    for (unsigned i = 0; i < foreman->transport->cores; i++) {
        foreman->hands[i].box = (Postbox){.transport = foreman->transport, .core = i};
        if (!postbox_start(&foreman->hands[i].box, error)) {
            return false;
        }
    }
    for (unsigned i = 0; i < foreman->transport->cores; i++) {
        if (!await_greeting(foreman, &foreman->hands[i], error)) {
            return false;
        }
        foreman->hand_count++;
    }
    return true;
}

Foreman *foreman_new(Transport *transport, Clock clock, GError **error) {
    Foreman *foreman = g_new(Foreman, 1);
    *foreman = (Foreman){
        .transport = transport,
        .clock = clock,
        .room = MAILBOX_AT,
        .hands = g_new0(Hand, transport->cores),
    };
    if (!start_cores(foreman, error)) {
        g_clear_pointer(&foreman, foreman_free);
    }
    return foreman;
}

void foreman_free(Foreman *foreman) {
    for (unsigned i = 0; i < foreman->hand_count; i++) {
        *postbox_reserve(&foreman->hands[i].box) = (Errand){};
        postbox_post(&foreman->hands[i].box, 0);
    }
    foreman->transport->type->close(foreman->transport);
    g_free(foreman->hands);
    g_free(foreman);
}

uint32_t foreman_room(const Foreman *foreman) {
    return foreman->room;
}

bool foreman_is_alone(const Foreman *foreman) {
    return foreman->hand_count == 0;
}

static uint64_t streams_to_post(const Run *run) {
    uint32_t length = run->program->program->stream_length;
    uint64_t fresh = (run->left.sample_count + length - 1) / length;
    return run->orphans.length + (run->failed_stream == NO_STREAM ? fresh : 0);
}

static Errand next_errand(Run *run) {
    g_autofree Errand *orphan = g_queue_pop_head(&run->orphans);
    if (orphan) {
        return *orphan;
    }
    uint32_t length = run->program->program->stream_length;
    Errand errand = {.stream = run->left.first_sample / length,
                     .length = (uint32_t)MIN(length, run->left.sample_count)};
    run->left.first_sample += errand.length;
    run->left.sample_count -= errand.length;
    return errand;
}

/* Near the end the rings are kept shallow, lest jobs wait at one core while another has none. */
static void post_work(const Foreman *foreman, Postbox *box, Run *run) {
    for (Errand *slot = nullptr; (slot = postbox_reserve(box));) {
        if (streams_to_post(run) <= (uint64_t)postbox_depth(box) * foreman->hand_count) {
            return;
        }
        postbox_install(box, run->program->number, run->program->image);
        *slot = next_errand(run);
        postbox_post(box, run->left.seed);
    }
}

static bool count_record(void *context, const Errand *errand, const Record *record) {
    Run *run = context;
    const Program *program = run->program->program;
    if (record->bank == RECORD_FAILED && record->cell < errand->length) {
        tally_fail(run->tally, errand->stream * program->stream_length + record->cell);
        run->failed_stream = MIN(run->failed_stream, errand->stream);
        return true;
    }
    if (record->bank < program->bank_count && record->cell < program->banks[record->bank].length) {
        tally_add(run->tally, record->bank, record->cell, &record->value, 1);
        return true;
    }
    return record->bank == RECORD_DONE || (record->bank == RECORD_DROPPED && run->recalled);
}

/* Returns false if it has given the core up. */
static bool replace_core(Foreman *foreman, Hand *hand, Run *run, const char *mishap) {
    Postbox *box = &hand->box;
    for (unsigned i = 0; i < postbox_depth(box); i++) {
        g_queue_push_tail(&run->orphans, g_memdup2(postbox_errand(box, i), sizeof(Errand)));
    }
    hand->silent_seconds = 0;
    bool restarted = ++hand->mishaps < MOST_MISHAPS && postbox_start(box, nullptr);
    g_message("mailbox core %u %s; its work is issued again, and it is %s", box->core, mishap,
              restarted ? "restarted" : "given up");
    if (!restarted) {
        foreman->transport->type->load(foreman->transport, box->core, nullptr);
    }
    return restarted;
}

static bool look_after(Foreman *foreman, Hand *hand, Run *run, double seconds) {
    uint32_t jobs_ended = hand->box.jobs_ended;
    CoreNews news = postbox_collect(&hand->box, count_record, run);
    if (hand->box.jobs_ended != jobs_ended) {
        hand->mishaps = 0;
    }
    bool owes_news = news == CORE_SILENT && postbox_depth(&hand->box) > 0;
    hand->silent_seconds = owes_news ? hand->silent_seconds + seconds : 0;
    if (news == CORE_BROKEN) {
        return replace_core(foreman, hand, run, "has crashed");
    }
    return !is_overdue(hand) || replace_core(foreman, hand, run, "hangs");
}

static void look_after_all(Foreman *foreman, Run *run) {
    double seconds = wait_for_news(foreman);
    for (unsigned i = foreman->hand_count; i-- > 0;) {
        if (!look_after(foreman, &foreman->hands[i], run, seconds)) {
            foreman->hands[i] = foreman->hands[--foreman->hand_count];
        }
    }
}

static bool has_posted_before(const Foreman *foreman, uint64_t stream) {
    for (Hand *hand = foreman->hands; hand < foreman->hands + foreman->hand_count; hand++) {
        for (unsigned i = 0; i < postbox_depth(&hand->box); i++) {
            if (postbox_errand(&hand->box, i)->stream < stream) {
                return true;
            }
        }
    }
    return false;
}

/* Streams beyond a failed one do not matter. */
static bool is_settled(const Foreman *foreman, const Run *run) {
    return streams_to_post(run) == 0 && !has_posted_before(foreman, run->failed_stream);
}

static void recall_the_rest(Foreman *foreman, Run *run) {
    run->recalled = true;
    for (unsigned i = 0; i < foreman->hand_count; i++) {
        if (postbox_depth(&foreman->hands[i].box) > 0) {
            postbox_recall(&foreman->hands[i].box);
        }
    }
    while (has_posted_before(foreman, NO_STREAM)) {
        look_after_all(foreman, run);
    }
    g_queue_clear_full(&run->orphans, g_free);
}

bool foreman_run(Foreman *foreman, const CoreProgram *program, Work work, Tally *tally,
                 const atomic_bool *cancel, GError **error) {
    Run run = {.program = program, .left = work, .tally = tally, .failed_stream = NO_STREAM};
    while (!is_settled(foreman, &run) && !*cancel && !foreman_is_alone(foreman)) {
        for (unsigned i = 0; i < foreman->hand_count; i++) {
            post_work(foreman, &foreman->hands[i].box, &run);
        }
        look_after_all(foreman, &run);
    }
    bool settled = is_settled(foreman, &run);
    recall_the_rest(foreman, &run);
    if (!settled && foreman_is_alone(foreman)) {
        return error_set(error, ERROR_FAILED, "every mailbox core has failed %d times in a row",
                         MOST_MISHAPS);
    }
    return settled || error_cancelled(error);
}
