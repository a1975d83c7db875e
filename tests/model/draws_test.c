/* The bias of the `mixed` draws. Each is compared with the exact transform of the same bits, which
   takes the sampling error out. The long run gives each half of the word all 2^32 values; the quick
   one takes every 509th. */
#include "tests/model/samples.h"
#include "tests/unit.h"

static const double allowed_bias = 3e-8;

static Estimate *over_inputs(const char *body) {
    unsigned stride = long_tests() ? 1 : 509;
    g_autofree char *source =
        g_strdup_printf("high = i32(sample_number() * %u); low = high * 0x9e3779b1\n"
                        "word = (i64(high) << 32) | (i64(low) & 0xffffffff)\n"
                        "spare = [side_word(word, [0x0, 0x1]), side_word(word, [0x0, 0x2])]\n%s",
                        stride, body);
    return estimates_of((ModelSpec){source, .low_level = true}, (UINT64_C(1) << 32) / stride);
}

static double worst_mean(const char *what, const Estimate *estimates, size_t count) {
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(isfinite(estimates[i].mean));
        worst = fmax(worst, fabs(estimates[i].mean));
    }
    print_message("%s: bias %.2g\n", what, worst);
    return worst;
}

static void assert_within(Estimate error, double allowed) {
    assert_near(error.min, 0, allowed);
    assert_near(error.max, 0, allowed);
}

/* A step that is smooth over 0.05 shows the CDF's bias with far fewer samples than a sharp one. */
TEST(normals_have_no_bias_that_shows) {
    g_autofree Estimate *errors = over_inputs(
        "v = (f64(high) + f64(xor(low, i32(spare[1])) | 1) * 0x1p-32) * 0x1p-32\n"
        "radius = sqrt(-2 * (v < 0 ? log1p(v) : log(v))) * ((low & 1) == 1 ? -1 : 1)\n"
        "angle = f64((low & -4) | 2) * 0x1p-31 * pi / 4\n"
        "exact = radius * ((low & 2) == 2 ? [sin(angle), cos(angle)] : [cos(angle), sin(angle)])\n"
        "z = mixed_normals(word, spare)\n"
        "fn step(x) = 0.5 * x / sqrt(x * x + 0.0025)\n"
        "edges = [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, -1]\n"
        "output first = z - exact\n"
        "output second = z^2 - exact^2\n"
        "output third = z^3 - exact^3\n"
        "output fourth = (z^4 - exact^4) / 3\n"
        "output product = z[1] * z[2] - exact[1] * exact[2]\n"
        "output smooth_cdf = step(z[1] - edges) - step(exact[1] - edges)\n"
        "output cdf = (z[2] < edges) - (exact[2] < edges)\n"
        "output each = z / exact - 1");
    assert_true(worst_mean("moments", errors, 9) < allowed_bias);
    assert_true(worst_mean("smoothed CDF", errors + 9, 10) < allowed_bias);
    if (long_tests()) {
        assert_true(worst_mean("CDF", errors + 19, 10) < allowed_bias);
    }
    assert_within(errors[29], 5e-7);
    assert_within(errors[30], 5e-7);
}

/* A relative error of r in every value moves the CDF by under r / e, and the mean by under r. */
TEST(exponentials_and_uniforms_are_each_close_to_exact) {
    g_autofree Estimate *errors = over_inputs(
        "output exponential = mixed_exponentials(word, spare)[1] / f64_exponential(word) - 1\n"
        "fn leading(half) = (f64(half & 0xffffffff) + 0.5) * 0x1p-32\n"
        "halves = [xor(word, spare[1]), xor(rotl(word, 32), spare[2])] >> 20\n"
        "output uniforms = mixed_uniforms(word, spare) - leading(halves)");
    assert_within(errors[0], allowed_bias / 4);
    assert_within(errors[1], 0x1p-33);
    assert_within(errors[2], 0x1p-33);
}

TEST(fine_uniforms_are_close_to_exact_and_keep_their_leading_bits) {
    g_autofree Estimate *errors = over_inputs(
        "words = [word, other_word(word, spare)]\n"
        "output each = mixed_fine_uniforms(word, spare) - f64_fine_uniform(words)\n"
        "output leading = f64(leading_bits(mixed_fine_uniforms(word, spare)) -\n"
        "                     leading_bits_of_fine_uniforms(word, spare))\n"
        "output fullest = f64(leading_bits(mixed_fine_uniform(word | LOW_HALF)) - (high >> 1))");
    assert_within(errors[0], 0x1p-52);
    assert_within(errors[1], 0x1p-52);
    for (int i = 2; i < 5; i++) {
        assert_within(errors[i], 0);
    }
}

/* Squaring again and again sends many shares into the far tail. */
TEST(counts_from_leading_bits_are_those_of_the_whole_draw) {
    g_autofree Estimate *errors = estimates_of(
        (ModelSpec){"fn miss(weights, u) {\n"
                    "    tails = tails_of(weights)\n"
                    "    exact = last_at_most(tails, len(weights), u * tails[len(tails)])\n"
                    "    return f64(place_of_share(tails, u)) - f64(exact)\n"
                    "}\n"
                    "fn misses(u) = [miss([0, 1, 0, 0, 1, 1e-12, 2, 0], u),\n"
                    "                miss(count_weights([10, 1, 0], 0, 50), u),\n"
                    "                miss(count_weights([3 / 7, 100, -1], 0, 75), u),\n"
                    "                quick_trials_until(u, 0.01) - trials_until(u, 0.01),\n"
                    "                quick_trials_until(u, 63.5) - trials_until(u, 63.5)]\n"
                    "u = fine_uniform(); tail = (u * u) * (u * u)\n"
                    "output plain = misses(u)\n"
                    "output low = misses(tail)\n"
                    "output high = misses(min(1 - tail, BELOW_ONE))",
                    .low_level = true},
        long_tests() ? 2000000000 : 4000000);
    for (int i = 0; i < 15; i++) {
        assert_within(errors[i], 0);
    }
}

TEST(the_rough_logarithm_keeps_its_bound) {
    g_autofree Estimate *error = over_inputs("n = max(high >> 1, 0x20000); output y = "
                                             "f64(rough_log_plus_one(n)) - 1 - log(f64(n) / 2^31)");
    assert_within(*error, 4e-6);
}

TEST(the_gamma_squeezes_agree_with_the_exact_test) {
    g_autofree Estimate *shares = estimates_of(
        (ModelSpec){
            "d = 2 / 3 * exp(4 * standard_uniform()); u = standard_uniform()\n"
            "t = standard_normal() / sqrt(9 * d)\n"
            "is_kept = -log1p(-u) > shortfall_of(t, d)\n"
            "output wrong = is_kept ? is_surely_rejected(t, d, u) : is_surely_kept(t, d, u)\n"
            "output unsure = not (is_surely_kept(t, d, u) or is_surely_rejected(t, d, u))",
            .low_level = true},
        10000000);
    assert_true(shares[0].mean == 0);
    assert_true(shares[1].mean < 0.005);
}

TEST(normals_by_inversion_have_no_bias_that_shows) {
    g_autofree Estimate *errors =
        over_inputs("fraction = f32(i32(spare[2] >> 33) | 1) * 0x1p-31\n"
                    "tail = (f64(xor(high, sar(high, 31))) + f64(fraction)) * 0x1p-32\n"
                    "exact = high < 0 ? -normal_quantile(tail) : normal_quantile(tail)\n"
                    "z = sobol_normal(high, spare, i32(0))\n"
                    "output moments = [z - exact, z^2 - exact^2, (z^4 - exact^4) / 3]\n"
                    "fn step(x) = 0.5 * x / sqrt(x * x + 0.0025)\n"
                    "output smooth_cdf = step(z - [0.25, 0.5, 1, 1.5, 2, 3]) - step(exact - [0.25, "
                    "0.5, 1, 1.5, 2, 3])\n"
                    "output each = z - exact");
    assert_true(worst_mean("moments and smoothed CDF", errors, 9) < allowed_bias);
    assert_within(errors[9], 3e-6);
}

TEST(tails_reach_a_probability_of_1e_19) {
    g_autofree Estimate *tails = estimates_of(
        (ModelSpec){
            "fraction = i32(sample_number()) + 1\n"
            "u = f64(fraction | 1) * 0x1p-64\n"
            "output radius = f64(sqrt(radius_squared(i32(0), fraction))) / sqrt(-2 * log(u)) - 1\n"
            "output exponential = mixed_exponential(i64(fraction)) / -log(u) - 1",
            .low_level = true},
        100000);
    assert_within(tails[0], 2e-7);
    assert_within(tails[1], allowed_bias / 4);
}

/* The compiler relies on these ranges, so they are checked with the words unknown to it. */
TEST(extreme_words_give_draws_inside_their_ranges) {
    g_autofree Estimate *inside = estimates_of(
        (ModelSpec){
            "halves = [0x0, 0x1, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff]\n"
            "fn half(place) = halves[floor(f64(sample_number()) / 6^place + 0.01) % 6 + 1]\n"
            "word = (half(0) << 32) | half(1); other = (half(2) << 32) | half(3)\n"
            "spare = [other, other]\n"
            "fn hidden(x) = opaque(from_bits(opaque(bits(x))))\n"
            "fn inside(x, least, most) = min(x) >= least and max(x) <= most and sum(x - x) == 0\n"
            "u = mixed_uniforms(word, spare); e = mixed_exponentials(word, spare)\n"
            "output a = inside(hidden([u[1], u[2], f64_uniform(word)]), 0x1p-53, 1 - 0x1p-53)\n"
            "fine = mixed_fine_uniforms(word, spare)\n"
            "output b = inside(hidden([fine[1], fine[2], f64_fine_uniform(word)]), 0x1p-64, "
            "1 - 0x1p-53)\n"
            "output c = inside(hidden([e[1], e[2], f64_exponential(word)]), 0x1p-54, 44.5)\n"
            "output d = inside(abs(hidden(mixed_normals(word, spare))), 0x1p-99, 9.5)\n"
            "output f = inside(hidden(f64_normals(word, other)), -9.5, 9.5)",
            .low_level = true},
        1296);
    for (int i = 0; i < 5; i++) {
        assert_true(inside[i].mean == 1);
    }
}

TEST(draws_that_share_a_word_are_unrelated) {
    for (Arithmetic arithmetic = ARITHMETIC_MIXED; arithmetic <= ARITHMETIC_F64; arithmetic++) {
        g_autofree Estimate *means = estimates_of(
            (ModelSpec){
                "u[2] ~ uniform(-1, 1); z[2] ~ normal(0, 1); t[2] ~ exponential(rate=1)\n"
                "n = 0; side = 1\n"
                "while n < 2 + (u[1] > 2) { w ~ normal(0, 1); side *= w; n += 1 }\n"
                "output y = [prod(u), prod(z), prod(z^2) - 1, prod(t) - 1, side, side^2 - 1,\n"
                "            sum(u^2) - 2 / 3, sum(z^4) - 6, sum(t^2) - 4]",
                .arithmetic = arithmetic},
            20000000);
        for (int i = 0; i < 9; i++) {
            assert_near(means[i].mean, 0, 4 * means[i].standard_error);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normals_have_no_bias_that_shows),
        cmocka_unit_test(exponentials_and_uniforms_are_each_close_to_exact),
        cmocka_unit_test(fine_uniforms_are_close_to_exact_and_keep_their_leading_bits),
        cmocka_unit_test(counts_from_leading_bits_are_those_of_the_whole_draw),
        cmocka_unit_test(the_rough_logarithm_keeps_its_bound),
        cmocka_unit_test(the_gamma_squeezes_agree_with_the_exact_test),
        cmocka_unit_test(normals_by_inversion_have_no_bias_that_shows),
        cmocka_unit_test(tails_reach_a_probability_of_1e_19),
        cmocka_unit_test(extreme_words_give_draws_inside_their_ranges),
        cmocka_unit_test(draws_that_share_a_word_are_unrelated),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
