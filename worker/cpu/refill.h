/* Lets a lane that leaves a `while` early start on its next sample, without waiting for the rest.
 */
#pragma once

#include "model/program.h"
#include "worker/cpu/mapping.h"

/* A program with the same results, or NULL if this one has no such loop. It is faster where the
   loop is long and uneven, and slower where it is short. `varies` is that of a Mapping, and
   `pause` is for the new program's. */
Program *refilled_program(const Program *program, const bool *varies, Pause *pause);
