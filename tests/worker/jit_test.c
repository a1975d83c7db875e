/* Compiled code against the interpreter, on programs made without the compiler. */
#include "tests/unit.h"
#include "tests/worker/compare.h"
#include "tests/worker/random_program.h"
#include "worker/cpu/isa.h"

TEST(random_programs_match_at_every_width) {
    unsigned cases = long_tests() ? 1500 : 64;
    uint32_t seed = 0;
    for (const Isa *isa = isas; isa->name; isa++) {
        if (!isa->is_present()) {
            print_message("this processor has no %s: skipped\n", isa->label);
            continue;
        }
        g_autofree char *name = g_strconcat("cpu:", isa->name, NULL);
        unsigned failed_jobs = 0;
        for (unsigned i = 0; i < cases; i++, seed++) {
            g_autoptr(Device) device = must_open(name, 1 + seed % 3);
            g_autoptr(Program) program = random_program(seed, 40);
            failed_jobs +=
                assert_matches_interpreter(device, program, random_work(program, seed, 200), seed);
        }
        assert_in_range(failed_jobs, 1, cases / 4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_match_at_every_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
