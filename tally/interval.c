/* GSL's inverse beta function does not return at 1e7 trials, so the binomial limits are found here:
   from the binomial terms while hits or misses are few, and from an expansion after that. */
#include "tally/interval.h"

#include <float.h>
#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sf_psi.h>
#include <math.h>

enum {
    MANY_HITS = 4096, /* from here the expansion is off by under 1e-5 of the interval's width */
    MOST_NEWTON_STEPS = 100,
    MOST_SUMMED_DEGREES = 512,
    BISECTIONS = 40,
};

/* GSL's inverse t is far off at 1e17 degrees of freedom. By 1e10 it is the normal's to 9 digits. */
#define MOST_DEGREES 1e10

/* The binomial terms from one count outwards, as multiples of the first. */
typedef struct {
    double weight;
    double mean_distance;
} Side;

static Side sum_side(double successes, double failures, double odds) {
    double weight = 0;
    double moment = 0;
    double term = 1;
    for (int i = 0; term > weight * DBL_EPSILON; i++) {
        weight += term;
        moment += term * i;
        term *= odds * (failures - i) / (successes + 1 + i);
    }
    return (Side){.weight = weight, .mean_distance = moment / weight};
}

/* Beta(a, b) lies below p as often as a + b - 1 trials give at least a hits. The odds of that are
   the ratio of two sides, which needs no factorials, and its logarithm is nearly linear in the
   log-odds of p: Newton's method takes about five steps. */
static double log_odds_by_terms(double a, double b, double tail) {
    double target = log(tail / (1 - tail));
    double longest_step = sqrt(1 / a + 1 / b);
    double log_odds = log(a / b);
    for (int i = 0; i < MOST_NEWTON_STEPS; i++) {
        double odds = exp(log_odds);
        Side above = sum_side(a, b - 1, odds);
        Side below = sum_side(b, a - 1, 1 / odds);
        double reached = log(above.weight / below.weight * (odds * b / a));
        double step = (target - reached) / (above.mean_distance + below.mean_distance + 1);
        log_odds += CLAMP(step, -longest_step, longest_step);
        if (fabs(step) < 1e-7 * longest_step) {
            break;
        }
    }
    return log_odds;
}

/* The log-odds of Beta(a, b) are a difference of two log-gamma variables, whose cumulants are the
   polygamma functions. This is their Cornish-Fisher expansion. */
static double log_odds_by_expansion(double a, double b, double tail) {
    double variance = gsl_sf_psi_1(a) + gsl_sf_psi_1(b);
    double skewness = (gsl_sf_psi_n(2, a) - gsl_sf_psi_n(2, b)) / pow(variance, 1.5);
    double kurtosis = (gsl_sf_psi_n(3, a) + gsl_sf_psi_n(3, b)) / (variance * variance);
    double z = gsl_cdf_ugaussian_Pinv(tail);
    double deviations = z + skewness * (z * z - 1) / 6 + kurtosis * z * (z * z - 3) / 24 -
                        skewness * skewness * z * (2 * z * z - 5) / 36;
    return gsl_sf_psi(a) - gsl_sf_psi(b) + deviations * sqrt(variance);
}

/* The log-odds of the lower limit. Those of the upper limit are the same for misses, negated. */
static double lowest_log_odds(uint64_t hits, uint64_t misses, double tail) {
    if (hits == 0) {
        return -INFINITY;
    }
    double a = (double)hits;
    double b = (double)(misses + 1);
    return MIN(a, b) < MANY_HITS ? log_odds_by_terms(a, b, tail)
                                 : log_odds_by_expansion(a, b, tail);
}

static double probability_of(double log_odds) {
    return 1 / (1 + exp(-log_odds));
}

Interval interval_binomial(uint64_t hits, uint64_t trials, double confidence) {
    double tail = (1 - confidence) / 2;
    double low = probability_of(lowest_log_odds(hits, trials - hits, tail));
    double high = probability_of(-lowest_log_odds(trials - hits, hits, tail));
    /* No number of trials proves a probability of 1, though 2^62 of them round to it. */
    return (Interval){.low = MIN(low, nextafter(1, 0)), .high = high};
}

Interval interval_student(double mean, double standard_error, uint64_t count, double confidence) {
    double degrees = MIN((double)(count - 1), MOST_DEGREES);
    double reach = standard_error * gsl_cdf_tdist_Qinv((1 - confidence) / 2, degrees);
    return (Interval){.low = mean - reach, .high = mean + reach};
}

/* With an even number of degrees, the chance that |t| is below sqrt(degrees) tan(angle) is a
   polynomial in the angle's sine (Abramowitz and Stegun, 26.7.4). */
static double student_within(double sine, uint64_t degrees) {
    double cosine_squared = 1 - sine * sine;
    double term = 1;
    double sum = 1;
    for (uint64_t i = 2; i < degrees; i += 2) {
        term *= cosine_squared * ((double)(i - 1) / (double)i);
        sum += term;
    }
    return sine * sum;
}

double interval_critical_value(double confidence, uint64_t degrees) {
    if (degrees < 2) {
        return M_2_PI / (1 - confidence); /* 1 / x bounds the cotangent of x */
    }
    uint64_t even = MIN(degrees, MOST_SUMMED_DEGREES) & ~UINT64_C(1);
    double low = 0;
    double high = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (student_within(middle, even) < confidence) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return high * sqrt((double)even / (1 - high * high));
}
