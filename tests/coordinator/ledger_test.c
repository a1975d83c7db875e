/* Real jobs on a real device, cut into leases of any sizes and counted in any order. */
#include "coordinator/run.h"
#include "tests/unit.h"
#include "worker/device.h"

enum { SPLITS = 6 };

static const char *const job_texts[] = {
    "{\"samples\": 3000001, \"model\": \"x ~ uniform(0, 1); output hit = x^2 < 0.5\"}",
    "{\"samples\": 700001, \"on_invalid\": \"skip\", \"model\": ["
    "\"z ~ normal(0, 1); t = 0\","
    "\"while t < 1 { w ~ exponential(rate=2); t = t + w }\","
    "\"output wait = 1e9 + t; output size = log(z + 2)\"]}",
};

typedef struct {
    Run *run;
    Device *device;
    Program *program;
    Kernel *kernel;
    Identity *worker;
} Bench;

static void load(Bench *bench, Stage stage) {
    bench->program = plan_decoded_program(bench->run->plan, stage);
    bench->kernel = bench->device->type->load(bench->device, bench->program, nullptr);
}

static void unload(Bench *bench) {
    bench->device->type->unload(bench->device, bench->kernel);
    program_free(bench->program);
}

static Tally *compute(const Bench *bench, uint64_t first_sample, uint64_t count) {
    Tally *tally = tally_new(bench->program->banks, bench->program->bank_count);
    Work work = {.seed = 1, .first_sample = first_sample, .sample_count = count};
    atomic_bool cancel = false;
    assert_true(
        bench->device->type->run(bench->device, bench->kernel, work, tally, &cancel, nullptr));
    return tally;
}

/* Counts one range of any size, anywhere among what is missing, unless nothing is. */
static bool count_a_lease(const Bench *bench, Ledger *ledger, GRand *random) {
    g_auto(RangeSet) missing = {};
    ledger_missing(ledger, &missing);
    if (missing.count == 0) {
        return false;
    }
    Range range = missing.ranges[g_rand_int_range(random, 0, (int)missing.count)];
    range.first += g_rand_boolean(random) ? g_rand_int(random) % range_size(range) : 0;
    uint64_t size = UINT64_C(1) + g_rand_int(random) % (1U << g_rand_int_range(random, 0, 10));
    range.end = MIN(MIN(range.end, range.first + size), ledger_segment_end(ledger, range.first));
    g_autoptr(Tally) tally = compute(bench, range.first * ledger_stream_length(ledger),
                                     ledger_samples_in(ledger, range));
    g_autoptr(GBytes) encoded = tally_encode(tally);
    ledger_record(ledger, range, encoded, bench->worker);
    return true;
}

static void count_the_rest(const Bench *bench, Ledger *ledger, GRand *random) {
    while (count_a_lease(bench, ledger, random)) {
    }
}

static Bench bench_open(const char *text, GRand *random) {
    Bench bench = {
        .run = run_new(job_parse(text, strlen(text), nullptr)),
        .device = device_open("cpu", 0, nullptr),
        .worker = identity_new(1, "here", "cpu"),
    };
    for (;;) {
        g_auto(Diagnostic) diagnostic = {};
        assert_true(run_compile(bench.run, &diagnostic));
        run_next_phase(bench.run);
        if (bench.run->phase == PHASE_MAIN) {
            load(&bench, STAGE_MAIN);
            return bench;
        }
        load(&bench, STAGE_PILOT);
        count_the_rest(&bench, bench.run->ledger, random);
        unload(&bench);
        bench.run->phase = PHASE_PILOTED;
    }
}

static void bench_close(Bench *bench) {
    unload(bench);
    device_close(bench->device);
    run_free(bench->run);
    identity_unref(bench->worker);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_close)

static Ledger *ledger_for(const Bench *bench, uint64_t samples) {
    return ledger_new(plan_new_tally(bench->run->plan, STAGE_MAIN), USUAL_CHECKPOINTS,
                      bench->program->stream_length, samples);
}

static void assert_is_one_run_of(const Bench *bench, Ledger *ledger, uint64_t samples) {
    g_autoptr(Tally) whole = compute(bench, 0, samples);
    g_autofree char *expected = tally_digest(whole);
    g_autofree char *found = tally_digest(ledger_total(ledger));
    assert_string_equal(found, expected);
}

TEST(any_lease_sizes_give_one_digest) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(job_texts); i++) {
        g_auto(Bench) bench = bench_open(job_texts[i], random);
        for (int split = 0; split < SPLITS; split++) {
            g_autoptr(Ledger) ledger = ledger_for(&bench, bench.run->job->samples);
            count_the_rest(&bench, ledger, random);
            assert_is_one_run_of(&bench, ledger, bench.run->job->samples);
        }
    }
}

TEST(a_larger_budget_redoes_only_the_short_stream) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_auto(Bench) bench = bench_open(job_texts[1], random);
    uint64_t samples = bench.run->job->samples;
    count_the_rest(&bench, bench.run->ledger, random);
    g_autoptr(GArray) saved = ledger_take_changes(bench.run->ledger);

    g_autoptr(Ledger) larger = ledger_for(&bench, 2 * samples);
    assert_true(ledger_restore(larger, saved, nullptr));
    assert_int_equal(ledger_samples_counted(larger),
                     samples - samples % bench.program->stream_length);
    count_the_rest(&bench, larger, random);
    assert_is_one_run_of(&bench, larger, 2 * samples);
}

TEST(a_segment_that_is_cut_short_is_refused) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_auto(Bench) bench = bench_open(job_texts[1], random);
    count_a_lease(&bench, bench.run->ledger, random);
    g_autoptr(GArray) saved = ledger_take_changes(bench.run->ledger);
    SavedSegment *segment = &g_array_index(saved, SavedSegment, 0);
    g_autoptr(GBytes) whole = g_bytes_ref(segment->data);
    for (size_t size = 0; size < g_bytes_get_size(whole); size++) {
        g_bytes_unref(segment->data);
        segment->data = g_bytes_new_from_bytes(whole, 0, size);
        g_autoptr(Ledger) ledger = ledger_for(&bench, bench.run->job->samples);
        assert_false(ledger_restore(ledger, saved, nullptr));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_lease_sizes_give_one_digest),
        cmocka_unit_test(a_larger_budget_redoes_only_the_short_stream),
        cmocka_unit_test(a_segment_that_is_cut_short_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
