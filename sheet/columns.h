/* The top of a table: its header, its first row of numbers, and the columns to read. */
#pragma once

#include "sheet/outline.h"

/* Sets all of the outline but its rows. */
bool find_columns(Outline *outline, const char *choice, GError **error);
