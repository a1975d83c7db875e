/* A sketch of a node is its value worked out in f32. This file bounds how far that can lie from the
   value that the program computes, given the ranges of the form.

   The bounds assume that every comparison and `floor` before the node came out the same in both. A
   truth value then has no error, and nor has a small whole number made from such. */
#pragma once

#include "model/form.h"

/* `errors` has the bound for each operand. Infinite if the node has no sketch. */
double sketch_error(const Node *node, const double errors[3]);

/* Of a constant that is rounded to f32. */
double sketch_error_of_constant(Scalar constant);

/* For a call of `pow`: how many factors it multiplies, or 0 if it is no small whole power. */
unsigned factors_of_power(const Node *call);
