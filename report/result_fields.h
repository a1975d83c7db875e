/* Reads a result's JSON, whatever its shape: a missing or mistyped field does no harm. */
#pragma once

#include "proto/result.h"
#include "tally/interval.h"

/* NaN for what is not a number. */
double number_or_nan(const json_t *value);
double number_at(const json_t *object, const char *key);

/* From a pair of numbers. */
Interval interval_of(const json_t *pair);

/* 0 for what is not a count. */
uint64_t count_at(const json_t *object, const char *key);

bool result_is_in_state(const json_t *result, JobState state);

/* One output at one point. All of it belongs to the result. */
typedef struct {
    json_t *point; /* an element of `points`, or the result itself */
    json_t *params;
    const char *name;
    json_t *fields;
} Finding;

/* Of Finding, point by point. */
GArray *result_findings(const json_t *result);

/* The same, with each point's derived values after its outputs. */
GArray *result_findings_and_derived(const json_t *result);

bool findings_have(const GArray *findings, const char *field);
