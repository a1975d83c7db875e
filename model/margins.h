/* Reads the logic of an event from the form, down to the comparisons that decide it, so that `rare`
   can tell how near a sample came. What it finds holds wherever the event does, and need not be
   enough for it. */
#pragma once

#include "model/form.h"

/* `left op right`, or its opposite. */
typedef struct {
    const Node *at; /* where both sides are known */
    Op op;
    Scalar left;
    Scalar right;
    bool wanted;
} Leaf;

typedef struct Margins {
    Context *context;
    LIST(LogicGate) gates;
    LIST(Leaf) leaves;
    GHashTable *stores; /* from a local to a GPtrArray of the nodes that write it */
} Margins;

Margins *margins_new(const Form *form);

/* The gate for a value's being other than zero, or for its being zero. NO_GATE if nothing is known.
   An array stands for any of its elements. */
uint32_t gate_of_value(Margins *margins, Value value, bool wanted);

uint32_t gate_of_both(Margins *margins, uint32_t first, uint32_t second);
