#include "cli/print.h"

#include <stdio.h>

#include "cli/table.h"
#include "cli/text.h"
#include "proto/number.h"

/* Escaping all but ASCII also keeps it safe for a terminal. */
void print_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
}

void print_notice(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = text_safe(message);
    fprintf(stderr, "ulam: %s\n", safe);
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

void print_rows(const json_t *rows, const char *const *columns, Format format) {
    if (format == FORMAT_JSON) {
        print_json(rows);
        return;
    }
    g_autoptr(Table) table = table_new(columns);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        for (const char *const *column = columns; *column; column++) {
            add_value(table, json_object_get(json_array_get(rows, i), *column));
        }
    }
    if (format == FORMAT_CSV) {
        table_print_csv(table);
    } else {
        table_print(table);
    }
}
