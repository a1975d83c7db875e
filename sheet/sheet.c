#include "sheet/sheet.h"

#include <math.h>
#include <string.h>

#include "base/decode.h"
#include "proto/param.h"
#include "sheet/decimal_mark.h"
#include "sheet/separator.h"

enum { MOST_NAMED_COLUMNS = 4, FEWEST_SUMMED = 2, TOO_MANY_FOR_CHANCE = 10 };

static const char *const marks[] = {"point", "comma", nullptr};

bool sheet_read_mark(const char *word, const char *what, DecimalMark *mark, GError **error) {
    g_autoptr(json_t) value = value_of_text(word);
    int choice = -1;
    bool read = !word || value_read_choice(value, what, marks, &choice, error);
    *mark = MARK_POINT + choice;
    return read;
}

static bool starts_with(const char *data, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(data, prefix, strlen(prefix)) == 0;
}

static char *decode(const char *data, size_t size, GError **error) {
    if (size > LARGEST_SHEET_BYTES) {
        error_set(error, ERROR_BAD_INPUT, "the table is larger than the limit of %d MiB",
                  LARGEST_SHEET_BYTES >> 20);
        return nullptr;
    }
    if (starts_with(data, size, "PK\3\4") || starts_with(data, size, "\xd0\xcf\x11\xe0")) {
        error_set(error, ERROR_BAD_INPUT, "this is a workbook or an archive; save it as CSV");
        return nullptr;
    }
    /* Excel's plain CSV is in the system's code page, which only headings and labels can tell. */
    return text_decode(data, size, "WINDOWS-1252", error);
}

static bool read_values(const Outline *outline, DecimalMark mark, Param *param, GError **error) {
    uint32_t rows = outline->rows->len;
    uint32_t columns = outline->columns->len;
    param->shape =
        rows > 1 && columns > 1 ? (Shape){2, rows, columns} : (Shape){1, rows * columns, 1};
    param->values = g_new(double, outline_size(outline));
    for (size_t i = 0; i < outline_size(outline); i++) {
        Cell cell = outline_cell_at(outline, i);
        if (!numeral_read(grid_text(outline->grid, cell), mark, &param->values[i])) {
            return grid_refuse(outline->grid, cell, error, "is no finite number with a decimal %s",
                               mark == MARK_POINT ? "point" : "comma");
        }
    }
    return true;
}

/* A total with no label, or one in another language, would pass for a large value. */
static bool check_no_total(const Outline *outline, const double *values, GError **error) {
    size_t above = outline->rows->len - 1;
    size_t columns = outline->columns->len;
    if (above < FEWEST_SUMMED) {
        return true;
    }
    Cell last = outline_cell(outline, above, columns - 1);
    double sum = 0;
    double largest = 0;
    for (size_t i = columns - 1; i < above * columns; i += columns) {
        sum += values[i];
        largest = fmax(largest, fabs(values[i]));
    }
    double total = values[outline_size(outline) - 1];
    bool is_sum = fabs(total) > largest && fabs(total - sum) <= 1e-9 * fabs(total);
    bool stands_apart =
        grid_filled(outline->grid, last.row - 1) != grid_filled(outline->grid, last.row);
    return !is_sum || (above < TOO_MANY_FOR_CHANCE && !stands_apart) ||
           grid_refuse(outline->grid, last, error,
                       "is the sum of the cells above it; delete its row, or label it `Total`");
}

static void append_headings(GString *text, const Outline *outline) {
    for (size_t i = 0; i < MIN(outline->columns->len, MOST_NAMED_COLUMNS); i++) {
        Cell cell = {outline->header, outline_cell(outline, 0, i).column};
        g_autofree char *quoted = value_quote(grid_text(outline->grid, cell));
        g_string_append_printf(text, ", %s%s", i == 0 ? "under " : "", quoted);
    }
    g_string_append(text, outline->columns->len > MOST_NAMED_COLUMNS ? " and more" : "");
}

static char *summary_of(const Outline *outline, Shape shape, DecimalMark mark) {
    g_autofree char *first = cell_name(outline_cell_at(outline, 0));
    g_autofree char *last = cell_name(outline_cell_at(outline, outline_size(outline) - 1));
    GString *text = g_string_new(nullptr);
    if (shape.rank == 2) {
        g_string_printf(text, "a %u by %u matrix", shape.rows, shape.columns);
    } else {
        g_string_printf(text, "a vector of %u", shape.rows);
    }
    g_string_append_printf(text, " from %s to %s", first, last);
    if (outline->header != NO_ROW) {
        append_headings(text, outline);
    }
    g_string_append(text, mark == MARK_COMMA ? ", with decimal commas" : "");
    return g_string_free(text, false);
}

json_t *sheet_read(const char *data, size_t size, SheetRequest request, GError **error) {
    g_autofree char *text = decode(data, size, error);
    g_autoptr(Grid) grid = text ? split_into_cells(text, request.mark, error) : nullptr;
    g_auto(Outline) outline = {};
    g_auto(Param) param = {};
    DecimalMark mark = request.mark;
    if (!grid || !outline_find(&outline, grid, request.columns, error) ||
        (mark == MARK_UNKNOWN && !find_decimal_mark(&outline, &mark, error)) ||
        !read_values(&outline, mark, &param, error) ||
        !check_no_total(&outline, param.values, error)) {
        return nullptr;
    }
    g_autofree char *summary = summary_of(&outline, param.shape, mark);
    return json_pack("{so ss}", "value", param_to_brief_json(&param), "summary", summary);
}
