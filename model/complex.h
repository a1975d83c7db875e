/* Complex numbers and vectors. Each is an array of (re, im) pairs whose rank marks it, so branches,
   loops and functions carry it like any array. The arithmetic is in prelude/complex.ulam. */
#pragma once

#include "model/elaborator.h"

bool has_complex(const Value *values, uint32_t count);

Value complex_of(Elaborator *e, Value re, Value im);

/* From single numbers, real or complex. */
Value complex_vector_of(Elaborator *e, const Value *items, uint32_t count);

/* Each of these takes a real value too. Part 0 is the real one. */
Value complex_part(Elaborator *e, Value value, uint32_t part);
Value as_complex(Elaborator *e, Value value);

/* A built-in function, an operator and `?:`, for operands of which one is complex. */
Value call_complex(Elaborator *e, const char *name, const Value *arguments, uint32_t count);
Value operate_complex(Elaborator *e, TokenKind operation, Value left, Value right);
Value select_complex(Elaborator *e, Value condition, Value taken, Value otherwise);

/* For a replay: a complex number as a vector of 2, and a vector as a matrix of 2 columns. */
Value as_pairs(Context *context, Value value);
