// LLVM's C API runs passes only by name, which links every one of them: 12 MB more to load.
#include "worker/cpu/tidy.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Pass.h>
#include <llvm/Transforms/Scalar.h>
#include <llvm/Transforms/Utils.h>

void tidy_function(LLVMValueRef function) {
    llvm::Function &body = *llvm::unwrap<llvm::Function>(function);
    llvm::legacy::FunctionPassManager passes(body.getParent());
    passes.add(llvm::createPromoteMemoryToRegisterPass());
    passes.add(llvm::createEarlyCSEPass());
    passes.add(llvm::createDeadCodeEliminationPass());
    passes.doInitialization();
    passes.run(body);
    passes.doFinalization();
}
