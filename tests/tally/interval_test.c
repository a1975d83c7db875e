#include "tally/interval.h"

#include <gsl/gsl_cdf.h>
#include <mpfr.h>

#include "tests/unit.h"

enum { BITS = 200 };

#define MOST_TRIALS (UINT64_C(1) << 62)

static const double levels[] = {0.01, 0.6827, 0.95, 0.999999999};

/* The chance of at most `hits`, or of at least that many, straight from the definition. */
static double binomial_tail(uint64_t hits, uint64_t trials, double p, bool at_most) {
    MPFR_DECL_INIT(odds, BITS);
    MPFR_DECL_INIT(term, BITS);
    MPFR_DECL_INIT(total, BITS);
    mpfr_set_d(odds, p, MPFR_RNDN);
    mpfr_ui_sub(term, 1, odds, MPFR_RNDN);
    mpfr_div(odds, odds, term, MPFR_RNDN);
    mpfr_pow_ui(term, term, trials, MPFR_RNDN);
    mpfr_set_zero(total, 1);
    for (uint64_t k = 0; k < hits + at_most; k++) {
        mpfr_add(total, total, term, MPFR_RNDN);
        mpfr_mul(term, term, odds, MPFR_RNDN);
        mpfr_mul_ui(term, term, trials - k, MPFR_RNDN);
        mpfr_div_ui(term, term, k + 1, MPFR_RNDN);
    }
    if (!at_most) {
        mpfr_ui_sub(total, 1, total, MPFR_RNDN);
    }
    return mpfr_get_d(total, MPFR_RNDN);
}

/* Each true limit lies within 1e-5 of the interval's width from the one given. */
static void check_limits(uint64_t hits, uint64_t trials, double confidence) {
    Interval found = interval_binomial(hits, trials, confidence);
    double tail = (1 - confidence) / 2;
    double slack = 1e-5 * (found.high - found.low);
    assert_true(binomial_tail(hits, trials, found.high - slack, true) > tail);
    if (found.high + slack < 1) {
        assert_true(binomial_tail(hits, trials, found.high + slack, true) < tail);
    }
    assert_true(binomial_tail(hits, trials, found.low + slack, false) > tail);
    if (found.low - slack > 0) {
        assert_true(binomial_tail(hits, trials, found.low - slack, false) < tail);
    }
}

TEST(binomial_limits_have_the_stated_tails) {
    const uint64_t hit_counts[] = {0, 1, 2, 7, 100, 4094, 4095, 4096, 20000};
    const uint64_t miss_counts[] = {1, 3, 4095, 4096, 1000000, 100000000000, MOST_TRIALS - 20000};
    for (size_t i = 0; i < G_N_ELEMENTS(hit_counts); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(miss_counts); j++) {
            for (size_t k = 0; k < G_N_ELEMENTS(levels); k++) {
                check_limits(hit_counts[i], hit_counts[i] + miss_counts[j], levels[k]);
            }
        }
    }
}

TEST(no_hits_and_no_misses_have_closed_forms) {
    for (uint64_t trials = 1; trials <= MOST_TRIALS; trials *= 2) {
        double limit = -expm1(log(0.025) / (double)trials);
        Interval none = interval_binomial(0, trials, 0.95);
        assert_near(none.low, 0, 0);
        assert_near(none.high, limit, 1e-12 * limit);
        Interval all = interval_binomial(trials, trials, 0.95);
        assert_near(all.low, 1 - limit, 1e-14);
        assert_true(all.low < 1);
        assert_near(all.high, 1, 0);
    }
}

TEST(huge_counts_reach_the_normal_interval) {
    for (uint64_t trials = UINT64_C(1) << 40; trials <= MOST_TRIALS; trials *= 2) {
        double reach = 1.959963984540054 * sqrt(0.25 * 0.75 / (double)trials);
        Interval found = interval_binomial(trials / 4, trials, 0.95);
        assert_near(found.low, 0.25 - reach, 1e-5 * reach);
        assert_near(found.high, 0.25 + reach, 1e-5 * reach);
    }
}

TEST(student_factors_are_the_tabulated_ones) {
    assert_near(interval_student(10, 2, 2, 0.95).low, 10 - 2 * 12.706205, 1e-5);
    assert_near(interval_student(0, 1, 7, 0.95).high, 2.446912, 1e-6);
    assert_near(interval_student(0, 1, 31, 0.99).high, 2.749996, 1e-6);
}

TEST(student_factors_approach_the_normal_at_every_size) {
    for (size_t k = 0; k < G_N_ELEMENTS(levels); k++) {
        double z = gsl_cdf_ugaussian_Qinv((1 - levels[k]) / 2);
        for (uint64_t count = 100000; count <= MOST_TRIALS; count += count / 3) {
            double expected = z + z * (z * z + 1) / (4 * (double)(count - 1));
            assert_near(interval_student(0, 1, count, levels[k]).high, expected, 1e-7 * z);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binomial_limits_have_the_stated_tails),
        cmocka_unit_test(no_hits_and_no_misses_have_closed_forms),
        cmocka_unit_test(huge_counts_reach_the_normal_interval),
        cmocka_unit_test(student_factors_are_the_tabulated_ones),
        cmocka_unit_test(student_factors_approach_the_normal_at_every_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
