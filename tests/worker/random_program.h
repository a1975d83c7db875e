/* Seeded random programs, which use every operation on awkward values under nested control. */
#pragma once

#include "model/program.h"

/* It is valid, and has about `size` statements. */
Program *random_program(uint32_t seed, unsigned size);

/* Lengthens the banks, and the locals that are longer than one element. */
void enlarge_program(Program *program, uint32_t bank_factor, uint32_t local_factor);
