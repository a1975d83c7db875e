/* Two-sided confidence intervals, for counts up to 2^62. The intervals are for reports: their last
   bits may depend on the host's maths library. */
#pragma once

#include <stdint.h>

typedef struct {
    double low;
    double high;
} Interval;

/* The Clopper-Pearson interval for a probability. Needs at least one trial. */
Interval interval_binomial(uint64_t hits, uint64_t trials, double confidence);

/* Student's interval for a mean of `count` samples, at least two. */
Interval interval_student(double mean, double standard_error, uint64_t count, double confidence);

/* For decisions, as it is the same on every host: a number of standard errors that is no less than
   Student's. From 30 degrees of freedom on it is within 0.3% of that, at the usual levels. */
double interval_critical_value(double confidence, uint64_t degrees);
