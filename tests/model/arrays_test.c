/* The array functions against plain C, at lengths on both sides of where loops stay rolled. */
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>

#include "tests/model/snippet.h"
#include "tests/unit.h"

enum { LONGEST = 300 };

static const uint32_t LENGTHS[] = {2, 3, 4, 5, 7, 8, 12, 13, 16, 17, 33, 64, 100, LONGEST};

typedef struct {
    uint32_t length;
    bool varies; /* if not, the compiler folds the call */
    double a[LONGEST];
    double b[LONGEST];
} Data;

/* Whole numbers, so that sums are exact in any order, and there are ties. */
static Data data_for(uint32_t length, bool varies) {
    Data data = {.length = length, .varies = varies};
    g_autoptr(GRand) random = g_rand_new_with_seed(length);
    for (uint32_t i = 0; i < length; i++) {
        data.a[i] = g_rand_int_range(random, -20, 20);
        data.b[i] = g_rand_int_range(random, -20, 20);
    }
    return data;
}

static void assert_gives(Data *data, const char *expression, const double *expected, size_t count) {
    Shape shape = {1, data->length, 1};
    const Param params[] = {{"first", shape, data->a}, {"second", shape, data->b}};
    const char *wrap = data->varies ? "opaque" : "";
    g_autofree char *source =
        g_strdup_printf("a = %s(first); b = %s(second); results = %s", wrap, wrap, expression);
    g_autofree double *results =
        results_of((ModelSpec){source, params, .param_count = 2}, 1, count);
    for (size_t i = 0; i < count; i++) {
        assert_near(results[i], expected[i], 1e-14 * fabs(expected[i]) + 1e-14);
    }
}

static void for_all_data(void (*check)(Data *data)) {
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(LENGTHS); i++) {
        Data data = data_for(LENGTHS[i / 2], i % 2);
        check(&data);
    }
}

static void check_reductions(Data *data) {
    const double *a = data->a;
    size_t n = data->length;
    double dot = 0;
    double product = 1;
    double totals[LONGEST];
    for (size_t i = 0; i < n; i++) {
        dot += a[i] * data->b[i];
        product *= 1 + a[i] / 64;
        totals[i] = a[i] + (i > 0 ? totals[i - 1] : 0);
    }
    const double expected[] = {
        gsl_stats_mean(a, 1, n) * (double)n,
        product,
        gsl_stats_mean(a, 1, n),
        gsl_stats_sd(a, 1, n),
        gsl_stats_sd(a, 1, n),
        gsl_stats_min(a, 1, n),
        gsl_stats_max(a, 1, n),
        (double)gsl_stats_max_index(a, 1, n) + 1,
        dot,
    };
    assert_gives(data,
                 "[sum(a), prod(1 + a / 64), mean(a), sd(a), sd(a + 1e15), min(a), max(a), "
                 "argmax(a), dot(a, b)]",
                 expected, G_N_ELEMENTS(expected));
    assert_gives(data, "cumsum(a)", totals, n);
}

TEST(reductions_match_plain_loops) {
    for_all_data(check_reductions);
}

static void check_sorting(Data *data) {
    Data sorted = *data;
    gsl_sort(sorted.a, 1, data->length);
    assert_gives(data, "sort(a)", sorted.a, data->length);
    assert_gives(data, "0 * sort(a) + a", data->a, data->length);
}

TEST(sort_orders_a_copy) {
    for_all_data(check_sorting);
}

/* A network that sorts every sequence of zeros and ones sorts everything. */
TEST(short_sorting_networks_are_complete) {
    for (int n = 1; n <= 11; n++) {
        g_autofree char *source = g_strdup_printf(
            "results = 0; a = zeros(%d)\n"
            "for pattern in 0..opaque(2^len(a) - 1) {\n"
            "    for i in 1..len(a) { a[i] = floor(pattern / 2^(i - 1)) %% 2 }\n"
            "    sorted = sort(a)\n"
            "    for i in 1..len(a) { results += sorted[i] != (i > len(a) - sum(a)) }\n"
            "}",
            n);
        g_autofree double *misplaced = results_of((ModelSpec){.source = source}, 1, 1);
        assert_near(*misplaced, 0, 0);
    }
}

static void check_interpolation(Data *data) {
    size_t n = data->length;
    for (size_t i = 0; i < n; i++) {
        data->a[i] = (double)(i * i);
    }
    assert_gives(data, "interp(a, a, b)", data->b, n);
    assert_gives(data, "[interp(-5, a, b), interp(1e300, a, b)]",
                 (double[]){data->b[0], data->b[n - 1]}, 2);
    double expected[LONGEST];
    for (size_t i = 0; i < n; i++) {
        double rise = i + 1 < n ? data->b[i + 1] - data->b[i] : 0;
        expected[i] = data->b[i] + rise * 0.25 / (2 * (double)i + 1);
    }
    assert_gives(data, "interp(a + 0.25, a, b)", expected, n);
}

TEST(interp_is_linear_inside_and_flat_outside) {
    for_all_data(check_interpolation);
    Data data = data_for(2, true);
    assert_gives(&data, "interp(opaque([0.5, 1, 1.5]), [0, 1, 1, 2], [0, 2, 10, 20])",
                 (double[]){1, 10, 15}, 3);
}

static void check_products(Data *data) {
    size_t n = data->length;
    double aa = 0;
    double ab = 0;
    double bb = 0;
    double mixed[LONGEST];
    for (size_t i = 0; i < n; i++) {
        aa += data->a[i] * data->a[i];
        ab += data->a[i] * data->b[i];
        bb += data->b[i] * data->b[i];
        mixed[i] = 2 * data->a[i] - 3 * data->b[i];
    }
    assert_gives(data, "matmul([a, b], b)", (double[]){ab, bb}, 2);
    assert_gives(data, "matmul([2, -3], [a, b])", mixed, n);
    assert_gives(data, "matmul([[1, 0], [2, -3], [0, 0]], [a, b])[2]", mixed, n);
    assert_gives(data, "sum([a, b] * [a, b])", (double[]){aa + bb}, 1);
}

TEST(matrices_multiply_in_each_form) {
    for_all_data(check_products);
}

TEST(wrong_shapes_and_nans_are_explained) {
    const char *const cases[][2] = {
        {"x = sum(3)", "`sum` takes an array"},
        {"x = sd([1])", "at least two values"},
        {"x = dot([1, 2], [1, 2, 3])", "same length"},
        {"x = matmul([1, 2], [1, 2])", "use `dot`"},
        {"x = matmul([[1, 2], [3, 4]], [1, 2, 3])", "as long as a row"},
        {"x = matmul([[1, 2, 3]], [[1, 2, 3]])", "as many columns"},
        {"x = sort([[1, 2], [3, 4]])", "`sort` takes a vector"},
        {"x = interp(1, [1, 3, 2, 4], [1, 2, 3, 4])", "increasing order"},
        {"x = interp(1, opaque([1, 3, 2, 4]), [1, 2, 3, 4])", "increasing order"},
        {"x = interp(1, [1, 2], [1, 2, 3])", "as many `ys` as `xs`"},
        {"x = sort(opaque([1, nan, 2]))", "a NaN reached `sort`"},
        {"x = argmax(opaque([1, nan, 2]))", "a NaN reached `argmax`"},
        {"x = min(opaque([nan, 1]))", "a NaN reached `min`"},
        {"x = max(opaque(zeros(40) + nan))", "a NaN reached `max`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *objection = objection_to(cases[i][0]);
        assert_contains(objection, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_match_plain_loops),
        cmocka_unit_test(sort_orders_a_copy),
        cmocka_unit_test(short_sorting_networks_are_complete),
        cmocka_unit_test(interp_is_linear_inside_and_flat_outside),
        cmocka_unit_test(matrices_multiply_in_each_form),
        cmocka_unit_test(wrong_shapes_and_nans_are_explained),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
