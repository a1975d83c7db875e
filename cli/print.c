#include "cli/print.h"

#include <stdio.h>

#include "report/table.h"
#include "report/text.h"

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

void print_rows(const json_t *rows, const char *const *columns, Format format) {
    if (format == FORMAT_JSON) {
        print_json(rows);
        return;
    }
    g_autoptr(Table) table = table_of_rows(rows, columns);
    if (format == FORMAT_CSV) {
        g_autofree char *csv = table_csv(table);
        fputs(csv, stdout);
    } else {
        table_print(table);
    }
}
