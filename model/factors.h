/* The factors of a sensitivity study: the independent sources of chance in a model. Each draw
   carries the name of its factor, from the `~` or the `correlate` that made it. */
#pragma once

#include "model/copula.h"

/* Whether each element of such an array is a factor of its own. */
bool splits_into_factors(const Elaborator *e, Law law, Shape shape);

/* For each number that the copula joins, the name of its group. A group's names are one pointer. */
const char **factors_of_copula(Elaborator *e, const Copula *copula, uint32_t size);

/* Lists the factors that a finished form draws from. */
void list_factors(Form *form);
