/* Follows ranges, and dependence on draws, through the form's locals and loops. */
#pragma once

#include "model/elaborator.h"

/* Afterwards every node has its final range, and every local is settled. */
void analyse(Elaborator *e);

static inline bool is_random(Value value) {
    return value.tensor ? value.tensor->storage->random
                        : value.scalar.node && value.scalar.node->random;
}
