/* Rows of text, in aligned columns, as CSV or as HTML. Whatever a cell holds stays text, in a
   terminal, a spreadsheet or a page. */
#pragma once

#include <glib.h>
#include <jansson.h>

typedef struct Table Table;

/* `headings` ends with NULL. */
Table *table_new(const char *const *headings);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Each fills the next cell, row by row. A number is our own text: it is set to the right, and
   may start with a minus sign in CSV. */
void table_add_text(Table *table, const char *text);
void table_add_number(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `rows` is an array of flat objects, and `columns` names their keys, ending with NULL. */
Table *table_of_rows(const json_t *rows, const char *const *columns);

/* To standard output. */
void table_print(const Table *table);

char *table_csv(const Table *table);
void table_append_html(const Table *table, GString *page);
