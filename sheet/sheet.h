/* A param from a table, as spreadsheets save it. What could be read in two ways is refused, with
   the name of the cell. docs/data.md has the rules. */
#pragma once

#include "proto/value.h"
#include "sheet/numeral.h"

enum { LARGEST_SHEET_BYTES = 256 << 20 };

typedef struct {
    const char *columns; /* headings or numbers from 1, between commas; NULL for all */
    DecimalMark mark;
} SheetRequest;

/* From "point" or "comma"; NULL leaves it unknown. */
bool sheet_read_mark(const char *word, const char *what, DecimalMark *mark, GError **error);

/* Takes any bytes. Gives an object: `value` is the param, and `summary` says which cells it has. */
json_t *sheet_read(const char *data, size_t size, SheetRequest request, GError **error);
