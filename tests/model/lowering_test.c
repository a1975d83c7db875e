/* What the compiler promises to make free, seen in the programs that it writes. */
#include "tests/model/samples.h"
#include "tests/unit.h"

static unsigned count_of(Op op, const char *source) {
    g_autoptr(Model) model = must_compile((ModelSpec){.source = source});
    g_autoptr(Program) program = main_program(model);
    return count_in_sample_loop(program, op);
}

TEST(constants_are_folded) {
    const char *source = "u ~ uniform(0, 1); h = 0; for k in 1..1000 { h += 1 / k }\n"
                         "for i in 1..500 { u = u * sqrt(1 / 12) + exp(h) }; output u";
    assert_int_equal(count_of(OP_SQRT, source), 0);
    assert_int_equal(count_of(OP_DIV, source), 0);
    assert_int_equal(count_of(OP_LOOP, source), 1);
}

TEST(what_a_loop_does_not_change_is_computed_before_it) {
    g_autoptr(Model) model = must_compile((ModelSpec){
        .source = "u ~ uniform(0, 1); s = 0; for i in 1..500 { s = s * sqrt(u) + 1 }; output s"});
    g_autoptr(Program) program = main_program(model);
    uint32_t root = 0;
    while (program->code[root].op != OP_SQRT) {
        root++;
    }
    uint32_t next = root;
    while (program->code[next].op != OP_LOOP && program->code[next].op != OP_END) {
        next++;
    }
    assert_true(program->code[next].op == OP_LOOP && program->code[next].immediate == 500);
}

TEST(what_only_a_branch_needs_is_computed_inside_it) {
    g_autoptr(Model) model = must_compile(
        (ModelSpec){.source = "u ~ uniform(0, 1); v ~ uniform(0, 1); root = sqrt(v); y = 0\n"
                              "if u < 0.01 { y = erf(root) }; output y"});
    g_autoptr(Program) program = main_program(model);
    uint32_t branch = 0;
    while (program->code[branch].op != OP_IF) {
        assert_int_not_equal(program->code[branch].op, OP_SQRT);
        branch++;
    }
    assert_int_equal(count_in_sample_loop(program, OP_SQRT), 1);
}

TEST(a_table_too_long_to_fold_is_filled_once_for_each_stream) {
    const char *source = "t = zeros(300, 300)\n"
                         "for i in 1..300 { for j in 1..300 { t[i, j] = sqrt(i * j) } }\n"
                         "k ~ integer(1, 300); output y = t[k, k] - k";
    assert_int_equal(count_of(OP_SQRT, source), 0);
    g_autofree Estimate *y = estimates_of((ModelSpec){.source = source}, 10000);
    assert_true(y->min == 0 && y->max == 0);
}

TEST(a_table_that_changes_after_it_is_read_is_filled_for_each_sample) {
    g_autofree Estimate *y = estimates_of(
        (ModelSpec){.source = "t = zeros(20000); k ~ integer(1, 20000); before = t[k]\n"
                              "for i in 1..20000 { t[i] += i }; output y = before + t[k] - k"},
        1000);
    assert_true(y->min == 0 && y->max == 0);
}

TEST(checks_that_ranges_decide_are_dropped) {
    assert_int_equal(count_of(OP_FAIL,
                              "x = 0; a = zeros(64)\n"
                              "for i in 1..64 { z ~ normal(0, 0.1); x += z; a[i] = exp(x) }\n"
                              "k ~ integer(1, 64); output y = log(a[k] + 1) > 1"),
                     0);
    assert_true(count_of(OP_FAIL, "z ~ normal(0, 1); output y = log(z) > 1") > 0);
}

TEST(a_small_argument_gets_a_cheaper_function) {
    assert_true(count_of(OP_FMA, "u ~ uniform(0, 0.01); output y = exp(u)") <
                count_of(OP_FMA, "u ~ uniform(0, 9); output y = exp(u)"));
}

TEST(a_loop_that_draws_one_normal_uses_both_of_a_pair) {
    const char *source = "s = 0; for i in 1..64 { z ~ normal(0, 1); s += z }; output s";
    g_autoptr(Model) model = must_compile((ModelSpec){.source = source});
    g_autoptr(Program) program = main_program(model);
    assert_int_equal(count_in_sample_loop(program, OP_SQRT), 1);
    bool is_halved = false;
    for (uint32_t at = 0; at < program->code_length; at++) {
        is_halved |= program->code[at].op == OP_LOOP && program->code[at].immediate == 32;
    }
    assert_true(is_halved);
}

TEST(a_small_count_is_summed_in_integers_with_the_same_result) {
    const char *count = "k ~ poisson(10); output k";
    assert_int_equal(count_of(OP_FMA, count),
                     count_of(OP_FMA, "k ~ poisson(10); output y = k > 9"));
    g_autofree Estimate *whole = estimates_of((ModelSpec){.source = count}, 100001);
    g_autofree Estimate *halves = estimates_of(
        (ModelSpec){.source = "k ~ poisson(10); output k; output half = k / 2"}, 100001);
    assert_true(halves[0].mean == 2 * halves[1].mean && halves[0].sd == 2 * halves[1].sd);
    assert_true(halves[0].min == 2 * halves[1].min && halves[0].max == 2 * halves[1].max);
    assert_true(halves[0].moved == halves[1].moved);
    assert_near(whole->mean, 10, 4 * whole->standard_error);
}

TEST(an_odd_number_of_turns_loses_none) {
    g_autofree Estimate *estimates = estimates_of(
        (ModelSpec){.source =
                        "s = 0; n = 0; for i in 1..65 { z ~ normal(0, 1); s += z; n += i }\n"
                        "m = 0; for i in 1..65 { z ~ normal(0, 1); m += 1; if z > 99 { break } }\n"
                        "output n; output m; output square = s^2"},
        1000001);
    assert_true(estimates[0].min == 2145 && estimates[0].max == 2145 && estimates[1].mean == 65);
    assert_near(estimates[2].mean, 65, 4 * estimates[2].standard_error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_are_folded),
        cmocka_unit_test(what_a_loop_does_not_change_is_computed_before_it),
        cmocka_unit_test(what_only_a_branch_needs_is_computed_inside_it),
        cmocka_unit_test(a_table_too_long_to_fold_is_filled_once_for_each_stream),
        cmocka_unit_test(a_table_that_changes_after_it_is_read_is_filled_for_each_sample),
        cmocka_unit_test(checks_that_ranges_decide_are_dropped),
        cmocka_unit_test(a_small_argument_gets_a_cheaper_function),
        cmocka_unit_test(a_loop_that_draws_one_normal_uses_both_of_a_pair),
        cmocka_unit_test(a_small_count_is_summed_in_integers_with_the_same_result),
        cmocka_unit_test(an_odd_number_of_turns_loses_none),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
