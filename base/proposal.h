/* What the compiler and the adaptation of `vegas` and `rare` agree on.

   Each of a sample's standard draws is a function of one coordinate: a normal score under `rare`,
   and a share of (0, 1) under `vegas`. A round evaluates the model at chosen coordinates. A
   proposal is the density that the rounds arrive at, from which the job then draws them. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "base/weights.h"

enum {
    MOST_COORDINATES = 1000,
    MOST_WEIGHTED_OUTPUTS = 100,
    MAP_BINS = 128,
};

/* The logic of a yes/no output, down to its comparisons. A leaf's shortfall is 0 where its
   comparison holds, and otherwise how far apart the two sides are. */
typedef enum { GATE_LEAF, GATE_ALL, GATE_ANY } LogicKind;

typedef struct {
    LogicKind kind;
    uint32_t first; /* two earlier gates, or the number of a leaf */
    uint32_t second;
} LogicGate;

#define NO_GATE UINT32_MAX

/* An output, or a condition after `given`. */
typedef struct {
    const char *name; /* as a message would give it */
    bool random;
    bool event;        /* it is 0 or one other value */
    bool reversible;   /* its no may be sought, if that is the rarer */
    uint32_t gate;     /* which holds wherever it is yes; NO_GATE if nothing is known */
    uint32_t opposite; /* likewise for no */
    double usual;      /* of an event: the value that is not sought. The compiler leaves it 0 */
} Target;

/* All that adaptation knows of a model. */
typedef struct Problem {
    Method method;
    uint32_t dimensions;
    Target *targets; /* the outputs, and then the conditions */
    uint32_t target_count;
    const LogicGate *gates;
    uint32_t gate_count;
    uint32_t leaf_count;
    const char *const *inputs; /* the names of the drawn numbers */
    uint32_t input_count;
} Problem;

static inline uint32_t event_count(const Problem *problem) {
    uint32_t events = 0;
    for (uint32_t output = 0; output < problem->target_count; output++) {
        events += problem->targets[output].event;
    }
    return events;
}

/* Its results are a row for each point: the targets, and then the leaves' shortfalls or the inputs.
   An invalid sample has NaN for its targets, as has a comparison that a sample never reaches,
   and an output, other than an event, whose condition it does not meet. */
typedef struct Round {
    uint32_t count;
    double *points; /* a row of coordinates for each */
    bool shows_inputs;
} Round;

static inline uint32_t round_columns(const Problem *problem, const Round *round) {
    return problem->target_count +
           (round->shows_inputs ? problem->input_count : problem->leaf_count);
}

typedef struct Proposal {
    uint32_t dimensions;

    /* Under `rare`, a mixture of normal densities with independent coordinates. */
    uint32_t component_count;
    double *shares;
    double *log_heights; /* of each one's share over the product of its sds */
    double *means;       /* a row for each component */
    double *sds;

    /* Under `vegas`, MAP_BINS + 1 edges for each coordinate, of bins that are equally likely. */
    double *edges;
} Proposal;

static inline void proposal_clear(Proposal *proposal) {
    g_free(proposal->shares);
    g_free(proposal->log_heights);
    g_free(proposal->means);
    g_free(proposal->sds);
    g_free(proposal->edges);
}
