#include "tests/model/references.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_sf_erf.h>

#define GSL(name, ...)                                                                             \
    (side < 0 ? gsl_cdf_##name##_P(__VA_ARGS__) : gsl_cdf_##name##_Q(__VA_ARGS__))

#define REFERENCE(NAME, name, is_whole, value, ...)                                                \
    static double NAME##_tail(double x, const double *a, int side) {                               \
        return value;                                                                              \
    }                                                                                              \
    const Reference NAME = {name, {__VA_ARGS__}, NAME##_tail, is_whole}

static double from_upper(double upper, int side) {
    return side < 0 ? 1 - upper : upper;
}

/* Scaled up, so that it serves only for a truncation near a hundred deviations. */
static double far_normal(double z, int side) {
    return exp(gsl_sf_log_erfc(side * z * M_SQRT1_2) + (side * z > 0 ? 5000 : 0));
}

static double lognormal_by_moments(double x, double mean, double sd, int side) {
    double variance = log1p(sd * sd / (mean * mean));
    return GSL(gaussian, log(fmax(x, 0) / mean) + variance / 2, sqrt(variance));
}

static double trapezoid(double x, double min, double low, double high, double max, int side) {
    if (side > 0) {
        return trapezoid(-x, -max, -high, -low, -min, -1);
    }
    double height = 2 / (max - min + high - low);
    if (x <= min || x >= max) {
        return x > min;
    }
    if (x > high) {
        return 1 - height * (max - x) * (max - x) / (2 * (max - high));
    }
    return height * (x < low ? (x - min) * (x - min) / (2 * (low - min)) : x - (min + low) / 2);
}

/* The mean of the uniform's tail beyond t, over its half-widths from w - d to w + d. */
static double curvilinear(double t, double w, double d) {
    if (t < 0) {
        return 1 - curvilinear(-t, w, d);
    }
    double from = CLAMP(t, w - d, w + d);
    return t == 0 ? 0.5 : (w + d - from - t * log1p((w + d - from) / from)) / (4 * d);
}

static double beta(double x, double min, double max, double a, double b, int side) {
    double t = (x - min) / (max - min);
    if (t < 0.5) {
        return GSL(beta, t, a, b);
    }
    side = -side;
    return GSL(beta, (max - x) / (max - min), b, a);
}

static double pert(double x, double min, double mode, double max, int side) {
    double width = max - min;
    return beta(x, min, max, 1 + 4 * (mode - min) / width, 1 + 4 * (max - mode) / width, side);
}

static double gumbel(double y, int side) {
    return side < 0 ? exp(-exp(-y)) : -expm1(-exp(-y));
}

#define COUNT(name, ...) (x < 0 ? side > 0 : GSL(name, (unsigned)fmin(x, UINT_MAX), __VA_ARGS__))
#define SHIFTED(name) GSL(name, x - a[0], a[1])
#define POSITIVE(name, ...) GSL(name, fmax(x, 0), __VA_ARGS__)

REFERENCE(UNIFORM, "uniform", false, GSL(flat, x, a[0], a[1]), "min", "max");
REFERENCE(NORMAL, "normal", false, SHIFTED(gaussian), "mean", "sd");
REFERENCE(FAR_NORMAL, "normal", false, far_normal(CLAMP((x - a[0]) / a[1], -200, 200), side),
          "mean", "sd");
REFERENCE(LOGNORMAL, "lognormal", false, POSITIVE(lognormal, a[0], a[1]), "mu", "sigma");
REFERENCE(LOGNORMAL_BY_MOMENTS, "lognormal", false, lognormal_by_moments(x, a[0], a[1], side),
          "mean", "sd");
REFERENCE(EXPONENTIAL, "exponential", false, GSL(exponential, x, a[0]), "mean");
REFERENCE(EXPONENTIAL_BY_RATE, "exponential", false, GSL(exponential, x, 1 / a[0]), "rate");
REFERENCE(TRIANGULAR, "triangular", false, trapezoid(x, a[0], a[1], a[1], a[2], side), "min",
          "mode", "max");
REFERENCE(TRAPEZOID, "trapezoid", false, trapezoid(x, a[0], a[1], a[2], a[3], side), "min", "low",
          "high", "max");
REFERENCE(CURVILINEAR, "curvilinear_trapezoid", false,
          curvilinear(side *(x - (a[0] + a[1]) / 2), (a[1] - a[0]) / 2, a[2]), "min", "max", "d");
REFERENCE(ARCSINE, "arcsine", false, beta(x, a[0], a[1], 0.5, 0.5, side), "min", "max");
REFERENCE(STUDENT, "student_t", false, GSL(tdist, (x - a[1]) / a[2], a[0]), "df", "loc", "scale");
REFERENCE(GAMMA, "gamma", false, GSL(gamma, x, a[0], a[1]), "shape", "scale");
REFERENCE(GAMMA_BY_RATE, "gamma", false, GSL(gamma, x, a[0], 1 / a[1]), "shape", "rate");
REFERENCE(CHI_SQUARED, "chi_squared", false, GSL(chisq, x, a[0]), "df");
REFERENCE(BETA, "beta", false, beta(x, 0, 1, a[0], a[1], side), "a", "b");
REFERENCE(PERT, "pert", false, pert(x, a[0], a[1], a[2], side), "min", "mode", "max");
REFERENCE(WEIBULL, "weibull", false, POSITIVE(weibull, a[1], a[0]), "shape", "scale");
REFERENCE(PARETO, "pareto", false, GSL(pareto, x, a[0], a[1]), "shape", "scale");
REFERENCE(GUMBEL, "gumbel", false, gumbel((x - a[0]) / a[1], side), "loc", "scale");
REFERENCE(GUMBEL_BY_MOMENTS, "gumbel", false,
          gumbel((x - a[0]) / a[1] * M_PI / sqrt(6) + M_EULER, side), "mean", "sd");
REFERENCE(CAUCHY, "cauchy", false, SHIFTED(cauchy), "loc", "scale");
REFERENCE(LAPLACE, "laplace", false, SHIFTED(laplace), "loc", "scale");
REFERENCE(LOGISTIC, "logistic", false, SHIFTED(logistic), "loc", "scale");
REFERENCE(BERNOULLI, "bernoulli", true, from_upper(x < 0 ? 1 : a[0] * (x < 1), side), "p");
REFERENCE(BINOMIAL, "binomial", true, COUNT(binomial, a[1], (unsigned)a[0]), "n", "p");
REFERENCE(POISSON, "poisson", true, COUNT(poisson, a[0]), "rate");
REFERENCE(GEOMETRIC, "geometric", true, from_upper(x < 1 ? 1 : exp(x * log1p(-a[0])), side), "p");
REFERENCE(NEGATIVE_BINOMIAL, "negative_binomial", true,
          COUNT(negative_binomial, a[0] / (a[1] * a[1]), a[0] * a[0] / (a[1] * a[1] - a[0])),
          "mean", "sd");
REFERENCE(INTEGER, "integer", true, GSL(flat, x, a[0] - 1, a[1]), "min", "max");
