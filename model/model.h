/* The compiler: from a model's text to programs. It does no I/O and reads no clock, so the same
   specification gives the same programs everywhere. Different models may be used on different
   threads at once; one model, on one thread at a time. */
#pragma once

#include "base/outputs.h"
#include "model/capacity.h"
#include "model/program.h"

/* Raised by any change that alters the results of a fresh job. */
enum { NUMERICS = 2 };

enum { DEFAULT_LOOP_LIMIT = 10000000, LARGEST_LOOP_LIMIT = 2000000000 };

/* From this sample on, `mixed` normals and exponentials are drawn as under `f64`. */
#define LATE_SAMPLE (UINT64_C(1) << 44)

typedef enum { ARITHMETIC_MIXED, ARITHMETIC_F64, ARITHMETIC_F32, ARITHMETIC_FIXED } Arithmetic;

enum { DEFAULT_FRACTION_BITS = 28, MOST_FRACTION_BITS = 30 };

typedef enum {
    SAMPLER_XOSHIRO,
    SAMPLER_PHILOX,
    SAMPLER_MT19937,
    SAMPLER_SOBOL,
    SAMPLER_GRID,
} Sampler;

/* A number (rank 0), a vector (rank 1, one column) or a matrix. Values are in row order. */
typedef struct {
    uint32_t rank;
    uint32_t rows;
    uint32_t columns;
} Shape;

typedef struct {
    char *name;
    Shape shape; /* a number has one row and one column */
    double *values;
} Param;

typedef struct {
    const char *source; /* UTF-8 */
    const Param *params;
    size_t param_count;
    Arithmetic arithmetic;
    bool skip_invalid;
    bool sensitivity;
    bool antithetic;
    uint32_t loop_limit; /* 0 for the default */
    bool low_level;      /* for tests of the prelude: the model may use all that the prelude may */
    bool inputs_as_outputs; /* reports on the first few of the model's inputs instead */
    bool linear;            /* for linear_model.h alone */
    uint32_t fraction_bits; /* of `fixed`; 0 for the default */
    double extern_seconds;  /* 0 for the default */
    Method method;
    Sampler sampler;
    uint32_t replicates;  /* of `sobol` */
    const uint32_t *grid; /* how many points lie along each input, */
    size_t grid_count;
    uint64_t grid_budget; /* or, if that is not given, how many there may be in all */
} ModelSpec;

typedef struct {
    uint32_t line; /* from 1; 0 when the fault has no one place */
    uint32_t column;
    char *message; /* one line, with a suggestion where there is one */
    char *excerpt; /* the source line and a caret under it, each ending in a newline; or "" */
} Diagnostic;

/* "line 3, column 7: message", then the excerpt. No final newline. */
char *diagnostic_format(const Diagnostic *diagnostic);
void diagnostic_clear(Diagnostic *diagnostic);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diagnostic, diagnostic_clear)

typedef struct Model Model;

/* Returns NULL and fills `diagnostic` if the model is at fault. Keeps nothing of `spec`. */
Model *model_compile(const ModelSpec *spec, Diagnostic *diagnostic);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* The names of the externs that a model declares, or NULL if it cannot be parsed. Far sooner done
   than compiling it. */
char **model_extern_names(const char *source);

/* In the order written, with pivot and scale still zero. */
const Output *model_outputs(const Model *model, size_t *count);

/* The inputs, or groups of them, that a sensitivity study tells apart. None if there is no study.
 */
const char *const *model_factors(const Model *model, uint32_t *count);

/* Things that are allowed but probably not meant, such as an unused param. Ends with NULL. */
const char *const *model_warnings(const Model *model);

/* What compiling it took, and the memory that it keeps. */
Effort model_effort(const Model *model);

/* 0 unless the sampler is `grid`. */
uint64_t model_grid_points(const Model *model);

uint32_t model_stream_length(const Model *model);

/* How many of the job's first samples make the pilot, whatever the budget. 0 if it needs none. */
uint32_t model_pilot_samples(const Model *model);

/* Roughly, in operations. */
double model_sample_cost(const Model *model);

/* Replaces those two, as the points of a sweep must agree on them. Call it before any program. */
void model_set_lengths(Model *model, uint32_t stream_length, uint32_t pilot_samples);

/* For a method other than the plain one; see base/proposal.h. */
typedef struct Problem Problem;
typedef struct Proposal Proposal;
typedef struct Round Round;

const Problem *model_problem(const Model *model);

/* From now on the pilot's program is that of the round, and a replay shows its points. */
void model_set_round(Model *model, const Round *round);

/* From now on every program draws from the proposal. Either must outlive that use. */
void model_set_proposal(Model *model, const Proposal *proposal);

/* Whether a stream's samples are spread over strata. */
bool model_has_strata(const Model *model);

/* The proved bounds on a variable at the end of a sample. False unless it is a single number. */
bool model_variable_bounds(const Model *model, const char *name, double *least, double *greatest);

typedef struct {
    const char *name;
    const char *text; /* one expression */
} Definition;

/* Compiles the last of the definitions as a function of the outputs' means. It may use the model's
   constants and functions, and the definitions before it. */
bool model_formula(Model *model, const Definition *definitions, size_t count, Formula *formula,
                   GError **error);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Formula, formula_clear)

typedef enum {
    STAGE_PILOT, /* records its samples' values; only a spent loop budget fails it */
    STAGE_MAIN,
    STAGE_LATE, /* takes over at LATE_SAMPLE, with the same banks and stream length */
} Stage;

bool model_has_late_stage(const Model *model);

/* `layout` has a copy of the model's outputs. For any stage but the pilot it is complete.
   Returns NULL and fills `diagnostic` if the program would be too large. */
Program *model_program(Model *model, Stage stage, const Layout *layout, Diagnostic *diagnostic);

typedef enum { ROLE_INPUT, ROLE_VARIABLE, ROLE_OUTPUT } Role;

typedef struct {
    char *name;
    Role role; /* an input is a variable that was drawn */
    Shape shape;
    double *values;
} ReplayValue;

/* "x", "u[2]" or "m[1,3]", for an index from 0. */
char *replay_element_name(const ReplayValue *value, size_t index);

/* One sample, as it stood at its end. */
typedef struct {
    ReplayValue *values; /* in the order of the model's text */
    size_t value_count;
    bool invalid;
    bool out_of_turns; /* a loop spent the budget, in this sample or earlier in its stream */
    Diagnostic cause;  /* the first fault, if either of the above */
} Replay;

/* Who calls the externs in replays from now on. Without one, a sample that calls any is invalid. */
void model_set_caller(Model *model, Caller *caller);

/* From now on its replays take their instructions from `fuel`, and fail when that runs out. */
void model_set_fuel(Model *model, int64_t *fuel);

/* Computes one sample again, in the interpreter. Returns NULL as model_program does. */
Replay *model_replay(Model *model, uint64_t seed, uint64_t sample, Diagnostic *diagnostic);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

typedef struct {
    void (*see)(void *data, const Replay *replay);
    bool (*has_had_enough)(void *data);
    void *data;
} Onlooker;

/* Shows the samples from `first` up to `end` in turn, far sooner than as many single replays. */
bool model_replay_range(Model *model, uint64_t seed, uint64_t first, uint64_t end,
                        const Onlooker *onlooker, Diagnostic *diagnostic);
