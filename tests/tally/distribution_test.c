/* Bins fitted to a pilot, held against the sorted samples themselves. */
#include "tally/distribution.h"

#include <gsl/gsl_randist.h>

#include "tests/tally/summing.h"
#include "tests/unit.h"

enum { SAMPLES = 200000, PILOT = 1024 };

#define CRITICAL 1.96

static const double levels[] = {0.0005, 0.01, 0.025, 0.2, 0.499, 0.5, 0.75, 0.975, 0.9995};

typedef double (*Draw)(const gsl_rng *random);

typedef struct {
    double *sorted;
    Distribution *distribution;
} Trial;

static void trial_clear(Trial *trial) {
    g_free(trial->sorted);
    distribution_free(trial->distribution);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static Trial trial_of(Draw draw, Output output) {
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    double *values = g_new(double, SAMPLES);
    for (size_t i = 0; i < SAMPLES; i++) {
        values[i] = draw(random);
    }
    gsl_rng_free(random);

    g_auto(Glimpse) glimpse = glimpse_of(values, PILOT);
    pivot_choose(&output, &glimpse);
    g_autofree Binning *binning = zoning_choose(&output, &glimpse, 1);
    output.binning = binning;
    Layout layout = {.outputs = &output, .output_count = 1, .replicates = 1};
    g_autoptr(Tally) tally = tally_of(&layout, values, SAMPLES);
    Reading reading = {&layout, tally};
    Estimate estimate = estimate_output(reading, &output);
    qsort(values, SAMPLES, sizeof *values, ascending);
    return (Trial){values, distribution_read(reading, &output, &estimate)};
}

static double normal(const gsl_rng *random) {
    return gsl_ran_ugaussian(random);
}

static double far_normal(const gsl_rng *random) {
    return 1e9 + 1e-3 * normal(random);
}

static double tiny_normal(const gsl_rng *random) {
    return 1e-250 * normal(random);
}

static double chi_square(const gsl_rng *random) {
    return pow(normal(random), 2);
}

static double wide_lognormal(const gsl_rng *random) {
    return -exp(10 * normal(random));
}

static double cauchy(const gsl_rng *random) {
    return gsl_ran_cauchy(random, 1);
}

static double far_modes(const gsl_rng *random) {
    return normal(random) + 1e4 * gsl_ran_binomial(random, 0.3, 2);
}

static double payoff(const gsl_rng *random) {
    return fmax(normal(random), 0);
}

static double dead_band(const gsl_rng *random) {
    double z = normal(random);
    return z > 0.5 && z < 1 ? 0.7 : z;
}

static double rare_loss(const gsl_rng *random) {
    return fmax(normal(random) - 3.2, 0);
}

static double sample_at(const Trial *trial, double rank) {
    return trial->sorted[(size_t)CLAMP(ceil(rank) - 1, 0, SAMPLES - 1)];
}

static void check_level(const Trial *trial, double level) {
    double rank = level * SAMPLES;
    double sd = sqrt(rank * (1 - level));
    double quantile = distribution_quantile(trial->distribution, level);
    assert_true(quantile >= sample_at(trial, rank - sd / 5 - 1));
    assert_true(quantile <= sample_at(trial, rank + sd / 5 + 1));

    Interval interval = distribution_quantile_interval(trial->distribution, level, CRITICAL);
    assert_true(interval.low <= sample_at(trial, rank - 1.7 * sd));
    assert_true(interval.low >= sample_at(trial, rank - 2.3 * sd - 2));
    assert_true(interval.high >= sample_at(trial, rank + 1.7 * sd));
    assert_true(interval.high <= sample_at(trial, rank + 2.3 * sd + 2));
}

TEST(binning_error_is_well_under_sampling_error) {
    const Draw draws[] = {normal, far_normal, tiny_normal, chi_square, wide_lognormal,
                          cauchy, far_modes,  payoff,      dead_band,  rare_loss};
    for (size_t i = 0; i < G_N_ELEMENTS(draws); i++) {
        g_auto(Trial) trial = trial_of(draws[i], unbounded);
        for (size_t j = 0; j < G_N_ELEMENTS(levels); j++) {
            check_level(&trial, levels[j]);
        }
    }
}

static double few_events(const gsl_rng *random) {
    return gsl_ran_poisson(random, 3.7);
}

static double many_tenths(const gsl_rng *random) {
    return 0.1 * gsl_ran_poisson(random, 400);
}

static double rare_lumps(const gsl_rng *random) {
    return 12.5 * gsl_ran_poisson(random, 0.001);
}

TEST(quantiles_on_atoms_are_exact) {
    const Draw draws[] = {few_events, many_tenths, rare_lumps};
    for (size_t i = 0; i < G_N_ELEMENTS(draws); i++) {
        g_auto(Trial) trial = trial_of(draws[i], unbounded);
        for (size_t j = 0; j < G_N_ELEMENTS(levels); j++) {
            assert_near(distribution_quantile(trial.distribution, levels[j]),
                        sample_at(&trial, levels[j] * SAMPLES), 0);
        }
    }
}

static double large_count(const gsl_rng *random) {
    return round(1e7 + 1e5 * normal(random));
}

TEST(whole_numbers_in_wide_bins_stay_whole) {
    g_auto(Trial) trial = trial_of(large_count, unbounded);
    for (size_t j = 0; j < G_N_ELEMENTS(levels); j++) {
        double quantile = distribution_quantile(trial.distribution, levels[j]);
        assert_near(quantile, round(quantile), 0);
        check_level(&trial, levels[j]);
    }
}

static double capped(const gsl_rng *random) {
    return fmin(normal(random), 3.6);
}

TEST(a_cap_too_rare_for_the_pilot_is_an_atom) {
    g_auto(Trial) trial = trial_of(capped, (Output){.random = true, .least = -9, .greatest = 3.6});
    assert_near(distribution_quantile(trial.distribution, 0.9999), 3.6, 0);
}

TEST(tail_means_are_those_of_the_samples) {
    const Draw draws[] = {normal, chi_square, few_events, payoff};
    for (size_t i = 0; i < G_N_ELEMENTS(draws); i++) {
        g_auto(Trial) trial = trial_of(draws[i], unbounded);
        size_t tail = SAMPLES / 40;
        double lower = 0;
        double upper = 0;
        for (size_t k = 0; k < tail; k++) {
            lower += trial.sorted[k] / (double)tail;
            upper += trial.sorted[SAMPLES - 1 - k] / (double)tail;
        }
        assert_near(distribution_tail_mean(trial.distribution, 0.025), lower, 2e-4);
        assert_near(distribution_tail_mean(trial.distribution, 0.975), upper, 2e-4);
    }
}

TEST(the_shortest_interval_is_as_short_as_the_samples_allow) {
    const Draw draws[] = {normal, chi_square, few_events, payoff, wide_lognormal};
    for (size_t i = 0; i < G_N_ELEMENTS(draws); i++) {
        g_auto(Trial) trial = trial_of(draws[i], unbounded);
        size_t held = (size_t)SAMPLES / 10 * 9;
        double width = INFINITY;
        for (size_t k = 0; k + held <= SAMPLES; k++) {
            width = fmin(width, trial.sorted[k + held - 1] - trial.sorted[k]);
        }
        double level = 0;
        Interval shortest = distribution_shortest(trial.distribution, 0.9, &level);
        assert_near(shortest.high - shortest.low, width, width * 3e-3);
    }
}

TEST(a_level_with_too_few_samples_beyond_has_no_interval) {
    g_auto(Trial) trial = trial_of(normal, unbounded);
    assert_true(isnan(distribution_quantile_interval(trial.distribution, 1e-5, CRITICAL).low));
    assert_near(distribution_quantile(trial.distribution, 1e-12), trial.sorted[0], 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binning_error_is_well_under_sampling_error),
        cmocka_unit_test(quantiles_on_atoms_are_exact),
        cmocka_unit_test(whole_numbers_in_wide_bins_stay_whole),
        cmocka_unit_test(a_cap_too_rare_for_the_pilot_is_an_atom),
        cmocka_unit_test(tail_means_are_those_of_the_samples),
        cmocka_unit_test(the_shortest_interval_is_as_short_as_the_samples_allow),
        cmocka_unit_test(a_level_with_too_few_samples_beyond_has_no_interval),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
