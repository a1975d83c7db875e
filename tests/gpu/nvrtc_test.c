/* What the real NVRTC makes of the generated source. It needs no card. */
#include "gpu/compile.h"
#include "gpu/kernel_source.h"
#include "tests/unit.h"
#include "tests/worker/compiled.h"
#include "tests/worker/random_program.h"

static const int architectures[] = {75, 80, 90};

/* An add or a multiply with no rounding mode is one that the assembler may fuse. */
#define INEXACT_PTX                                                                                \
    "\\.approx|\\.ftz|div\\.full|\\b(add|sub|mul)\\.f(32|64)|\\bmad\\.(\\w+\\.)?f(32|64)"

static Rtc rtc_or_skip(void) {
    Rtc rtc = {};
    GError *error = nullptr;
    if (!rtc_load(&rtc, INT_MAX, &error)) {
        print_message("%s\n", error->message);
        g_error_free(error);
        skip();
    }
    return rtc;
}

/* Returns the assembler's log. */
static char *assert_compiles_exactly(const Rtc *rtc, const Program *program, int architecture) {
    g_autofree char *source = kernel_source(program);
    g_auto(Compilation) compilation = {};
    g_autoptr(GError) error = nullptr;
    if (!compile_kernel(rtc, source, architecture, &compilation, &error)) {
        fail_msg("%s", error->message);
    }
    assert_memory_equal(g_bytes_get_data(compilation.image, nullptr), "\177ELF", 4);
    assert_contains(compilation.ptx, ".entry " KERNEL_NAME);
    assert_false(g_regex_match_simple(INEXACT_PTX, compilation.ptx, 0, 0));
    return g_steal_pointer(&compilation.log);
}

TEST(random_programs_compile_to_exact_instructions) {
    Rtc rtc = rtc_or_skip();
    for (uint32_t seed = 0; seed < (long_tests() ? 150 : 3); seed++) {
        g_autoptr(Program) program = random_program(seed, 40);
        g_free(assert_compiles_exactly(&rtc, program, architectures[seed % 3]));
        g_autoptr(Program) compiled = random_model_program(seed);
        g_free(assert_compiles_exactly(&rtc, compiled, architectures[seed % 3]));
    }
}

static void assert_jobs_compile(const char *folder, bool may_spill) {
    Rtc rtc = rtc_or_skip();
    g_autoptr(GPtrArray) programs = programs_of_jobs(folder);
    for (unsigned i = 0; i < programs->len; i++) {
        for (size_t j = 0; j < (long_tests() || !may_spill ? 3 : 1); j++) {
            g_autofree char *log =
                assert_compiles_exactly(&rtc, programs->pdata[i], architectures[(i + j) % 3]);
            assert_contains(
                log, may_spill ? "spill"
                               : " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads");
        }
    }
}

TEST(examples_compile_to_exact_instructions) {
    assert_jobs_compile("examples", true);
}

TEST(benchmarks_stay_in_registers) {
    assert_jobs_compile("bench/jobs", false);
}

TEST(the_search_for_inexact_instructions_finds_them) {
    Rtc rtc = rtc_or_skip();
    g_auto(Compilation) compilation = {};
    const char *source = "__global__ void f(float *x) { *x = __expf(*x); }";
    assert_true(compile_kernel(&rtc, source, 90, &compilation, nullptr));
    assert_true(g_regex_match_simple(INEXACT_PTX, compilation.ptx, 0, 0));
}

TEST(an_unknown_card_is_refused_with_the_reason) {
    Rtc rtc = rtc_or_skip();
    g_auto(Compilation) compilation = {};
    g_autoptr(GError) error = nullptr;
    assert_false(compile_kernel(&rtc, "", 999, &compilation, &error));
    assert_contains(error->message, "sm_999");
    assert_contains(error->message, "gpu-architecture");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_compile_to_exact_instructions),
        cmocka_unit_test(examples_compile_to_exact_instructions),
        cmocka_unit_test(benchmarks_stay_in_registers),
        cmocka_unit_test(the_search_for_inexact_instructions_finds_them),
        cmocka_unit_test(an_unknown_card_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
