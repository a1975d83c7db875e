/* Whether 1.234 is a little over one, or over a thousand. */
#pragma once

#include "sheet/outline.h"

/* Fails if the table's numbers disagree on it, or leave it open where it matters. */
bool find_decimal_mark(const Outline *outline, DecimalMark *mark, GError **error);
