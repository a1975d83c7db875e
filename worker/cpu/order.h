/* The order in which instructions are emitted. */
#pragma once

#include <stdbool.h>

#include "model/ir.h"

/* For each position, the instruction to put there. Control instructions keep theirs. `varies` is
   by instruction. Free it with g_free. */
uint32_t *order_for_few_registers(const Program *program, const bool *varies);
