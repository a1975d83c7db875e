/* Sobol points and grids, seen through replayed samples. */
#include "model/directions.h"
#include "tests/model/samples.h"
#include "tests/unit.h"

/* The first points that Joe and Kuo print for three dimensions, in sixteenths. */
TEST(directions_give_the_published_points) {
    static const unsigned published[][3] = {{8, 8, 8},  {12, 4, 4},  {4, 12, 12},
                                            {6, 6, 10}, {14, 14, 2}, {10, 2, 14},
                                            {2, 10, 6}, {3, 5, 15},  {11, 13, 7}};
    for (uint32_t dimension = 0; dimension < 3; dimension++) {
        uint64_t directions[SOBOL_DIGITS];
        sobol_directions(dimension, directions);
        uint64_t point = 0;
        for (unsigned n = 1; n <= G_N_ELEMENTS(published); n++) {
            point ^= directions[__builtin_ctz(n)];
            assert_int_equal(point, (uint64_t)published[n - 1][dimension] << 60);
        }
    }
}

TEST(every_direction_ends_at_its_own_digit) {
    for (uint32_t dimension = 0; dimension < SOBOL_DIMENSIONS; dimension++) {
        uint64_t directions[SOBOL_DIGITS];
        sobol_directions(dimension, directions);
        for (int k = 0; k < SOBOL_DIGITS; k++) {
            assert_int_equal(__builtin_ctzll(directions[k]), SOBOL_DIGITS - 1 - k);
        }
    }
}

enum { NET_BITS = 6, NET_POINTS = 1 << NET_BITS, NET_STREAM = 8, INPUTS = 20 };

/* Any aligned run of one replicate's points, however far out. */
static void check_net(Arithmetic arithmetic, uint32_t replicates, uint64_t first_point) {
    g_autoptr(Model) model = must_compile(
        (ModelSpec){"u[20] ~ uniform(0, 1); output y = sum(u)", .arithmetic = arithmetic,
                    .sampler = SAMPLER_SOBOL, .replicates = replicates});
    model_set_lengths(model, NET_STREAM, 0);
    uint64_t strata[INPUTS] = {};
    uint64_t boxes[NET_BITS + 1] = {};
    for (uint64_t point = first_point; point < first_point + NET_POINTS; point++) {
        uint64_t stream = point / NET_STREAM * replicates + replicates - 1;
        g_autoptr(Replay) replay = must_replay(model, 7, stream * NET_STREAM + point % NET_STREAM);
        const double *u = value_named(replay, "u")->values;
        for (int i = 0; i < INPUTS; i++) {
            assert_true(u[i] > 0 && u[i] < 1);
            strata[i] |= UINT64_C(1) << (int)(u[i] * NET_POINTS);
        }
        for (int across = 0; across <= NET_BITS; across++) {
            int box = (int)ldexp(u[1], NET_BITS - across) << across | (int)ldexp(u[0], across);
            boxes[across] |= UINT64_C(1) << box;
        }
    }
    for (int i = 0; i < INPUTS; i++) {
        assert_int_equal(strata[i], UINT64_MAX);
        assert_int_equal(boxes[i % (NET_BITS + 1)], UINT64_MAX);
    }
}

TEST(scrambled_points_are_still_a_net) {
    for (Arithmetic arithmetic = ARITHMETIC_MIXED; arithmetic <= ARITHMETIC_FIXED; arithmetic++) {
        check_net(arithmetic, 32, 0);
        check_net(arithmetic, 1, UINT64_C(1) << 33);
        check_net(arithmetic, 12, (UINT64_C(1) << 57) + UINT64_C(5) * NET_POINTS);
    }
}

static double replicate_mean(Model *model, uint64_t replicate) {
    double total = 0;
    for (uint64_t point = 0; point < NET_POINTS; point++) {
        g_autoptr(Replay) replay = must_replay(model, 1, replicate * NET_POINTS + point);
        total += value_named(replay, "y")->values[0];
    }
    return total / NET_POINTS;
}

/* Under nested scrambling each point is uniform in its stratum, and independent of the others. The
   mean of n is then near normal with variance 1 / (12 n^3); a mere shift gives 1 / (12 n^2). */
TEST(scrambling_has_the_variance_of_owens) {
    enum { REPLICATES = 400 };
    for (Arithmetic arithmetic = ARITHMETIC_MIXED; arithmetic <= ARITHMETIC_F64; arithmetic++) {
        g_autoptr(Model) model =
            must_compile((ModelSpec){"u ~ uniform(0, 1); output y = u", .arithmetic = arithmetic,
                                     .sampler = SAMPLER_SOBOL, .replicates = REPLICATES});
        model_set_lengths(model, NET_POINTS, 0);
        double squares = 0;
        double fourths = 0;
        for (uint64_t replicate = 0; replicate < REPLICATES; replicate++) {
            double score = (replicate_mean(model, replicate) - 0.5) * sqrt(12 * pow(NET_POINTS, 3));
            squares += pow(score, 2) / REPLICATES;
            fourths += pow(score, 4) / REPLICATES;
        }
        print_message("variance %.2f, fourth moment %.2f\n", squares, fourths);
        assert_near(squares, 1, 0.3);
        assert_near(fourths, 3, 2);
    }
}

static void assert_warns(const char *source, const char *warning) {
    ModelSpec spec = {source, .arithmetic = ARITHMETIC_F64, .sampler = SAMPLER_SOBOL,
                      .replicates = 1};
    g_autoptr(Model) model = must_compile(spec);
    assert_contains(model_warnings(model)[0], warning);
    g_autofree Estimate *estimates = estimates_of(spec, 4096);
    assert_near(estimates[0].mean, 0, 4 * estimates[0].sd / 64);
    assert_near(estimates[0].sd, 1, 0.1);
}

TEST(other_draws_are_pseudo_random_and_say_so) {
    assert_warns("z[4000] ~ normal(0, 1); output y = (z[1] + z[3667] + z[3668] + z[4000]) / 2",
                 "past the first 3667");
    assert_warns("z = 9; while abs(z) > 8 { z ~ normal(0, 1) }; output z", "random length");
}

TEST(a_grid_takes_each_midpoint_once) {
    const uint32_t sizes[] = {3, 5, 2};
    g_autoptr(Model) model = must_compile((ModelSpec){
        "u[2] ~ uniform(0, 1); t ~ exponential(rate=1); output y = t", .arithmetic = ARITHMETIC_F64,
        .sampler = SAMPLER_GRID, .grid = sizes, .grid_count = 3});
    assert_int_equal(model_grid_points(model), 30);
    for (unsigned n = 0; n < 30; n++) {
        g_autoptr(Replay) replay = must_replay(model, n, n);
        unsigned row = n / 3 % 5;
        assert_true(value_named(replay, "u")->values[0] == (n % 3 + 0.5) / 3);
        assert_true(value_named(replay, "u")->values[1] == (row + 0.5) / 5);
        assert_near(value_named(replay, "t")->values[0], -log(n < 15 ? 0.75 : 0.25), 1e-15);
    }
}

static uint64_t grid_points_for(const char *source, uint64_t budget, const char *refusal) {
    g_auto(Diagnostic) diagnostic = {};
    ModelSpec spec = {source, .sampler = SAMPLER_GRID, .grid_budget = budget};
    g_autoptr(Model) model = model_compile(&spec, &diagnostic);
    if (refusal) {
        assert_contains(diagnostic.message, refusal);
    }
    return model ? model_grid_points(model) : 0;
}

TEST(a_budget_is_rounded_down_to_a_whole_grid) {
    assert_int_equal(grid_points_for("u[3] ~ uniform(0, 1); output u", 1000000, nullptr), 1000000);
    assert_int_equal(grid_points_for("u[3] ~ uniform(0, 1); output u", 999999, nullptr), 970299);
    grid_points_for("u[30] ~ uniform(0, 1); output u", 1000000, "even two");
    grid_points_for("u = 0; while u < 0.5 { u ~ uniform(0, 1) }; output u", 100, "random length");
    grid_points_for("output y = 1", 100, "none");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(directions_give_the_published_points),
        cmocka_unit_test(every_direction_ends_at_its_own_digit),
        cmocka_unit_test(scrambled_points_are_still_a_net),
        cmocka_unit_test(scrambling_has_the_variance_of_owens),
        cmocka_unit_test(other_draws_are_pseudo_random_and_say_so),
        cmocka_unit_test(a_grid_takes_each_midpoint_once),
        cmocka_unit_test(a_budget_is_rounded_down_to_a_whole_grid),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
