/* From a program to LLVM's IR, with explicit vectors. */
#pragma once

#include <llvm-c/Core.h>

#include "worker/cpu/mapping.h"

#define BATCH_FUNCTION_NAME "run_batch"

/* A module that holds one BatchFunction. */
LLVMModuleRef emit_module(LLVMContextRef context, const Program *program, const Mapping *mapping,
                          const Isa *isa);
