/* `derivative(y, param)`: pathwise derivatives, by forward differentiation of the form.

   A param is a constant, and folds away without a trace. So one that the text differentiates by
   starts as a seed instead: a node that holds its value, and that only lowering folds. */
#pragma once

#include "model/elaborator.h"

/* The `immediate` of a switch in the form: a comparison, or a conversion to an integer. It keeps
   apart those that are no jump. */
typedef enum {
    SWITCH_PLAIN,
    SWITCH_SEAM,  /* between two pieces of a continuous function of the prelude */
    SWITCH_GUARD, /* keeps a NaN out of a derivative */
} SwitchKind;

/* Finds what the model differentiates by. Call it before the params are set. */
void find_derivatives(Elaborator *e, const Module *model);

/* The param's value, as seeds if the model differentiates by it. */
Value seeded_param(Elaborator *e, const char *name, Value constant);

Scalar build_seed(Elaborator *e, const char *name, double value);

/* A switch, as a seam if the code being run promises that it is one. */
Scalar with_seam_marked(Elaborator *e, Scalar value);

Value evaluate_derivative(Elaborator *e, Value value, Value param);

/* At one point, where a jump elsewhere does not matter. */
Value local_derivative(Elaborator *e, Value value, Scalar seed);
