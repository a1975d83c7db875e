/* A table's cells as text. Rows and columns count from 0, and empty rows keep their places, so
   that a message can name a cell as the spreadsheet does. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "sheet/numeral.h"

typedef struct Grid Grid;

/* The separator of a table that has one column. */
constexpr char NO_SEPARATOR = '\0';

/* `text` is UTF-8. Where the separator is a space, a run of them counts as one. */
Grid *grid_parse(const char *text, size_t size, char separator, GError **error);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)

char grid_separator(const Grid *grid);
uint32_t grid_rows(const Grid *grid);

/* How many cells the row has, how many of them are not empty, and how many are numbers. */
uint32_t grid_width(const Grid *grid, uint32_t row);
uint32_t grid_filled(const Grid *grid, uint32_t row);
uint32_t grid_numbers(const Grid *grid, uint32_t row);

typedef struct {
    uint32_t row;
    uint32_t column;
} Cell;

/* Trimmed. Beyond the end of its row, a cell is empty. */
const char *grid_text(const Grid *grid, Cell cell);

/* MARK_UNKNOWN unless it is a number. */
DecimalMark grid_marks(const Grid *grid, Cell cell);

/* Such as "B7". Newly allocated. */
char *cell_name(Cell cell);

/* Sets `cell B7, "TEXT", ` and the rest, or `cell B7 ` and the rest if it is empty. Returns false.
 */
bool grid_refuse(const Grid *grid, Cell cell, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
