/* Machine code for a program, through LLVM. */
#pragma once

#include <llvm-c/Core.h>

#include "worker/cpu/mapping.h"

/* An object file. Any instruction set will do whose LLVM target is initialised, like the host's. */
LLVMMemoryBufferRef jit_object(const Program *program, const Mapping *mapping, const Isa *isa,
                               GError **error);

/* LLVM cannot be interrupted, so it works in a thread of its own, which nobody need wait for. */
typedef struct Code Code;

/* The code keeps no hold on the arguments. */
Code *jit_begin(const Program *program, const Mapping *mapping, const Isa *isa, GError **error);

/* After ERROR_CANCELLED the compiling goes on, and can be awaited again. */
BatchFunction *code_await(Code *code, const atomic_bool *cancel, GError **error);

void code_free(Code *code);

bool jit_is_busy(void);
