/* Calls of externs, in the interpreter and in compiled code. A caller in this process stands for
   the user's code. */
#include "base/bits.h"
#include "tests/model/samples.h"
#include "tests/unit.h"
#include "tests/worker/compare.h"

/* Result i is argument i, going round, plus i. It fails if the first argument is above 0.99. */
typedef struct {
    Caller caller;
    atomic_uint calls;
} Echo;

static void echo_lane(ExternCall call, uint64_t *frame) {
    size_t arguments = call.callee->argument_count;
    if (double_of_bits(frame[0]) > 0.99) {
        return;
    }
    for (size_t i = 0; i < call.callee->result_count; i++) {
        double argument = double_of_bits(frame[i % arguments * call.stride]);
        frame[(arguments + i) * call.stride] = bits_of_double(argument + (double)i);
    }
    frame[(arguments + call.callee->result_count) * call.stride] = bits_of_double(1);
}

static bool echo(Caller *self, ExternCall call) {
    for (unsigned lane = 0; lane < call.stride; lane++) {
        if (call.lanes >> lane & 1) {
            ((Echo *)self)->calls++;
            echo_lane(call, call.frames + lane);
        }
    }
    return true;
}

static Model *model_of(const char *lines) {
    g_autofree char *source = g_strconcat("extern one(a) -> y\n"
                                          "extern two(a, b) -> (y, z)\n"
                                          "extern wide(a, m[2, 2], v[40]) -> (y[50], z)\n"
                                          "u ~ uniform(0, 1)\n",
                                          lines, nullptr);
    return must_compile((ModelSpec){.source = source, .skip_invalid = true});
}

static const char *const models[] = {
    "output y = one(u)",
    "p, q = two(u, 3); output y = p * q",
    "output y = two(b = u, a = u / 2)",
    "output y = u < 0.3 ? one(u) : two(u, u)[2]",
    "x = u; n = 0; while x < 0.9 { x = one(x) * 1.3 + 0.01; n += 1 }; output n",
    "s = 0; for i in 1..5 { w ~ uniform(0, 1); if w < u { (p, q) = two(w, s); s = q } }; output s",
    "v[40] ~ normal(0, 1); y, z = wide(u, [[1, u], [3, 4]], v); output t = sum(y) + z",
};

TEST(compiled_code_makes_the_interpreters_calls) {
    g_autoptr(Device) cpu = must_open("cpu", 2);
    for (uint32_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(Model) model = model_of(models[i]);
        g_autoptr(Program) program = main_program(model);
        Echo caller = {.caller.call = echo};
        Work work = {.seed = i, .sample_count = 333, .caller = &caller.caller};
        assert_false(assert_matches_interpreter(cpu, program, work, i));
        assert_true(caller.calls >= 333);
    }
}

static unsigned calls_made_by(const char *lines, uint64_t samples) {
    g_autoptr(Device) cpu = must_open("cpu", 1);
    g_autoptr(Model) model = model_of(lines);
    g_autoptr(Program) program = main_program(model);
    Echo caller = {.caller.call = echo};
    tally_free(
        run_in_pieces(cpu, program, (Work){.sample_count = samples, .caller = &caller.caller}, 0));
    return caller.calls;
}

TEST(only_calls_that_a_sound_sample_reaches_are_made) {
    assert_int_equal(calls_made_by("output y = one(u)", 3), 3);
    assert_int_equal(calls_made_by("output y = one(0.5)", 100), 100);
    assert_int_equal(calls_made_by("output y = u > 2 ? one(u) : u", 100), 0);
    assert_int_equal(calls_made_by("output y = one(log(-u))", 100), 0);
    assert_int_equal(calls_made_by("x = u; for i in 1..9 { x = one(2) }; output x", 100), 100);
}

TEST(results_come_back_in_their_places) {
    g_autoptr(Model) model =
        model_of("y, z = wide(0.5, [[1, 2], [3, 4]], zeros(40) + u); output t = y[3] + z");
    Echo caller = {.caller.call = echo};
    model_set_caller(model, &caller.caller);
    g_autoptr(Replay) replay = must_replay(model, 1, 7);
    double u = value_named(replay, "u")->values[0];
    assert_false(replay->invalid);
    assert_near(value_named(replay, "t")->values[0], (2 + 2) + (u + 50), 1e-13);
}

TEST(a_failed_call_is_explained_by_its_caller) {
    g_autoptr(Model) model = model_of("output y = one(1 + u)");
    Echo caller = {.caller = {echo, "it fell over"}};
    model_set_caller(model, &caller.caller);
    g_autoptr(Replay) replay = must_replay(model, 1, 0);
    assert_true(replay->invalid && isnan(value_named(replay, "y")->values[0]));
    assert_string_equal(replay->cause.message, "it fell over");
    assert_int_equal(replay->cause.line, 5);
}

TEST(a_program_keeps_its_externs_and_a_frame_must_fit) {
    g_autoptr(Model) model = model_of("output y = one(u)");
    g_autoptr(Program) program = main_program(model);
    g_autoptr(GBytes) sound = program_encode(program);
    g_autoptr(Program) read =
        program_decode(g_bytes_get_data(sound, nullptr), g_bytes_get_size(sound), nullptr);
    assert_int_equal(read->extern_count, 3);
    assert_string_equal(read->externs[2].name, "wide");
    assert_int_equal(read->externs[2].argument_count, 45);

    program->externs[0].result_count++;
    g_autoptr(GBytes) unfit = program_encode(program);
    assert_null(program_decode(g_bytes_get_data(unfit, nullptr), g_bytes_get_size(unfit), nullptr));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiled_code_makes_the_interpreters_calls),
        cmocka_unit_test(only_calls_that_a_sound_sample_reaches_are_made),
        cmocka_unit_test(results_come_back_in_their_places),
        cmocka_unit_test(a_failed_call_is_explained_by_its_caller),
        cmocka_unit_test(a_program_keeps_its_externs_and_a_frame_must_fit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
