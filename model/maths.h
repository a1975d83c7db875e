/* The maths functions that stay nodes in the model form, and the ranges of their results. Their
   bodies are in the prelude. */
#pragma once

#include "model/elaborator.h"

/* The `immediate` of its OP_CALL, or -1. */
int maths_named(const char *name);

const char *maths_name(int function);

/* Whether it is constant but for its jumps. */
bool maths_is_stepped(int function);

/* Folds constants, builds an OP_CALL in the form, and inlines the body while lowering. */
Mapping maths_mapping(int function);

/* Bounds come from the prelude's own functions, never from the host's. */
Range maths_range(Elaborator *e, int function, Type type, Range a, Range b);
