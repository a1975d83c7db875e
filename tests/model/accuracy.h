/* Measures an expression of the model language against MPFR, on seeded arguments.

   The compiler picks a function's form from the proved range of its arguments, which here is the
   hull of the data. So every span is tried twice: alone, and with infinities and a NaN added. */
#pragma once

#include <mpfr.h>
#include <stddef.h>

typedef int (*Unary)(mpfr_ptr result, mpfr_srcptr a, mpfr_rnd_t rounding);
typedef int (*Binary)(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t rounding);

typedef struct {
    double low;
    double high;
    bool whole; /* only whole numbers */
} Span;

typedef struct {
    const char *expression; /* in a, or in a and b */
    Unary unary;            /* one of these two gives the true value */
    Binary binary;
    double allowed; /* in ulp */
    Span coarse;    /* where an ulp counts as at least `coarse_ulp` */
    double coarse_ulp;
    Span results;       /* no result lies outside; all zero for no limit */
    bool unsigned_zero; /* a zero may have either sign */
    bool only_proved;   /* not defined outside the spans given */
    double worst;       /* the largest error seen so far */
} Subject;

/* The expression at each pair of a and b. The caller frees the results. */
double *evaluate(const char *expression, const double *a, const double *b, size_t count);

/* These fail the test at the first result that is wrong. */
void check_points(Subject *subject, const double *a, const double *b, size_t count);
void check_spans(Subject *subject, Span a, Span b);
void check_span(Subject *subject, Span a);

/* Zeros, infinities, NaN and the numbers where functions change their ways, in every pair. */
void check_landmarks(Subject *subject);

/* The same with the arguments written as constants, which the compiler folds. */
void check_folding(Subject *subject);

void print_worst(const Subject *subject);
