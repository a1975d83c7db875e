/* Correlation matrices, in row order. Only the lower triangle is read. */
#pragma once

#include <stddef.h>

/* Writes the lower triangular factor whose product with its transpose is the matrix, which may be
   singular. Returns false if the matrix has a negative eigenvalue. */
bool cholesky(const double *matrix, size_t size, double *factor);

/* To six digits, of a matrix that cholesky() refuses. */
double smallest_eigenvalue(const double *matrix, size_t size);
