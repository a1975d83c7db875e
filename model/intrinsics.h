/* The functions that the compiler itself supplies, because the prelude cannot write them. */
#pragma once

#include "base/suggest.h"
#include "model/elaborator.h"

/* Refuses the model if there is no such function. */
Value run_intrinsic(Elaborator *e, const Expr *call);

/* Offers those that a model may call. */
void offer_intrinsics(Suggestion *suggestion);
