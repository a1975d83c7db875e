#include "adapt/numbers.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "base/bits.h"

enum { TEMPERING_STEPS = 10, MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };

#define WIDEST_EXPONENT 700

double plain_exp(double x) {
    static const double inverse_factorials[] = {1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
                                                1. / 720,     1. / 120,    1. / 24,    1. / 6,
                                                1. / 2,       1,           1};
    if (!(x > -WIDEST_EXPONENT)) {
        return 0;
    }
    x = MIN(x, WIDEST_EXPONENT);
    int64_t exponent = (int64_t)(x * M_LOG2E + (EXPONENT_BIAS + 0.5));
    double rest = x - (double)(exponent - EXPONENT_BIAS) * M_LN2;
    double sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(inverse_factorials); i++) {
        sum = sum * rest + inverse_factorials[i];
    }
    return sum * double_of_bits((uint64_t)exponent << MANTISSA_BITS);
}

/* log(m) = 2 atanh((m - 1) / (m + 1)) */
double plain_log(double x) {
    static const double inverse_odds[] = {1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1};
    int exponent = 0;
    double mantissa = frexp(x, &exponent) * M_SQRT2;
    double t = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(inverse_odds); i++) {
        sum = sum * (t * t) + inverse_odds[i];
    }
    return 2 * t * sum + (exponent - 0.5) * M_LN2;
}

double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

double squared_distance(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return sum;
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum;
}

void scale_to_one(double *values, size_t count) {
    double sum = sum_of(values, count);
    for (size_t i = 0; i < count; i++) {
        values[i] /= sum;
    }
}

double value_at_rank(const double *values, size_t count, size_t rank) {
    g_autofree double *sorted = g_memdup2(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    return sorted[rank];
}

double effective_count(const double *weights, size_t count) {
    double sum = sum_of(weights, count);
    double squares = dot(weights, weights, count);
    return squares > 0 ? sum * sum / squares : 0;
}

/* Returns their effective count. */
static double raise_to(double *weights, const double *logs, size_t count, double power) {
    double greatest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        greatest = MAX(greatest, logs[i]);
    }
    for (size_t i = 0; i < count; i++) {
        weights[i] = plain_exp(power * (logs[i] - greatest));
    }
    return effective_count(weights, count);
}

bool temper(double *weights, const double *logs, size_t count, double wanted) {
    if (raise_to(weights, logs, count, 1) >= wanted) {
        return false;
    }
    double low = 0;
    double high = 1;
    for (int step = 0; step < TEMPERING_STEPS; step++) {
        double middle = (low + high) / 2;
        *(raise_to(weights, logs, count, middle) >= wanted ? &low : &high) = middle;
    }
    raise_to(weights, logs, count, low > 0 ? low : high);
    return true;
}

/* SplitMix64 (Steele, Lea and Flood, 2014). */
double random_uniform(Random *random) {
    uint64_t word = random->state += 0x9e3779b97f4a7c15;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    word ^= word >> 31;
    return ((double)(int64_t)(word >> (64 - MANTISSA_BITS)) + 0.5) * 0x1p-52;
}

/* Marsaglia's polar method. */
void random_normals(Random *random, double *normals, size_t count) {
    for (size_t i = 0; i < count;) {
        double x = 2 * random_uniform(random) - 1;
        double y = 2 * random_uniform(random) - 1;
        double square = x * x + y * y;
        if (square >= 1) {
            continue;
        }
        double factor = sqrt(-2 * plain_log(square) / square);
        normals[i++] = x * factor;
        if (i < count) {
            normals[i++] = y * factor;
        }
    }
}
