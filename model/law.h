/* A distribution with its arguments, and what `correlate` needs to know of a drawn variable. */
#pragma once

#include "model/elaborator.h"

typedef struct {
    const Function *distribution;
    const Value *arguments;
} Law;

typedef struct Copula Copula;

/* The ids from `first` up to, but not with, `end`. */
typedef struct {
    uint32_t first;
    uint32_t end;
} NodeSpan;

/* Of a variable that was drawn whole. */
struct Origin {
    Law law;
    uint32_t slot;
    Value value; /* the variable has been changed if it holds another */
    Place place;
    const Region *region;
    const LoopLink *loop;
    Place first_read; /* no source until then */
    NodeSpan nodes;
    const Copula *copula;
    Scalar first_input; /* its number, in a linear form */
};

/* Whether it draws a whole vector at once. */
bool draws_path(Law law);

/* The law of one element. */
Law law_at(Elaborator *e, Law law, Scalar position);

/* `wanted` may be NULL. With `scores`, each element is the one of that normal score. */
Value draw_shaped(Elaborator *e, Law law, const Shape *wanted, Value scores);

/* The same into the origin's variable, which remembers it. */
void draw_variable(Elaborator *e, Origin *origin, const Shape *wanted, Value scores);

/* Turns the standard draws among these nodes into constants, so that they take no random words. */
void retract_draws(Elaborator *e, NodeSpan nodes);
