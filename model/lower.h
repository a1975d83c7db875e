/* Lowering: from the form of one sample to the program of a whole stream. */
#pragma once

#include "model/draws.h"

typedef struct Tilt Tilt;
typedef struct Variants Variants;

typedef struct {
    const Form *form;
    Elaborator *e;
    Builder *builder;
    Arithmetic arithmetic;
    Draws draws;
    uint32_t stream_length;
    Scalar *values;     /* by node of the form */
    Scalar sample;      /* i32: its number within the stream */
    Storage *invalid;   /* whether it has failed a check */
    bool is_mirrored;   /* it is the second of an antithetic pair */
    Variants *variants; /* NULL but in a sensitivity study */

    /* Under `vegas` and `rare`, draws come from one of the first two, if either is set. */
    const Round *round;
    const Proposal *proposal;
    Tilt *tilt;
    Scalar weight;
    Storage *shortfalls; /* by leaf, in a round that reports them */

    /* Only for a replay, which notes faults and runs on. Each holds a site's number plus one. */
    Storage *first_fault;
    Storage *fatal_fault;
} Lowering;

Lowering *lowering_new(Context *context, const Form *form, Arithmetic arithmetic);

/* Builds the loop over the stream's samples. `record` builds what follows each one. */
void lower_stream(Lowering *lowering, uint32_t stream_length, void (*record)(Lowering *, void *),
                  void *argument);

/* A value of the form, as it is in the sample being recorded. Only an array in memory stays f32. */
Value lowered_value(Lowering *lowering, Value value);

/* Whether an element counts in that sample, by the `given` of its run, which may be no value. */
Scalar lowered_given(Lowering *lowering, Value given, Scalar position);

Scalar sample_is_invalid(Lowering *lowering);

/* Within the job, as an i64. */
Scalar sample_number(Lowering *l);
