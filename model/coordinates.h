/* Numbers the draws that `vegas` and `rare` adapt. A draw in a loop has a coordinate for each turn,
   and if the loop may go on too long for that, for each of its first turns. */
#pragma once

#include "model/lower.h"

/* Refuses a model with none, or with too many. */
Coordinates *number_coordinates(Form *form);
uint32_t coordinate_count(const Coordinates *coordinates);

typedef struct {
    Scalar number; /* i32 */
    Scalar exists; /* in this turn */
} Coordinate;

Coordinate coordinate_of(Lowering *l, const Node *draw);
