/* A self-contained HTML page, with the styles of tables and plots. */
#pragma once

#include <glib.h>

GString *page_begin(const char *title);

/* An element that holds only text. `attributes` is empty, or starts with a space. */
void page_add(GString *page, const char *tag, const char *attributes, const char *text);

/* Takes the page. */
GBytes *page_finish(GString *page);
