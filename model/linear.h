/* The model as the GUM's law of propagation sees it: each input at its best estimate, and each
   output with its slope along one input. That input is the one whose number is the sample's, so a
   draw counts once each time that it runs, in a loop or a function too. */
#pragma once

#include "model/copula.h"

enum { MOST_LINEAR_INPUTS = 200 };

/* What the form reports of the chosen input, as its one variable. The input's correlation with
   each earlier one follows. */
typedef enum {
    FACT_ESTIMATE,
    FACT_UNCERTAINTY,
    FACT_DEGREES,
    FACT_NAME,  /* among linear_name()'s */
    FACT_COUNT, /* of all the inputs */
    FIRST_CORRELATION,
} Fact;

/* Call it before the model is run. */
void start_linear(Elaborator *e, const Module *model);

static inline bool is_linear(const Elaborator *e) {
    return e->form && e->form->linear;
}

Scalar linear_inputs_so_far(Elaborator *e);

/* In place of a draw of one number. */
Value linear_input(Elaborator *e, Law law);

/* In place of drawing them again. */
void note_correlations(Elaborator *e, const Copula *copula);

/* Leaves the facts as the only variable; and as the only outputs, a vector of all the outputs'
   values and one of their slopes. */
void finish_linear(Elaborator *e);

const char *linear_name(const Form *form, uint32_t number);
