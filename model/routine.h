/* Prelude code that runs while a model is compiled, as a program of its own in the interpreter.
   That is many times faster than folding, and gives the same bits on every host. */
#pragma once

#include "model/elaborator.h"
#include "model/fit/curve.h"

/* Builds a value from the routine's input. It may not draw, and can require only constants. */
typedef Value (*RoutineBody)(Elaborator *e, Value input, const void *argument);

/* The curve lasts as long as the context. */
Curve curve_of(Elaborator *e, RoutineBody body, const void *argument);

/* A prelude function of one number. */
Curve curve_named(Elaborator *e, const char *name);

/* `precomputed(f(...))`: the call's result, as constants if its arguments are constants. */
Value evaluate_precomputed(Elaborator *e, const Expr *call);

/* Where this model keeps what was worked out for that purpose from these constants; NULL at first.
   Loops and arrays make the compiler ask the same thing many times. */
void **memo_for(Elaborator *e, const void *purpose, const Value *constants, uint32_t count);

bool are_known(const Value *values, uint32_t count);
Value constant_array(Elaborator *e, Shape shape, const double *numbers);
