/* The few passes that a module needs, since the compiler has already folded, shared and hoisted. */
#pragma once

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

void tidy_function(LLVMValueRef function);

#ifdef __cplusplus
}
#endif
