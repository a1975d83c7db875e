/* Seeded random programs, which use every operation on awkward values under nested control. */
#pragma once

#include "model/program.h"

/* It is valid, and has about `size` statements. */
Program *random_program(uint32_t seed, unsigned size);
