/* Finds what separates a table's cells. */
#pragma once

#include "sheet/grid.h"

/* `mark` is the decimal mark, if the user has named it. Fails where a comma or a space could as
   well be a part of each number. */
Grid *split_into_cells(const char *text, DecimalMark mark, GError **error);
