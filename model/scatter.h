/* What goes straight into the tally from each sample, at a cell that its value picks: bins and
   pixels. */
#pragma once

#include "model/lower.h"

/* `cell` counts from the layout's first in the bank. An integer value is widened. */
void tally_at(Builder *builder, const Layout *layout, uint32_t bank, Scalar cell, Scalar value);

/* The outputs of one run, and one of them in the sample being recorded. */
typedef struct {
    const Output *outputs;
    uint32_t count;
    Scalar position; /* i32 */
    Scalar value;    /* of a yes/no output too: 0 or its `yes_value` */
} Element;

void scatter_element(Lowering *l, const Layout *layout, const Element *element);

/* The single number that a name has at the end of a sample, or no value. */
Value final_number(const Form *form, const char *name);
