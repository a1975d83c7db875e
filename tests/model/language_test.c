/* What the language means. Each case runs twice: with `one` a constant, so that the compiler works
   it all out, and with `one` a draw that is always 1, so that the program does. */
#include "tests/model/samples.h"
#include "tests/unit.h"

typedef struct {
    const char *source; /* sets y */
    double y;
} Case;

static void check_cases(const Case *cases, size_t count) {
    static const char *const openings[] = {"one = 1", "u ~ normal(0, 1); one = (u * u >= 0)"};
    for (size_t i = 0; i < 2 * count; i++) {
        Case next = cases[i / 2];
        g_autofree char *source = g_strdup_printf("%s\n%s\noutput y", openings[i % 2], next.source);
        g_autoptr(Model) model = must_compile((ModelSpec){.source = source});
        g_autoptr(Replay) replay = must_replay(model, 1, 3);
        double y = value_named(replay, "y")->values[0];
        if (replay->invalid || replay->out_of_turns || y != next.y) {
            fail_msg("y is %.17g, not %.17g (%s):\n%s", y, next.y, replay->cause.message ?: "valid",
                     source);
        }
    }
}

#define CHECK_CASES(...)                                                                           \
    const Case cases[] = {__VA_ARGS__};                                                            \
    check_cases(cases, G_N_ELEMENTS(cases))

TEST(operators_bind_as_in_mathematics) {
    CHECK_CASES({"x = 3 * one; y = -x^2", -9}, {"y = (2 * one)^3^2", 512}, {"y = one / 2", 0.5},
                {"y = 2 ** -one", 0.5}, {"y = 1 + 2 * 3 - 4 / (2 * one)", 5},
                {"y = -7 * one % 3", 2}, {"y = 7 * one % -3", -2}, {"y = 10 - 3 * one - 2", 5},
                {"y = not one > 2", 1}, {"y = one > 0 or one > 2 and one > 3", 1},
                {"y = !(one > 0) || one && 0", 0}, {"y = one > 1 ? 5 : one > 0 ? 6 : 7", 6},
                {"y = (one > 0) + (one == 1) + (one != 1)", 2}, {"y = 1e3 * one + .5 + 2.", 1002.5},
                {"y = 2; y *= 3 * one; y -= 1; y /= 2; y ^= 2", 6.25});
}

TEST(text_may_come_from_a_word_processor) {
    CHECK_CASES({"σ = 2 × one; y = −σ ÷ 4", -0.5}, {"µ = one; y = μ + (one ≤ 1)", 2},
                {"x₁ = one;\u00a0y\t=\u00a0x₁ * 1e−1", 0.1}, {"y = one # a note\r\ny += 1\r\n", 2},
                {"y = one +\n 2\n + 3", 6}, {"y = max(one,\n 4,\n)", 4}, {"y = π / pi * one", 1},
                {"pi = 3; e = one; y = pi + e", 4},
                {"if one > 0\n{\ny = 1\n}\nelse\n{\ny = 2\n}", 1});
}

TEST(branches_run_only_the_side_taken) {
    CHECK_CASES({"y = one < 0 ? log(-one) > 0 : 4", 4},
                {"a = [1, 2]; k = 3 * one; y = k <= 2 and a[k] > 0", 0},
                {"a = [1, 2]; k = 3 * one; y = k > 2 or a[k] > 0", 1},
                {"if one > 1 { y = 1 } else if one > 0 { y = 2 } else { y = 3 }", 2},
                {"a = 1; if one > 0 { a = [1, 2] } else { a = [3, 4] }; y = a[2]", 2},
                {"a = zeros(40); if one > 0 { a[3] = 5 } else { a = a + 1 }; y = sum(a)", 5});
}

TEST(loops_count_and_jump) {
    CHECK_CASES(
        {"y = 0; for i in 1..100 * one { y += i }", 5050}, {"y = 7; for i in one..0 { y = 1 }", 7},
        {"y = 0; for i in -2..2 * one { y += i^2 }", 10},
        {"y = 0; for i in 1..1e9 { y += one; if y >= 5 { break } }", 5},
        {"y = 0; for i in 1..200 { if i % (2 * one) == 0 { continue }; y += 1 }", 100},
        {"y = 1000 * one; while y > 1 { y /= 2 }", 0.9765625},
        {"n = 0; while 1 > 0 { n += one; x = n^2; if x > 50 { break } }; y = x", 64},
        {"for i in 1..500 { last = i * one }; y = last + i", 1000},
        {"y = 0; for i in 1..30 { for j in 1..30 { if j > i * one { break }; y += 1 } }", 465},
        {"a = 0; y = one; for i in 1..70 { t = a + y; a = y; y = t }", 308061521170129});
}

TEST(arrays_are_values) {
    CHECK_CASES(
        {"a = [1, 2, 3] * one; b = a; b[2] = 9; y = a[2] + b[2]", 11},
        {"a = zeros(50) + one; b = a; b[2 * one] = 9; y = sum(a) + sum(b)", 108},
        {"m = [[1, 2], [3, 4]]; y = m[2, one] * 10 + m[one][2]", 32},
        {"m = zeros(3, 20); m[2 * one] = 1; m[3, 20] += 2; y = sum(m) + len(m) + len(m[1])", 45},
        {"d = zeros(5); for k in 1..40 { d[k % 5 + one] += k }; y = d[1]", 180},
        {"a = [1, -2, 3] * one; y = sum(a > 0 ? a : 10) + sum(a < 0 or a > 2)", 16},
        {"y = sum(max([1, 5] * one, 2, [3, 0])) + min([4, 2 * one, 3])", 10},
        {"x = zeros(3); for i in 1..3 { x[i] ~ normal(i * one, 0) }; y = sum(x)", 6},
        {"x[3] ~ normal(0, 1); x[3] ~ normal(2 * one, 0); y = sum(x)", 6},
        {"x ~ uniform([1, 2] * one, [1, 2]); m[2, 30] ~ integer(1, 1); y = sum(x) + sum(m)", 63});
}

TEST(functions_take_values_and_see_the_model) {
    CHECK_CASES(
        {"fn f(a, b = 10) = a - b; y = f(one) + f(b = 1, a = 5)", -5},
        {"y = later(2); fn later(x) = x * one", 2}, {"fn exp(x) = x + 1; y = exp(one)", 2},
        {"x = 5; fn f(x) { x += 1; return x }; y = f(one) + x", 7},
        {"fn f(a) { a[one] = 9; return sum(a) }; a = zeros(30) + one; y = f(a) + sum(a)", 68},
        {"fn f(x) { if x > 2 { return 1 }; if x > 0 { return 2 }; return 3 }; y = f(one)", 2},
        {"fn root(n) { for i in 1..1000 { if i * i >= n { return i } }; return 0 }\n"
         "y = root(900 * one) + root(1e7 * one)",
         30},
        {"fn f(x) { if x > 0 { return [1, 2] } else { z = 3 }; return [z, z] }; y = f(one)[2]", 2},
        {"fn fresh() { z ~ normal(0, one); return z }; y = fresh() != fresh()", 1});
}

TEST(outputs_are_named_and_classified) {
    g_autoptr(Model) model = must_compile((ModelSpec){
        .source = "z ~ normal(0, 1); fixed ~ normal(5, 0); u[20] ~ uniform(0, 1)\n"
                  "output hit = 3 * (z < 5000) / 2; output paid = z > 1 ? 0 : 7; output fixed\n"
                  "output m = [[z, 1], [2, z > 0]]; output small = u < 0.5"});
    size_t count = 0;
    const Output *outputs = model_outputs(model, &count);
    assert_int_equal(count, 27);
    assert_true(outputs[0].yes_no && outputs[0].random && outputs[0].yes_value == 1.5);
    assert_true(outputs[1].yes_no && outputs[1].yes_value == 7);
    assert_true(!outputs[2].yes_no && !outputs[2].random && outputs[2].least == 5);
    assert_string_equal(outputs[4].name, "m[1,2]");
    assert_true(outputs[3].random && !outputs[4].random && outputs[6].yes_no);
    assert_string_equal(outputs[26].name, "small[20]");
    assert_true(outputs[26].yes_no && outputs[26].slot == 22);
}

TEST(a_count_of_turns_depends_on_the_draws_that_end_the_loop) {
    g_autoptr(Model) model = must_compile((ModelSpec){
        .source =
            "n = 0; k = 0; for i in 1..50000 { k += 1 }\n"
            "while 1 > 0 { n += 1; u ~ uniform(0, 1); if u < 0.5 { break } }; output n; output k"});
    size_t count = 0;
    const Output *outputs = model_outputs(model, &count);
    assert_true(outputs[0].random && !outputs[1].random);
}

TEST(an_unused_param_is_pointed_out) {
    double one = 1;
    Param params[] = {{"used", {0, 1, 1}, &one}, {"hidden", {0, 1, 1}, &one}};
    g_autoptr(Model) model = must_compile(
        (ModelSpec){"fn f() = used; hidden = 2; output y = f() + 1", params, .param_count = 2});
    assert_contains(model_warnings(model)[0], "`hidden`");
    assert_null(model_warnings(model)[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_mathematics),
        cmocka_unit_test(text_may_come_from_a_word_processor),
        cmocka_unit_test(branches_run_only_the_side_taken),
        cmocka_unit_test(loops_count_and_jump),
        cmocka_unit_test(arrays_are_values),
        cmocka_unit_test(functions_take_values_and_see_the_model),
        cmocka_unit_test(outputs_are_named_and_classified),
        cmocka_unit_test(a_count_of_turns_depends_on_the_draws_that_end_the_loop),
        cmocka_unit_test(an_unused_param_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
