/* The evenly spread points of `sobol` and `grid`. A sample's fixed draws each take the next
   coordinate of its point. The arithmetic is in prelude/points.ulam. */
#pragma once

#include "model/generator.h"

typedef struct Points Points;

static inline bool is_stratified(Sampler sampler) {
    return sampler == SAMPLER_SOBOL || sampler == SAMPLER_GRID;
}

/* Counts the form's dimensions and fits a grid to them. Refuses or warns where draws are left. */
void fit_points(Form *form, const ModelSpec *spec);

/* Builds what a stream needs before its first sample. */
Points *points_begin(Elaborator *e, const Form *form, uint32_t stream_length);

/* `sample` is an i32 within the stream, and `number` an i64 within the job. */
void points_start_sample(Points *points, Scalar sample, Scalar number);

/* The standard draw at the next coordinate, by inversion. */
Scalar points_draw(Points *points, Generator *generator, DrawKind kind);
