/* What the files that make and store a plan share. */
#pragma once

#include "base/proposal.h"
#include "proto/plan.h"

enum { STAGE_COUNT = STAGE_LATE + 1 };

typedef struct Rounds Rounds;

struct Plan {
    GPtrArray *models; /* one for each point, until the plan is ready */
    Job *job;          /* its own copy, likewise */
    uint32_t numerics;
    uint32_t pilot_samples;
    uint32_t stream_length;
    uint64_t grid_points; /* 0 under any other sampler */
    Layout *layouts;
    size_t point_count;
    char **warnings;
    json_t *budgets;               /* of "gum", one for each point; or NULL */
    GBytes *programs[STAGE_COUNT]; /* NULL for a stage that it does not have now */
    Rounds *rounds;                /* under `vegas` and `rare`, until the plan is ready */
    Proposal *proposals;           /* likewise for each point, from then on too */
    Bank pilot_bank;
    Bank banks[BANK_COUNT];
};

/* Places each point's cells after those of the one before. False if there are too many. */
bool plan_place_points(Plan *plan);

/* Lowers every point for that stage, and joins them into its program. */
bool plan_build_stage(Plan *plan, Stage stage, Diagnostic *diagnostic);

/* Both give false. The second adds to the message which point of a sweep it is about. */
bool plan_refuse(Diagnostic *diagnostic, const char *message);
bool plan_blame_point(Diagnostic *diagnostic, const Job *job, size_t point);
