/* The model form: what one sample computes, with its draws, maths calls and checks still nodes. */
#pragma once

#include "base/proposal.h"
#include "model/ast.h"
#include "model/value.h"

/* The `immediate` of an OP_DRAW. */
typedef enum {
    DRAW_UNIFORM,
    DRAW_FINE_UNIFORM,
    DRAW_NORMAL,
    DRAW_EXPONENTIAL,
    DRAW_KIND_COUNT,
} DrawKind;

/* Under `fixed`, a draw is an i64 that stands for itself over two to this power. */
enum { FIXED_DRAW_POINT = 28 };

typedef struct Linear Linear;

/* What an OP_CHECK stands for. */
typedef struct {
    Place place;
    const char *message;
    bool fatal;     /* the loop budget, which fails the job even under `skip` */
    bool is_extern; /* whoever made the call knows better than `message` why it failed */
} Site;

typedef struct {
    const char *name;
    Role role;
    Value value;
    Value given; /* where an output counts, if it has a condition: one truth, or one per element */
} Named;

/* Outputs that are summed alike: a single one, or a whole array in memory. */
typedef struct {
    Value value;       /* of a yes/no output, anything that is zero exactly for no */
    uint32_t first;    /* among the form's outputs */
    Value given;       /* as in Named */
    bool counts_given; /* no earlier run has the same condition */
    Value units;       /* under `fixed`, of a value that varies: how many units it is, as an i64 */
    double unit;
} OutputRun;

typedef struct Coordinates Coordinates;

typedef struct {
    Builder *builder;
    Arithmetic arithmetic;
    Sampler sampler;
    uint32_t replicates;
    uint32_t dimensions; /* a sample's draws, but for those whose number varies */
    double *grid;        /* the points along each */
    uint64_t grid_points;
    bool antithetic;
    bool skip_invalid;
    bool counts_invalid; /* as if it were sound: what is drawn is of interest, not what follows */
    uint32_t loop_limit;
    double most_turns; /* that one sample can charge to the budget */
    Storage *turns_left;
    LIST(Site) sites;
    LIST(Named) declared;  /* by each `output` statement */
    LIST(Named) variables; /* as they stand at the sample's end */
    LIST(Named) constants; /* the params, and then the variables that end as constants */
    const Module *module;
    LIST(Output) outputs;
    LIST(OutputRun) runs;
    uint32_t yes_no_count;
    uint32_t real_count;
    uint32_t condition_count;
    bool studies_sensitivity;
    LIST(const char *) factors;
    uint32_t *factor_numbers; /* by node, of each draw */
    Linear *linear;           /* NULL unless the form is that of linear.h */
    LIST(const char *) warnings;

    /* The rest are for a method other than the plain one. */
    Method method;
    Problem problem;
    Coordinates *coordinates;
    struct Margins *margins;
    LIST(Value) failure_inputs;
} Form;

static inline bool can_run_out_of_turns(const Form *form) {
    return form->most_turns > form->loop_limit;
}

/* Parses, checks and analyses a model. */
Form *form_of_model(Context *context, const ModelSpec *spec);

/* For a param that only something outside the model reads. Any other name does no harm. */
void note_param_used(Form *form, const char *name);

/* Parses it, and no more. */
Module *module_of_model(Context *context, const ModelSpec *spec);

/* What a region holds, with all that is nested in it. */
typedef struct {
    double cost;           /* of running it once, roughly in vector instructions */
    double invariant_cost; /* of what is done once for each stream, which `cost` leaves out */
    double fixed_draws;    /* those that are made whatever the sample */
    bool draws_vary;       /* whether there are others */
    uint32_t own_draws[DRAW_KIND_COUNT]; /* outside any inner loop */
    unsigned nested_draws;               /* one bit for each kind in an inner loop */
    bool exits;
} Survey;

Survey survey_of(const Region *region);

/* One bit for each kind, wherever it is drawn. */
unsigned draws_in(const Survey *survey);
