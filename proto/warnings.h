/* A result's warnings about its outputs. Those that share a cause share one warning. */
#pragma once

#include "proto/job.h"
#include "tally/estimate.h"

/* Causes beyond an estimate's own doubts. */
enum {
    CAUSE_THIN_TAIL = DOUBT_COUNT,
    CAUSE_NEAR_ZERO,
    CAUSE_FEW_CARRIERS,
    CAUSE_CONTRADICTED,
    CAUSE_COUNT
};

/* Start it as {.job = job}. */
typedef struct {
    const Job *job;
    size_t counts[CAUSE_COUNT];
    GString *names[CAUSE_COUNT];
} Warnings;

/* `cause` is a Doubt or one of the above. DOUBT_NONE adds nothing. */
void warnings_add(Warnings *warnings, int cause, const Output *output, size_t point);

/* Appends their texts to a JSON array, and frees what they hold. */
void warnings_finish(Warnings *warnings, json_t *texts);
