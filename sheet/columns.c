#include "sheet/columns.h"

#include <string.h>

#include "proto/value.h"

enum { MOST_TITLE_ROWS = 200, MOST_LISTED = 12, FIRST_YEAR = 1900, LAST_YEAR = 2200 };

static uint32_t next_with_numbers(const Grid *grid, uint32_t row) {
    while (row < grid_rows(grid) && grid_numbers(grid, row) == 0) {
        row++;
    }
    return row < grid_rows(grid) ? row : NO_ROW;
}

/* Lines such as `Year, 2024` may stand above a table, whose header is then wider than they are. */
static uint32_t first_row_of_numbers(const Grid *grid) {
    uint32_t first = next_with_numbers(grid, 0);
    uint32_t widest = 0;
    for (uint32_t row = 0; row < MIN(grid_rows(grid), MOST_TITLE_ROWS) && widest <= 2; row++) {
        uint32_t filled = grid_filled(grid, row);
        if (row > first && filled > widest && grid_numbers(grid, row) == 0) {
            uint32_t later = next_with_numbers(grid, row);
            return later == NO_ROW ? first : later;
        }
        widest = MAX(widest, filled);
    }
    return first;
}

static bool has_spoilt_number(const Grid *grid, uint32_t row) {
    for (Cell cell = {row, 0}; cell.column < grid_width(grid, row); cell.column++) {
        if (numeral_is_spoilt(grid_text(grid, cell))) {
            return true;
        }
    }
    return false;
}

/* The first of the widest rows of text above the numbers. A title is one cell, like the header of
   a single column, so of those it is the last. */
static uint32_t header_above(const Grid *grid, uint32_t first) {
    uint32_t header = NO_ROW;
    uint32_t widest = 0;
    for (uint32_t row = 0; row < first; row++) {
        uint32_t filled = grid_numbers(grid, row) == 0 ? grid_filled(grid, row) : 0;
        bool starts_anew = row > 0 && grid_filled(grid, row - 1) == 0;
        bool wins_tie = filled == widest && (filled == 1 || starts_anew);
        if (filled > widest || (filled > 0 && wins_tie && !has_spoilt_number(grid, row))) {
            header = row;
            widest = filled;
        }
    }
    return widest == 1 && grid_filled(grid, first) > 2 ? NO_ROW : header;
}

static double whole_number_at(const Grid *grid, Cell cell) {
    uint64_t number = 0;
    bool is_whole =
        g_ascii_string_to_unsigned(grid_text(grid, cell), 10, 0, UINT32_MAX, &number, nullptr);
    return is_whole ? (double)number : -1;
}

static bool lists_years(const Grid *grid, uint32_t row) {
    uint32_t years = 0;
    for (Cell cell = {row, 1}; cell.column < grid_width(grid, row); cell.column++) {
        double year = whole_number_at(grid, cell);
        bool follows =
            years == 0 || year == whole_number_at(grid, (Cell){row, cell.column - 1}) + 1;
        years += follows && year >= FIRST_YEAR && year <= LAST_YEAR;
    }
    return years >= 2 && years == grid_numbers(grid, row);
}

/* Headings may be numbers: where they have an empty corner, or are years after a label. */
static bool is_header_of_numbers(const Grid *grid, uint32_t row) {
    uint32_t next = next_with_numbers(grid, row + 1);
    if (next == NO_ROW) {
        return false;
    }
    Cell label = {next, 0};
    bool is_label = !grid_marks(grid, label) || g_str_equal(grid_text(grid, label), "0");
    bool has_corner = !*grid_text(grid, (Cell){row, 0}) && *grid_text(grid, label) && is_label;
    return has_corner || lists_years(grid, row);
}

static void find_top(Outline *outline) {
    const Grid *grid = outline->grid;
    outline->header = header_above(grid, outline->first);
    bool is_headed = outline->header != NO_ROW && grid_filled(grid, outline->header) > 1;
    if (!is_headed && is_header_of_numbers(grid, outline->first)) {
        outline->header = outline->first;
        outline->first = next_with_numbers(grid, outline->first + 1);
    }
}

/* Without case, compatibility forms, runs of spaces, or the `#` before a header. */
static char *folded(const char *name) {
    g_autofree char *normal = g_utf8_normalize(name, -1, G_NORMALIZE_ALL);
    char *key = g_utf8_casefold(normal + strspn(normal, "# "), -1);
    char *end = key;
    for (const char *next = key; *next; next++) {
        if (!g_ascii_isspace(*next) || (next[1] && !g_ascii_isspace(next[1]))) {
            *end++ = g_ascii_isspace(*next) ? ' ' : *next;
        }
    }
    *end = '\0';
    return key;
}

/* The column, or -1. `rival` is set to another that fits as well. */
static int64_t column_named(const Grid *grid, uint32_t row, const char *name, int64_t *rival) {
    g_autofree char *key = folded(name);
    int64_t found = -1;
    int best = 1;
    for (Cell cell = {row, 0}; cell.column < grid_width(grid, row); cell.column++) {
        g_autofree char *heading = folded(grid_text(grid, cell));
        int fit = (*key && g_str_equal(heading, key)) + g_str_equal(grid_text(grid, cell), name);
        if (fit >= best) {
            *rival = fit == best ? found : -1;
            found = cell.column;
            best = fit;
        }
    }
    return found;
}

/* A title may have the same words as a heading, so the last row before any numbers wins. */
static uint32_t row_with_heading(const Grid *grid, const char *name) {
    uint32_t found = NO_ROW;
    for (uint32_t row = 0; row < MIN(grid_rows(grid), MOST_TITLE_ROWS); row++) {
        if (found != NO_ROW && grid_numbers(grid, row) > 0) {
            break;
        }
        int64_t rival = -1;
        found = column_named(grid, row, name, &rival) >= 0 ? row : found;
    }
    return found;
}

static bool refuse_name(const Outline *outline, const char *name, GError **error) {
    g_autofree char *quoted = value_quote(name);
    if (outline->header == NO_ROW) {
        return error_set(error, ERROR_BAD_INPUT,
                         "there is no column %s; the table has no header, so give a number from 1 "
                         "to %u",
                         quoted, grid_width(outline->grid, outline->first));
    }
    g_autoptr(GString) list = g_string_new(nullptr);
    uint32_t width = grid_width(outline->grid, outline->header);
    for (Cell cell = {outline->header, 0}; cell.column < MIN(width, MOST_LISTED); cell.column++) {
        g_autofree char *heading = value_quote(grid_text(outline->grid, cell));
        g_string_append_printf(list, "%s%s", cell.column > 0 ? ", " : "", heading);
    }
    return error_set(error, ERROR_BAD_INPUT, "there is no column %s; row %u has %s%s", quoted,
                     outline->header + 1, list->str, width > MOST_LISTED ? " and more" : "");
}

/* A number that could be a column's is that, and any other is a heading, such as a year. */
static bool is_column_number(const Outline *outline, const char *name, uint32_t *column) {
    uint32_t width = grid_width(outline->grid, outline->first);
    uint64_t number = 0;
    bool is_one = g_ascii_string_to_unsigned(name, 10, 1, width, &number, nullptr);
    *column = (uint32_t)number - 1;
    return is_one;
}

static bool add_column(Outline *outline, const char *name, GError **error) {
    uint32_t column = 0;
    if (!is_column_number(outline, name, &column)) {
        int64_t rival = -1;
        int64_t found = outline->header == NO_ROW
                            ? -1
                            : column_named(outline->grid, outline->header, name, &rival);
        if (found < 0) {
            return refuse_name(outline, name, error);
        }
        column = (uint32_t)found;
        if (rival >= 0) {
            return grid_refuse(outline->grid, (Cell){outline->header, column}, error,
                               "repeats a heading; choose the column by number, %u or %u",
                               (uint32_t)rival + 1, column + 1);
        }
    }
    g_array_append_val(outline->columns, column);
    return true;
}

/* A heading that the user names shows where the table starts, whatever lies above it. */
static bool move_to_heading(Outline *outline, const char *name) {
    uint32_t unused = 0;
    uint32_t row =
        is_column_number(outline, name, &unused) ? NO_ROW : row_with_heading(outline->grid, name);
    bool is_mere_value = numeral_marks(name) && row != outline->first && row != outline->header;
    if (row == NO_ROW || is_mere_value || next_with_numbers(outline->grid, row + 1) == NO_ROW) {
        return false;
    }
    outline->header = row;
    outline->first = next_with_numbers(outline->grid, row + 1);
    return true;
}

static bool add_chosen(Outline *outline, const char *choice, GError **error) {
    if (move_to_heading(outline, choice)) {
        return add_column(outline, choice, error);
    }
    g_auto(GStrv) names = g_strsplit(choice, ",", -1);
    move_to_heading(outline, g_strstrip(names[0]));
    for (char **name = names; *name; name++) {
        if (!add_column(outline, g_strstrip(*name), error)) {
            return false;
        }
    }
    return true;
}

/* R and pandas number the rows, in a first column that has no heading. */
static bool has_row_numbers(const Outline *outline) {
    const Grid *grid = outline->grid;
    return outline->header != NO_ROW && !*grid_text(grid, (Cell){outline->header, 0}) &&
           grid_filled(grid, outline->header) + 1 == grid_width(grid, outline->first);
}

/* A column with no number at all holds labels. */
static void add_all_with_numbers(Outline *outline) {
    const Grid *grid = outline->grid;
    g_autoptr(GArray) has_number = g_array_new(false, true, sizeof(bool));
    for (Cell cell = {outline->first, 0}; cell.row < grid_rows(grid); cell.row++) {
        g_array_set_size(has_number, MAX(has_number->len, grid_width(grid, cell.row)));
        for (cell.column = 0; cell.column < grid_width(grid, cell.row); cell.column++) {
            g_array_index(has_number, bool, cell.column) |= grid_marks(grid, cell) != MARK_UNKNOWN;
        }
    }
    for (uint32_t column = has_row_numbers(outline); column < has_number->len; column++) {
        if (g_array_index(has_number, bool, column)) {
            g_array_append_val(outline->columns, column);
        }
    }
}

bool find_columns(Outline *outline, const char *choice, GError **error) {
    outline->first = first_row_of_numbers(outline->grid);
    if (outline->first == NO_ROW) {
        return error_set(error, ERROR_BAD_INPUT, "no cell of the table is a number");
    }
    find_top(outline);
    if (choice && *choice) {
        return add_chosen(outline, choice, error);
    }
    add_all_with_numbers(outline);
    return outline->columns->len > 0 ||
           error_set(error, ERROR_BAD_INPUT, "the table has no numbers under its headings");
}
