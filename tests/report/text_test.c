#include "report/text.h"

#include "tests/unit.h"

static void assert_text(char *owned, const char *expected) {
    g_autofree char *text = owned;
    assert_string_equal(text, expected);
}

TEST(values_stop_at_the_errors_second_digit) {
    assert_text(text_rounded(3.14159265, 0.00164), "3.1416");
    assert_text(text_rounded(0.00164, 0.00164), "0.0016");
    assert_text(text_rounded(2.71828, 0.0996), "2.72");
    assert_text(text_rounded(9.99996, 0.005), "10.0000");
    assert_text(text_rounded(-0.00001, 0.01), "0.000");
    assert_text(text_rounded(123456.7, 2500), "123500");
    assert_text(text_rounded(1e12 + 0.25, 0.5), "1000000000000.25");
}

TEST(very_large_and_small_values_get_an_exponent) {
    assert_text(text_rounded(1.89904e-8, 4.4e-10), "1.899e-08");
    assert_text(text_rounded(-5.00123e59, 2.9e56), "-5.0012e+59");
    assert_text(text_rounded(9.99999e-200, 1e-203), "1.0000e-199");
    assert_text(text_rounded(0, 1e-6), "0");
}

TEST(a_value_with_no_error_is_given_in_full) {
    assert_text(text_rounded(0.2345, 0), "0.2345");
    assert_text(text_rounded(1.0 / 3, NAN), "0.3333333333333333");
    assert_text(text_rounded(1, 1e-30), "1");
}

TEST(rounding_moves_a_value_by_a_small_part_of_its_error) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        double value =
            ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -999, 999));
        double error = fabs(value) * pow(10, g_rand_double_range(random, -18, 3));
        g_autofree char *text = text_rounded(value, error);
        assert_near(g_ascii_strtod(text, nullptr), value, error / 9);
    }
}

TEST(counts_and_durations_read_at_a_glance) {
    assert_text(text_count(999), "999");
    assert_text(text_count(134217728), "134,217,728");
    assert_text(text_duration(0.114), "0.11 s");
    assert_text(text_duration(59.7), "1 min 0 s");
    assert_text(text_duration(7500), "2 h 5 min");
}

TEST(a_terminal_is_given_nothing_to_act_on) {
    assert_text(text_safe("a\x1b[2J\r\n\tσ\xc2\x9b"), "a\\u001b[2J\\u000d\n\tσ\\u009b");
    assert_text(text_safe_line("a\nb\xff\xe2\x80\xa8"), "a\\u000ab\ufffd\\u2028");
    assert_int_equal(text_width("σe\u0301価"), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_stop_at_the_errors_second_digit),
        cmocka_unit_test(very_large_and_small_values_get_an_exponent),
        cmocka_unit_test(a_value_with_no_error_is_given_in_full),
        cmocka_unit_test(rounding_moves_a_value_by_a_small_part_of_its_error),
        cmocka_unit_test(counts_and_durations_read_at_a_glance),
        cmocka_unit_test(a_terminal_is_given_nothing_to_act_on),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
