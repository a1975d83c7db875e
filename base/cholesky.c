#include "base/cholesky.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* An eigenvalue or a pivot within this of zero is zero but for rounding. */
#define ROUNDING 1e-11

/* Factors the matrix with `shift` added to its diagonal. A column whose pivot is below `least`
   stays zero; returns whether there is none such. */
static bool factor_shifted(const double *matrix, size_t size, double shift, double least,
                           double *factor) {
    memset(factor, 0, size * size * sizeof(double));
    bool is_regular = true;
    for (size_t i = 0; i < size; i++) {
        double *row = factor + i * size;
        for (size_t j = 0; j <= i; j++) {
            const double *other = factor + j * size;
            double left = matrix[i * size + j];
            for (size_t k = 0; k < j; k++) {
                left -= row[k] * other[k];
            }
            if (j < i) {
                row[j] = other[j] > 0 ? left / other[j] : 0;
            } else if (left + shift > least) {
                row[j] = sqrt(left + shift);
            } else {
                is_regular = false;
            }
        }
    }
    return is_regular;
}

static bool has_unit_rows(const double *factor, size_t size) {
    for (const double *row = factor; row < factor + size * size; row += size) {
        double square = 0;
        for (size_t j = 0; j < size; j++) {
            square += row[j] * row[j];
        }
        if (!(fabs(square - 1) <= 100 * ROUNDING)) {
            return false;
        }
    }
    return true;
}

/* Without a shift, a correlation of 1 gives two rows that are exactly equal. But a run of small
   pivots can blow rounding errors up, and then the shifted factor is the better one. */
bool cholesky(const double *matrix, size_t size, double *factor) {
    if (!factor_shifted(matrix, size, ROUNDING, 0, factor)) {
        return false;
    }
    factor_shifted(matrix, size, 0, ROUNDING, factor);
    return has_unit_rows(factor, size) || factor_shifted(matrix, size, ROUNDING, 0, factor);
}

double smallest_eigenvalue(const double *matrix, size_t size) {
    double *factor = g_malloc_n(size * size, sizeof(double));
    double too_small = ROUNDING;
    double enough = (double)size;
    while (enough > too_small * (1 + 1e-6)) {
        double shift = sqrt(too_small * enough);
        *(factor_shifted(matrix, size, shift, 0, factor) ? &enough : &too_small) = shift;
    }
    g_free(factor);
    return -enough;
}

void cholesky_back_substitute(const double *factor, size_t size, double *vector) {
    for (size_t i = size; i-- > 0;) {
        for (size_t j = i + 1; j < size; j++) {
            vector[i] -= factor[j * size + i] * vector[j];
        }
        double pivot = factor[i * size + i];
        vector[i] = pivot > 0 ? vector[i] / pivot : 0;
    }
}
