/* Seeded random models that use the whole language: branches, loops with jumps, functions, and
   short and long arrays. Their loops always end. */
#pragma once

#include <stdint.h>

/* The model reads the numbers p, q and r, which the caller must define. With `draws` it also draws
   in its branches, loops and functions, and calls maths functions; without, all its arithmetic is
   exact or correctly rounded. */
char *random_model(uint32_t seed, bool draws);
