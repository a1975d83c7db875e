/* The midpoints of a grid's cells, from a sample's number. */
#pragma once

#include "model/elaborator.h"

typedef struct Grid Grid;

/* Sets the form's `grid` and `grid_points`, or refuses the model. */
void fit_grid(Form *form, const Survey *survey, const ModelSpec *spec);

Grid *grid_begin(Elaborator *e, const Form *form);

/* `number` is an i64. */
void grid_start_sample(Grid *grid, Scalar number);

/* An f64 from 0 to 1 or, for a uniform under `fixed`, perhaps that draw itself as an i64. */
Value grid_share(Grid *grid, Scalar dimension, bool is_uniform);
