/* The real CUDA device and the real kernels, on the stand-in driver. */
#include <glib/gstdio.h>

#include "tests/gpu/stand_in/stand_in.h"
#include "tests/unit.h"
#include "tests/worker/compare.h"
#include "tests/worker/compiled.h"
#include "tests/worker/random_program.h"

static char *cache_home;

static int make_healthy(void **state [[maybe_unused]]) {
    assert_int_equal(stand_in.objects, 0);
    stand_in = (StandIn)HEALTHY_STAND_IN;
    return 0;
}

static void for_each_cached_file(int (*act)(const char *path)) {
    g_autofree char *folder = g_build_filename(cache_home, "ulam", "cuda", nullptr);
    g_autoptr(GDir) files = g_dir_open(folder, 0, nullptr);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, nullptr);
        assert_int_equal(act(path), 0);
    }
}

static void inject(const char *function, unsigned error, int successes, int failures) {
    stand_in.faulty = function;
    stand_in.error = error;
    stand_in.successes = successes;
    stand_in.failures = failures;
}

static void assert_absent(const char *name, const char *reason) {
    g_autoptr(GError) error = nullptr;
    assert_null(device_open(name, 0, &error));
    assert_contains(error->message, reason);
}

TEST(random_programs_match_the_interpreter) {
    g_autoptr(Device) device = must_open("cuda", 0);
    unsigned failed_jobs = 0;
    for (uint32_t seed = 0; seed < (long_tests() ? 500 : 17); seed++) {
        g_autoptr(Program) program = random_program(seed, 40);
        failed_jobs +=
            assert_matches_interpreter(device, program, random_work(program, seed, 200), seed);
        assert_int_equal(stand_in.objects, 0);
    }
    assert_true(failed_jobs > 0);
    assert_int_equal(stand_in.most_launches_queued, 2);
}

TEST(random_models_match_the_interpreter) {
    g_autoptr(Device) device = must_open("cuda:1", 0);
    for (uint32_t seed = 0; seed < (long_tests() ? 300 : 10); seed++) {
        g_autoptr(Program) program = random_model_program(seed);
        assert_matches_interpreter(device, program, random_work(program, seed, 40), seed);
    }
}

TEST(every_card_is_found) {
    g_auto(GStrv) names = device_discover(nullptr);
    assert_true(g_strv_equal((const char **)names, (const char *[]){"cuda:0", "cuda:1", nullptr}));
    g_autoptr(Device) second = must_open("cuda:1", 0);
    assert_contains(second->description, "Stand-in 1, sm_90");
    assert_absent("cuda:2", "there is no card 2: the driver sees 2");
    assert_absent("cuda:first", "must end in the number of a card");
}

TEST(a_card_that_cannot_be_used_says_why) {
    stand_in.version = 9010;
    assert_absent("cuda", "too old: it runs CUDA 9.1");
    stand_in.cards = 0;
    assert_absent("cuda", "no CUDA-capable device");
    g_auto(GStrv) names = device_discover(nullptr);
    assert_null(names[0]);
}

TEST(one_failure_of_any_call_changes_nothing) {
    const char *const functions[] = {
        "cuDevicePrimaryCtxRetain", "cuStreamCreate",      "cuEventCreate",
        "cuModuleLoadData",         "cuModuleGetFunction", "cuMemAlloc_v2",
        "cuMemcpyHtoD_v2",          "cuMemsetD8Async",     "cuOccupancyMaxPotentialBlockSize",
        "cuLaunchKernel",           "cuEventRecord",       "cuEventQuery",
        "cuCtxSynchronize",         "cuMemcpyDtoH_v2",
    };
    g_autoptr(Program) program = random_program(1, 40);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        for (int successes = 0; successes < 3; successes++) {
            g_autoptr(Device) device = must_open("cuda", 0);
            inject(functions[i], STAND_IN_LAUNCH_FAILED, successes, 1);
            assert_matches_interpreter(device, program, random_work(program, 1, 200), 1);
            assert_true(successes > 0 || stand_in.failures <= 0);
        }
    }
}

static void assert_fails_then_recovers(const char *function, unsigned code, const char *message) {
    g_autoptr(Device) device = must_open("cuda", 0);
    g_autoptr(Program) program = random_program(1, 40);
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    g_autoptr(GError) error = nullptr;
    atomic_bool cancel = false;
    Work work = random_work(program, 1, 200);
    Kernel *kernel = device->type->load(device, program, nullptr);

    inject(function, code, 0, INT_MAX);
    assert_false(device->type->run(device, kernel, work, tally, &cancel, &error));
    assert_contains(error->message, message);
    assert_int_equal(stand_in.objects, 0);

    stand_in.faulty = nullptr;
    assert_matches_interpreter(device, program, work, 0);
    assert_true(device->type->run(device, kernel, work, tally, &cancel, nullptr));
    device->type->unload(device, kernel);
}

TEST(a_lasting_fault_is_reported_and_outlived) {
    assert_fails_then_recovers("cuMemAlloc_v2", STAND_IN_OUT_OF_MEMORY,
                               "cannot make room for the tally: out of memory");
    assert_fails_then_recovers("cuEventQuery", STAND_IN_LAUNCH_FAILED,
                               "cannot run the kernel: unspecified launch failure");
}

TEST(a_cancel_ends_an_endless_kernel) {
    g_autoptr(Device) device = must_open("cuda", 0);
    assert_can_be_cancelled(device);
}

TEST(large_tallies_and_arrays_match_the_interpreter) {
    g_autoptr(Device) device = must_open("cuda", 0);
    assert_handles_large_programs(device);
}

static int damage(const char *path) {
    g_autofree char *contents = nullptr;
    size_t size = 0;
    g_file_get_contents(path, &contents, &size, nullptr);
    contents[size / 2] ^= 1;
    return !g_file_set_contents(path, contents, (gssize)size, nullptr);
}

TEST(kernels_are_cached_and_a_damaged_one_is_compiled_again) {
    g_autoptr(Device) device = must_open("cuda", 0);
    g_autoptr(Program) program = random_program(1001, 10);
    Work work = random_work(program, 1, 50);
    stand_in_compilations = 0;
    assert_matches_interpreter(device, program, work, 0);
    assert_matches_interpreter(device, program, work, 0);
    assert_int_equal(stand_in_compilations, 1);
    for_each_cached_file(damage);
    assert_matches_interpreter(device, program, work, 0);
    assert_int_equal(stand_in_compilations, 2);
}

static void remove_cache(void) {
    for_each_cached_file(g_remove);
    const char *const folders[] = {"ulam/cuda", "ulam", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(cache_home, folders[i], nullptr);
        g_rmdir(path);
    }
}

int main(void) {
    cache_home = g_dir_make_tmp("ulam-cache-XXXXXX", nullptr);
    g_setenv("XDG_CACHE_HOME", cache_home, true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(random_programs_match_the_interpreter, make_healthy),
        cmocka_unit_test_setup(random_models_match_the_interpreter, make_healthy),
        cmocka_unit_test_setup(every_card_is_found, make_healthy),
        cmocka_unit_test_setup(a_card_that_cannot_be_used_says_why, make_healthy),
        cmocka_unit_test_setup(one_failure_of_any_call_changes_nothing, make_healthy),
        cmocka_unit_test_setup(a_lasting_fault_is_reported_and_outlived, make_healthy),
        cmocka_unit_test_setup(a_cancel_ends_an_endless_kernel, make_healthy),
        cmocka_unit_test_setup(large_tallies_and_arrays_match_the_interpreter, make_healthy),
        cmocka_unit_test_setup(kernels_are_cached_and_a_damaged_one_is_compiled_again,
                               make_healthy),
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    remove_cache();
    return failures;
}
