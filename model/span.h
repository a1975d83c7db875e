/* Stretches of a valid program, for back ends that walk its structure. */
#pragma once

#include "model/ir.h"

/* Instructions of one region, with all that is nested in them. */
typedef struct {
    uint32_t first;
    uint32_t end;
} Span;

/* The END of the IF or LOOP at `at`. */
uint32_t end_of(const Program *program, uint32_t at);

/* The most that running it could cost, in the units of op_info; or `limit`, if that is less. */
uint32_t span_cost(const Program *program, Span span, uint32_t limit);

/* Whether the LOOP at `at` could run so long that it must look out for a cancel. */
bool is_long_loop(const Program *program, uint32_t at);
