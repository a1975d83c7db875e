/* The f32 and fixed arithmetics, held against f64 on the same inputs. */
#include "model/evaluate.h"
#include "tests/model/random_model.h"
#include "tests/model/samples.h"
#include "tests/unit.h"

typedef struct {
    const char *formula; /* of x */
    const char *low;
    const char *high;
} Case;

static double exact_value(const char *formula, double x) {
    g_autofree char *source = g_strconcat("output y = ", formula, nullptr);
    Param param = {"x", {0, 1, 1}, &x};
    g_autoptr(Model) model = must_compile((ModelSpec){source, &param, .param_count = 1});
    g_autoptr(Replay) replay = must_replay(model, 1, 0);
    return value_named(replay, "y")->values[0];
}

static void check_case(Case next, ModelSpec spec, double absolute, double relative) {
    g_autofree char *source =
        g_strdup_printf("x ~ uniform(%s, %s); output y = %s", next.low, next.high, next.formula);
    spec.source = source;
    g_autoptr(Model) model = must_compile(spec);
    uint64_t length = model_stream_length(model);
    for (uint64_t stream = 0; stream < 300; stream++) {
        g_autoptr(Replay) replay = must_replay(model, 1, stream * length);
        double x = value_named(replay, "x")->values[0];
        double y = value_named(replay, "y")->values[0];
        double exact = exact_value(next.formula, x);
        bool is_narrow = spec.arithmetic != ARITHMETIC_F32 || y == (float)y;
        if (replay->invalid || !is_narrow ||
            !(fabs(y - exact) <= absolute + relative * fabs(exact))) {
            fail_msg("%s at %.17g is %.17g, not %.17g", next.formula, x, y, exact);
        }
    }
}

TEST(f32_functions_are_within_three_ulp) {
    const Case cases[] = {
        {"exp(x)", "-5", "5"},    {"exp(x)", "-103", "88"}, {"log(x)", "0", "3"},
        {"log(x)", "0", "1e-37"}, {"log(x)", "0", "1e38"},  {"sin(x)", "-4", "4"},
        {"cos(x)", "-4", "4"},    {"sin(x)", "0", "2000"},  {"cos(x)", "0", "1e9"},
        {"erf(x)", "-3", "3"},    {"x^1.7", "0", "9"},      {"1 / sqrt(x)", "0", "9"},
        {"x^3", "-9", "9"},       {"x^4", "-9", "9"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        check_case(cases[i], (ModelSpec){.arithmetic = ARITHMETIC_F32}, 0x1p-149, 3 * 0x1p-24);
    }
}

TEST(fixed_functions_are_within_a_few_last_bits) {
    const Case cases[] = {{"x * x - x / 3", "-2", "2"},
                          {"1 / x", "-3", "-0.75"},
                          {"sqrt(x)", "0.5", "7"},
                          {"exp(x)", "-7", "0.5"},
                          {"log(x)", "0.5", "7"},
                          {"sin(x) + cos(x)", "-3.5", "3.5"},
                          {"tanh(x)", "-3", "3"},
                          {"x^3", "-1", "1"},
                          {"x % 0.75 + ceil(x) - round(x)", "-3", "3"},
                          {"abs(x) + max(x, 0.25)", "-3", "3"},
                          {"floor(x * 1000) / 2000", "0", "1"},
                          {"x > 0.5 ? 1 / x : [0.5, 1.5, 2][floor(x * 4) + 1]", "0", "1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (uint32_t bits = 20; bits <= 28; bits += 8) {
            ModelSpec spec = {.arithmetic = ARITHMETIC_FIXED, .fraction_bits = bits};
            check_case(cases[i], spec, ldexp(6, -(int)bits), 0);
        }
    }
}

TEST(narrow_draws_have_the_right_moments) {
    for (Arithmetic arithmetic = ARITHMETIC_F32; arithmetic <= ARITHMETIC_FIXED; arithmetic++) {
        g_autofree Estimate *means = estimates_of(
            (ModelSpec){
                "u[2] ~ uniform(-1, 1); z[2] ~ normal(0, 1); t[2] ~ exponential(rate=1)\n"
                "k ~ integer(1, 365); b ~ bernoulli(0.25)\n"
                "output y = [prod(u), sum(u^2) - 2 / 3, prod(z), sum(z^2) - 2, prod(t) - 1,\n"
                "            (z[2] > 2) - 0.02275013, sum(t) - 2, k - 183, b - 0.25]",
                .arithmetic = arithmetic, .fraction_bits = 22},
            2000000);
        for (int i = 0; i < 9; i++) {
            assert_near(means[i].mean, 0, 4 * means[i].standard_error);
        }
    }
}

TEST(a_fixed_program_with_yes_no_outputs_has_no_float) {
    g_autoptr(Model) model =
        must_compile((ModelSpec){"z ~ normal(0, 1); u ~ uniform(0, 1); n = 0; while n < 9 and u < "
                                 "3 { u += exp(-z * z); n += 1 }\n"
                                 "output y = 4 * (sqrt(u) / 3 < sin(n))",
                                 .arithmetic = ARITHMETIC_FIXED, .fraction_bits = 24});
    g_autoptr(Program) program = main_program(model);
    for (uint32_t at = 0; at < program->code_length; at++) {
        assert_false(is_float(program->code[at].type));
    }
}

static void assert_fixed_fault(const char *line, const char *message) {
    g_autofree char *source = g_strconcat("u ~ uniform(1, 2)\n", line, nullptr);
    g_auto(Diagnostic) refusal = {};
    g_autoptr(Model) model =
        model_compile(&(ModelSpec){source, .arithmetic = ARITHMETIC_FIXED}, &refusal);
    g_autoptr(Replay) replay = model ? must_replay(model, 1, 0) : nullptr;
    const Diagnostic *fault = replay ? &replay->cause : &refusal;
    assert_contains(fault->message, message);
    assert_int_equal(fault->line, 2);
}

TEST(what_fixed_cannot_hold_is_a_fault) {
    assert_fixed_fault("output y = u * 9", "overflows");
    assert_fixed_fault("output y = exp(u + 20)", "overflows");
    assert_fixed_fault("for i in 1..500 { u += 0.5 }; output y = u > 0", "overflows");
    assert_fixed_fault("output y = 1 / floor(u - 1)", "divides by zero");
    assert_fixed_fault("output y = u * 1e-12", "too small");
    assert_fixed_fault("output y = lgamma(u)", "not available under `fixed`");
}

/* Each compiles to a valid program, or, under `fixed`, is refused at a place. */
TEST(random_models_compile_in_both) {
    unsigned compiled = 0;
    for (uint32_t seed = 0; seed < 400; seed++) {
        g_autofree char *body = random_model(seed, true);
        g_autofree char *source =
            g_strconcat("p ~ normal(0, 1); q ~ uniform(0, 1); r ~ integer(1, 3)\n", body, nullptr);
        ModelSpec spec = {source, .arithmetic = seed % 2 ? ARITHMETIC_F32 : ARITHMETIC_FIXED,
                          .fraction_bits = 16};
        g_auto(Diagnostic) diagnostic = {};
        g_autoptr(Model) model = model_compile(&spec, &diagnostic);
        if (model) {
            program_free(main_program(model));
            replay_free(must_replay(model, 1, 0));
            compiled++;
        } else if (diagnostic.line == 0 || !strstr(diagnostic.message, "`fixed`")) {
            fail_msg("%s\n%s", diagnostic.message, source);
        }
    }
    assert_true(compiled > 380);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(f32_functions_are_within_three_ulp),
        cmocka_unit_test(fixed_functions_are_within_a_few_last_bits),
        cmocka_unit_test(narrow_draws_have_the_right_moments),
        cmocka_unit_test(a_fixed_program_with_yes_no_outputs_has_no_float),
        cmocka_unit_test(what_fixed_cannot_hold_is_a_fault),
        cmocka_unit_test(random_models_compile_in_both),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
