/* `derivative`, sample by sample against finite differences on the same random numbers. */
#include "tests/model/samples.h"
#include "tests/unit.h"

enum { SAMPLES = 12 };

#define STEP 1e-6

static Model *compile_at(const char *body, double p, Diagnostic *diagnostic) {
    g_autofree char *source =
        g_strconcat("z ~ normal(0, 1); u ~ uniform(0.1, 0.9)\n", body,
                    "\noutput value = y; output slope = derivative(y, p)", nullptr);
    Param param = {"p", {0, 1, 1}, &p};
    ModelSpec spec = {source, &param, 1, .arithmetic = ARITHMETIC_F64};
    return diagnostic ? model_compile(&spec, diagnostic) : must_compile(spec);
}

static void check_slopes(const char *body, double p) {
    g_autoptr(Model) model = compile_at(body, p, nullptr);
    g_autoptr(Model) below = compile_at(body, p - STEP, nullptr);
    g_autoptr(Model) above = compile_at(body, p + STEP, nullptr);
    bool moves = false;
    for (uint64_t seed = 1; seed <= SAMPLES; seed++) {
        g_autoptr(Replay) here = must_replay(model, seed, 0);
        g_autoptr(Replay) left = must_replay(below, seed, 0);
        g_autoptr(Replay) right = must_replay(above, seed, 0);
        const ReplayValue *slopes = value_named(here, "slope");
        for (uint32_t i = 0; i < slopes->shape.rows * slopes->shape.columns; i++) {
            double rise =
                value_named(right, "value")->values[i] - value_named(left, "value")->values[i];
            double slope = slopes->values[i];
            if (here->invalid || !(fabs(slope - rise / (2 * STEP)) <= 1e-6 * (1 + fabs(slope)))) {
                fail_msg("%s\nhas slope %.9g, not %.9g", body, slope, rise / (2 * STEP));
            }
            moves |= slope != 0;
        }
    }
    if (!moves) {
        fail_msg("%s never moves", body);
    }
}

static void check_all(const char *format, const char *const *cases, double p) {
    for (; *cases; cases++) {
        g_autoptr(GString) body = g_string_new(format);
        g_string_replace(body, "@", *cases, 0);
        check_slopes(body->str, p);
    }
}

TEST(every_maths_function_has_its_slope) {
    g_auto(GStrv) functions = g_strsplit("sqrt cbrt exp expm1 log log1p log10 log2 sin cos tan "
                                         "asin acos atan sinh cosh tanh abs erf "
                                         "erfc lgamma normal_cdf normal_quantile",
                                         " ", -1);
    check_all("y = @(p * u)", (const char *const *)functions, 0.9);
    const char *const others[] = {"lgamma(p * u - 3)",
                                  "lgamma(40 * p * u)",
                                  "abs(p * z)",
                                  "(p * u)^2.5",
                                  "u^p",
                                  "(p + u)^(p * z)",
                                  "(p * z)^3",
                                  "hypot(p * z, u / p)",
                                  "atan2(p * z, u)",
                                  "atan2(u, p * z)",
                                  "min(p, z, 2 * u)",
                                  "max(p * z, u)",
                                  "p / (u + p)",
                                  "p * floor(10 * u)",
                                  "p * floor(p)  + p",
                                  nullptr};
    check_all("y = @", others, 0.9);
}

TEST(slopes_pass_through_the_arguments_of_draws) {
    const char *const draws[] = {"normal(p, p^2)",
                                 "normal(p, 2, lower=1)",
                                 "normal(0, 1, lower=-p, upper=2 * p)",
                                 "normal(0, 1, lower=30 * p)",
                                 "normal(p10=p, p90=3 * p)",
                                 "lognormal(mean=p, sd=1)",
                                 "lognormal(median=2, error_factor=p)",
                                 "exponential(rate=p, upper=2)",
                                 "uniform(-p, 3 * p)",
                                 "triangular(0, p, 3)",
                                 "trapezoid(0, 1, p, 2 * p)",
                                 "curvilinear_trapezoid(0, p, 0.1 * p, lower=0.2)",
                                 "arcsine(0, p)",
                                 "weibull(p, p)",
                                 "pareto(p, p)",
                                 "gumbel(mean=p, sd=p)",
                                 "cauchy(p, 1, lower=0)",
                                 "laplace(p, p, upper=3)",
                                 "logistic(1, p)",
                                 "gamma(shape=2.5, scale=p)",
                                 "gamma(shape=u, rate=p)",
                                 "student_t(4, p, p)",
                                 "readings([1, 2, p, 4, 7])",
                                 "empirical([1, p, p^2])",
                                 "brownian([1, p, 2 * p])",
                                 nullptr};
    check_all("y ~ @", draws, 1.3);
}

TEST(slopes_pass_through_loops_arrays_branches_and_functions) {
    const char *const bodies[] = {
        "y = p; for i in 1..100 { w ~ normal(0, 1); y *= exp(0.1 * p * w) }",
        "y = 1; while u < 0.99 { y = sin(y * p); u ~ uniform(0, 1) }",
        "a = 0; b = 0; y = 0; for i in 1..50 { y += b; b = a; a = p * z }",
        "y = 0; for i in 1..30 { for j in 1..30 { y += cos(p * i + j * z) / 900 } }",
        "y = 0; for i in 1..99 { w ~ normal(0, 1); if w > 2 { break }; y += p * w }",
        "w[40] ~ normal(p, p); y = cumsum(w^2) / 40",
        "w[20] ~ normal(0, 1); y = sort(w + p * cumsum(w))",
        "y = zeros(30); for i in 1..9 { k ~ integer(1, 30); y[k] += p^i }",
        "m[3, 3] ~ uniform(0, p); y = matmul(m, m); s = sd(y); y = y * s",
        "if z > 0 { y = lgamma(p + u) } else { y = erf(p * u) }",
        "fn f(x) { if z > 0 { return x^3 }; w ~ normal(x, 1); return w * x }; y = f(p) + f(u * p)",
        "a ~ normal(p, 1); b ~ normal(0, p); correlate(a, b, p - 1); y = a * b",
        "v=p * z / 9; y=0; for i in 1..40 { w ~ normal(0, 1); v += sqrt(max(v, 0)) * w; y += v }",
        "y = interp(p * z, [-1, 0, p], [p, 2, 7])",
        "y = interp(p * u * 10, cumsum(zeros(20) + 1), sin(cumsum(zeros(20) + 1)))",
        "y = p > 1 ? p^2 : p",
        "y = derivative(exp(p * z) * sqrt(p + u), p)",
        nullptr};
    check_all("@", bodies, 1.3);
}

TEST(a_kink_is_no_jump_however_it_is_written) {
    const char *const kinks[] = {
        "y = max(s - p, 0)",
        "y = s > p ? s - p : 0",
        "y = s < p ? s : p",
        "if s >= p { y = exp(-p) * (2 * s - 2 * p) / 3 } else { y = 0 }",
        "y = u * (s > p) * (s - p)",
        "y = u < 0.7 and s > p ? (s - p)^2 : 0",
        nullptr,
    };
    check_all("s = exp(p * z); @", kinks, 1.3);
}

TEST(a_jump_is_refused_at_its_place) {
    const char *const jumps[] = {
        "y = z @> p",
        "y = z @> p ? z : 0",
        "y = z @> p ? z - p + 1e-6 : 0",
        "y = (z @< p) * max(u - p / 4, 0)",
        "y = (z > p ? z - p : 0) + (u @> p / 4)",
        "y = z @> p and u > p / 4 ? z - p : 0",
        "y = @floor(p * z)",
        "y = @round(p + 0.5)",
        "y = @floor(p) * z",
        "y = p @> 2",
        "y = (p * z) @% 1",
        "y = @atan2(z + p, -u)",
        "y = @argmax([p, z])",
        "y = @interp(p * z, [0, 1, 1, 2], [0, 0, 1, 1])",
        "y ~ @bernoulli(p / 4)",
        "y ~ @poisson(p)",
        "y ~ @gamma(shape=p, scale=1)",
        "y = 0; while y @< p { w ~ uniform(0, 1); y += w }",
        "ok = 1; s = p; for i in 1..99 { s += z; if s @< 0 { ok = 0 } }; y = ok * s",
        "old = 0; y = 0; for i in 1..99 { w ~ normal(0, 1); y += old * (w - p); old = w @> p }",
        "y = derivative(@max(z - p, 0), p)",
        "y = derivative(@interp(p * z, [0, 1, 2], [0, 1, 5]), p)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(jumps); i++) {
        g_autoptr(GString) body = g_string_new(jumps[i]);
        g_string_replace(body, "@", "", 1);
        g_auto(Diagnostic) diagnostic = {};
        g_autoptr(Model) model = compile_at(body->str, 2, &diagnostic);
        if (model || diagnostic.column != strcspn(jumps[i], "@") + 1) {
            fail_msg("%s is not refused at the mark", jumps[i]);
        }
        assert_contains(diagnostic.message, "jumps");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_maths_function_has_its_slope),
        cmocka_unit_test(slopes_pass_through_the_arguments_of_draws),
        cmocka_unit_test(slopes_pass_through_loops_arrays_branches_and_functions),
        cmocka_unit_test(a_kink_is_no_jump_however_it_is_written),
        cmocka_unit_test(a_jump_is_refused_at_its_place),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
