/* A compiled job: its outputs, and the program of each stage.

   A plan starts with the pilot's program, and is ready once it has been given the pilot's tally.
   Under `vegas` and `rare` there is a pilot for each round, so it may take many.
   A ready plan never changes, so any threads may share it. Nothing here does I/O, but the calls
   marked slow compile or interpret, and belong off an event loop. A plan does not depend on the
   job's stops or confidence, except that a few Sobol points make for short streams. */
#pragma once

#include "proto/job.h"
#include "tally/checkpoint.h"
#include "tally/tally.h"

typedef struct Plan Plan;

/* Slow. Returns NULL and fills `diagnostic` if the job is at fault. Keeps nothing of `job`.
   A model that needs no pilot is ready at once. */
Plan *plan_compile(const Job *job, Diagnostic *diagnostic);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

bool plan_is_ready(const Plan *plan);

/* The pilot runs STAGE_PILOT over this many of the job's first samples, whatever the budget. */
uint32_t plan_pilot_samples(const Plan *plan);

/* Roughly, in operations; 0 once the plan is ready. */
double plan_pilot_cost(const Plan *plan);

/* Slow. Makes the plan ready, or gives it its next pilot, from the whole pilot's tally, which
   must not have failed. On failure it fills `diagnostic`, and the plan is of no further use. */
bool plan_take_pilot(Plan *plan, const Tally *pilot, Diagnostic *diagnostic);

/* Slow. A plan that is ready with no pilot run, to check a job or test a device. Its pivots are
   guesses, so its tallies are not the job's. */
Plan *plan_compile_unpiloted(const Job *job, Diagnostic *diagnostic);

/* The job's own, unless it is rounded down to a whole grid. `plan` may be NULL. */
uint64_t plan_budget(const Plan *plan, const Job *job);

/* Whether a plan of `job` may not be the one that a fresh job with this other budget would get. It
   is so only for a Sobol job with at most one stream for each replicate. */
bool plan_is_tied_to_budget(const Plan *plan, const Job *job, uint64_t samples);

/* The same for every stage. */
uint32_t plan_stream_length(const Plan *plan);

/* Of a ready plan. */
Checkpoints plan_checkpoints(const Plan *plan);

/* The stage's program as program_encode gives it, owned by the plan. STAGE_PILOT is there until
   the plan is ready, and the others from then on. */
GBytes *plan_program(const Plan *plan, Stage stage);
Program *plan_decoded_program(const Plan *plan, Stage stage);

/* An empty tally with the stage's banks. STAGE_MAIN and STAGE_LATE have the same. */
Tally *plan_new_tally(const Plan *plan, Stage stage);

/* The points of the job's sweep, or 1. */
size_t plan_points(const Plan *plan);
const Layout *plan_layout(const Plan *plan, size_t point);

/* For the end of a message: " (at K = 90)", or nothing if the job has no sweep. */
char *plan_point_suffix(const Job *job, size_t point);

/* As gum_budgets gave them, or NULL if the job asks for none. */
const json_t *plan_gum_budgets(const Plan *plan, size_t point);

/* The compiler's warnings. Ends with NULL. */
const char *const *plan_warnings(const Plan *plan);

/* The NUMERICS of the release that compiled it. */
uint32_t plan_numerics(const Plan *plan);

/* For the store; only a ready plan has an encoding. Decoding takes any bytes and compiles
   nothing, so a job resumes with its old bits after an upgrade. */
GBytes *plan_encode(const Plan *plan);
Plan *plan_decode(const void *data, size_t size, GError **error);

/* Slow. The `error` of a job whose tally failed at `sample`: its number, the
   cause with its line, and its inputs. Several lines, with no final newline. `transcript` has the
   sample's calls of externs, or is NULL. */
char *plan_explain_failure(const Job *job, const Plan *plan, uint64_t sample, GBytes *transcript);

/* The start of that message: the number and the cause. NULL if the sample is sound. */
char *plan_describe_fault(const Replay *replay, uint64_t sample);

/* Slow. Of Model: the job's at each point. Returns NULL as plan_compile does. */
GPtrArray *plan_compile_models(const Job *job, Diagnostic *diagnostic);

/* Slow. The same, for replays: they draw what the plan's present program does. `plan` must outlive
   them, and may be NULL under the plain method. */
GPtrArray *plan_replay_models(const Job *job, const Plan *plan, Diagnostic *diagnostic);
