#include "report/result_csv.h"

#include "report/result_fields.h"
#include "report/table.h"

/* Each takes four columns, and a spreadsheet has 16,384. */
enum { MOST_BINS = 4000 };

static const char *const usual_columns[] = {
    "output", "mean",    "sd",      "stderr",    "low",        "high",  "min",
    "max",    "samples", "invalid", "reference", "true_error", nullptr,
};

static void set_cell(json_t *row, const char *prefix, const char *name, json_t *value) {
    g_autofree char *column = g_strconcat(prefix, name, nullptr);
    json_object_set(row, column, value ? value : json_null());
}

static void set_pair(json_t *row, const char *prefix, const json_t *pair) {
    set_cell(row, prefix, "low", json_array_get(pair, 0));
    set_cell(row, prefix, "high", json_array_get(pair, 1));
}

/* A param may well be called `mean` or `sd`. */
static void set_params(json_t *row, json_t *params, bool has_counts) {
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach(params, name, value) {
        g_autofree char *text = json_is_array(value) ? param_value_text(value) : nullptr;
        g_autoptr(json_t) cell = text ? json_string(text) : json_incref(value);
        bool is_taken =
            g_strv_contains(usual_columns, name) || (has_counts && g_str_equal(name, "count"));
        set_cell(row, is_taken ? "param_" : "", name, cell);
    }
}

/* The figures under `key`, by level or by input, each with its interval. */
static void set_family(json_t *row, const json_t *fields, const char *key, const char *kind) {
    g_autofree char *prefix = g_strconcat(kind, "_", nullptr);
    g_autofree char *intervals = g_strconcat(kind, "_intervals", nullptr);
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach(json_object_get(fields, key), name, value) {
        g_autofree char *pair = g_strconcat(prefix, name, "_", nullptr);
        set_cell(row, prefix, name, value);
        set_pair(row, pair, json_object_get(json_object_get(fields, intervals), name));
    }
}

static void set_if_there(json_t *row, const json_t *fields, const char *key) {
    if (json_object_get(fields, key)) {
        set_cell(row, "", key, json_object_get(fields, key));
    }
}

static void set_differences(json_t *row, const json_t *fields) {
    const char *param = nullptr;
    json_t *difference = nullptr;
    json_object_foreach(json_object_get(fields, "differences"), param, difference) {
        g_autofree char *prefix = g_strconcat("difference_", param, "_", nullptr);
        set_cell(row, "difference_", param, json_object_get(difference, "mean"));
        set_cell(row, prefix, "stderr", json_object_get(difference, "stderr"));
        set_pair(row, prefix, json_object_get(difference, "interval"));
    }
}

static void set_bin(json_t *row, const char *name, json_t *count, json_t *error) {
    g_autofree char *prefix = g_strconcat("bin_", name, "_", nullptr);
    set_cell(row, "bin_", name, count);
    set_cell(row, prefix, "stderr", error);
}

static void set_chosen_bins(json_t *row, const json_t *histogram) {
    const json_t *edges = json_object_get(histogram, "edges");
    const json_t *counts = json_object_get(histogram, "counts");
    if (!json_is_true(json_object_get(histogram, "chosen")) ||
        json_array_size(counts) > MOST_BINS) {
        return;
    }
    set_bin(row, "below", json_object_get(histogram, "below"),
            json_object_get(histogram, "below_stderr"));
    for (size_t i = 0; i < json_array_size(counts); i++) {
        g_autofree char *name = g_strdup_printf("%zu", i + 1);
        g_autofree char *prefix = g_strconcat("bin_", name, "_", nullptr);
        set_cell(row, prefix, "from", json_array_get(edges, i));
        set_cell(row, prefix, "to", json_array_get(edges, i + 1));
        set_bin(row, name, json_array_get(counts, i),
                json_array_get(json_object_get(histogram, "stderr"), i));
    }
    set_bin(row, "above", json_object_get(histogram, "above"),
            json_object_get(histogram, "above_stderr"));
}

static void set_gum(json_t *row, const json_t *gum) {
    static const char *const keys[] = {"estimate",        "uncertainty", "degrees_of_freedom",
                                       "coverage_factor", "tolerance",   "verdict"};
    if (!gum) {
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        set_cell(row, "gum_", keys[i], json_object_get(gum, keys[i]));
    }
    set_pair(row, "gum_", json_object_get(gum, "interval"));
    size_t i = 0;
    json_t *input = nullptr;
    json_array_foreach(json_object_get(gum, "inputs"), i, input) {
        const char *name = json_string_value(json_object_get(input, "name"));
        set_cell(row, "gum_sensitivity_", name, json_object_get(input, "sensitivity"));
        set_cell(row, "gum_contribution_", name, json_object_get(input, "contribution"));
    }
}

static void set_summaries(json_t *row, const Finding *finding) {
    const json_t *fields = finding->fields;
    const char *key = nullptr;
    json_t *value = nullptr;
    set_if_there(row, fields, "count");
    set_if_there(row, fields, "variance_reduction");
    set_if_there(row, fields, "effective_samples");
    if (json_object_get(fields, "sd_interval")) {
        set_pair(row, "sd_", json_object_get(fields, "sd_interval"));
    }
    set_family(row, fields, "quantiles", "quantile");
    set_family(row, fields, "tail_means", "tail_mean");
    if (json_object_get(fields, "symmetric")) {
        set_pair(row, "symmetric_", json_object_get(fields, "symmetric"));
        set_pair(row, "shortest_", json_object_get(fields, "shortest"));
    }
    set_family(row, fields, "first_order", "first_order");
    set_family(row, fields, "total", "total");
    json_object_foreach(json_object_get(fields, "failure_point"), key, value) {
        set_cell(row, "failure_point_", key, value);
    }
    set_gum(row, json_object_get(fields, "gum"));
    set_differences(row, fields);
    set_chosen_bins(row, json_object_get(fields, "histogram"));
    const json_t *covariance = json_object_get(finding->point, "covariance");
    json_object_foreach(json_object_get(covariance, finding->name), key, value) {
        set_cell(row, "covariance_", key, value);
    }
}

static json_t *csv_row(const json_t *result, const Finding *finding, bool has_counts) {
    json_t *row = json_object();
    set_params(row, finding->params, has_counts);
    for (const char *const *column = usual_columns; *column; column++) {
        set_cell(row, "", *column, json_object_get(finding->fields, *column));
    }
    json_object_set_new(row, "output", json_string(finding->name));
    set_pair(row, "", json_object_get(finding->fields, "interval"));
    set_cell(row, "", "samples", json_object_get(result, "samples"));
    set_cell(row, "", "invalid", json_object_get(finding->point, "invalid"));
    set_summaries(row, finding);
    return row;
}

char *result_csv(const json_t *result) {
    g_autoptr(GArray) findings = result_findings_and_derived(result);
    bool has_counts = findings_have(findings, "count");
    g_autoptr(json_t) rows = json_array();
    g_autoptr(json_t) every_column = json_object();
    for (guint i = 0; i < findings->len; i++) {
        json_t *row = csv_row(result, &g_array_index(findings, Finding, i), has_counts);
        json_object_update(every_column, row);
        json_array_append_new(rows, row);
    }
    g_autofree const char **columns = g_new0(const char *, json_object_size(every_column) + 1);
    size_t count = 0;
    const char *column = nullptr;
    json_t *unused = nullptr;
    json_object_foreach(every_column, column, unused) {
        columns[count++] = column;
    }
    g_autoptr(Table) table = table_of_rows(rows, count > 0 ? columns : usual_columns);
    return table_csv(table);
}
