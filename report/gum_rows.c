#include "report/gum_rows.h"

#include <math.h>

enum { CELLS_BEFORE_SHARE = 6 };

static void add_three_digits(Table *table, const json_t *object, const char *key) {
    double value = number_at(object, key);
    add_rounded(table, value, fabs(value) / 10);
}

static void add_degrees(Table *table, const json_t *object) {
    double degrees = number_at(object, "degrees_of_freedom");
    table_add_number(table, "%.3g", isnan(degrees) ? INFINITY : degrees);
}

static void add_share(Table *table, double share) {
    if (isnan(share)) {
        table_add_number(table, "-");
    } else {
        table_add_number(table, "%.1f%%", 100 * share);
    }
}

void add_gum_inputs(Sheet *sheet, const Finding *finding) {
    const json_t *gum = json_object_get(finding->fields, "gum");
    size_t i = 0;
    json_t *input = nullptr;
    json_array_foreach(json_object_get(gum, "inputs"), i, input) {
        begin_row(sheet, finding);
        table_add_text(sheet->table, json_string_value(json_object_get(input, "name")) ?: "");
        add_rounded(sheet->table, number_at(input, "estimate"), number_at(input, "uncertainty"));
        add_three_digits(sheet->table, input, "uncertainty");
        add_degrees(sheet->table, input);
        add_three_digits(sheet->table, input, "sensitivity");
        add_three_digits(sheet->table, input, "contribution");
        add_share(sheet->table, number_at(input, "share"));
    }
    if (fabs(number_at(gum, "correlation_share")) > 0) {
        begin_row(sheet, finding);
        for (int cell = 0; cell < CELLS_BEFORE_SHARE; cell++) {
            table_add_text(sheet->table, cell == 0 ? "(correlations)" : "");
        }
        add_share(sheet->table, number_at(gum, "correlation_share"));
    }
}

void add_gum_totals(Sheet *sheet, const Finding *finding) {
    const json_t *gum = json_object_get(finding->fields, "gum");
    if (!gum) {
        return;
    }
    begin_row(sheet, finding);
    add_rounded(sheet->table, number_at(gum, "estimate"), number_at(gum, "tolerance"));
    add_three_digits(sheet->table, gum, "uncertainty");
    add_degrees(sheet->table, gum);
    add_three_digits(sheet->table, gum, "coverage_factor");
    add_interval(sheet->table, json_object_get(gum, "interval"), number_at(gum, "tolerance"));
}

void add_gum_verdict(Sheet *sheet, const Finding *finding) {
    const json_t *gum = json_object_get(finding->fields, "gum");
    const char *verdict = json_string_value(json_object_get(gum, "verdict"));
    if (!verdict) {
        return;
    }
    double tolerance = number_at(gum, "tolerance");
    begin_row(sheet, finding);
    add_three_digits(sheet->table, finding->fields, "sd");
    add_interval(sheet->table, json_object_get(gum, "differences"), tolerance);
    add_rounded(sheet->table, tolerance, 0);
    table_add_text(sheet->table,
                   g_str_equal(verdict, "undecided") ? "undecided: take more samples" : verdict);
}
