/* Programs that come from the compiler. */
#pragma once

#include "model/program.h"

/* Of a seeded random model that draws in its branches, loops and functions. */
Program *random_model_program(uint32_t seed);

/* The programs of the jobs in a folder of the source tree, such as "examples". */
GPtrArray *programs_of_jobs(const char *folder);
