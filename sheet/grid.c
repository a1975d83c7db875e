#include "sheet/grid.h"

#include <csv.h>
#include <string.h>

#include "proto/value.h"

enum { MOST_ROWS = 1 << 22, MOST_COLUMNS = 1 << 20, MOST_GRID_CELLS = 1 << 26 };

enum { PARSED_AT_ONCE = 1 << 16, LETTERS = 26 };

struct Grid {
    char separator;
    GString *texts;     /* of each cell: its marks as a byte, its text, and a NUL */
    GArray *cells;      /* of uint32_t: where each starts in `texts` */
    GArray *row_starts; /* of uint32_t: each row's first cell, and then the end of the last row */
    int last_row_end;
};

static uint32_t row_start(const Grid *grid, uint32_t row) {
    return g_array_index(grid->row_starts, uint32_t, row);
}

static uint32_t cells_in_open_row(const Grid *grid) {
    return grid->cells->len - row_start(grid, grid_rows(grid));
}

static bool is_blank(const char *character) {
    if (g_ascii_isgraph(*character)) {
        return false;
    }
    gunichar c = g_utf8_get_char(character);
    return g_unichar_isspace(c) || g_unichar_type(c) == G_UNICODE_FORMAT;
}

static void append_trimmed(GString *texts, const char *start, const char *end) {
    while (start < end && is_blank(start)) {
        start = g_utf8_next_char(start);
    }
    while (start < end && is_blank(g_utf8_prev_char(end))) {
        end = g_utf8_prev_char(end);
    }
    g_string_append_len(texts, start, end - start);
}

static void add_cell(void *field, size_t size, void *data) {
    Grid *grid = data;
    const char *text = size > 0 ? field : "";
    bool is_comment_sign = size == 1 && *text == '#' && cells_in_open_row(grid) == 0;
    if (grid->separator == ' ' && (size == 0 || is_comment_sign)) {
        return;
    }
    uint32_t start = (uint32_t)grid->texts->len;
    g_array_append_val(grid->cells, start);
    g_string_append_c(grid->texts, MARK_UNKNOWN);
    append_trimmed(grid->texts, text, text + size);
    grid->texts->str[start] = (char)numeral_marks(grid->texts->str + start + 1);
    g_string_append_c(grid->texts, '\0');
}

static void end_row(int ending, void *data) {
    Grid *grid = data;
    bool ends_crlf = ending == '\n' && grid->last_row_end == '\r' && cells_in_open_row(grid) == 0;
    if (!ends_crlf) {
        g_array_append_val(grid->row_starts, grid->cells->len);
    }
    grid->last_row_end = ending;
}

static bool is_within_limits(const Grid *grid, GError **error) {
    bool fits = grid_rows(grid) <= MOST_ROWS && cells_in_open_row(grid) <= MOST_COLUMNS &&
                grid->cells->len <= MOST_GRID_CELLS;
    return fits || error_set(error, ERROR_BAD_INPUT,
                             "the table is past the limit of %d rows, %d columns or %d cells",
                             MOST_ROWS, MOST_COLUMNS, MOST_GRID_CELLS);
}

/* A quote inside a cell, as in `5" pipe`, is let pass; but one left open would swallow rows. */
static bool finish(Grid *grid, struct csv_parser *parser, GError **error) {
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(parser, add_cell, end_row, grid) == 0) {
        return true;
    }
    g_autofree char *name = cell_name((Cell){grid_rows(grid), cells_in_open_row(grid)});
    return error_set(error, ERROR_BAD_INPUT, "cell %s opens a quote that is never closed", name);
}

static bool fill(Grid *grid, const char *text, size_t size, GError **error) {
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, grid->separator);
    csv_set_blk_size(&parser, PARSED_AT_ONCE);
    bool fits = true;
    for (size_t done = 0; fits && done < size; done += PARSED_AT_ONCE) {
        csv_parse(&parser, text + done, MIN(size - done, PARSED_AT_ONCE), add_cell, end_row, grid);
        fits = is_within_limits(grid, error);
    }
    bool filled = fits && finish(grid, &parser, error);
    csv_free(&parser);
    return filled;
}

Grid *grid_parse(const char *text, size_t size, char separator, GError **error) {
    g_autoptr(Grid) grid = g_new(Grid, 1);
    *grid = (Grid){separator, g_string_new(nullptr), g_array_new(false, false, sizeof(uint32_t)),
                   .row_starts = g_array_new(false, true, sizeof(uint32_t))};
    g_array_set_size(grid->row_starts, 1);
    return fill(grid, text, size, error) ? g_steal_pointer(&grid) : nullptr;
}

void grid_free(Grid *grid) {
    g_string_free(grid->texts, true);
    g_array_unref(grid->cells);
    g_array_unref(grid->row_starts);
    g_free(grid);
}

char grid_separator(const Grid *grid) {
    return grid->separator;
}

uint32_t grid_rows(const Grid *grid) {
    return grid->row_starts->len - 1;
}

uint32_t grid_width(const Grid *grid, uint32_t row) {
    return row_start(grid, row + 1) - row_start(grid, row);
}

uint32_t grid_filled(const Grid *grid, uint32_t row) {
    uint32_t count = 0;
    for (Cell cell = {row, 0}; cell.column < grid_width(grid, row); cell.column++) {
        count += *grid_text(grid, cell) != '\0';
    }
    return count;
}

uint32_t grid_numbers(const Grid *grid, uint32_t row) {
    uint32_t count = 0;
    for (Cell cell = {row, 0}; cell.column < grid_width(grid, row); cell.column++) {
        count += grid_marks(grid, cell) != MARK_UNKNOWN;
    }
    return count;
}

static const char *record_of(const Grid *grid, Cell cell) {
    static const char empty[] = {MARK_UNKNOWN, '\0'};
    if (cell.column >= grid_width(grid, cell.row)) {
        return empty;
    }
    return grid->texts->str +
           g_array_index(grid->cells, uint32_t, row_start(grid, cell.row) + cell.column);
}

const char *grid_text(const Grid *grid, Cell cell) {
    return record_of(grid, cell) + 1;
}

DecimalMark grid_marks(const Grid *grid, Cell cell) {
    return (DecimalMark)*record_of(grid, cell);
}

char *cell_name(Cell cell) {
    GString *name = g_string_new(nullptr);
    for (uint32_t rest = cell.column + 1; rest > 0; rest = (rest - 1) / LETTERS) {
        g_string_prepend_c(name, (char)('A' + (rest - 1) % LETTERS));
    }
    g_string_append_printf(name, "%u", cell.row + 1);
    return g_string_free(name, false);
}

bool grid_refuse(const Grid *grid, Cell cell, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = cell_name(cell);
    g_autofree char *quoted = value_quote(grid_text(grid, cell));
    if (!*grid_text(grid, cell)) {
        return error_set(error, ERROR_BAD_INPUT, "cell %s %s", name, complaint);
    }
    return error_set(error, ERROR_BAD_INPUT, "cell %s, %s, %s", name, quoted, complaint);
}
