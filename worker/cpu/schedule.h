/* Orders the instructions of each block so that the processor always has independent work. */
#pragma once

#include <llvm-c/Core.h>

/* The function's module has its data layout. */
void schedule_function(LLVMValueRef function, unsigned vector_bytes);
