/* Compiled code against the interpreter, on programs made without the compiler. */
#include <elf.h>
#include <llvm-c/Target.h>

#include "tests/unit.h"
#include "tests/worker/compare.h"
#include "tests/worker/random_program.h"
#include "worker/cpu/batches.h"
#include "worker/cpu/jit.h"
#include "worker/cpu/refill.h"

TEST(random_programs_match_at_every_width) {
    unsigned cases = long_tests() ? 1500 : 24;
    uint32_t seed = 0;
    for (const Isa *isa = isas; isa->name; isa++) {
        if (!isa->is_present()) {
            print_message("this processor has no %s: skipped\n", isa->label);
            continue;
        }
        g_autofree char *name = g_strconcat("cpu:", isa->name, nullptr);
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

TEST(large_programs_match) {
    g_autoptr(Device) device = must_open("cpu", 2);
    assert_handles_large_programs(device);
}

TEST(a_huge_program_matches) {
    g_autoptr(Device) device = must_open("cpu", 2);
    g_autoptr(Program) program = random_program(1, 3000);
    g_autoptr(Mapping) mapping = mapping_new(program, isa_choose(nullptr, nullptr));
    assert_true(mapping->is_huge);
    assert_matches_interpreter(device, program, random_work(program, 1, 100), 0);
}

TEST(refilling_changes_no_result) {
    g_autoptr(Device) interpreter = must_open("interpreter", 1);
    unsigned refills = 0;
    for (uint32_t seed = 0; seed < 600; seed++) {
        g_autoptr(Program) program = random_program(seed, 100);
        g_autoptr(Mapping) mapping = mapping_new(program, isa_choose(nullptr, nullptr));
        g_autoptr(Program) refilled = refilled_program(program, mapping->varies, &(Pause){});
        if (refilled) {
            assert_same_results(interpreter, refilled, program, random_work(program, seed, 40), 0);
            refills++;
        }
    }
    assert_true(refills > 50);
}

static char *digest_with_pause(const Program *program, Pause pause, Work work) {
    const Isa *isa = isa_choose(nullptr, nullptr);
    g_autoptr(Mapping) mapping = mapping_new(program, isa);
    mapping->pause = pause;
    Code *code = jit_begin(program, mapping, isa, nullptr);
    Team *team = team_new(1, nullptr);
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    atomic_bool cancel = false;
    Compiled compiled = {program, mapping, code_await(code, &cancel, nullptr)};
    assert_true(run_batches(team, compiled, work, tally, &cancel, nullptr));
    team_free(team);
    code_free(code);
    return tally_digest(tally);
}

TEST(pausing_a_refilled_loop_changes_no_result) {
    g_autoptr(Device) interpreter = must_open("interpreter", 1);
    for (uint32_t seed = 0, refills = 0; refills < (long_tests() ? 300 : 12); seed++) {
        g_autoptr(Program) program = random_program(seed, 100);
        g_autoptr(Mapping) mapping = mapping_new(program, isa_choose(nullptr, nullptr));
        Pause pause = {};
        g_autoptr(Program) refilled = refilled_program(program, mapping->varies, &pause);
        if (refilled) {
            pause.turns *= refills++ % 2;
            Work work = random_work(program, seed, 40);
            g_autoptr(Tally) tally = run_in_pieces(interpreter, program, work, 0);
            g_autofree char *expected = tally_digest(tally);
            g_autofree char *actual = digest_with_pause(refilled, pause, work);
            assert_string_equal(actual, expected);
        }
    }
}

TEST(a_cancel_ends_an_endless_program) {
    g_autoptr(Device) device = must_open("cpu", 2);
    assert_can_be_cancelled(device);
}

TEST(nobody_need_wait_for_llvm) {
    const Isa *isa = isa_choose(nullptr, nullptr);
    Program *program = random_program(1, 40);
    Mapping *mapping = mapping_new(program, isa);
    Code *abandoned = jit_begin(program, mapping, isa, nullptr);
    Code *code = jit_begin(program, mapping, isa, nullptr);
    mapping_free(mapping);
    program_free(program);
    code_free(abandoned);
    g_autoptr(GError) error = nullptr;
    atomic_bool cancel = true;
    assert_null(code_await(code, &cancel, &error));
    assert_int_equal(error->code, ERROR_CANCELLED);
    cancel = false;
    assert_non_null(code_await(code, &cancel, nullptr));
    code_free(code);
}

/* The first pieces are run in lockstep. */
TEST(changing_to_compiled_code_changes_nothing) {
    g_autoptr(Device) device = must_open("cpu", 2);
    for (uint32_t seed = 1; seed < 4; seed++) {
        g_autoptr(Program) program = random_program(seed, 40);
        Work work = random_work(program, seed, 20000);
        work.budget = 0;
        work.may_stop_early = true;
        work.tests_device = false;
        assert_matches_interpreter(device, program, work, seed);
    }
}

TEST(neon_code_can_be_made_on_any_host) {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    const Isa *neon = isas;
    while (strcmp(neon->name, "neon") != 0) {
        neon++;
    }
    for (uint32_t seed = 0; seed < 5; seed++) {
        g_autoptr(Program) program = random_program(seed, 40);
        g_autoptr(Mapping) mapping = mapping_new(program, neon);
        LLVMMemoryBufferRef object = jit_object(program, mapping, neon, nullptr);
        assert_non_null(object);
        assert_int_equal(((const Elf64_Ehdr *)LLVMGetBufferStart(object))->e_machine, EM_AARCH64);
        LLVMDisposeMemoryBuffer(object);
    }
}

TEST(an_unknown_instruction_set_is_refused) {
    g_autoptr(GError) error = nullptr;
    assert_null(device_open("cpu:mmx", 1, &error));
    assert_contains(error->message, "this processor has no `mmx`; it can run cpu:");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_match_at_every_width),
        cmocka_unit_test(large_programs_match),
        cmocka_unit_test(a_huge_program_matches),
        cmocka_unit_test(refilling_changes_no_result),
        cmocka_unit_test(pausing_a_refilled_loop_changes_no_result),
        cmocka_unit_test(a_cancel_ends_an_endless_program),
        cmocka_unit_test(nobody_need_wait_for_llvm),
        cmocka_unit_test(changing_to_compiled_code_changes_nothing),
        cmocka_unit_test(neon_code_can_be_made_on_any_host),
        cmocka_unit_test(an_unknown_instruction_set_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
