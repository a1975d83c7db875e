/* Models that are refused, and samples that are invalid. In each source, `@` marks the place that
   the message must point at. */
#include "tests/model/random_model.h"
#include "tests/model/samples.h"
#include "tests/unit.h"

typedef struct {
    const char *source;
    const char *message;
} Case;

static char *without_mark(const char *marked) {
    g_auto(GStrv) parts = g_strsplit(marked, "@", 2);
    return g_strconcat("z ~ normal(0, 1)\n", parts[0], parts[1], "\noutput last = z", nullptr);
}

static void assert_points_at_mark(const Diagnostic *diagnostic, Case expected) {
    g_autofree char *text = diagnostic_format(diagnostic);
    assert_contains(text, expected.message);
    uint32_t column = g_utf8_pointer_to_offset(expected.source, strchr(expected.source, '@')) + 1;
    if (diagnostic->line != 2 || diagnostic->column != column) {
        fail_msg("%s\nis not at the mark in %s", text, expected.source);
    }
}

static void check_refusals(const Case *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_autofree char *source = without_mark(cases[i].source);
        g_auto(Diagnostic) diagnostic = {};
        if (model_compile(&(ModelSpec){.source = source}, &diagnostic)) {
            fail_msg("accepted: %s", cases[i].source);
        }
        assert_points_at_mark(&diagnostic, cases[i]);
    }
}

TEST(externs_are_used_as_declared) {
    const Case cases[] = {
        {"extern f(a)@", "`->` and the results"},
        {"extern f(@) -> y", "a name, as in"},
        {"extern f(a, @a) -> y", "already a parameter"},
        {"extern f(a[@n]) -> y", "a size, written as a number"},
        {"extern f(a[@1.5]) -> y", "a whole number from 1 to 4096"},
        {"extern f(a, @b[64, 64]) -> y", "at most 4096 numbers"},
        {"extern @σ(a) -> y", "ASCII"},
        {"fn f(a) = a; extern @f(a) -> y", "already defined"},
        {"if z > 0 { @extern f(a) -> y }", "outside any braces"},
        {"extern f(a) -> y; y = @f([z, z])", "declared as a single number, but this is a vector"},
        {"extern f(a, b) -> y; y = @f(z)", "needs its argument `b`"},
        {"extern f(a) -> (x[2], y); y = @f(z)", "gives 2 results; name each"},
        {"extern f(a) -> y; @x, y = f(z)", "gives 1 result, but this line names 2"},
        {"extern f(a) -> (x, y); x, @x = f(z)", "set twice"},
        {"extern solver(a) -> (x, y); x, y = @solvr(z)", "did you mean `solver`"},
        {"x, y = @[z, z]", "only a call of an extern"},
    };
    check_refusals(cases, G_N_ELEMENTS(cases));
}

TEST(slips_of_syntax_are_explained) {
    const Case cases[] = {
        {"y = 2@z", "put `*` between"},
        {"y = 0@,5", "a number has no comma"},
        {"y = 0 < z @< 1", "cannot be chained"},
        {"if z @= 1 { y = 1 }", "write `==`"},
        {"y = @(1 + z", "not closed"},
        {"y = z@²", "`x^2`"},
        {"y = z > 0 @& z < 1", "`and`"},
        {"y = @1e999", "too large"},
        {"@ouput y = 1", "did you mean `output`"},
        {"if z > 0 { @output y = 1 }", "cannot stand inside braces"},
        {"@break", "inside a loop"},
        {"y ~ 2 @* normal(0, 1)", "one distribution"},
    };
    check_refusals(cases, G_N_ELEMENTS(cases));
}

TEST(wrong_names_get_a_suggestion) {
    const Case cases[] = {
        {"speed = 1; y = @sped", "did you mean `speed`"},
        {"y = @Z", "did you mean `z`"},
        {"y = @ln(z)", "did you mean `log`"},
        {"y = @sqr(z)", "did you mean `sqrt`"},
        {"y ~ @nromal(0, 1)", "did you mean `normal`"},
        {"y = @normal(0, 1)", "is a distribution"},
        {"y = @z(1)", "not a function"},
        {"y ~ normal(mean=0, @std=1)", "did you mean `sd`"},
        {"y ~ @lognormal(100, 1)", "`lognormal(mean=, sd=)` or `lognormal(mu=, sigma=)`"},
        {"y ~ normal(0, @mean=1)", "given twice"},
        {"y = @atan2(z)", "needs its argument `x`"},
        {"y = @sqrt(z, 2)", "takes 1 argument, not 2"},
        {"y = @bits(z)", "no function `bits`"},
        {"y = @LN2", "not defined"},
    };
    check_refusals(cases, G_N_ELEMENTS(cases));
}

TEST(what_cannot_work_is_refused) {
    const Case cases[] = {
        {"if z > 0 { y = 1 }; w = @y", "not set on every path"},
        {"while z > 0 { y = 1; z -= 1 }; w = @y", "not set on every path"},
        {"for i in 1..3 { if z > i { continue }; y = 1 }; w = @y", "not set on every path"},
        {"if z > 0 { y = 1 } else { y = [1, 2] }; w = @y", "shape of `y` differs"},
        {"y = 1; @while z > 0 { y = [1, 2]; z -= 1 }", "cannot change its shape"},
        {"y ~ @normal(5, -1)", "`sd`"},
        {"a = [1, 2]; y = a[@0]", "arrays count from 1"},
        {"a = [1, 2]; y = a[@1.5]", "whole number from 1 to 2"},
        {"y = [1, 2] @+ [1, 2, 3]", "a vector of 2 and a vector of 3"},
        {"y = [[1, 2], @[3]]", "the first is a vector of 2"},
        {"y = @zeros(z)", "same for every sample"},
        {"y = @zeros(1e7)", "from 1 to 1000000"},
        {"if @[1, 2] { y = 1 }", "single number"},
        {"for i in 1..@2.5 { y = 1 }", "whole number"},
        {"@for i in 1..1e8 { z += 1 }", "loop_limit"},
        {"for i in 1..3 { @x[i] ~ normal(0, 1) }", "`x = zeros(n)`"},
        {"x = zeros(2); x[1] ~ normal(0, 1); @x[2] ~ normal(0, 1)", "or its last element"},
        {"fn f(x) = @f(x); y = f(1)", "calls itself"},
        {"total = 0; fn f(x) { @total += x; return x }; y = f(1)", "only its own variables"},
        {"fn f(x) { y = x }; w = @f(1)", "gives no value"},
        {"@exp(z)", "not used"},
        {"output y = 1; output @y = 2", "already an output"},
        {"output @y = 1 / 0", "NaN or infinite"},
    };
    check_refusals(cases, G_N_ELEMENTS(cases));
}

TEST(an_invalid_sample_names_its_first_fault) {
    const Case cases[] = {
        {"output @y = log(-z * z)", "the output `y` is NaN"},
        {"y = sqrt(-z * z) @> 1; output w = log(-z * z)", "comparison is NaN"},
        {"y = @max(sqrt(-z * z), 1)", "`max` is NaN"},
        {"y = sqrt(-z * z) @? 1 : 0", "condition is NaN"},
        {"y ~ @normal(0, -z * z)", "`sd`"},
        {"a = zeros(9); y = a[abs(z) @+ 1]", "whole number from 1 to 9"},
        {"a = zeros(9); @a[10 + (z > 0)] = 1", "whole number from 1 to 9"},
        {"for i in 1..@z { y = 1 }", "whole number"},
        {"fn f(x) { if x > 9 { return 1 } }; y = @f(z)", "ends without a `return`"},
        {"@while 1 > 0 { }", "past 1000 turns"},
        {"for i in 1..600 { z *= z }; @for i in 1..600 { z *= z }; z = 0", "past 1000 turns"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source = without_mark(cases[i].source);
        g_autoptr(Model) model = must_compile((ModelSpec){source, .loop_limit = 1000});
        g_autoptr(Replay) replay = must_replay(model, 1, 0);
        assert_true(replay->out_of_turns == !!strstr(cases[i].message, "turns"));
        assert_true(replay->invalid || replay->out_of_turns);
        assert_points_at_mark(&replay->cause, cases[i]);
    }
}

static void assert_refused_for_size(GString *source, const char *message) {
    g_auto(Diagnostic) diagnostic = {};
    assert_null(model_compile(&(ModelSpec){.source = source->str}, &diagnostic));
    assert_contains(diagnostic.message, message);
    g_string_free(source, true);
}

static GString *repeated(const char *start, const char *part, int count, const char *end) {
    GString *text = g_string_new(start);
    for (int i = 0; i < count; i++) {
        g_string_append(text, part);
    }
    return g_string_append(text, end);
}

TEST(limits_give_errors_and_not_crashes) {
    assert_refused_for_size(repeated("output y = ", "(", 100000, "1"), "nested more than");
    assert_refused_for_size(repeated("", "if 1 { ", 100000, ""), "nested more than");
    assert_refused_for_size(repeated("z ~ normal(0, 1); output y = f(z); fn f(x) {\n",
                                     "if x > 0 { return 1 }\n", 5000, "return 0 }"),
                            "too deeply");
    assert_refused_for_size(g_string_new("output y = zeros(10001)"), "at most 10000 outputs");

    GString *doubling = g_string_new("z ~ normal(0, 1); output y = f40(z); fn f0(x) = x * x + 1\n");
    for (int i = 1; i <= 40; i++) {
        g_string_append_printf(doubling, "fn f%d(x) = f%d(f%d(x))\n", i, i - 1, i - 1);
    }
    assert_refused_for_size(doubling, "too large");

    g_autoptr(GString) long_sum = repeated("z ~ normal(0, 1); output y = z", " + z", 100000, "");
    model_free(must_compile((ModelSpec){.source = long_sum->str}));
}

TEST(damaged_text_is_refused_or_compiles) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned refused = 0;
    for (uint32_t seed = 0; seed < 1500; seed++) {
        g_autofree char *body = random_model(seed, true);
        g_autofree char *source =
            g_strconcat("p ~ normal(0, 1); q = 2; r ~ integer(1, 3)\n", body, nullptr);
        const char *slips = "abcvwm 01~=[](){},;\n";
        source[g_rand_int_range(random, 0, (int)strlen(source))] =
            slips[g_rand_int_range(random, 0, (int)strlen(slips))];
        g_auto(Diagnostic) diagnostic = {};
        g_autoptr(Model) model = model_compile(&(ModelSpec){.source = source}, &diagnostic);
        if (model) {
            program_free(main_program(model));
        } else {
            assert_true(diagnostic.line > 0);
            refused++;
        }
    }
    assert_in_range(refused, 500, 1450);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_of_syntax_are_explained),
        cmocka_unit_test(externs_are_used_as_declared),
        cmocka_unit_test(wrong_names_get_a_suggestion),
        cmocka_unit_test(what_cannot_work_is_refused),
        cmocka_unit_test(an_invalid_sample_names_its_first_fault),
        cmocka_unit_test(limits_give_errors_and_not_crashes),
        cmocka_unit_test(damaged_text_is_refused_or_compiles),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
