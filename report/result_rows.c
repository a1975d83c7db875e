#include "report/result_rows.h"

#include <math.h>

#include "report/text.h"

void begin_row(Sheet *sheet, const Finding *finding) {
    const char *name = nullptr;
    json_t *unused = nullptr;
    json_object_foreach(sheet->swept, name, unused) {
        g_autofree char *value = param_value_text(json_object_get(finding->params, name));
        table_add_number(sheet->table, "%s", value);
    }
    table_add_text(sheet->table, finding->name);
    sheet->filled = true;
}

void add_rounded(Table *table, double value, double error) {
    g_autofree char *text = isnan(value) ? g_strdup("-") : text_rounded(value, error);
    table_add_number(table, "%s", text);
}

void add_interval(Table *table, const json_t *pair, double error) {
    Interval interval = interval_of(pair);
    if (isnan(interval.low) || isnan(interval.high)) {
        table_add_number(table, "-");
        return;
    }
    g_autofree char *from = text_rounded(interval.low, error);
    g_autofree char *to = text_rounded(interval.high, error);
    table_add_number(table, "[%s, %s]", from, to);
}
