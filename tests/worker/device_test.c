#include <glib/gstdio.h>
#include <sched.h>

#include "tests/unit.h"
#include "tests/worker/compare.h"
#include "tests/worker/random_program.h"
#include "worker/cores.h"

TEST(threads_and_splits_change_nothing) {
    unsigned failed_jobs = 0;
    for (uint32_t seed = 0; seed < 100; seed++) {
        g_autoptr(Device) device = must_open("interpreter", 1 + seed % 5);
        g_autoptr(Program) program = random_program(seed, 40);
        failed_jobs +=
            assert_matches_interpreter(device, program, random_work(program, seed, 200), seed);
    }
    assert_true(failed_jobs > 0);
}

TEST(a_cancel_ends_an_endless_program) {
    g_autoptr(Device) device = must_open("interpreter", 2);
    assert_can_be_cancelled(device);
}

TEST(an_unknown_kind_is_refused) {
    g_autoptr(GError) error = nullptr;
    assert_null(device_open("abacus:3", 1, &error));
    assert_int_equal(error->code, ERROR_BAD_INPUT);
    assert_contains(error->message, "there is no device `abacus`");
    assert_contains(error->message, "cpu, interpreter");
}

TEST(the_affinity_mask_limits_the_threads) {
    cpu_set_t before;
    cpu_set_t one;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    unsigned cores = usable_cores();
    sched_setaffinity(0, sizeof before, &before);
    assert_int_equal(cores, 1);
}

TEST(the_tightest_quota_counts) {
    static const char *const files[][2] = {
        {"cpu.max", "max 100000\n"},
        {"a/cpu.max", "250000 100000\n"},
        {"a/b/cpu.max", "800000 100000\n"},
        {"cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
        {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {"cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n"},
        {"cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
    };
    g_autofree char *root = g_dir_make_tmp("ulam-cgroup-XXXXXX", nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(root, files[i][0], nullptr);
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        assert_true(g_file_set_contents(path, files[i][1], -1, nullptr));
    }

    assert_int_equal(cgroup_cores("0::/\n", root), UINT_MAX);
    assert_int_equal(cgroup_cores("0::/a/b\n", root), 3);
    assert_int_equal(cgroup_cores("0::/elsewhere\n", root), UINT_MAX);
    assert_int_equal(cgroup_cores("4:cpu,cpuacct:/\n", root), UINT_MAX);
    assert_int_equal(cgroup_cores("5:memory:/a\n4:cpu,cpuacct:/job\n", root), 1);

    for (size_t i = G_N_ELEMENTS(files); i-- > 0;) {
        g_autofree char *path = g_build_filename(root, files[i][0], nullptr);
        g_autofree char *folder = g_path_get_dirname(path);
        g_remove(path);
        g_rmdir(folder);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_splits_change_nothing),
        cmocka_unit_test(a_cancel_ends_an_endless_program),
        cmocka_unit_test(an_unknown_kind_is_refused),
        cmocka_unit_test(the_affinity_mask_limits_the_threads),
        cmocka_unit_test(the_tightest_quota_counts),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
