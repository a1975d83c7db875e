/* Machine code for a program, through LLVM. */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Orc.h>

#include "worker/cpu/mapping.h"

/* An object file. Any instruction set will do whose LLVM target is initialised, as the host's is.
 */
LLVMMemoryBufferRef jit_object(const Program *program, const Mapping *mapping, const Isa *isa,
                               GError **error);

typedef struct {
    BatchFunction *run_batch;
    struct LLVMOrcOpaqueLLJIT *owner;
} Code;

Code *jit_compile(const Program *program, const Mapping *mapping, const Isa *isa, GError **error);
void code_free(Code *code);
