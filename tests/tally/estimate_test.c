/* Pivots and estimates together, on tallies filled as a program fills them. */
#include "tally/estimate.h"

#include "base/bits.h"
#include "tally/pivot.h"
#include "tests/unit.h"

#define VALUES(...) (double[]){__VA_ARGS__}, G_N_ELEMENTS(((double[]){__VA_ARGS__}))

static const Bank banks[BANK_COUNT] = {
    [BANK_SAMPLES] = {CELL_COUNT, 1}, [BANK_INVALID] = {CELL_COUNT, 1},
    [BANK_HITS] = {CELL_COUNT, 1},    [BANK_MOVED] = {CELL_COUNT, 1},
    [BANK_SUM] = {CELL_SUM, 1},       [BANK_SQUARES] = {CELL_SUM, 1},
    [BANK_MIN] = {CELL_MIN, 1},       [BANK_MAX] = {CELL_MAX, 1},
};

static const Output unbounded = {.random = true, .least = -INFINITY, .greatest = INFINITY};

static void add_count(Tally *tally, uint32_t bank, uint64_t count) {
    tally_add(tally, bank, 0, &count, 1);
}

static void add_double(Tally *tally, uint32_t bank, uint32_t cell, double value) {
    tally_add(tally, bank, cell, &(uint64_t){bits_of_double(value)}, 1);
}

static Output piloted(Output output, const double *values, size_t count) {
    g_autoptr(Tally) pilot = tally_new(&(Bank){CELL_MAX, (uint32_t)count}, 1);
    for (uint32_t i = 0; i < count; i++) {
        add_double(pilot, BANK_PILOT, i, values[i]);
    }
    pivot_choose(&output, pilot, (uint32_t)count);
    return output;
}

/* A NaN stands for an invalid sample. */
static Estimate estimate_of(Output output, const double *values, size_t count) {
    g_autoptr(Tally) tally = tally_new(banks, BANK_COUNT);
    add_count(tally, BANK_SAMPLES, count);
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i])) {
            add_count(tally, BANK_INVALID, 1);
            continue;
        }
        double deviation = ldexp(values[i] - output.pivot, -output.scale);
        add_count(tally, BANK_MOVED, values[i] != output.pivot);
        add_double(tally, BANK_SUM, 0, deviation);
        add_double(tally, BANK_SQUARES, 0, deviation * deviation);
        add_double(tally, BANK_MIN, 0, values[i]);
        add_double(tally, BANK_MAX, 0, values[i]);
    }
    return estimate_output(&output, tally, 0.95);
}

static Estimate self_piloted(const double *values, size_t count) {
    return estimate_of(piloted(unbounded, values, count), values, count);
}

static Estimate yes_no(double yes_value, uint64_t hits, uint64_t count) {
    g_autoptr(Tally) tally = tally_new(banks, BANK_COUNT);
    add_count(tally, BANK_SAMPLES, count);
    add_count(tally, BANK_HITS, hits);
    Output output = {.yes_no = true, .random = true, .yes_value = yes_value};
    return estimate_output(&output, tally, 0.95);
}

static void assert_no_error_bar(Estimate estimate, Doubt doubt) {
    assert_int_equal(estimate.doubt, doubt);
    assert_true(isnan(estimate.standard_error));
    assert_true(isnan(estimate.interval.low) && isnan(estimate.interval.high));
}

TEST(the_pivot_is_the_median_of_the_valid_samples) {
    Output output = piloted(unbounded, VALUES(9, NAN, -1000, 3, NAN, NAN, 4, 2));
    assert_near(output.pivot, 3, 0);
    assert_int_equal(output.scale, 9);
}

TEST(with_no_valid_sample_the_pivot_is_within_the_bounds) {
    Output bounded = {.random = true, .least = 1e12, .greatest = 1e12 + 16};
    Estimate estimate = estimate_of(piloted(bounded, VALUES(NAN)), VALUES(1e12 + 1, 1e12 + 3));
    assert_near(estimate.sd, sqrt(2), 1e-15);
}

TEST(figures_hold_at_any_size_and_offset) {
    const double shapes[][2] = {{0, 1}, {1e12, 1}, {0, 1e300}, {0, 1e-300}, {0, 0x1p-1040}};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        double at = shapes[i][0];
        double unit = shapes[i][1];
        Estimate estimate = self_piloted(VALUES(at + unit, at + 2 * unit, NAN, at + 6 * unit));
        assert_int_equal(estimate.doubt, DOUBT_NONE);
        assert_int_equal(estimate.count, 3);
        assert_near(estimate.mean, at + 3 * unit, 1e-10 * unit);
        assert_near(estimate.sd, sqrt(7) * unit, 1e-10 * unit);
        assert_near(estimate.standard_error, sqrt(7.0 / 3) * unit, 1e-10 * unit);
        assert_near(estimate.interval.high, at + 9.572411 * unit, 1e-3 * unit);
        assert_near(estimate.min, at + unit, 0);
        assert_near(estimate.max, at + 6 * unit, 0);
    }
}

TEST(spread_that_the_pilot_missed_is_kept_under_tight_or_loose_bounds) {
    const double cases[][2] = {
        {1e-200, 1e-199}, {1e200, 1e201}, {1, 1e200}, {1, 1e308}, {1, INFINITY}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = cases[i][0];
        Output output = piloted((Output){.random = true, .greatest = cases[i][1]}, VALUES(0, 0));
        Estimate estimate = estimate_of(output, VALUES(0, 0, 0, value));
        assert_near(estimate.sd, value / 2, 1e-15 * value);
        assert_int_equal(estimate.doubt, DOUBT_FEW_MOVED);
    }
}

TEST(sums_that_cannot_hold_the_spread_give_no_error_bar) {
    Output output = piloted(unbounded, VALUES(0));
    Estimate overflowed = estimate_of(output, VALUES(0, 1e200));
    assert_no_error_bar(overflowed, DOUBT_OUT_OF_RANGE);
    assert_near(overflowed.mean, 5e199, 0);
    assert_no_error_bar(estimate_of(output, VALUES(0, 1e-200)), DOUBT_OUT_OF_RANGE);
    assert_no_error_bar(estimate_of(output, VALUES(1e12, 1e12 + 1)), DOUBT_OUT_OF_RANGE);
    assert_true(isnan(self_piloted(VALUES(-1.5e308, -1e308, 1e308)).mean));
}

TEST(only_a_constant_has_no_error) {
    Output constant = {.least = 0.2345, .greatest = 0.2345};
    Estimate exact = estimate_of(constant, VALUES(0.2345, 0.2345, 0.2345));
    assert_int_equal(exact.doubt, DOUBT_NONE);
    assert_near(exact.mean, 0.2345, 0);
    assert_near(exact.sd, 0, 0);
    assert_near(exact.interval.low, 0.2345, 0);

    Estimate quiet = self_piloted(VALUES(0.2345, 0.2345, 0.2345));
    assert_near(quiet.mean, 0.2345, 0);
    assert_no_error_bar(quiet, DOUBT_NO_SPREAD);
}

TEST(too_few_samples_give_no_error_bar) {
    assert_near(self_piloted(VALUES(5)).mean, 5, 0);
    assert_no_error_bar(self_piloted(VALUES(5)), DOUBT_ONE_SAMPLE);
    assert_no_error_bar(yes_no(1, 1, 1), DOUBT_ONE_SAMPLE);
    assert_true(isnan(self_piloted(VALUES(NAN, NAN)).mean));
    assert_no_error_bar(self_piloted(VALUES(NAN, NAN)), DOUBT_NO_SAMPLES);
}

TEST(a_count_of_hits_agrees_with_the_sums) {
    Estimate counted = yes_no(-4, 2, 5);
    Estimate summed = self_piloted(VALUES(-4, -4, 0, 0, 0));
    assert_near(counted.mean, summed.mean, 1e-15);
    assert_near(counted.sd, summed.sd, 1e-15);
    assert_near(counted.standard_error, summed.standard_error, 1e-15);
    assert_near(counted.min, -4, 0);
    assert_near(counted.max, 0, 0);
    assert_near(counted.interval.low, -4 * 0.853367, 1e-5);
    assert_near(counted.interval.high, -4 * 0.052745, 1e-5);
}

TEST(no_hits_is_not_zero_error) {
    Estimate none = yes_no(1, 0, 1000000);
    assert_near(none.max, 0, 0);
    assert_near(none.standard_error, 1e-6, 0);
    assert_near(none.interval.high, 3.6889e-6, 1e-10);
    assert_near(yes_no(4, 10, 10).min, 4, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pivot_is_the_median_of_the_valid_samples),
        cmocka_unit_test(with_no_valid_sample_the_pivot_is_within_the_bounds),
        cmocka_unit_test(figures_hold_at_any_size_and_offset),
        cmocka_unit_test(spread_that_the_pilot_missed_is_kept_under_tight_or_loose_bounds),
        cmocka_unit_test(sums_that_cannot_hold_the_spread_give_no_error_bar),
        cmocka_unit_test(only_a_constant_has_no_error),
        cmocka_unit_test(too_few_samples_give_no_error_bar),
        cmocka_unit_test(a_count_of_hits_agrees_with_the_sums),
        cmocka_unit_test(no_hits_is_not_zero_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
