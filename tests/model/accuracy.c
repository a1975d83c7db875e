#include "tests/model/accuracy.h"

#include <float.h>

#include "tests/model/snippet.h"
#include "tests/unit.h"

enum { PRECISION = 160, BATCH = 400, QUICK_BATCHES = 1, LONG_BATCHES = 100 };

static const double LANDMARKS[] = {
    0,
    DBL_TRUE_MIN,
    0x1.8p-1050,
    DBL_MIN,
    0x1p-537,
    1e-20,
    0x1p-53,
    1e-8,
    0.25,
    0.5,
    M_SQRT1_2,
    1,
    M_SQRT2,
    1.5,
    M_PI_2,
    2,
    2.5,
    3,
    M_PI,
    4.5,
    27,
    40,
    709.782712893384,
    710.4758600739439,
    745.133,
    1024,
    0x1p24,
    0x1p52,
    0x1p53,
    0x1p512,
    1e300,
    DBL_MAX,
    INFINITY,
};

static const double FOLDED[] = {-INFINITY, -1e22, -3, -0.7, -0.0, 0,     1e-310,   1e-3,
                                0.3,       1,     2,  7.25, 720,  1e300, INFINITY, NAN};

/* What the compiler has proved about the results, which follows them in the array. */
enum { LEAST, GREATEST, MAYBE_NAN, IS_WHOLE, CLAIMS };

static void assert_claims_hold(const char *expression, const double *results, size_t count) {
    const double *claims = results + count;
    for (const double *x = results; x < claims; x++) {
        bool is_outside = *x < claims[LEAST] || *x > claims[GREATEST];
        bool breaks = isnan(*x) ? claims[MAYBE_NAN] == 0 : claims[IS_WHOLE] != 0 && floor(*x) != *x;
        if (is_outside || breaks) {
            fail_msg("%s gives %a, against its proved range from %a to %a", expression, *x,
                     claims[LEAST], claims[GREATEST]);
        }
    }
}

/* An index that it cannot see leaves the compiler knowing just the hull of the arguments. */
double *evaluate(const char *expression, const double *a, const double *b, size_t count) {
    const Shape shape = {.rank = 1, .rows = count, .columns = 1};
    const Param params[] = {{"first", shape, (double *)a}, {"second", shape, (double *)b}};
    g_autofree char *source =
        g_strdup_printf("fn subject(a, b) = %s\n"
                        "n = len(first); results = zeros(n + 4)\n"
                        "for i in 1..opaque(n) {\n"
                        "    y = subject(first[i], second[i])\n"
                        "    results[i] = y\n"
                        "    claims = [least(y), greatest(y), maybe_nan(y), is_whole(y)]\n"
                        "    for k in 1..4 { results[n + k] = claims[k] }\n"
                        "}",
                        expression);
    double *results = results_of((ModelSpec){source, params, .param_count = 2}, 1, count + CLAIMS);
    assert_claims_hold(expression, results, count);
    return results;
}

static void true_value(mpfr_ptr truth, const Subject *subject, double a, double b) {
    MPFR_DECL_INIT(first, DBL_MANT_DIG);
    MPFR_DECL_INIT(second, DBL_MANT_DIG);
    mpfr_set_d(first, a, MPFR_RNDN);
    mpfr_set_d(second, b, MPFR_RNDN);
    if (subject->unary) {
        subject->unary(truth, first, MPFR_RNDN);
    } else {
        subject->binary(truth, first, second, MPFR_RNDN);
    }
}

/* Infinite if a NaN, an infinity, an exact zero or the sign is wrong. */
static double error_in_ulp(const Subject *subject, double a, double result, mpfr_srcptr truth) {
    double nearest = mpfr_get_d(truth, MPFR_RNDN);
    if (isnan(nearest) || isnan(result)) {
        return isnan(nearest) && isnan(result) ? 0 : INFINITY;
    }
    bool is_coarse = a > subject->coarse.low && a < subject->coarse.high;
    bool sign_is_free = is_coarse || (subject->unsigned_zero && result == 0);
    if (!sign_is_free && !signbit(result) != !signbit(nearest)) {
        return INFINITY;
    }
    if (isinf(nearest) || mpfr_zero_p(truth)) {
        return result == nearest ? 0 : INFINITY;
    }
    double ulp = ldexp(1, (int)MAX(mpfr_get_exp(truth) - DBL_MANT_DIG, -1074));
    MPFR_DECL_INIT(error, PRECISION);
    mpfr_sub_d(error, truth, result, MPFR_RNDN);
    mpfr_div_d(error, error, is_coarse ? MAX(ulp, subject->coarse_ulp) : ulp, MPFR_RNDN);
    return fabs(mpfr_get_d(error, MPFR_RNDN));
}

static void check_result(Subject *subject, double a, double b, double result) {
    MPFR_DECL_INIT(truth, PRECISION);
    true_value(truth, subject, a, b);
    double error = error_in_ulp(subject, a, result, truth);
    Span limits = subject->results;
    bool strays = limits.low < limits.high && (result < limits.low || result > limits.high);
    if (error > subject->allowed || strays) {
        fail_msg("%s at a = %a (%.17g), b = %a is %a, not %a: %.3f ulp", subject->expression, a, a,
                 b, result, mpfr_get_d(truth, MPFR_RNDN), error);
    }
    subject->worst = MAX(subject->worst, error);
}

void check_points(Subject *subject, const double *a, const double *b, size_t count) {
    g_autofree double *results = evaluate(subject->expression, a, b, count);
    for (size_t i = 0; i < count; i++) {
        check_result(subject, a[i], b[i], results[i]);
    }
}

/* Numbers the doubles in order. The function is its own inverse. */
static int64_t reorder(int64_t bits) {
    return bits < 0 ? INT64_MIN - bits : bits;
}

typedef union {
    double number;
    int64_t bits;
} Word;

/* Each double of the span is about equally likely, so every binade gets its share. */
static double any_double(GRand *random, Span span) {
    double low = (double)reorder((Word){.number = span.low}.bits);
    double high = (double)reorder((Word){.number = span.high}.bits);
    int64_t place = (int64_t)g_rand_double_range(random, low, high);
    return (Word){.bits = reorder(place ^ g_rand_int_range(random, 0, 4096))}.number;
}

static double pick(GRand *random, Span span) {
    double share = g_rand_double(random);
    double x = fma(share, span.high, (1 - share) * span.low);
    int kind = g_rand_int_range(random, 0, 8);
    if (kind == 0 || !isfinite(x)) {
        x = any_double(random, span);
    } else if (kind <= 2) { /* a polynomial errs most at its ends */
        double end = kind == 1 ? span.low : span.high;
        x = end + (x - end) / 64;
    }
    return CLAMP(span.whole ? rint(x) : x, span.low, span.high);
}

static void fill(double *values, GRand *random, Span span, bool proved) {
    for (size_t i = 0; i < BATCH; i++) {
        values[i] = pick(random, span);
    }
    values[0] = span.low;
    values[1] = span.high;
    if (!proved) {
        values[2] = -INFINITY;
        values[3] = INFINITY;
        values[4] = NAN;
    }
}

void check_spans(Subject *subject, Span a, Span b) {
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(subject->expression));
    double first[BATCH];
    double second[BATCH];
    int batches = 2 * (long_tests() ? LONG_BATCHES : QUICK_BATCHES);
    for (int batch = 0; batch < batches; batch++) {
        bool proved = subject->only_proved || batch % 2 == 0;
        fill(first, random, a, proved);
        fill(second, random, b, proved || b.low == b.high);
        check_points(subject, first, second, BATCH);
    }
}

void check_span(Subject *subject, Span a) {
    check_spans(subject, a, (Span){});
}

static GArray *landmarks(bool with_neighbours) {
    GArray *all = g_array_new(false, false, sizeof(double));
    for (size_t i = 0; i < G_N_ELEMENTS(LANDMARKS); i++) {
        double above = nextafter(LANDMARKS[i], INFINITY);
        double below = nextafter(LANDMARKS[i], 0);
        double near[] = {LANDMARKS[i], -LANDMARKS[i], above, -above, below, -below};
        g_array_append_vals(all, near, with_neighbours ? 6 : 2);
    }
    return g_array_append_vals(all, (double[]){NAN, -NAN}, 2);
}

void check_landmarks(Subject *subject) {
    g_autoptr(GArray) first = landmarks(true);
    g_autoptr(GArray) second = landmarks(false);
    g_autofree double *others = g_new(double, first->len);
    for (size_t shift = 0; shift < (subject->binary ? second->len : 1); shift++) {
        for (size_t i = 0; i < first->len; i++) {
            others[i] = g_array_index(second, double, (i + shift) % second->len);
        }
        check_points(subject, (double *)first->data, others, first->len);
    }
}

void check_folding(Subject *subject) {
    const size_t size = G_N_ELEMENTS(FOLDED);
    const size_t columns = subject->binary ? size : 1;
    const Param values = {"values", {.rank = 1, .rows = size, .columns = 1}, (double *)FOLDED};
    g_autoptr(GString) source = g_string_new(nullptr);
    g_string_printf(source, "fn subject(a, b) = %s\nresults = zeros(%zu)\n", subject->expression,
                    size * columns);
    for (size_t i = 0; i < size * columns; i++) {
        g_string_append_printf(source, "results[%zu] = subject(values[%zu], values[%zu])\n", i + 1,
                               i % size + 1, i / size + 1);
    }
    g_autofree double *results =
        results_of((ModelSpec){source->str, &values, .param_count = 1}, 1, size * columns);
    for (size_t i = 0; i < size * columns; i++) {
        check_result(subject, FOLDED[i % size], FOLDED[i / size], results[i]);
    }
}

void print_worst(const Subject *subject) {
    print_message("%-28s %.2f ulp\n", subject->expression, subject->worst);
}
