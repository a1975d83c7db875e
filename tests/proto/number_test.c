#include "proto/number.h"

#include "base/bits.h"
#include "tests/unit.h"

TEST(whole_numbers_are_read_exactly) {
    static const struct {
        const char *text;
        uint64_t number;
    } cases[] = {
        {"0", 0},
        {" +12 ", 12},
        {"1e9", 1000000000},
        {"2.5E+06", 2500000},
        {"1000.0", 1000},
        {"1200e-2", 12},
        {".5e1", 5},
        {"9.007199254740993e15", 9007199254740993},
        {"18446744073709551615", UINT64_MAX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t number = 1;
        assert_true(number_parse_whole(cases[i].text, &number));
        assert_int_equal(number, cases[i].number);
    }
}

TEST(other_text_is_no_whole_number) {
    static const char *const cases[] = {
        "",   "-1",    "1.5",   "1e-1", "1.0000000000000000001", "1e20",   "1e", "e1", "0x10",
        "1M", "1,000", "1 000", ".",    "18446744073709551616",  "1e-999",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_false(number_parse_whole(cases[i], &(uint64_t){}));
    }
}

TEST(numbers_are_decimal_and_finite) {
    double number = 0;
    assert_true(number_parse("\u2212.5e\u22121", &number));
    assert_near(number, -0.05, 0);
    static const char *const cases[] = {"", "1,5", "inf", "nan", "1e999", "0x1p3", "1.2.3", "5%"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_false(number_parse(cases[i], &number));
    }
}

TEST(text_is_short_and_reads_back) {
    g_autofree char *tenth = number_text(0.1);
    assert_string_equal(tenth, "0.1");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 10000; i++) {
        double value = double_of_bits((uint64_t)g_rand_int(random) << 32 | g_rand_int(random));
        g_autofree char *text = number_text(value);
        double read = 0;
        assert_int_equal(number_parse(text, &read), isfinite(value) != 0);
        assert_true(read == value || !isfinite(value));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_are_read_exactly),
        cmocka_unit_test(other_text_is_no_whole_number),
        cmocka_unit_test(numbers_are_decimal_and_finite),
        cmocka_unit_test(text_is_short_and_reads_back),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
