/* Pivots and estimates together, on tallies filled as a program fills them. */
#include "tally/estimate.h"

#include "tests/tally/summing.h"
#include "tests/unit.h"

static Output piloted(Output output, const double *values, size_t count) {
    g_auto(Glimpse) glimpse = glimpse_of(values, count);
    pivot_choose(&output, &glimpse);
    return output;
}

static Estimate estimate_in(Layout layout, Output output, const double *values, size_t count) {
    layout.outputs = &output;
    layout.output_count = 1;
    g_autoptr(Tally) tally = tally_of(&layout, values, count);
    return estimate_output((Reading){&layout, tally}, &output);
}

static Estimate estimate_of(Output output, const double *values, size_t count) {
    return estimate_in((Layout){.replicates = 1}, output, values, count);
}

static Interval interval_of(Estimate estimate, double yes_value) {
    return estimate_interval(&estimate, &(Output){.yes_value = yes_value}, 0.95);
}

static Estimate self_piloted(const double *values, size_t count) {
    return estimate_of(piloted(unbounded, values, count), values, count);
}

static Estimate yes_no(double yes_value, uint64_t hits, uint64_t count) {
    Output output = {.yes_no = true, .random = true, .yes_value = yes_value};
    Layout layout = {.outputs = &output, .output_count = 1, .replicates = 1};
    g_autoptr(Tally) tally = tally_for(&layout);
    add_count(tally, BANK_SAMPLES, 0, count);
    add_count(tally, BANK_HITS, 0, hits);
    return estimate_output((Reading){&layout, tally}, &output);
}

static void assert_no_error_bar(Estimate estimate, Doubt doubt) {
    assert_int_equal(estimate.doubt, doubt);
    assert_true(isnan(estimate.standard_error));
    assert_true(isnan(interval_of(estimate, 1).low) && isnan(interval_of(estimate, 1).high));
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
        assert_near(interval_of(estimate, 1).high, at + 9.572411 * unit, 1e-3 * unit);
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
    assert_near(interval_of(exact, 1).low, 0.2345, 0);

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
    assert_near(interval_of(counted, -4).low, -4 * 0.853367, 1e-5);
    assert_near(interval_of(counted, -4).high, -4 * 0.052745, 1e-5);
}

TEST(no_hits_is_not_zero_error) {
    Estimate none = yes_no(1, 0, 1000000);
    assert_near(none.max, 0, 0);
    assert_near(none.standard_error, 1e-6, 0);
    assert_near(interval_of(none, 1).high, 3.6889e-6, 1e-10);
    assert_near(yes_no(4, 10, 10).min, 4, 0);
}

TEST(few_hits_are_in_doubt) {
    assert_int_equal(yes_no(1, 99, 1000000).doubt, DOUBT_FEW_HITS);
    assert_int_equal(yes_no(1, 1000000 - 99, 1000000).doubt, DOUBT_FEW_HITS);
    assert_int_equal(yes_no(1, 100, 1000000).doubt, DOUBT_NONE);
    assert_int_equal(yes_no(1, 50, 100).doubt, DOUBT_NONE);
}

TEST(the_reach_just_covers_the_reported_interval) {
    const double levels[] = {0.5, 0.95, 0.999, 0.999999999};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        for (uint64_t hits = ENOUGH_MOVED; hits < UINT64_C(1) << 40; hits *= 7) {
            for (uint64_t count = 2 * hits; count < UINT64_C(1) << 50; count *= 31) {
                Output output = {.yes_value = -2};
                Estimate estimate = yes_no(-2, hits, count);
                Interval interval = estimate_interval(&estimate, &output, levels[i]);
                double critical = interval_critical_value(levels[i], estimate.degrees);
                double ratio = estimate_reach(&estimate, &output, critical) /
                               (interval.high / 2 - interval.low / 2);
                assert_true(ratio >= 1);
                assert_true(levels[i] != 0.95 || ratio < 1.1);
            }
        }
    }
}

TEST(the_critical_value_is_never_below_students) {
    for (uint64_t degrees = 1; degrees < UINT32_MAX; degrees += 1 + degrees / 3) {
        double student = interval_student(0, 1, degrees + 1, 0.95).high;
        double critical = interval_critical_value(0.95, degrees);
        assert_true(critical >= student * (1 - 1e-9));
        assert_true(degrees < 30 || critical < student * 1.003);
    }
}

TEST(replicates_give_the_error_of_their_means) {
    Layout layout = {.design = DESIGN_REPLICATED, .replicates = 3};
    Output output = piloted(unbounded, VALUES(0, 100));
    Estimate estimate = estimate_in(layout, output, VALUES(0, 2, 10, 100, 102, 100));
    Estimate of_means = self_piloted(VALUES(50, 52, 55));
    assert_near(estimate.mean, of_means.mean, 1e-13);
    assert_near(estimate.standard_error, of_means.standard_error, 1e-13);
    /* They lean upwards, so only that side is longer than Student's. */
    assert_near(interval_of(estimate, 1).low, interval_of(of_means, 1).low, 1e-12);
    assert_near(interval_of(estimate, 1).high, interval_of(of_means, 1).high + 1.271, 1e-3);

    layout.draw_bias = 1e-3;
    Estimate biased = estimate_in(layout, output, VALUES(0, 2, 10, 100, 102, 100));
    assert_near(biased.standard_error - estimate.standard_error, 1e-3 * estimate.sd, 1e-13);
}

TEST(replicates_that_agree_still_have_an_error) {
    Layout layout = {.design = DESIGN_REPLICATED, .replicates = 2};
    Output output = piloted(unbounded, VALUES(0, 8));
    assert_near(estimate_in(layout, output, VALUES(0, 0, 8, 8)).standard_error, 2, 0);
    layout.replicates = 1;
    assert_no_error_bar(estimate_in(layout, output, VALUES(0, 0, 8, 8)), DOUBT_ONE_REPLICATE);
}

TEST(a_grid_has_no_error_bar_and_no_doubt) {
    Layout layout = {.design = DESIGN_GRID, .replicates = 1};
    Estimate estimate = estimate_in(layout, piloted(unbounded, VALUES(1)), VALUES(1, 2, 3));
    assert_near(estimate.sd, 1, 1e-15);
    assert_no_error_bar(estimate, DOUBT_NONE);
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
        cmocka_unit_test(few_hits_are_in_doubt),
        cmocka_unit_test(the_reach_just_covers_the_reported_interval),
        cmocka_unit_test(the_critical_value_is_never_below_students),
        cmocka_unit_test(replicates_give_the_error_of_their_means),
        cmocka_unit_test(replicates_that_agree_still_have_an_error),
        cmocka_unit_test(a_grid_has_no_error_bar_and_no_doubt),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
