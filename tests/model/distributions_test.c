/* Each distribution against its true CDF, with constant arguments and with ones that the compiler
   cannot see. Samples show that the draws are right; chosen scores show how closely, far into the
   tails. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_errno.h>

#include "tests/model/references.h"
#include "tests/model/snippet.h"
#include "tests/unit.h"

enum { QUICK_SAMPLES = 4000, LONG_SAMPLES = 400000, SCORES = 191 };

typedef struct {
    const Reference *reference;
    double arguments[4];
    double lower; /* both 0 for no truncation */
    double upper;
    double slack;   /* of the reference itself, in probability */
    bool rejects;   /* when its arguments vary, so that it has no score */
    bool no_scores; /* even when they do not */
} Case;

#define ABOVE(bound) .lower = (bound), .upper = INFINITY
#define BELOW(bound) .lower = -INFINITY, .upper = (bound)
#define BETWEEN(low, high) .lower = (low), .upper = (high)

static void add_argument(GString *text, const char *name, double value, bool varies) {
    const char *separator = text->str[text->len - 1] == '(' ? "" : ", ";
    g_string_append_printf(text, varies ? "%s%s=opaque(%.17g)" : "%s%s=%.17g", separator, name,
                           value);
}

/* It lacks the closing bracket. */
static char *call_of(const Case *c, bool varies) {
    GString *text = g_string_new(c->reference->name);
    g_string_append_c(text, '(');
    for (size_t i = 0; i < 4 && c->reference->parameters[i]; i++) {
        add_argument(text, c->reference->parameters[i], c->arguments[i], varies);
    }
    if (c->lower < c->upper && isfinite(c->lower)) {
        add_argument(text, "lower", c->lower, varies);
    }
    if (c->lower < c->upper && isfinite(c->upper)) {
        add_argument(text, "upper", c->upper, varies);
    }
    return g_string_free(text, false);
}

static double whole_tail(const Case *c, double x, int side) {
    return isinf(x) ? x * side < 0 : c->reference->tail(x, c->arguments, side);
}

/* From whichever tails are the smaller. */
static double mass_between(const Case *c, double low, double high) {
    if (c->reference == &FAR_NORMAL ? low > 0 : whole_tail(c, low, 1) < 0.5) {
        return whole_tail(c, low, 1) - whole_tail(c, high, 1);
    }
    return whole_tail(c, high, -1) - whole_tail(c, low, -1);
}

static double tail_of(const Case *c, double x, int side) {
    if (c->lower == c->upper) {
        return whole_tail(c, x, side);
    }
    x = CLAMP(x, c->lower, c->upper);
    double part = side < 0 ? mass_between(c, c->lower, x) : mass_between(c, x, c->upper);
    return part / mass_between(c, c->lower, c->upper);
}

/* All that rounds to x, give or take some last bits. */
static double edge_of(const Case *c, double x, int side) {
    if (c->reference->is_whole) {
        return side < 0 ? x - 1 : x;
    }
    return x + side * (0x1p-44 * fabs(x) + 1e-300);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The test of Anderson and Darling, which weighs the tails most. A true sample passes this bound
   all but once in a million times. */
static void assert_uniform(double *shares, size_t count, const char *what) {
    qsort(shares, count, sizeof *shares, compare_doubles);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (2.0 * (double)i + 1) * (log(shares[i]) + log1p(-shares[count - 1 - i]));
    }
    double statistic = -(double)count - sum / (double)count;
    if (!(statistic < 13)) {
        fail_msg("%s): the Anderson-Darling statistic is %g", what, statistic);
    }
}

static void check_samples(const Case *c, bool varies, Arithmetic arithmetic) {
    size_t count = long_tests() ? LONG_SAMPLES : QUICK_SAMPLES * (varies && c->rejects ? 5 : 1);
    g_autofree char *call = call_of(c, varies);
    g_autofree char *source = g_strdup_printf("results[%zu] ~ %s)", count, call);
    g_autofree double *x =
        results_of((ModelSpec){source, .arithmetic = arithmetic}, g_str_hash(source), count);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < count; i++) {
        assert_true(c->lower == c->upper || (x[i] >= c->lower && x[i] <= c->upper));
        assert_true(!c->reference->is_whole || x[i] == floor(x[i]));
        x[i] = g_rand_double_range(random, tail_of(c, edge_of(c, x[i], -1), -1),
                                   tail_of(c, edge_of(c, x[i], 1), -1));
    }
    assert_uniform(x, count, call);
}

static void assert_has_score(const Case *c, double x, double score, Arithmetic arithmetic) {
    int side = score < 0 ? -1 : 1;
    double wanted = gsl_cdf_ugaussian_Q(fabs(score));
    double allowed =
        arithmetic == ARITHMETIC_F64 ? fmin(2e-13, 1e-9 * wanted) : fmin(4e-9, 1e-5 * wanted);
    allowed += c->slack + 2e-15;
    double outer = tail_of(c, edge_of(c, x, side), side);
    double inner = tail_of(c, edge_of(c, x, -side), side);
    if (!(isfinite(x) && outer <= wanted + allowed && inner >= wanted - allowed)) {
        fail_msg("%s) at score %.10g is %.17g, whose tail is %.15g to %.15g, not %.15g",
                 call_of(c, false), score, x, outer, inner, wanted);
    }
}

static double *values_at(const Case *c, bool varies, Arithmetic arithmetic, double *scores) {
    const Param param = {"scores", {1, SCORES, 1}, scores};
    g_autofree char *call = call_of(c, varies);
    g_autofree char *source = g_strdup_printf("results[%d] ~ %s, score=scores)", SCORES, call);
    double *x = results_of((ModelSpec){source, &param, 1, .arithmetic = arithmetic}, 1, SCORES);
    for (size_t i = 0; i < SCORES; i++) {
        assert_has_score(c, x[i], scores[i], arithmetic);
    }
    return x;
}

/* The scores reach as far as random bits that are all zero or all one. A count is tried again just
   either side of its steps, where a method that is only nearly right would show. */
static void check_scores(const Case *c, bool varies, Arithmetic arithmetic) {
    double scores[SCORES];
    for (size_t i = 0; i < SCORES; i++) {
        scores[i] = 9.5 * (2.0 * (double)i / (SCORES - 1) - 1) + 0.001;
    }
    g_autofree double *x = values_at(c, varies, arithmetic, scores);
    if (!c->reference->is_whole) {
        return;
    }
    for (size_t i = 0; i < SCORES; i++) {
        int side = scores[i] < 0 ? -1 : 1;
        double step = side * gsl_cdf_ugaussian_Qinv(tail_of(c, x[i], side));
        scores[i] = fabs(step) < 9.5 ? step + (i % 2 ? 1e-7 : -1e-7) : 0;
    }
    g_free(values_at(c, varies, arithmetic, scores));
}

static void check_case(const Case *c) {
    check_samples(c, false, ARITHMETIC_MIXED);
    check_samples(c, true, ARITHMETIC_F64);
    if (!c->no_scores) {
        check_scores(c, false, ARITHMETIC_MIXED);
        check_scores(c, false, ARITHMETIC_F64);
    }
    if (!c->rejects) {
        check_scores(c, true, ARITHMETIC_F64);
    }
}

#define CASES(name, ...)                                                                           \
    TEST(name) {                                                                                   \
        const Case cases[] = {__VA_ARGS__};                                                        \
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {                                         \
            check_case(&cases[i]);                                                                 \
        }                                                                                          \
    }

#define OF(name, ...) .reference = &(name), .arguments = {__VA_ARGS__}
#define HARD(name, ...) OF(name, __VA_ARGS__), .rejects = true

/* clang-format off */
CASES(normal_and_lognormal,
      {OF(NORMAL, 3, 2)},
      {OF(NORMAL, 1e12, 100)},
      {OF(NORMAL, 0, 1), BETWEEN(-1, 2)},
      {OF(NORMAL, 0, 1), ABOVE(-8)},
      {OF(NORMAL, 5, 2), ABOVE(25)},
      {OF(NORMAL, 0, 1), BELOW(-10)},
      {OF(NORMAL, 0, 1), BETWEEN(29.9, 31)},
      {OF(NORMAL, 0, 1), ABOVE(30.1)},
      {OF(NORMAL, 0, 1e9), BETWEEN(-1, 3), .slack = 2e-7},
      {OF(FAR_NORMAL, 0, 1), BETWEEN(100, 101), .slack = 1e-11},
      {OF(FAR_NORMAL, 0, 1), BETWEEN(-100.01, -100), .slack = 1e-11},
      {OF(LOGNORMAL, 1, 0.5)},
      {OF(LOGNORMAL, -200, 20)},
      {OF(LOGNORMAL, 0, 1), ABOVE(1e5)},
      {OF(LOGNORMAL_BY_MOMENTS, 3e6, 3e5)},
      {OF(LOGNORMAL_BY_MOMENTS, 1, 1e-7)},
      {OF(LOGNORMAL_BY_MOMENTS, 2, 50), BETWEEN(-1, 3)})

CASES(exponential_family,
      {OF(EXPONENTIAL, 3)},
      {OF(EXPONENTIAL_BY_RATE, 1e-200)},
      {OF(EXPONENTIAL_BY_RATE, 2), BETWEEN(50, 51)},
      {OF(EXPONENTIAL, 1), BELOW(1e-9)},
      {OF(WEIBULL, 1.5, 2)},
      {OF(WEIBULL, 0.05, 1)},
      {OF(WEIBULL, 500, 1e6)},
      {OF(WEIBULL, 2, 1), ABOVE(10)},
      {OF(WEIBULL, 10, 1), BELOW(0.01)},
      {OF(PARETO, 3, 2)},
      {OF(PARETO, 0.1, 1)},
      {OF(PARETO, 3, 2), BETWEEN(1e4, 2e4)},
      {OF(GUMBEL, 1, 2)},
      {OF(GUMBEL_BY_MOMENTS, 1500, 350)},
      {OF(GUMBEL, 0, 1), ABOVE(130)},
      {OF(GUMBEL, 0, 1), BETWEEN(-6, -5)})

CASES(symmetric_tails,
      {OF(CAUCHY, 1, 2)},
      {OF(CAUCHY, 0, 1), ABOVE(1e9)},
      {OF(CAUCHY, 0, 1), BETWEEN(-3, 1)},
      {OF(LAPLACE, 1, 2)},
      {OF(LAPLACE, 0, 1), BELOW(-150)},
      {OF(LAPLACE, 0, 1), BETWEEN(-1, 4)},
      {OF(LOGISTIC, 1, 2)},
      {OF(LOGISTIC, 0, 1), ABOVE(190)},
      {OF(LOGISTIC, 0, 1), BETWEEN(-2, 1)})

CASES(bounded_distributions,
      {OF(UNIFORM, -1, 3)},
      {OF(UNIFORM, 0, 1e300), ABOVE(3e299)},
      {OF(ARCSINE, -1, 3)},
      {OF(ARCSINE, 1, 2), BETWEEN(1.25, 7)},
      {OF(TRIANGULAR, 1, 2, 5)},
      {OF(TRIANGULAR, 1, 1, 5)},
      {OF(TRIANGULAR, 1, 5, 5), BETWEEN(2, 4)},
      {OF(TRAPEZOID, 1, 2, 4, 8)},
      {OF(TRAPEZOID, 1, 1, 8, 8)},
      {OF(TRAPEZOID, 1, 2, 4, 8), BETWEEN(3, 7)},
      {OF(CURVILINEAR, 9.9, 10.1, 0.05)},
      {OF(CURVILINEAR, -1, 1, 1)},
      {OF(CURVILINEAR, -1, 1, 1e-3), .slack = 1e-13},
      {OF(CURVILINEAR, -1, 1, 0.5), ABOVE(0.25)})

CASES(gamma_family,
      {HARD(GAMMA, 2.5, 3)},
      {HARD(GAMMA, 1, 1)},
      {HARD(GAMMA_BY_RATE, 0.3, 4)},
      {HARD(GAMMA, 0.001, 1)},
      {HARD(GAMMA, 5000, 1e-5), .slack = 1e-10},
      {HARD(GAMMA, 2, 1), ABOVE(150)},
      {HARD(GAMMA, 0.1, 1), BETWEEN(0.5, 2)},
      {HARD(GAMMA, 50, 1), BELOW(1)},
      {HARD(CHI_SQUARED, 1)},
      {HARD(CHI_SQUARED, 7), BETWEEN(2, 9)})

CASES(beta_family,
      {HARD(BETA, 2, 5)},
      {HARD(BETA, 1, 1)},
      {HARD(BETA, 0.5, 0.5)},
      {HARD(BETA, 0.01, 0.02)},
      {HARD(BETA, 0.3, 2000), .slack = 1e-11},
      {HARD(BETA, 3000, 1000), .slack = 1e-11},
      {HARD(BETA, 20, 80), ABOVE(0.6)},
      {HARD(PERT, 1, 2, 6)},
      {HARD(PERT, 1, 1, 6), BETWEEN(2, 3)},
      {HARD(STUDENT, 5, 10, 2)},
      {HARD(STUDENT, 1, 0, 1)},
      {HARD(STUDENT, 0.3, 0, 1)},
      {HARD(STUDENT, 1e7, 0, 1), .slack = 1e-9},
      {HARD(STUDENT, 4, 0, 1), ABOVE(150)},
      {HARD(STUDENT, 20, 0, 1), BETWEEN(-1, 2)})

CASES(counts,
      {OF(BERNOULLI, 0.3)},
      {OF(BERNOULLI, 0.9995)},
      {OF(INTEGER, -2, 3)},
      {OF(INTEGER, 1, 1e6)},
      {OF(INTEGER, -4e15, 4e15)},
      {OF(GEOMETRIC, 0.3)},
      {OF(GEOMETRIC, 1e-12)},
      {OF(POISSON, 1e-3)},
      {OF(POISSON, 3.7)},
      {OF(POISSON, 10)},
      {OF(POISSON, 14.3)},
      {OF(POISSON, 450)},
      {OF(POISSON, 600.5)},
      {OF(POISSON, 2e4)},
      {OF(POISSON, 1.5e6), .slack = 5e-8},
      {OF(BINOMIAL, 5, 0.5)},
      {OF(BINOMIAL, 21, 0.5)},
      {OF(BINOMIAL, 100, 0.93)},
      {OF(BINOMIAL, 100, 0.3)},
      {OF(BINOMIAL, 1e5, 0.6)},
      {OF(BINOMIAL, 1e6, 2e-5)},
      {HARD(NEGATIVE_BINOMIAL, 10, 5)},
      {HARD(NEGATIVE_BINOMIAL, 0.5, 3)},
      {HARD(NEGATIVE_BINOMIAL, 1000, 2000), .no_scores = true})
/* clang-format on */

int main(void) {
    gsl_set_error_handler_off();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normal_and_lognormal),
        cmocka_unit_test(exponential_family),
        cmocka_unit_test(symmetric_tails),
        cmocka_unit_test(bounded_distributions),
        cmocka_unit_test(gamma_family),
        cmocka_unit_test(beta_family),
        cmocka_unit_test(counts),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
