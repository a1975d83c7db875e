/* Lets a lane that leaves a `while` early start on its next sample, without waiting for the rest.
 */
#pragma once

#include "model/program.h"

/* A program with the same results, or NULL if this one has no such loop. It is faster where the
   loop is long and uneven, and slower where it is short. `varies` is that of a Mapping. */
Program *refilled_program(const Program *program, const bool *varies);
