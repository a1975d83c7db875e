/* The arithmetic of adaptation. Its results enter programs, so it uses only operations that IEEE
   754 fixes exactly, and none of the host's maths library. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Good to about twelve digits. The logarithm takes a finite number above 0. */
double plain_exp(double x);
double plain_log(double x);

double dot(const double *a, const double *b, size_t count);
double squared_distance(const double *a, const double *b, size_t count);

/* Divides them by their sum, which is above 0. */
void scale_to_one(double *values, size_t count);

/* The value that would be at `rank`, from 0, if they were sorted. None may be NaN. */
double value_at_rank(const double *values, size_t count, size_t rank);

/* How many equal weights would be worth as much as these. */
double effective_count(const double *weights, size_t count);

/* Weights from their logarithms, raised to the greatest power up to 1 that leaves them worth
   `wanted` equal ones. So a few samples never decide a fit. The greatest weight is 1.
   Returns whether the power is below 1. */
bool temper(double *weights, const double *logs, size_t count, double wanted);

typedef struct {
    uint64_t state;
} Random;

/* In (0, 1). */
double random_uniform(Random *random);
void random_normals(Random *random, double *normals, size_t count);
