#include <float.h>

#include "tests/model/accuracy.h"
#include "tests/unit.h"

#define SPANS(...) ((const Span[]){__VA_ARGS__, {.low = NAN}})
#define FROM(a, b) {.low = (a), .high = (b)}
#define AROUND(reach) FROM(-(reach), (reach))
#define WHOLE(a, b) {.low = (a), .high = (b), .whole = true}

static const Span EVERYTHING = AROUND(INFINITY);
static const Span POSITIVE = FROM(0, INFINITY);

static Subject unary(const char *expression, Unary truth, Span results) {
    return (Subject){.expression = expression, .unary = truth, .allowed = 2, .results = results};
}

static Subject binary(const char *expression, Binary truth, Span results) {
    return (Subject){.expression = expression, .binary = truth, .allowed = 2, .results = results};
}

/* The spans given, and all that any function must get right. */
static void check_unary(Subject subject, const Span *spans) {
    for (const Span *span = spans; !isnan(span->low); span++) {
        check_span(&subject, *span);
    }
    check_span(&subject, EVERYTHING);
    check_landmarks(&subject);
    check_folding(&subject);
    print_worst(&subject);
}

/* The spans come in pairs. */
static void check_binary(Subject subject, const Span *spans) {
    for (const Span *span = spans; !isnan(span->low); span += 2) {
        check_spans(&subject, span[0], span[1]);
    }
    check_spans(&subject, EVERYTHING, EVERYTHING);
    check_landmarks(&subject);
    check_folding(&subject);
    print_worst(&subject);
}

static char *read_coefficients(void) {
    const char *path = SOURCE_ROOT "/model/prelude/coefficients.ulam";
    GMappedFile *file = g_mapped_file_new(path, false, nullptr);
    assert_non_null(file);
    char *text = g_strndup(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    g_mapped_file_unref(file);
    return text;
}

/* Each of the shorter polynomials, right up to its reach. */
static void check_ladder(Subject *subject, const char *ladder) {
    g_autofree char *text = read_coefficients();
    const char *marker = "if reach <= ";
    const char *start = strstr(text, ladder);
    const char *end = strstr(start, "\n}");
    int rungs = 0;
    for (const char *at = start; (at = strstr(at + 1, marker)) && at < end; rungs++) {
        double reach = g_ascii_strtod(at + strlen(marker), nullptr);
        check_span(subject, (Span)AROUND(reach));
    }
    assert_true(rungs >= 5);
}

static void assert_exact(const char *expression, double a, double b, double expected) {
    g_autofree double *proved = evaluate(expression, (double[]){a, a}, (double[]){b, b}, 2);
    assert_near(proved[0], expected, 0);
    g_autofree double *general = evaluate(expression, (double[]){a, -INFINITY, INFINITY, NAN},
                                          (double[]){b, -INFINITY, INFINITY, NAN}, 4);
    assert_near(general[0], expected, 0);
}

TEST(exponentials) {
    Subject subject = unary("exp(a)", mpfr_exp, POSITIVE);
    check_ladder(&subject, "fn exp_polynomial");
    check_unary(subject, SPANS(AROUND(0.69), AROUND(2.4), AROUND(707), FROM(-746, -700),
                               FROM(700, 710), FROM(-1e4, 0)));
    check_unary(unary("expm1(a)", mpfr_expm1, (Span)FROM(-1, INFINITY)),
                SPANS(AROUND(0.3466), AROUND(1.1), AROUND(45), FROM(700, 710)));
}

TEST(hyperbolic_functions) {
    const Span *spans = SPANS(AROUND(0.3), AROUND(0.5625), AROUND(0.69), AROUND(1), FROM(0.5, 2),
                              AROUND(22), AROUND(707), FROM(700, 711));
    check_unary(unary("sinh(a)", mpfr_sinh, EVERYTHING), spans);
    check_unary(unary("cosh(a)", mpfr_cosh, (Span)FROM(1, INFINITY)), spans);
    check_unary(unary("tanh(a)", mpfr_tanh, (Span)AROUND(1)), spans);
}

TEST(logarithms) {
    const Span *spans = SPANS(FROM(M_SQRT1_2, 1.4142), FROM(0.999, 1.001), FROM(0.3, 3), FROM(0, 1),
                              FROM(0, DBL_MIN), FROM(DBL_MIN, DBL_MAX), FROM(1, 100));
    check_unary(unary("log(a)", mpfr_log, EVERYTHING), spans);
    check_unary(unary("log2(a)", mpfr_log2, EVERYTHING), spans);
    check_unary(unary("log10(a)", mpfr_log10, EVERYTHING), spans);
    check_unary(unary("log1p(a)", mpfr_log1p, EVERYTHING),
                SPANS(AROUND(1e-15), AROUND(0.29), FROM(-1, 3), FROM(0, 1e17), POSITIVE));
}

/* The doubles next to multiples of pi / 2, where the remainder is smallest. */
static void check_quarter_turns(Subject *subject, double first, size_t count) {
    g_autofree double *points = g_new(double, 3 * count);
    MPFR_DECL_INIT(turns, 200);
    for (size_t i = 0; i < count; i++) {
        mpfr_const_pi(turns, MPFR_RNDN);
        mpfr_mul_d(turns, turns, (first + (double)i) / 2, MPFR_RNDN);
        points[3 * i] = mpfr_get_d(turns, MPFR_RNDN);
        points[3 * i + 1] = nextafter(points[3 * i], 0);
        points[3 * i + 2] = -nextafter(points[3 * i], INFINITY);
    }
    check_points(subject, points, points, 3 * count);
}

static void check_periodic(Subject subject) {
    check_quarter_turns(&subject, 1, 20);
    check_quarter_turns(&subject, 1, 500);
    check_quarter_turns(&subject, 10680000, 700); /* up to 2^24 */
    check_quarter_turns(&subject, 1e12, 100);

    /* No double is nearer to a multiple of pi / 2. */
    const double hardest[] = {ldexp(6381956970095103, 797), -ldexp(6381956970095103, 798)};
    check_points(&subject, hardest, hardest, 2);

    check_unary(subject, SPANS(AROUND(M_PI_4), AROUND(1), AROUND(M_PI_2 - 8.5e-9), AROUND(M_PI_2),
                               FROM(M_PI_2 - 1e-7, M_PI_2 + 1e-7), AROUND(1e-7), AROUND(4),
                               AROUND(32), AROUND(0x1p24), AROUND(1e18), FROM(1e7, DBL_MAX)));
}

TEST(periodic_functions) {
    Subject sine = unary("sin(a)", mpfr_sin, (Span)AROUND(1));
    check_ladder(&sine, "fn sin_polynomial");
    check_periodic(sine);

    Subject cosine = unary("cos(a)", mpfr_cos, (Span)AROUND(1));
    check_ladder(&cosine, "fn cos_polynomial");
    check_periodic(cosine);

    check_periodic(unary("tan(a)", mpfr_tan, EVERYTHING));
}

static int sine_of_turns(mpfr_ptr result, mpfr_srcptr turns, mpfr_rnd_t rounding) {
    return mpfr_sinu(result, turns, 1, rounding);
}

static int cosine_of_turns(mpfr_ptr result, mpfr_srcptr turns, mpfr_rnd_t rounding) {
    return mpfr_cosu(result, turns, 1, rounding);
}

static void check_turns(Subject subject) {
    subject.unsigned_zero = true;
    subject.only_proved = true;
    for (int eighth = 0; eighth < 8; eighth++) {
        check_span(&subject, (Span)FROM(eighth / 8.0, (eighth + 1) / 8.0));
    }
    print_worst(&subject);
}

TEST(sine_and_cosine_of_turns) {
    check_turns(unary("sincos_turns(a)[1]", sine_of_turns, (Span)AROUND(1)));
    check_turns(unary("sincos_turns(a)[2]", cosine_of_turns, (Span)AROUND(1)));
}

TEST(angles) {
    const Span *spans = SPANS(AROUND(0.5), AROUND(1), FROM(0.45, 0.85), FROM(-0.85, -0.45),
                              FROM(1 - 1e-9, 1), AROUND(3), AROUND(100));
    check_unary(unary("asin(a)", mpfr_asin, (Span)AROUND(M_PI_2)), spans);
    check_unary(unary("acos(a)", mpfr_acos, (Span)FROM(0, M_PI)), spans);
    check_unary(unary("atan(a)", mpfr_atan, (Span)AROUND(M_PI_2)), spans);
    check_binary(binary("atan2(a, b)", mpfr_atan2, (Span)AROUND(M_PI)),
                 SPANS(AROUND(1), AROUND(1), FROM(1, 2), FROM(2, 4), AROUND(DBL_MAX),
                       AROUND(DBL_MAX), AROUND(1e-320), AROUND(1e-320)));
}

TEST(roots) {
    check_unary(unary("cbrt(a)", mpfr_cbrt, EVERYTHING), SPANS(FROM(1, 8), AROUND(DBL_MIN)));
    check_binary(binary("hypot(a, b)", mpfr_hypot, POSITIVE),
                 SPANS(AROUND(2), AROUND(2), FROM(1, 2), FROM(1, 2), AROUND(DBL_MAX),
                       AROUND(DBL_MAX), AROUND(DBL_MIN), AROUND(DBL_MIN), AROUND(0x1p-479),
                       AROUND(0x1p-479)));
}

TEST(powers) {
    check_binary(binary("pow(a, b)", mpfr_pow, EVERYTHING),
                 SPANS(FROM(0, 10), AROUND(10), FROM(0.7, 1.42), AROUND(2200), FROM(1.4, 1.43),
                       AROUND(2100), FROM(0.999, 1.001), AROUND(1e6), FROM(1 - 1e-14, 1 + 1e-14),
                       AROUND(1e17), POSITIVE, AROUND(1.1), AROUND(20), WHOLE(-250, 250),
                       FROM(1, 2), FROM(1, 2), FROM(1.3, 1.5), AROUND(2), FROM(1e-20, 50),
                       FROM(0.1, 2)));
}

TEST(powers_with_a_constant_exponent) {
    const double exponents[] = {0,  1,  2,  3,  4,  5,   6,   7,   10,  31,   63,  64,  65,
                                -1, -2, -3, -4, -5, -12, -63, -64, 0.5, -0.5, 1.5, 2.5, 1.0 / 3};
    double worst = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(exponents); i++) {
        g_autofree char *expression = g_strdup_printf("pow(a, %.17g)", exponents[i]);
        Subject subject = binary(expression, mpfr_pow, EVERYTHING);
        Span exponent = FROM(exponents[i], exponents[i]);
        double root = 1 / MAX(fabs(exponents[i]), 1.1);
        const Span bases[] = {FROM(1, 2), AROUND(100), EVERYTHING, FROM(-0.0, exp2(-1015 * root)),
                              FROM(exp2(1015 * root), exp2(1080 * root))};
        for (size_t j = 0; j < G_N_ELEMENTS(bases); j++) {
            check_spans(&subject, bases[j], exponent);
        }
        worst = MAX(worst, subject.worst);
    }
    print_worst(&(Subject){.expression = "pow(a, constant)", .worst = worst});
}

TEST(powers_with_a_constant_base) {
    const Span *spans = SPANS(AROUND(1), AROUND(330), AROUND(1100), WHOLE(-1100, 1100));
    check_unary(unary("pow(2, a)", mpfr_exp2, POSITIVE), spans);
    check_unary(unary("10^a", mpfr_exp10, POSITIVE), spans);
}

static int normal_cdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    mpfr_sqrt_ui(result, 2, rounding);
    mpfr_div(result, x, result, rounding);
    mpfr_neg(result, result, rounding);
    mpfr_erfc(result, result, rounding);
    return mpfr_div_ui(result, result, 2, rounding);
}

/* Newton's method on the logarithm of the CDF, which is concave, from below. */
static void lower_quantile(mpfr_ptr x, double p) {
    MPFR_DECL_INIT(cdf, 160);
    MPFR_DECL_INIT(step, 160);
    mpfr_set_d(x, -sqrt(-2 * log(2 * p)), MPFR_RNDN);
    for (double size = 1; size > 1e-22 * fabs(mpfr_get_d(x, MPFR_RNDN));) {
        normal_cdf(cdf, x, MPFR_RNDN);
        mpfr_div_d(step, cdf, p, MPFR_RNDN);
        mpfr_log(step, step, MPFR_RNDN);
        mpfr_log(cdf, cdf, MPFR_RNDN);
        double at = mpfr_get_d(x, MPFR_RNDN);
        double inverse_slope = sqrt(2 * M_PI) * exp(mpfr_get_d(cdf, MPFR_RNDN) + at * at / 2);
        mpfr_mul_d(step, step, inverse_slope, MPFR_RNDN);
        mpfr_sub(x, x, step, MPFR_RNDN);
        size = fabs(mpfr_get_d(step, MPFR_RNDN));
    }
}

static int normal_quantile(mpfr_ptr result, mpfr_srcptr probability, mpfr_rnd_t rounding) {
    double p = mpfr_get_d(probability, rounding);
    double tail = MIN(p, 1 - p);
    if (tail > 0 && tail < 0.5) {
        lower_quantile(result, tail);
    } else {
        mpfr_set_d(result, log(2 * tail), rounding); /* 0, -infinity or NaN, like the quantile */
    }
    return mpfr_mul_si(result, result, p > 0.5 ? -1 : 1, rounding);
}

TEST(error_functions) {
    const Span *spans = SPANS(AROUND(1), FROM(0, 0.3), FROM(0.9, 2), AROUND(9), AROUND(40));
    check_unary(unary("erf(a)", mpfr_erf, (Span)AROUND(1)), spans);
    check_unary(unary("erfc(a)", mpfr_erfc, (Span)FROM(0, 2)), spans);
    check_unary(unary("normal_cdf(a)", normal_cdf, (Span)FROM(0, 1)), spans);
    check_unary(unary("normal_quantile(a)", normal_quantile, EVERYTHING),
                SPANS(FROM(0, 1), FROM(0.499, 0.501), FROM(1e-5, 2e-3), FROM(1 - 1e-9, 1)));
}

static int log_gamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    int sign = 0;
    return mpfr_lgamma(result, &sign, x, rounding);
}

TEST(log_gamma_function) {
    Subject subject = unary("lgamma(a)", log_gamma, EVERYTHING);
    subject.coarse = (Span)FROM(-20, -0.5); /* it has zeros here that no double hits */
    subject.coarse_ulp = 0x1p-51;
    check_unary(subject, SPANS(FROM(-0.5, 5), FROM(0.99, 1.01), FROM(1.3, 1.7), FROM(1.99, 2.01),
                               FROM(4.5, 30), WHOLE(-5, 200), FROM(1e305, 1e306), FROM(-5, -0.5),
                               FROM(-40, -5), FROM(-1e16, -40)));
}

static int sign_of(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    return mpfr_regular_p(x) || mpfr_inf_p(x) ? mpfr_set_si(result, mpfr_sgn(x), rounding)
                                              : mpfr_set(result, x, rounding);
}

static int floored_remainder(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t rounding) {
    double divisor = mpfr_get_d(b, rounding);
    double rest = fmod(mpfr_get_d(a, rounding), divisor);
    if (rest != 0 && (rest < 0) != (divisor < 0)) {
        rest += divisor;
    }
    return mpfr_set_d(result, copysign(rest, divisor), rounding);
}

static Subject exactly(Subject subject) {
    subject.allowed = 0;
    return subject;
}

TEST(rounding_is_exact) {
    const Span *spans = SPANS(AROUND(3), FROM(0x1p50, 0x1p54), WHOLE(-9, 9));
    check_unary(exactly(unary("ceil(a)", mpfr_rint_ceil, EVERYTHING)), spans);
    check_unary(exactly(unary("round(a)", mpfr_rint_round, EVERYTHING)), spans);
    check_unary(exactly(unary("sign(a)", sign_of, EVERYTHING)), spans);
    check_binary(exactly(binary("a % b", floored_remainder, EVERYTHING)),
                 SPANS(AROUND(100), AROUND(3), AROUND(100), FROM(0.1, 0.1), WHOLE(-1e3, 1e3),
                       WHOLE(1, 12), WHOLE(-0x1p51, 0x1p51), WHOLE(-9, -1), WHOLE(-1e19, 1e19),
                       WHOLE(1, 1e3), AROUND(DBL_MAX), AROUND(DBL_MIN)));
}

TEST(familiar_values_are_exact) {
    const struct {
        const char *expression;
        double a;
        double expected;
    } cases[] = {
        {"exp(a)", 0, 1},         {"exp(a)", 1, M_E},        {"log(a)", M_E, 1},
        {"cos(a)", 0, 1},         {"cos(a)", 1e-9, 1},       {"cos(a)", M_PI, -1},
        {"cos(a)", 14 * M_PI, 1}, {"sin(a)", M_PI_2, 1},     {"sin(a)", 3 * M_PI_2, -1},
        {"cosh(a)", 0, 1},        {"tanh(a)", 30, 1},        {"acos(a)", -1, M_PI},
        {"asin(a)", 1, M_PI_2},   {"atan(a)", 1, M_PI_4},    {"erfc(a)", 0, 1},
        {"erf(a)", 7, 1},         {"normal_cdf(a)", 0, 0.5}, {"hypot(a, 4)", 3, 5},
        {"hypot(a, 12)", 5, 13},  {"pow(a, -3)", 2, 0.125},  {"pow(a, 15)", 10, 1e15},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_exact(cases[i].expression, cases[i].a, 0, cases[i].expected);
    }
}

TEST(whole_powers_and_their_inverses_are_exact) {
    for (int n = -22; n <= 22; n++) {
        g_autofree char *text = g_strdup_printf("1e%d", n);
        assert_exact("log10(a)", g_ascii_strtod(text, nullptr), 0, n);
        assert_exact("log2(a)", ldexp(1, 46 * n), 0, 46 * n);
        assert_exact("pow(a, b)", 2, 46 * n, ldexp(1, 46 * n));
        assert_exact("cbrt(a)", 343 * n * n * n, 0, 7 * n);
        assert_exact("cbrt(a)", n * n * n, 0, n);
    }
    for (int base = 3; base <= 12; base++) {
        int64_t power = base;
        for (int n = 1; power < INT64_C(1) << 53; n++, power *= base) {
            assert_exact("pow(a, b)", base, n, (double)power);
        }
    }
}

TEST(the_script_gives_the_committed_coefficients) {
    if (!long_tests()) {
        skip();
    }
    char *command[] = {"sollya", "--warnonstderr", "coefficients.sollya", nullptr};
    g_autofree char *written = nullptr;
    assert_true(g_spawn_sync(SOURCE_ROOT "/model/prelude", command, nullptr, G_SPAWN_SEARCH_PATH,
                             nullptr, nullptr, &written, nullptr, nullptr, nullptr));
    g_autofree char *committed = read_coefficients();
    assert_string_equal(written, committed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exponentials),
        cmocka_unit_test(hyperbolic_functions),
        cmocka_unit_test(logarithms),
        cmocka_unit_test(periodic_functions),
        cmocka_unit_test(sine_and_cosine_of_turns),
        cmocka_unit_test(angles),
        cmocka_unit_test(roots),
        cmocka_unit_test(powers),
        cmocka_unit_test(powers_with_a_constant_exponent),
        cmocka_unit_test(powers_with_a_constant_base),
        cmocka_unit_test(error_functions),
        cmocka_unit_test(log_gamma_function),
        cmocka_unit_test(rounding_is_exact),
        cmocka_unit_test(familiar_values_are_exact),
        cmocka_unit_test(whole_powers_and_their_inverses_are_exact),
        cmocka_unit_test(the_script_gives_the_committed_coefficients),
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    mpfr_free_cache();
    return failures;
}
