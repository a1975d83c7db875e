#include "tally/exact_sum.h"

#include <float.h>
#include <mpfr.h>

#include "base/bits.h"
#include "tests/unit.h"

enum { EXACT_BITS = 2300, MOST_VALUES = 5000 };

static void add(ExactSum *sum, double value) {
    exact_sum_add(sum, &(uint64_t){bits_of_double(value)}, 1);
}

/* Exponents near a random centre, from all alike to spread over every double. */
static size_t random_values(GRand *random, uint64_t *values) {
    size_t count = (size_t)g_rand_int_range(random, 1, MOST_VALUES);
    int centre = g_rand_int_range(random, 0, 2047);
    int spread = 1 << g_rand_int_range(random, 0, 12);
    double negative_share = g_rand_int_range(random, 0, 3) / 2.0;
    for (size_t i = 0; i < count; i++) {
        int exponent = centre + g_rand_int_range(random, 1 - spread, spread);
        uint64_t fraction = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> 12;
        uint64_t sign = g_rand_double(random) < negative_share;
        values[i] = sign << 63 | (uint64_t)CLAMP(exponent, 0, 2046) << 52 | fraction;
    }
    return count;
}

static void sum_with_mpfr(mpfr_t total, const uint64_t *values, size_t count) {
    mpfr_set_zero(total, 1);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(mpfr_add_d(total, total, double_of_bits(values[i]), MPFR_RNDN), 0);
    }
}

static void assert_holds_exactly(const ExactSum *sum, const mpfr_t expected) {
    MPFR_DECL_INIT(rest, EXACT_BITS);
    MPFR_DECL_INIT(digit, 64);
    mpfr_set(rest, expected, MPFR_RNDN);
    for (int i = 0; i < EXACT_SUM_DIGITS; i++) {
        mpfr_set_si_2exp(digit, sum->digits[i], 32 * i - 1074, MPFR_RNDN);
        mpfr_sub(rest, rest, digit, MPFR_RNDN);
    }
    assert_true(mpfr_zero_p(rest));
}

static GBytes *encode(const ExactSum *sum) {
    GByteArray *out = g_byte_array_new();
    exact_sum_encode(sum, out);
    return g_byte_array_free_to_bytes(out);
}

TEST(sums_and_means_agree_with_mpfr) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    MPFR_DECL_INIT(total, EXACT_BITS);
    uint64_t values[MOST_VALUES];
    for (int round = 0; round < 300; round++) {
        size_t count = random_values(random, values);
        ExactSum sum = {};
        exact_sum_add(&sum, values, count);
        sum_with_mpfr(total, values, count);
        assert_holds_exactly(&sum, total);

        mpfr_div_ui(total, total, count, MPFR_RNDN);
        double mean = mpfr_get_d(total, MPFR_RNDN);
        double ulp = fabs(mean - nextafter(mean, 0));
        assert_near(exact_sum_over(&sum, (double)count), mean, 2 * ulp);
    }
}

static void shuffle(GRand *random, uint64_t *values, size_t count) {
    for (size_t i = count; i-- > 1;) {
        size_t j = (size_t)g_rand_int_range(random, 0, (int)i + 1);
        uint64_t held = values[i];
        values[i] = values[j];
        values[j] = held;
    }
}

/* Some parts travel as bytes on their way to the merge. */
static ExactSum sum_in_random_parts(GRand *random, const uint64_t *values, size_t count) {
    ExactSum sum = {};
    if (count < 2 || g_rand_int_range(random, 0, 3) == 0) {
        exact_sum_add(&sum, values, count);
        return sum;
    }
    size_t cut = (size_t)g_rand_int_range(random, 0, (int)count);
    sum = sum_in_random_parts(random, values, cut);
    ExactSum rest = sum_in_random_parts(random, values + cut, count - cut);
    if (g_rand_boolean(random)) {
        g_autoptr(GBytes) bytes = encode(&rest);
        Reader in = reader_over(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
        exact_sum_decode(&rest, &in);
        assert_true(reader_finished(&in));
    }
    exact_sum_merge(&sum, &rest);
    return sum;
}

TEST(any_order_and_split_give_the_same_bytes) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    uint64_t values[MOST_VALUES];
    for (int round = 0; round < 300; round++) {
        size_t count = random_values(random, values);
        ExactSum whole = {};
        exact_sum_add(&whole, values, count);
        shuffle(random, values, count);
        ExactSum parts = sum_in_random_parts(random, values, count);
        g_autoptr(GBytes) expected = encode(&whole);
        g_autoptr(GBytes) found = encode(&parts);
        assert_true(g_bytes_equal(found, expected));
    }
}

TEST(the_least_double_survives_the_greatest) {
    ExactSum sum = {};
    add(&sum, DBL_MAX);
    add(&sum, -DBL_TRUE_MIN);
    add(&sum, -DBL_MAX);
    assert_near(exact_sum_over(&sum, 1), -DBL_TRUE_MIN, 0);
    assert_false(exact_sum_is_zero(&sum));
    add(&sum, DBL_TRUE_MIN);
    assert_true(exact_sum_is_zero(&sum));
}

/* The second value is the one that loads a single digit most. */
TEST(there_is_room_for_2_to_the_62_addends) {
    const double values[] = {DBL_MAX, -0x1.fffffffffffffp+1};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        ExactSum sum = {};
        add(&sum, values[i]);
        for (int doubling = 0; doubling < 62; doubling++) {
            ExactSum twin = sum;
            exact_sum_merge(&sum, &twin);
        }
        assert_near(exact_sum_over(&sum, 0x1p62), values[i], 0);
    }
}

TEST(an_addend_that_is_not_finite_is_never_forgotten) {
    const double values[] = {INFINITY, -INFINITY, NAN};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        ExactSum part = {};
        add(&part, values[i]);
        add(&part, -values[i]);
        ExactSum sum = {};
        exact_sum_merge(&sum, &part);
        assert_false(exact_sum_is_zero(&sum));
        assert_true(isnan(exact_sum_over(&sum, 1)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_and_means_agree_with_mpfr),
        cmocka_unit_test(any_order_and_split_give_the_same_bytes),
        cmocka_unit_test(the_least_double_survives_the_greatest),
        cmocka_unit_test(there_is_room_for_2_to_the_62_addends),
        cmocka_unit_test(an_addend_that_is_not_finite_is_never_forgotten),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
