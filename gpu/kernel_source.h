/* A program as CUDA C++. */
#pragma once

#include "model/program.h"

#define KERNEL_NAME "run_streams"

enum { BLOCK_THREADS = 256 }; /* at most */

char *kernel_source(const Program *program);

/* What each thread of a launch needs of the scratch memory. */
size_t kernel_scratch_bytes(const Program *program);
