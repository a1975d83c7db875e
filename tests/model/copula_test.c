/* The correlation of scores, against the cases that have a closed form. */
#include <gsl/gsl_cdf.h>

#include "base/cholesky.h"
#include "model/fit/marginal.h"
#include "tests/unit.h"

static double exponential(const void *scale, double x) {
    return exp(*(const double *)scale * x);
}

static double normal_cdf(const void *context [[maybe_unused]], double z) {
    return gsl_cdf_ugaussian_P(z);
}

static double step_at(const void *threshold, double z) {
    return z > *(const double *)threshold;
}

static Marginal *marginal_of(double (*value)(const void *, double), double parameter,
                             bool by_rank) {
    return marginal_new(&(MarginalSpec){
        {value, &parameter}, {exponential, &(double){1}}, {normal_cdf, nullptr}, by_rank});
}

static void assert_matches(const Marginal *a, const Marginal *b, double (*truth)(double r)) {
    for (int percent = -99; percent < 100; percent += 9) {
        double wanted = truth(percent / 100.0);
        assert_near(truth(score_correlation(a, b, wanted)), wanted, 2e-5);
    }
}

static double of_uniforms(double r) {
    return 6 / M_PI * asin(r / 2);
}

static double of_coins(double r) {
    return 2 / M_PI * asin(r);
}

static double of_lognormals(double r) {
    return expm1(r * 0.5 * 2) / sqrt(expm1(0.5 * 0.5) * expm1(2 * 2));
}

static double of_normal_and_step(double r) {
    double p = gsl_cdf_ugaussian_Q(1.234);
    return r * exp(-1.234 * 1.234 / 2) / sqrt(2 * M_PI * p * (1 - p));
}

TEST(closed_forms_are_matched) {
    g_autoptr(Marginal) uniform = marginal_of(normal_cdf, 0, false);
    g_autoptr(Marginal) ranks = marginal_of(exponential, 5, true);
    assert_matches(uniform, ranks, of_uniforms);

    g_autoptr(Marginal) coin = marginal_of(step_at, 0, false);
    assert_matches(coin, coin, of_coins);

    g_autoptr(Marginal) narrow = marginal_of(exponential, 0.5, false);
    g_autoptr(Marginal) wide = marginal_of(exponential, 2, false);
    assert_matches(narrow, wide, of_lognormals);
    assert_near(correlation_limit(narrow, wide, -1), of_lognormals(-1), 2e-5);
    assert_true(isnan(score_correlation(narrow, wide, of_lognormals(1) + 1e-3)));

    g_autoptr(Marginal) normal = marginal_of_normal();
    g_autoptr(Marginal) step = marginal_of(step_at, 1.234, false);
    assert_matches(normal, step, of_normal_and_step);
}

TEST(a_variance_beyond_reach_is_refused) {
    assert_null(marginal_of(exponential, 4, false));
}

enum { SIZE = 12 };

/* Of unit vectors in so few dimensions that the matrix is singular, for a rank below SIZE. */
static void random_matrix(GRand *random, size_t rank, double *matrix) {
    double vectors[SIZE][SIZE];
    double squares[SIZE] = {};
    for (size_t i = 0; i < SIZE * rank; i++) {
        double entry = vectors[i / rank][i % rank] = g_rand_double_range(random, -1, 1);
        squares[i / rank] += entry * entry;
    }
    for (size_t i = 0; i < (size_t)SIZE * SIZE; i++) {
        matrix[i] = 0;
        for (size_t k = 0; k < rank; k++) {
            matrix[i] += vectors[i / SIZE][k] * vectors[i % SIZE][k];
        }
        matrix[i] /= sqrt(squares[i / SIZE] * squares[i % SIZE]);
    }
}

TEST(singular_matrices_are_factored) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t trial = 0; trial < 2000; trial++) {
        double matrix[SIZE * SIZE];
        double factor[SIZE * SIZE];
        random_matrix(random, trial % SIZE + 1, matrix);
        assert_true(cholesky(matrix, SIZE, factor));
        for (size_t i = 0; i < (size_t)SIZE * SIZE; i++) {
            double product = 0;
            for (size_t k = 0; k < SIZE; k++) {
                product += factor[i / SIZE * SIZE + k] * factor[i % SIZE * SIZE + k];
            }
            assert_near(product, matrix[i], 1e-5);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closed_forms_are_matched),
        cmocka_unit_test(a_variance_beyond_reach_is_refused),
        cmocka_unit_test(singular_matrices_are_factored),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
