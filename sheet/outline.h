/* Where a table's numbers lie, among its titles, headings, labels, totals and notes. */
#pragma once

#include "sheet/grid.h"

constexpr uint32_t NO_ROW = UINT32_MAX;

/* Start it as zeros under g_auto. */
typedef struct {
    const Grid *grid;
    uint32_t header; /* or NO_ROW */
    uint32_t first;  /* row of numbers */
    GArray *columns; /* of uint32_t, like the rows */
    GArray *rows;
} Outline;

/* `choice` is as in SheetRequest. Every cell in the rows and columns found is a number. */
bool outline_find(Outline *outline, const Grid *grid, const char *choice, GError **error);
void outline_clear(Outline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outline, outline_clear)

/* By its place among those rows and columns. */
static inline Cell outline_cell(const Outline *outline, size_t row, size_t column) {
    return (Cell){g_array_index(outline->rows, uint32_t, row),
                  g_array_index(outline->columns, uint32_t, column)};
}

/* Of them all, in row order. */
static inline size_t outline_size(const Outline *outline) {
    return (size_t)outline->rows->len * outline->columns->len;
}

static inline Cell outline_cell_at(const Outline *outline, size_t position) {
    return outline_cell(outline, position / outline->columns->len,
                        position % outline->columns->len);
}
