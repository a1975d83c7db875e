/* The cells that a program writes and a tally holds. Back ends know these, not statistics.
   Freestanding. */
#pragma once

#include <stdint.h>

typedef enum {
    CELL_COUNT, /* adds unsigned 64-bit integers */
    CELL_SUM,   /* adds doubles exactly */
    CELL_MIN,   /* keeps the least double; -0 is below +0 and NaN is ignored */
    CELL_MAX,
    CELL_KIND_COUNT,
} CellKind;

/* A program declares a list of banks, each a row of cells of one kind. */
typedef struct {
    CellKind kind;
    uint32_t length;
} Bank;
