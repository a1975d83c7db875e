/* Moves arithmetic into the `if` that alone uses it, so that it is skipped with the branch. */
#pragma once

#include "model/builder.h"

/* Nothing more may be built afterwards. */
void sink_into_branches(Builder *builder);
