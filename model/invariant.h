/* Finds the work that is the same in every sample but was too long to fold, such as a loop that
   fills a large table. Lowering does it once for each stream. */
#pragma once

#include "model/form.h"

/* Sets `invariant` on such nodes of the root region. */
void mark_invariants(Form *form);
