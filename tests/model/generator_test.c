/* The prelude's generators against their published answers, and how a sample takes its words. */
#include <Random123/philox.h>
#include <Random123/threefry.h>
#include <gsl/gsl_rng.h>
#include <inttypes.h>

#include "tests/model/samples.h"
#include "tests/unit.h"

/* The low-level source sets `words`, which come back in halves because outputs are floats. */
static void assert_words(const char *source, const uint64_t *expected, size_t count) {
    g_autofree char *whole = g_strconcat(
        source, "\noutput high = f64(words >> 32)\noutput low = f64(words & 0xffffffff)", nullptr);
    g_autoptr(Model) model = must_compile((ModelSpec){whole, .low_level = true});
    g_autoptr(Replay) replay = must_replay(model, 1, 0);
    for (size_t i = 0; i < count; i++) {
        uint64_t high = (uint64_t)value_named(replay, "high")->values[i];
        assert_int_equal(high << 32 | (uint64_t)value_named(replay, "low")->values[i], expected[i]);
    }
}

static char *literal_of(const uint64_t words[4]) {
    return g_strdup_printf("opaque([0x%" PRIx64 ", 0x%" PRIx64 ", 0x%" PRIx64 ", 0x%" PRIx64 "])",
                           words[0], words[1], words[2], words[3]);
}

static void assert_threefry(const uint64_t *counter, const uint64_t *key, const uint64_t *words) {
    g_autofree char *counter_text = literal_of(counter);
    g_autofree char *key_text = literal_of(key);
    g_autofree char *source = g_strdup_printf("words = threefry(%s, %s)", counter_text, key_text);
    assert_words(source, words, 4);
}

TEST(threefry_gives_its_known_answer) {
    const uint64_t zeros[4] = {};
    const uint64_t words[] = {0x09218ebde6c85537, 0x55941f5266d86105, 0x4bd25e16282434dc,
                              0xee29ec846bd2e40b};
    assert_threefry(zeros, zeros, words);
}

TEST(threefry_matches_its_authors_library) {
    threefry4x64_ctr_t counter = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};
    threefry4x64_key_t key = counter;
    for (int i = 0; i < 20; i++) {
        threefry4x64_ctr_t words = threefry4x64(counter, key);
        assert_threefry(counter.v, key.v, words.v);
        key = counter;
        counter = words;
    }
}

TEST(xoshiro_gives_its_known_answers) {
    const uint64_t words[] = {41943041,
                              58720359,
                              3588806011781223,
                              3591011842654386,
                              9228616714210784205U,
                              9973669472204895162U,
                              14011001112246962877U,
                              12406186145184390807U,
                              15849039046786891736U,
                              10450023813501588000U};
    assert_words("s = opaque(i64([1, 2, 3, 4])); words = i64(zeros(10))\n"
                 "for i in 1..10 { words[i] = xoshiro_words(s, 0); s = xoshiro_step(s, 0) }",
                 words, G_N_ELEMENTS(words));
}

TEST(the_side_generator_without_a_key_is_splitmix) {
    const uint64_t words[] = {6457827717110365317U, 3203168211198807973U, 9817491932198370423U,
                              4593380528125082431U, 16408922859458223821U};
    assert_words("s = opaque(i64(1234567)); words = i64(zeros(5))\n"
                 "for i in 1..5 { s = side_step(s); words[i] = side_word(s, [0x0, 0x0]) }",
                 words, G_N_ELEMENTS(words));
}

TEST(philox_matches_its_authors_library) {
    philox4x32_ctr_t counter = {{}};
    philox4x32_key_t key = {{}};
    assert_int_equal(philox4x32(counter, key).v[0], 0x6627e8d5);
    for (int i = 0; i < 20; i++) {
        philox4x32_ctr_t halves = philox4x32(counter, key);
        uint64_t words[2];
        uint64_t inputs[4] = {};
        memcpy(words, halves.v, sizeof words);
        memcpy(&inputs[0], key.v, sizeof key.v);
        memcpy(&inputs[1], counter.v, sizeof counter.v);
        g_autofree char *literal = literal_of(inputs);
        g_autofree char *source =
            g_strdup_printf("x = %s; words = philox_words([x[1], x[3]], x[2])", literal);
        assert_words(source, words, 2);
        key = (philox4x32_key_t){{counter.v[1], counter.v[2]}};
        counter = halves;
    }
}

/* The usual seeding leaves a state that is renewed once before its first use. */
TEST(the_twister_matches_gsl_and_its_known_answer) {
    gsl_rng *twister = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(twister, 5489);
    uint64_t words[5000];
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        words[i] = gsl_rng_get(twister) << 32;
        words[i] |= gsl_rng_get(twister);
    }
    gsl_rng_free(twister);
    assert_int_equal(words[4999] & UINT32_MAX, 4123659995);
    assert_words("s = i32(zeros(624)); s[1] = opaque(i32(5489)); words = i64(zeros(5000))\n"
                 "for i in 1..623 { s[i + 1] = 1812433253 * xor(s[i], s[i] >> 30) + i32(i) }\n"
                 "for n in 0..5311 {\n"
                 "    if n >= 312 { words[n - 311] = twister_words(s, n % 312) }\n"
                 "    s = twister_step(s, n % 312)\n"
                 "}",
                 words, G_N_ELEMENTS(words));
}

TEST(each_generator_gives_unrelated_draws) {
    for (Sampler sampler = SAMPLER_XOSHIRO; sampler <= SAMPLER_MT19937; sampler++) {
        ModelSpec spec = {
            "u ~ uniform(-1, 1); s = 0; for i in 1..101 { v ~ uniform(-1, 1); s += v }\n"
            "w ~ uniform(-1, 1); output y = [u, u * w, u * s, w * v, s^2 - 101 / 3]",
            .arithmetic = ARITHMETIC_F64, .sampler = sampler};
        g_autofree Estimate *means = estimates_of(spec, 500000);
        for (int i = 0; i < 5; i++) {
            assert_near(means[i].mean, 0, 4 * means[i].standard_error);
        }
    }
}

/* A stream's first two words are its spare ones. */
TEST(a_stream_starts_from_threefry_of_its_number_under_the_seed) {
    g_autoptr(Model) model = must_compile((ModelSpec){
        "u = standard_uniform(); s = xoshiro_step(xoshiro_step(threefry(i64([5, 0, 0, 0]), "
        "i64([77, 0, 0, 0])), 0), 0)\noutput same = u == f64_uniform(xoshiro_words(s, 0))",
        .arithmetic = ARITHMETIC_F64, .low_level = true});
    uint64_t length = model_stream_length(model);
    for (uint64_t stream = 4; stream <= 6; stream++) {
        g_autoptr(Replay) replay = must_replay(model, 77, stream * length);
        assert_true(value_named(replay, "same")->values[0] == (stream == 5));
    }
}

static double last_draw(double limit, uint64_t sample) {
    const char *source =
        "total = 0\n"
        "while total < limit { u ~ uniform(0, 1); total += u }\n"
        "if total > 2 * limit { for i in 1..50 { z ~ normal(0, 1); total += z } }\n"
        "last ~ normal(0, 1)\n"
        "output y = last + total";
    Param param = {"limit", {0, 1, 1}, &limit};
    g_autoptr(Model) model = must_compile((ModelSpec){source, &param, .param_count = 1});
    g_autoptr(Replay) replay = must_replay(model, 1, sample);
    return value_named(replay, "last")->values[0];
}

TEST(draws_of_varying_number_do_not_move_later_ones) {
    for (uint64_t sample = 0; sample < 8; sample++) {
        assert_true(last_draw(0.25, sample) == last_draw(9, sample));
        assert_true(last_draw(0.25, sample) != last_draw(0.25, sample + 1));
    }
}

static double normal_at(Arithmetic arithmetic, uint64_t sample) {
    ModelSpec spec = {"z ~ normal(0, 1); output y = z", .arithmetic = arithmetic};
    g_autoptr(Model) model = must_compile(spec);
    g_autoptr(Replay) replay = must_replay(model, 1, sample);
    return value_named(replay, "z")->values[0];
}

TEST(late_mixed_samples_are_those_of_f64) {
    assert_true(normal_at(ARITHMETIC_MIXED, LATE_SAMPLE) == normal_at(ARITHMETIC_F64, LATE_SAMPLE));
    assert_true(normal_at(ARITHMETIC_MIXED, LATE_SAMPLE - 1) !=
                normal_at(ARITHMETIC_F64, LATE_SAMPLE - 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threefry_gives_its_known_answer),
        cmocka_unit_test(threefry_matches_its_authors_library),
        cmocka_unit_test(xoshiro_gives_its_known_answers),
        cmocka_unit_test(the_side_generator_without_a_key_is_splitmix),
        cmocka_unit_test(philox_matches_its_authors_library),
        cmocka_unit_test(the_twister_matches_gsl_and_its_known_answer),
        cmocka_unit_test(each_generator_gives_unrelated_draws),
        cmocka_unit_test(a_stream_starts_from_threefry_of_its_number_under_the_seed),
        cmocka_unit_test(draws_of_varying_number_do_not_move_later_ones),
        cmocka_unit_test(late_mixed_samples_are_those_of_f64),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
