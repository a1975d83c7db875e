/* Turns the form's standard draws into steps of a stream's generator. */
#pragma once

#include "model/elaborator.h"

/* Copy it on entering a region and put the copy back afterwards. */
typedef struct {
    Elaborator *e;
    Arithmetic arithmetic;
    Tensor *state;
    Value spare;   /* two words of each stream that fill the low bits of `mixed` draws */
    Storage *side; /* the side generator's state, where that is in use */
    Scalar waiting[DRAW_KIND_COUNT]; /* the unused half of a pair */
} Draws;

/* Holds in every arithmetic. */
Range draw_range(DrawKind kind);

/* Seeds the stream's generator. */
Draws draws_begin(Elaborator *e, Arithmetic arithmetic);

Scalar draw_next(Draws *draws, DrawKind kind);

/* For code whose number of draws varies: it takes one word of the stream, however many it uses. */
void draws_turn_aside(Draws *draws);

/* A half that waits cannot enter a loop, where it would serve every turn. */
void draws_forget_waiting(Draws *draws);

/* Whether one turn of such a loop would waste half of a pair. */
bool draws_leave_half(const Draws *draws, const Survey *body);
