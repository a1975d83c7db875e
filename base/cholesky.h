/* Correlation matrices, in row order. Only the lower triangle is read. */
#pragma once

#include <stddef.h>

/* Writes the lower triangular factor whose product with its transpose is the matrix, which may be
   singular. Returns false if the matrix has a negative eigenvalue. */
bool cholesky(const double *matrix, size_t size, double *factor);

/* To six digits, of a matrix that cholesky() refuses. */
double smallest_eigenvalue(const double *matrix, size_t size);

/* Replaces `vector` by the x for which the factor's transpose times x is that vector. An element
   whose column of the factor is empty becomes 0. */
void cholesky_back_substitute(const double *factor, size_t size, double *vector);
