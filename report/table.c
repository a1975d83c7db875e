#include "report/table.h"

#include <stdio.h>
#include <string.h>

#include "proto/number.h"
#include "report/text.h"

enum { GUTTER = 2 };

typedef struct {
    char *text; /* safe for a terminal */
    bool number;
} Cell;

typedef struct {
    size_t width;
    bool to_the_right;
} Column;

struct Table {
    guint column_count;
    GArray *cells; /* the headings first */
};

static void clear_cell(void *cell) {
    g_free(((Cell *)cell)->text);
}

Table *table_new(const char *const *headings) {
    Table *table = g_new0(Table, 1);
    table->cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    g_array_set_clear_func(table->cells, clear_cell);
    for (; headings[table->column_count]; table->column_count++) {
        table_add_text(table, headings[table->column_count]);
    }
    return table;
}

void table_free(Table *table) {
    if (table) {
        g_array_unref(table->cells);
        g_free(table);
    }
}

void table_add_text(Table *table, const char *text) {
    Cell cell = {.text = text_safe_line(text)};
    g_array_append_val(table->cells, cell);
}

void table_add_number(Table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Cell cell = {.text = g_strdup_vprintf(format, arguments), .number = true};
    va_end(arguments);
    g_array_append_val(table->cells, cell);
}

static Column *measure_columns(const Table *table) {
    Column *columns = g_new0(Column, table->column_count);
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        Column *column = &columns[i % table->column_count];
        column->width = MAX(column->width, text_width(cell->text));
        column->to_the_right |= cell->number;
    }
    return columns;
}

void table_print(const Table *table) {
    g_autofree Column *columns = measure_columns(table);
    g_autoptr(GString) line = g_string_new(nullptr);
    for (guint i = 0; i < table->cells->len; i++) {
        const char *text = g_array_index(table->cells, Cell, i).text;
        Column column = columns[i % table->column_count];
        int spare = (int)(column.width - text_width(text));
        int before = column.to_the_right ? spare : 0;
        g_string_append_printf(line, "%*s%s%*s", before, "", text, spare - before + GUTTER, "");
        if ((i + 1) % table->column_count == 0) {
            puts(g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
}

void table_append_html(const Table *table, GString *page) {
    g_autofree Column *columns = measure_columns(table);
    g_string_append(page, "<table>\n");
    for (guint i = 0; i < table->cells->len; i++) {
        guint column = i % table->column_count;
        const char *tag = i < table->column_count ? "th" : "td";
        g_autofree char *text = text_html(g_array_index(table->cells, Cell, i).text);
        g_string_append_printf(page, "%s<%s%s>%s</%s>%s", column == 0 ? "<tr>" : "", tag,
                               columns[column].to_the_right ? " class=\"number\"" : "", text, tag,
                               column + 1 == table->column_count ? "</tr>\n" : "");
    }
    g_string_append(page, "</table>\n");
}

/* A leading apostrophe stops a spreadsheet from running the text as a formula. */
static void append_csv_text(GString *out, const char *text) {
    char first = text[strspn(text, " ")];
    bool formula = first != '\0' && strchr("=+-@", first);
    bool quoted = formula || strpbrk(text, "\",;");
    g_autoptr(GString) field = g_string_new(text);
    g_string_replace(field, "\"", "\"\"", 0);
    const char *quote = quoted ? "\"" : "";
    g_string_append_printf(out, "%s%s%s%s", quote, formula ? "'" : "", field->str, quote);
}

char *table_csv(const Table *table) {
    GString *out = g_string_new(nullptr);
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        if (cell->number) {
            g_string_append(out, cell->text);
        } else {
            append_csv_text(out, cell->text);
        }
        g_string_append_c(out, (i + 1) % table->column_count == 0 ? '\n' : ',');
    }
    return g_string_free(out, false);
}

static void add_value(Table *table, const json_t *value) {
    if (json_is_integer(value)) {
        table_add_number(table, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        g_autofree char *number = number_text(json_real_value(value));
        table_add_number(table, "%s", number);
    } else {
        table_add_text(table, json_is_string(value) ? json_string_value(value) : "");
    }
}

Table *table_of_rows(const json_t *rows, const char *const *columns) {
    Table *table = table_new(columns);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const char *const *column = columns; *column; column++) {
            add_value(table, json_object_get(json_array_get(rows, i), *column));
        }
    }
    return table;
}
