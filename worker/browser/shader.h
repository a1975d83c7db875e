/* A program as a WebGL2 fragment shader, in which each pixel runs one stream. Shaders round floats
   as they please, so it takes only small programs of integers and counts: `fixed` yes/no jobs. */
#pragma once

#include <jansson.h>

#include "model/program.h"

/* The `shader` of a tab's `load` message, or NULL if the program does not suit. A pixel's 64-bit
   words, two in each target, are one more than its failed sample, or 0, and then its counts. */
json_t *shader_package(const Program *program);
