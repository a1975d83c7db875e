/* The lockstep interpreter against the reference. */
#include "worker/cpu/lockstep/lockstep.h"

#include "tests/unit.h"
#include "tests/worker/compare.h"
#include "tests/worker/compiled.h"
#include "tests/worker/random_program.h"

typedef struct {
    Device device;
    Team *team;
    double seconds;
} Lockstep;

static Kernel *load(Device *, const Program *program, GError **) {
    g_autoptr(Mapping) mapping = mapping_new(program, isa_choose(nullptr, nullptr));
    return (Kernel *)seating_new(program, mapping);
}

static bool run(Device *device, Kernel *kernel, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error) {
    Lockstep *self = (Lockstep *)device;
    assert_non_null(kernel);
    return lockstep_run(self->team, (Seating *)kernel, work, &self->seconds, tally, cancel, error);
}

static void unload(Device *, Kernel *kernel) {
    seating_free((Seating *)kernel);
}

static void close_lockstep(Device *device) {
    team_free(((Lockstep *)device)->team);
    g_free(device);
}

static Device *open_lockstep(unsigned threads, double seconds) {
    static const DeviceType type = {
        .load = load, .run = run, .unload = unload, .close = close_lockstep};
    Lockstep *self = g_new(Lockstep, 1);
    *self = (Lockstep){{&type, .description = "lockstep"}, team_new(threads, nullptr), seconds};
    return &self->device;
}

TEST(random_programs_match) {
    unsigned cases = long_tests() ? 20000 : 400;
    unsigned failed_jobs = 0;
    for (uint32_t seed = 0; seed < cases; seed++) {
        g_autoptr(Device) device = open_lockstep(1 + seed % 3, INFINITY);
        g_autoptr(Program) program = random_program(seed, 20 + seed % 100);
        Work work = random_work(program, seed, 200);
        failed_jobs += assert_matches_interpreter(device, program, work, seed % 2 * seed);
    }
    assert_in_range(failed_jobs, 1, cases / 2);
}

TEST(random_models_match) {
    g_autoptr(Device) device = open_lockstep(2, INFINITY);
    for (uint32_t seed = 0; seed < (long_tests() ? 3000 : 100); seed++) {
        g_autoptr(Program) program = random_model_program(seed);
        program->stream_length = MIN(program->stream_length, 8);
        assert_matches_interpreter(device, program, random_work(program, seed, 150), seed);
    }
}

TEST(large_arrays_get_fewer_lanes_and_then_none) {
    g_autoptr(Device) device = open_lockstep(2, INFINITY);
    uint32_t chunks_seen = 0;
    for (uint32_t factor = 1;; factor += 1 + factor / 8) {
        g_autoptr(Program) program = random_program(2001, 40);
        enlarge_program(program, 1, factor);
        g_autoptr(Seating) seating = (Seating *)load(device, program, nullptr);
        if (!seating) {
            break;
        }
        if (!(chunks_seen & seating->chunks)) {
            assert_matches_interpreter(device, program, random_work(program, factor, 100), 0);
        }
        chunks_seen |= seating->chunks;
    }
    assert_int_equal(chunks_seen, 4 | 2 | 1);
}

TEST(a_cancel_ends_an_endless_program) {
    g_autoptr(Device) device = open_lockstep(2, INFINITY);
    assert_can_be_cancelled(device);
}

TEST(out_of_time_it_leaves_the_tally_as_it_was) {
    g_autoptr(Device) device = open_lockstep(2, 0);
    g_autoptr(Program) program = random_model_program(1);
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    g_autofree char *before = tally_digest(tally);
    Kernel *kernel = load(device, program, nullptr);
    Work work = {.sample_count = UINT64_C(1000) * program->stream_length};
    atomic_bool cancel = false;
    assert_false(run(device, kernel, work, tally, &cancel, nullptr));
    g_autofree char *after = tally_digest(tally);
    assert_string_equal(after, before);
    unload(device, kernel);
}

int main(void) {
    if (!lockstep_suits(isa_choose(nullptr, nullptr))) {
        print_message("this processor has no AVX2: skipped\n");
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_match),
        cmocka_unit_test(random_models_match),
        cmocka_unit_test(large_arrays_get_fewer_lanes_and_then_none),
        cmocka_unit_test(a_cancel_ends_an_endless_program),
        cmocka_unit_test(out_of_time_it_leaves_the_tally_as_it_was),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
