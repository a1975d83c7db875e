/* Any bytes as a series of messages, each a blob, from workers to a real scheduler with real jobs.
   What it believes must still make a result, and a ledger that can be stored and read again. */
#include <string.h>

#include "base/bytes.h"
#include "coordinator/scheduler/scheduler.h"
#include "model/transcript.h"
#include "proto/stopping.h"
#include "tests/fuzz/briefly.h"
#include "tests/fuzz/fuzz.h"

/* The scheduler numbers its leases from a random place; a message counts from the first. */
enum { PEERS = 3, JOBS = 2, LEASE_NUMBER_MASK = 0xff };

static const char *const job_texts[JOBS] = {
    "{\"model\": \"z ~ normal(0, 1); output y = exp(z); output h = z > 1\", \"quantiles\": [0.5],"
    " \"coverage\": 0.9, \"covariance\": true, \"tolerance\": {\"relative\": 0.5}}",
    "{\"model\": \"extern f(a) -> y; u ~ uniform(0, 1); output y = f(u)\", \"samples\": 9}",
};

static Job *jobs[JOBS];
static Plan *plans[JOBS];

static void compile_once(void) {
    for (int i = 0; i < JOBS && !plans[i]; i++) {
        g_auto(Diagnostic) fault = {};
        jobs[i] = job_parse(job_texts[i], strlen(job_texts[i]), nullptr);
        plans[i] = plan_compile_unpiloted(jobs[i], &fault);
    }
}

static GBytes *tally_of_one_stream(int job) {
    g_autoptr(Program) program = plan_decoded_program(plans[job], STAGE_MAIN);
    g_autoptr(Tally) tally =
        interpret_briefly(program, (Work){.seed = 1, .sample_count = program->stream_length});
    return tally_encode(tally);
}

static void put_message(GByteArray *out, Peer peer, Message message) {
    g_autoptr(GBytes) bytes = message_encode(&message);
    put_number(out, peer);
    put_bytes(out, bytes);
}

/* Peer 0 is believed, 1 is the referee, and 2 is remote. */
static GBytes *session_of(Peer peer, int job, MessageType last) {
    ExternVersions externs = {1, {{"f", "0123456789abcdef"}}};
    g_autoptr(GBytes) tally = tally_of_one_stream(job);
    g_autoptr(GByteArray) calls = g_byte_array_new();
    transcript_add(calls, &(Extern){"f", 1, 1, 1}, &(double){0.5}, nullptr, "crashed");
    g_autoptr(GBytes) transcript = g_bytes_new(calls->data, calls->len);
    GByteArray *out = g_byte_array_new();
    for (Peer joining = 0; joining < PEERS; joining++) {
        Introduction self = {joining + 1,
                             "a",
                             "cpu",
                             "b",
                             1,
                             2,
                             features_of_this_release(),
                             job == 1 && joining != 1 ? &externs : nullptr};
        put_message(out, (joining + peer) % PEERS,
                    (Message){MESSAGE_HELLO, WIRE_VERSION, .introduction = self});
    }
    for (uint64_t lease = 0; lease < 6; lease++) {
        Message message = {.type = lease < 4 ? MESSAGE_RESULT : last,
                           .lease = lease,
                           .seconds = 0.25,
                           .data = tally,
                           .transcript = transcript,
                           .text = "no"};
        message.introduction = (Introduction){.name = "", .kind = "", .device = "", .granule = 1};
        put_message(out, peer, message);
    }
    return g_byte_array_free_to_bytes(out);
}

GPtrArray *fuzz_seeds(void) {
    compile_once();
    GPtrArray *seeds = fuzz_seeds_new();
    for (int i = 0; i < MESSAGE_TYPE_COUNT * JOBS; i++) {
        g_ptr_array_add(seeds, session_of(i % PEERS, i % JOBS, (MessageType)(i / JOBS)));
    }
    return seeds;
}

typedef struct {
    Scheduler *scheduler;
    Ledger *ledgers[JOBS];
    ExternVersions externs[JOBS];
    uint64_t first_lease; /* 0 until one is granted */
} Scene;

static Ledger *new_ledger(int job) {
    const Plan *plan = plans[job];
    return ledger_new(plan_new_tally(plan, STAGE_MAIN), (Checkpoints){.unit = 1},
                      plan_stream_length(plan), jobs[job]->samples);
}

static bool suffices(void *unused [[maybe_unused]], const Tally *prefix) {
    return stopping_is_due(jobs[0], plans[0], prefix);
}

static void add_task(Scene *scene, int job) {
    scene->ledgers[job] = new_ledger(job);
    scene->externs[job] = jobs[job]->externs;
    TaskSpec spec = {
        .job = job,
        .priority = 1,
        .ledger = scene->ledgers[job],
        .program = plan_program(plans[job], STAGE_MAIN),
        .externs = &scene->externs[job],
        .suffices = job == 0 ? suffices : nullptr,
    };
    scheduler_add_task(scene->scheduler, &spec);
}

static void take_actions(Scene *scene) {
    for (Action *action = nullptr; (action = scheduler_next_action(scene->scheduler));) {
        if (action->type == ACTION_SEND && action->message.type == MESSAGE_LEASE) {
            scene->first_lease = scene->first_lease ?: action->message.lease;
        } else if (action->type == ACTION_INVALID && action->transcript) {
            g_free(plan_explain_failure(jobs[action->job], plans[action->job], action->sample,
                                        action->transcript));
        }
        action_free(action);
    }
}

static void deliver(Scene *scene, Peer peer, GBytes *bytes) {
    static const Trust trusts[PEERS] = {TRUST_LOCAL, TRUST_REFEREE, TRUST_REMOTE};
    g_auto(Message) message = {};
    if (!message_decode(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), &message)) {
        scheduler_disconnect(scene->scheduler, peer);
        return;
    }
    if (message.type != MESSAGE_HELLO || message.version == WIRE_VERSION) {
        g_autoptr(GBytes) again = message_encode(&message);
        g_assert_true(g_bytes_equal(again, bytes));
    }
    message.lease = scene->first_lease + (message.lease & LEASE_NUMBER_MASK);
    scheduler_receive(scene->scheduler, (Sender){.peer = peer, .trust = trusts[peer]}, &message);
}

static void check_ledger(Ledger *ledger, int job) {
    json_decref(result_json(jobs[job], plans[job], ledger_total(ledger), &(ResultFacts){}));
    g_autoptr(GArray) saved = ledger_take_changes(ledger);
    g_autoptr(Ledger) restored = new_ledger(job);
    g_assert_true(ledger_restore(restored, saved, nullptr));
    g_assert_true(ledger_samples_counted(restored) == ledger_samples_counted(ledger));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    compile_once();
    Scene scene = {.scheduler = scheduler_new(1)};
    for (int job = 0; job < JOBS; job++) {
        add_task(&scene, job);
    }
    double now = 0;
    for (Reader in = reader_over(data, size); in.left > 0 && !in.failed;) {
        Peer peer = get_number(&in, PEERS - 1);
        g_autoptr(GBytes) bytes = get_bytes(&in);
        scheduler_set_time(scene.scheduler, now += 0.4);
        deliver(&scene, peer, bytes);
        scheduler_tick(scene.scheduler);
        take_actions(&scene);
    }
    scheduler_free(scene.scheduler);
    for (int job = 0; job < JOBS; job++) {
        check_ledger(scene.ledgers[job], job);
        ledger_free(scene.ledgers[job]);
    }
    return 0;
}
