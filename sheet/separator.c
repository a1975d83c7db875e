#include "sheet/separator.h"

#include <string.h>

enum { SAMPLED_BYTES = 1 << 16 };

/* The whole lines in about the first SAMPLED_BYTES, and no open quote unless the text has one. */
static size_t sample_size(const char *text) {
    size_t size = strnlen(text, SAMPLED_BYTES);
    bool is_quoted = false;
    for (size_t i = 0; i < size; i++) {
        is_quoted ^= text[i] == '"';
    }
    for (; text[size] && (is_quoted || !strchr("\r\n", text[size])); size++) {
        is_quoted ^= text[size] == '"';
    }
    return size;
}

/* How many rows it splits so that a number stands alone. */
static uint32_t rows_split(const char *text, size_t size, char separator) {
    g_autoptr(Grid) grid = grid_parse(text, size, separator, nullptr);
    uint32_t count = 0;
    for (uint32_t row = 0; grid && row < grid_rows(grid); row++) {
        count += grid_width(grid, row) > 1 && grid_numbers(grid, row) > 0;
    }
    return count;
}

static uint32_t rows_of_one_number(const Grid *lines) {
    uint32_t count = 0;
    for (uint32_t row = 0; lines && row < grid_rows(lines); row++) {
        count += grid_numbers(lines, row);
    }
    return count;
}

/* The later ones also turn up inside numbers and labels, so they must do far better to win. */
static char likeliest(const char *text, size_t size, uint32_t *most_rows) {
    char best = NO_SEPARATOR;
    for (const char *separator = "\t;|, "; *separator; separator++) {
        uint32_t rows = rows_split(text, size, *separator);
        if (rows > 2 * *most_rows) {
            best = *separator;
            *most_rows = rows;
        }
    }
    return best;
}

static bool has_one_width(const Grid *lines, const Grid *split, uint32_t first) {
    for (uint32_t row = first; row < MIN(grid_rows(lines), grid_rows(split)); row++) {
        if (grid_numbers(lines, row) > 0 && grid_width(split, row) != grid_width(split, first)) {
            return false;
        }
    }
    return true;
}

/* For lines such as `1,5` or `100 200`, which are numbers both whole and split. */
static bool settle_doubt(const Grid *lines, const Grid *split, DecimalMark mark, char *separator,
                         GError **error) {
    Cell first = {};
    while (!grid_marks(lines, first)) {
        first.row++;
    }
    bool has_header = first.row > 0 && first.row <= grid_rows(split);
    uint32_t headings = has_header ? grid_width(split, first.row - 1) : 0;
    bool is_comma = *separator == ',';
    if (is_comma && headings > 1 && mark != MARK_COMMA) {
        return true;
    }
    if (headings == 1 || !has_one_width(lines, split, first.row) || mark == MARK_COMMA) {
        *separator = NO_SEPARATOR;
        return true;
    }
    return mark == MARK_POINT ||
           grid_refuse(lines, first, error,
                       "could be one number or several; set `decimal` to comma for one, "
                       "or to point for several");
}

static bool find_separator(const char *text, DecimalMark mark, char *separator, GError **error) {
    size_t size = sample_size(text);
    uint32_t rows = 0;
    *separator = likeliest(text, size, &rows);
    g_autoptr(Grid) lines = grid_parse(text, size, NO_SEPARATOR, nullptr);
    uint32_t unsplit = rows_of_one_number(lines);
    if (unsplit == 0 || *separator == NO_SEPARATOR) {
        return true;
    }
    g_autoptr(Grid) split = grid_parse(text, size, *separator, nullptr);
    uint32_t both_ways = 0;
    for (uint32_t row = 0; row < MIN(grid_rows(lines), grid_rows(split)); row++) {
        both_ways += grid_numbers(lines, row) > 0 && grid_numbers(split, row) > 1;
    }
    if (both_ways == rows) {
        return settle_doubt(lines, split, mark, separator, error);
    }
    /* A title or a note may be all that it splits. */
    if (unsplit - both_ways >= rows - both_ways) {
        *separator = NO_SEPARATOR;
    }
    return true;
}

/* Excel's first line `sep=;`, which is no row of the sheet. */
static const char *skip_declaration(const char *text, char *separator) {
    bool is_declared = g_ascii_strncasecmp(text, "sep=", 4) == 0 && text[4] &&
                       (text[5] == '\r' || text[5] == '\n');
    if (!is_declared) {
        return nullptr;
    }
    *separator = text[4];
    return text + (g_str_has_prefix(text + 5, "\r\n") ? 7 : 6);
}

Grid *split_into_cells(const char *text, DecimalMark mark, GError **error) {
    char separator = NO_SEPARATOR;
    const char *rest = skip_declaration(text, &separator);
    if (!rest && !find_separator(text, mark, &separator, error)) {
        return nullptr;
    }
    return grid_parse(rest ?: text, strlen(rest ?: text), separator, error);
}
