#include "sheet/outline.h"

#include <string.h>

#include "proto/param.h"
#include "sheet/columns.h"

enum { FEWEST_SUMMARISED_ROWS = 3 };

static Cell cell_in(const Outline *outline, uint32_t row, size_t column) {
    return (Cell){row, g_array_index(outline->columns, uint32_t, column)};
}

static bool refuse_cell(const Grid *grid, Cell cell, GError **error) {
    return grid_refuse(grid, cell, error,
                       *grid_text(grid, cell) ? "is not a number; correct it or delete its row"
                                              : "is empty; fill it in or delete its row");
}

/* A row of units may lie under the headings. One with a label is a record that lacks its value. */
static bool is_labelled(const Outline *outline, uint32_t row) {
    const Grid *grid = outline->grid;
    Cell label = {outline->first, 0};
    return *grid_text(grid, (Cell){row, 0}) && *grid_text(grid, label) && !grid_marks(grid, label);
}

static bool is_comment(const Grid *grid, uint32_t row) {
    return g_str_has_prefix(grid_text(grid, (Cell){row, 0}), "# ") && grid_numbers(grid, row) == 0;
}

/* For a cell that is no number, and lies above the first that are. */
static bool lacks_its_number(const Outline *outline, Cell cell) {
    const Grid *grid = outline->grid;
    const char *text = grid_text(grid, cell);
    uint32_t filled = grid_filled(grid, cell.row);
    if (outline->header == NO_ROW || cell.row == outline->header) {
        /* In a single column, what passes for the header may lie under the real one. */
        bool is_second = filled == 1 && cell.row == outline->header && cell.row > 0 &&
                         grid_filled(grid, cell.row - 1) == 1;
        return numeral_is_spoilt(text) || (is_second && numeral_is_mentioned(text));
    }
    bool has_no_unit = filled > 1 && g_str_equal(text, "-");
    return is_labelled(outline, cell.row) || numeral_is_mentioned(text) ||
           (numeral_is_spoilt(text) && !has_no_unit);
}

static bool check_top(const Outline *outline, bool is_named, GError **error) {
    const Grid *grid = outline->grid;
    uint32_t top = outline->header == NO_ROW ? 0 : outline->header + is_named;
    for (uint32_t row = top; row < outline->first; row++) {
        for (size_t i = 0; i < outline->columns->len && !is_comment(grid, row); i++) {
            Cell cell = cell_in(outline, row, i);
            if (!grid_marks(grid, cell) && lacks_its_number(outline, cell)) {
                return refuse_cell(grid, cell, error);
            }
        }
    }
    return true;
}

static bool has_label_among(const Grid *grid, uint32_t row, const char *const *words) {
    Cell cell = {row, 0};
    while (cell.column < grid_width(grid, row) && !*grid_text(grid, cell)) {
        cell.column++;
    }
    const char *label = grid_text(grid, cell);
    for (; *words && g_ascii_isalpha(*label); words++) {
        size_t length = strlen(*words);
        if (g_ascii_strncasecmp(label, *words, length) == 0 &&
            label[length + strspn(label + length, ": ")] == '\0') {
            return true;
        }
    }
    return false;
}

static bool is_total(const Grid *grid, uint32_t row) {
    static const char *const words[] = {
        "total", "totals", "grand total", "subtotal", "sum",    "summe",
        "somme", "suma",   "gesamt",      "totale",   "totaal", nullptr,
    };
    return has_label_among(grid, row, words);
}

static bool is_average(const Grid *grid, uint32_t row) {
    static const char *const words[] = {"average", "mean", "mittelwert", "moyenne", nullptr};
    return has_label_among(grid, row, words);
}

/* Such as `Source: ...`: it has no number, and is set apart or is more than a word. */
static bool is_note(const Outline *outline, uint32_t row) {
    const Grid *grid = outline->grid;
    bool is_set_apart = grid_filled(grid, row - 1) == 0;
    for (size_t i = 0; i < outline->columns->len; i++) {
        Cell cell = cell_in(outline, row, i);
        const char *text = grid_text(grid, cell);
        bool is_prose = is_set_apart || (strpbrk(text, " :") && !g_ascii_isdigit(*text));
        if (*text && (grid_marks(grid, cell) || numeral_is_spoilt(text) || !is_prose)) {
            return false;
        }
    }
    return true;
}

static uint32_t end_of_numbers(const Outline *outline) {
    uint32_t end = grid_rows(outline->grid);
    while (end - 1 > outline->first &&
           (is_note(outline, end - 1) || is_total(outline->grid, end - 1))) {
        end--;
    }
    return end;
}

/* An unquoted separator inside a cell would shift all that follows it. */
static bool check_width(const Outline *outline, uint32_t row, GError **error) {
    const Grid *grid = outline->grid;
    uint32_t pattern = outline->header == NO_ROW ? outline->first : outline->header;
    uint32_t width = grid_width(grid, pattern);
    if (width == 1 && outline->header != NO_ROW) {
        pattern = outline->first; /* it may be only a title */
        width = grid_width(grid, pattern);
    }
    for (Cell cell = {row, width}; cell.column < grid_width(grid, row); cell.column++) {
        if (*grid_text(grid, cell)) {
            return grid_refuse(grid, cell, error,
                               "lies beyond the %u columns of row %u; give it a heading, or quote "
                               "any cell that has the separator in it",
                               width, pattern + 1);
        }
    }
    return true;
}

static bool check_row(const Outline *outline, uint32_t row, GError **error) {
    const Grid *grid = outline->grid;
    bool may_summarise = outline->rows->len >= FEWEST_SUMMARISED_ROWS;
    if ((outline->rows->len > 0 && is_total(grid, row)) ||
        (may_summarise && is_average(grid, row))) {
        return grid_refuse(grid, cell_in(outline, row, 0), error,
                           "is labelled as a summary of other rows; delete or rename its row");
    }
    for (size_t i = 0; i < outline->columns->len; i++) {
        if (!grid_marks(grid, cell_in(outline, row, i))) {
            return refuse_cell(grid, cell_in(outline, row, i), error);
        }
    }
    return check_width(outline, row, error);
}

static bool find_rows(Outline *outline, GError **error) {
    uint32_t end = end_of_numbers(outline);
    for (uint32_t row = outline->first; row < end; row++) {
        if (grid_filled(outline->grid, row) == 0 || is_comment(outline->grid, row)) {
            continue;
        }
        if (!check_row(outline, row, error)) {
            return false;
        }
        g_array_append_val(outline->rows, row);
        if (outline_size(outline) > MOST_PARAM_VALUES) {
            return error_set(
                error, ERROR_BAD_INPUT, "row %u takes the table past the limit of %d values%s",
                row + 1, MOST_PARAM_VALUES, outline->columns->len > 1 ? "; choose a column" : "");
        }
    }
    return true;
}

bool outline_find(Outline *outline, const Grid *grid, const char *choice, GError **error) {
    *outline = (Outline){grid, .columns = g_array_new(false, false, sizeof(uint32_t)),
                         .rows = g_array_new(false, false, sizeof(uint32_t))};
    return find_columns(outline, choice, error) &&
           check_top(outline, choice && *choice && outline->header != NO_ROW, error) &&
           find_rows(outline, error);
}

void outline_clear(Outline *outline) {
    g_clear_pointer(&outline->columns, g_array_unref);
    g_clear_pointer(&outline->rows, g_array_unref);
}
