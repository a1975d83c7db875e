/* Turns the form's standard draws into steps of a stream's generator, or coordinates of a point. */
#pragma once

#include "model/points.h"

typedef struct {
    const Form *form;
    Arithmetic arithmetic; /* not the form's in the late stage */
    Generator generator;
    Points *points;                  /* NULL unless the sampler is `sobol` or `grid` */
    Scalar waiting[DRAW_KIND_COUNT]; /* the unused half of a pair */
    GHashTable *sources;             /* from a draw that has a sketch to what made it */
} Draws;

Range draw_range(DrawKind kind, Arithmetic arithmetic);

/* Builds what a stream needs before its first sample. */
Draws draws_begin(Elaborator *e, const Form *form, Arithmetic arithmetic, uint32_t stream_length);

Scalar draw_next(Draws *draws, DrawKind kind);

/* Whether, under `mixed`, such a draw comes in f32 for less than it costs in full. */
bool draw_has_sketch(DrawKind kind);

/* In f32, within the error that sketch.c allows. */
Scalar draw_sketch(const Draws *draws, Scalar drawn);

/* Call it before a loop or an `if`, and put what it returns back afterwards. */
Draws draws_enter(Draws *draws, bool number_varies);

/* Whether one turn of such a loop would waste half of a pair. */
bool draws_leave_half(const Draws *draws, const Survey *body);
