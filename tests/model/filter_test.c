/* The yes/no filter never changes a count. A model with a further output that is no yes/no is not
   filtered, and has the same draws. */
#include "tests/model/samples.h"
#include "tests/unit.h"
#include "worker/device.h"

enum { STREAM_LENGTH = 1024 };

static Program *program_of(const char *source) {
    g_autoptr(Model) model = must_compile((ModelSpec){.source = source});
    model_set_lengths(model, STREAM_LENGTH, 0);
    return main_program(model);
}

static bool is_filtered(const Program *program) {
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        if (step->op == OP_LE && program->code[step->a].op == OP_ABS &&
            program->code[step->a].type == TYPE_F32) {
            return true;
        }
    }
    return false;
}

static Tally *tally_of(const Program *program, uint64_t samples) {
    Tally *tally = tally_new(program->banks, program->bank_count);
    g_autoptr(Device) cpu = device_open("cpu", 0, nullptr);
    Kernel *kernel = cpu->type->load(cpu, program, nullptr);
    atomic_bool cancel = false;
    Work work = {.seed = 1, .sample_count = samples, .budget = samples};
    assert_true(cpu->type->run(cpu, kernel, work, tally, &cancel, nullptr));
    cpu->type->unload(cpu, kernel);
    return tally;
}

/* Returns whether the model is filtered. It must draw `x`. */
static bool check_counts(const char *source, uint64_t samples) {
    g_autoptr(Program) filtered = program_of(source);
    if (!is_filtered(filtered)) {
        return false;
    }
    g_autofree char *longer = g_strconcat(source, "\noutput x", nullptr);
    g_autoptr(Program) plain = program_of(longer);
    assert_false(is_filtered(plain));
    g_autoptr(Tally) quick = tally_of(filtered, samples);
    g_autoptr(Tally) exact = tally_of(plain, samples);
    for (uint32_t cell = 0; cell < filtered->banks[BANK_HITS].length; cell++) {
        if (tally_count(quick, BANK_HITS, cell) != tally_count(exact, BANK_HITS, cell)) {
            fail_msg("the filter changes a count of:\n%s", source);
        }
    }
    return true;
}

/* The offsets make f32 coarse, so that its own counts would be wrong many times over. */
TEST(counts_are_those_of_double_precision) {
    const char *sources[] = {
        "x ~ lognormal(mean=3e6, sd=3e5); f ~ normal(75000, 5000); output y = x < f / 0.0314159",
        "x ~ normal(100.1, 1); z ~ normal(100.1, 1); output y = 4 * (x * 1.1 < z * 1.1 + 1e-5)",
        "x ~ uniform(0, 1); t ~ uniform(0, pi); output y = x <= sin(t); output z = x > cos(t)^3",
        "x ~ normal(0, 1); u ~ uniform(2, 3); output y = floor(x / u + 20.3) == 20 or log(u) > x",
        "x ~ normal(0, 1); z ~ normal(); output y = (x > 0.3 ? sqrt(z^2 + 1) : min(x, z)) > 1.3",
        "x ~ normal(0, 1); z ~ normal(1, 0.1); output y = exp(x * 0.1) > z given x + z > 1.1",
        "x ~ uniform(0, 1); u[9] ~ uniform(-1, 1); output y = x^2 + sum(u^2) <= 3",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (!check_counts(sources[i], long_tests() ? 2000000001 : 10000001)) {
            fail_msg("this is not filtered: %s", sources[i]);
        }
    }
}

static char *random_formula(GRand *random, int depth) {
    static const char *const leaves[] = {"x", "z", "u", "t", "x", "0.3", "7.1"};
    static const char *const forms[] = {
        "(A + B)",          "(A - B)",         "(A * B)",         "(A / (2.1 + B^2))",
        "exp(A / 99 + u)",  "log(1 + A^2)",    "sin(A) * cos(B)", "sqrt(abs(A) + u)",
        "max(A, B + 0.01)", "(A < u ? B : x)", "(floor(A) + B)",  "(A / 9)^3",
    };
    if (depth == 0) {
        return g_strdup(leaves[g_rand_int_range(random, 0, G_N_ELEMENTS(leaves))]);
    }
    GString *text = g_string_new(forms[g_rand_int_range(random, 0, G_N_ELEMENTS(forms))]);
    g_autofree char *a = random_formula(random, depth - 1);
    g_autofree char *b = random_formula(random, g_rand_int_range(random, 0, depth));
    g_string_replace(text, "A", a, 0);
    g_string_replace(text, "B", b, 0);
    return g_string_free(text, false);
}

TEST(random_formulas_keep_their_counts) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int trials = long_tests() ? 600 : 12;
    int filtered = 0;
    for (int trial = 0; trial < trials; trial++) {
        g_autofree char *formula = random_formula(random, 2 + trial % 2);
        g_autofree char *source =
            g_strdup_printf("x ~ normal(0, 1); z ~ normal(1, 0.5); u ~ uniform(0, 1)\n"
                            "t ~ exponential(rate=3); output y = %s + 10 < x + z + 10",
                            formula);
        filtered += check_counts(source, 4000000);
    }
    assert_true(filtered > trials / 3);
}

TEST(a_model_that_would_often_be_in_doubt_is_left_alone) {
    const char *sources[] = {
        "x ~ normal(1e9, 1); z ~ normal(1e9, 1); output y = x < z",
        "x ~ lognormal(mu=0, sigma=3); z ~ normal(1, 1); output y = x < z",
        "x ~ normal(0, 1); z ~ normal(0, 1); output y = max(x * z, 0) > 0",
        "x ~ normal(0, 1); z ~ normal(0, 1); output y = x / z > 1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autoptr(Program) program = program_of(sources[i]);
        assert_false(is_filtered(program));
    }
}

/* What model/sketch.c assumes. The long run tries every f32, and the quick one every 1021st. */
TEST(the_bounds_on_functions_and_draws_hold) {
    unsigned stride = long_tests() ? 1 : 1021;
    g_autofree char *source = g_strdup_printf(
        "high = i32(sample_number() * %u); x = from_bits(high); wide = f64(x)\n"
        "fn miss(y, exact, size) = abs(exact) < 0x1p100 ? (f64(y) - exact) / (size + 0x1p-105) : "
        "0\n"
        "output functions = 0x1p21 * [miss(f32_exp(x), exp(wide), exp(wide)),\n"
        "    miss(f32_log(x), log(wide), abs(log(wide))),\n"
        "    miss(f32_sin(x), sin(wide), 1), miss(f32_cos(x), cos(wide), 1)]\n"
        "word = side_word(i64(high), [0x0, 0x0]); spare = [word * 0x3, word * 0x5]\n"
        "output uniforms = 0x1p21 * (f64(uniform_sketches(word, spare)) - "
        "mixed_uniforms(word, spare))\n"
        "output normals = 0x1p23 * (f64(short_normals(word, spare)) / "
        "mixed_normals(word, spare) - 1)",
        stride);
    g_autofree Estimate *errors =
        estimates_of((ModelSpec){source, .low_level = true}, (UINT64_C(1) << 32) / stride);
    for (int i = 0; i < 8; i++) {
        assert_true(errors[i].min >= -1 && errors[i].max <= 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_those_of_double_precision),
        cmocka_unit_test(random_formulas_keep_their_counts),
        cmocka_unit_test(a_model_that_would_often_be_in_doubt_is_left_alone),
        cmocka_unit_test(the_bounds_on_functions_and_draws_hold),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
