#include "report/result_tables.h"

#include <math.h>
#include <string.h>

#include "proto/number.h"
#include "report/gum_rows.h"
#include "report/text.h"

static const char *stop_phrase(const json_t *result) {
    const char *stop = json_string_value(json_object_get(result, "stopped_by"));
    if (json_is_true(json_object_get(result, "tolerance_met"))) {
        return ", within the tolerance";
    }
    return g_strcmp0(stop, "seconds") == 0 ? ", the time limit" : "";
}

char *result_headline(const json_t *result) {
    g_autofree char *name = text_of_json(json_object_get(result, "name"), "");
    g_autofree char *samples = text_count(count_at(result, "samples"));
    g_autofree char *budget = text_count(count_at(result, "budget"));
    g_autofree char *state = text_of_json(json_object_get(result, "state"), "unfinished");
    g_autofree char *time = text_duration(json_number_value(json_object_get(result, "seconds")));
    GString *line = g_string_new(name);
    g_string_append(line, *name ? ": " : "");
    if (result_is_in_state(result, JOB_DONE)) {
        g_string_append_printf(line, "%s sample%s in %s%s", samples,
                               count_at(result, "samples") == 1 ? "" : "s", time,
                               stop_phrase(result));
    } else if (count_at(result, "budget") > 0) {
        g_string_append_printf(line, "%s, with %s of %s samples in %s", state, samples, budget,
                               time);
    } else {
        g_string_append_printf(line, "%s, with %s samples in %s", state, samples, time);
    }
    if (count_at(result, "invalid") > 0) {
        g_autofree char *invalid = text_count(count_at(result, "invalid"));
        g_string_append_printf(line, ", %s%s of them invalid and left out",
                               json_object_get(result, "points") ? "up to " : "", invalid);
    }
    return g_string_free(line, FALSE);
}

static void add_true_error(Table *table, const json_t *output) {
    double error = number_at(output, "stderr");
    double true_error = number_at(output, "true_error");
    if (isnan(true_error) || !(error > 0)) {
        add_rounded(table, true_error, fabs(true_error) / 10);
        return;
    }
    g_autofree char *text = text_rounded(true_error, error);
    table_add_number(table, "%s (%.1f stderr)", text, fabs(true_error) / error);
}

static void add_count_of(Table *table, const json_t *output, const char *field) {
    bool has_count = json_object_get(output, field);
    g_autofree char *text = has_count ? text_count(count_at(output, field)) : g_strdup("-");
    table_add_number(table, "%s", text);
}

static void add_count(Table *table, const json_t *output) {
    add_count_of(table, output, "count");
}

static void add_effective_samples(Table *table, const json_t *output) {
    add_count_of(table, output, "effective_samples");
}

/* A quarter of an interval is about a standard error. */
static void add_own_interval(Table *table, const json_t *pair) {
    Interval interval = interval_of(pair);
    add_interval(table, pair, interval.high / 4 - interval.low / 4);
}

static void add_sd_interval(Table *table, const json_t *output) {
    add_own_interval(table, json_object_get(output, "sd_interval"));
}

static void add_reduction(Table *table, const json_t *output) {
    double factor = number_at(output, "variance_reduction");
    g_autofree char *text = isnan(factor) ? nullptr : text_rounded(factor, factor / 10);
    table_add_number(table, "%s%s", text ?: "-", text ? "x" : "");
}

/* Columns beside the means, each shown if any output has its field. */
static const struct {
    const char *field;
    const char *heading;
    void (*add_cell)(Table *table, const json_t *output);
} extras[] = {
    {"sd_interval", "its interval", add_sd_interval},
    {"count", "count", add_count},
    {"variance_reduction", "variance cut", add_reduction},
    {"effective_samples", "effective samples", add_effective_samples},
    {"reference", "true error", add_true_error},
};

static void add_extras(Sheet *sheet, const Finding *finding) {
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        if (sheet->extras >> i & 1) {
            extras[i].add_cell(sheet->table, finding->fields);
        }
    }
}

static void add_estimate(Table *table, const json_t *fields) {
    double error = number_at(fields, "stderr");
    add_rounded(table, number_at(fields, "mean"), error);
    add_rounded(table, error, error);
    add_interval(table, json_object_get(fields, "interval"), error);
}

static void add_means(Sheet *sheet, const Finding *finding) {
    double error = number_at(finding->fields, "stderr");
    double sd = number_at(finding->fields, "sd");
    begin_row(sheet, finding);
    add_estimate(sheet->table, finding->fields);
    /* The sd's own error depends on the tails, so it gets four digits at most. */
    add_rounded(sheet->table, sd, sd > 0 ? MAX(error, sd / 100) : 0);
    add_extras(sheet, finding);
}

static void add_differences(Sheet *sheet, const Finding *finding) {
    const char *param = nullptr;
    json_t *difference = nullptr;
    json_object_foreach(json_object_get(finding->fields, "differences"), param, difference) {
        g_autofree char *value = param_value_text(json_object_get(difference, "from"));
        g_autofree char *from = g_strconcat(param, " = ", value, nullptr);
        begin_row(sheet, finding);
        table_add_text(sheet->table, from);
        add_estimate(sheet->table, difference);
    }
}

/* Where there is no interval, the sd sets the scale. */
static double error_of_level(const Finding *finding, const json_t *pair) {
    Interval interval = interval_of(pair);
    double error = interval.high / 4 - interval.low / 4;
    return isnan(error) ? number_at(finding->fields, "sd") / 1000 : error;
}

static void add_quantiles(Sheet *sheet, const Finding *finding) {
    const json_t *intervals = json_object_get(finding->fields, "quantile_intervals");
    const json_t *tail_means = json_object_get(finding->fields, "tail_means");
    const json_t *tail_intervals = json_object_get(finding->fields, "tail_mean_intervals");
    const char *level = nullptr;
    json_t *quantile = nullptr;
    json_object_foreach(json_object_get(finding->fields, "quantiles"), level, quantile) {
        double error = error_of_level(finding, json_object_get(intervals, level));
        begin_row(sheet, finding);
        table_add_text(sheet->table, level);
        add_rounded(sheet->table, number_or_nan(quantile), error);
        add_interval(sheet->table, json_object_get(intervals, level), error);
        const json_t *of_tail = json_object_get(tail_intervals, level);
        error = json_is_array(of_tail) ? error_of_level(finding, of_tail)
                                       : fmax(error, number_at(finding->fields, "stderr"));
        add_rounded(sheet->table, number_at(tail_means, level), error);
        add_interval(sheet->table, of_tail, error);
    }
}

static void add_coverage(Sheet *sheet, const Finding *finding) {
    const json_t *limits = json_object_get(finding->fields, "symmetric_intervals");
    if (!limits) {
        return;
    }
    double error = fmax(error_of_level(finding, json_array_get(limits, 0)),
                        error_of_level(finding, json_array_get(limits, 1)));
    begin_row(sheet, finding);
    add_interval(sheet->table, json_object_get(finding->fields, "symmetric"), error);
    add_interval(sheet->table, json_object_get(finding->fields, "shortest"), error);
}

static void add_failure_point(Sheet *sheet, const Finding *finding) {
    const char *input = nullptr;
    json_t *value = nullptr;
    json_object_foreach(json_object_get(finding->fields, "failure_point"), input, value) {
        begin_row(sheet, finding);
        table_add_text(sheet->table, input);
        table_add_number(sheet->table, "%.5g", number_or_nan(value));
    }
}

/* Each pair is shown once, under the later of the two. */
static void add_covariances(Sheet *sheet, const Finding *finding) {
    json_t *row = json_object_get(json_object_get(finding->point, "covariance"), finding->name);
    const json_t *correlations =
        json_object_get(json_object_get(finding->point, "correlation"), finding->name);
    const char *other = nullptr;
    json_t *covariance = nullptr;
    json_object_foreach(row, other, covariance) {
        if (strcmp(other, finding->name) == 0) {
            return;
        }
        double value = number_or_nan(covariance);
        begin_row(sheet, finding);
        table_add_text(sheet->table, other);
        add_rounded(sheet->table, value, fabs(value) / 100);
        add_rounded(sheet->table, number_at(correlations, other), 0.001);
    }
}

static void add_bin(Sheet *sheet, const Finding *finding, const json_t *from, const json_t *to,
                    const json_t *count, double error) {
    g_autofree char *samples = text_count((uint64_t)json_integer_value(count));
    begin_row(sheet, finding);
    add_rounded(sheet->table, number_or_nan(from), 0);
    add_rounded(sheet->table, number_or_nan(to), 0);
    table_add_number(sheet->table, "%s", samples);
    add_rounded(sheet->table, error, error);
}

static void add_chosen_bins(Sheet *sheet, const Finding *finding) {
    const json_t *histogram = json_object_get(finding->fields, "histogram");
    const json_t *edges = json_object_get(histogram, "edges");
    const json_t *counts = json_object_get(histogram, "counts");
    const json_t *errors = json_object_get(histogram, "stderr");
    size_t bins = json_array_size(counts);
    if (!json_is_true(json_object_get(histogram, "chosen"))) {
        return;
    }
    add_bin(sheet, finding, nullptr, json_array_get(edges, 0), json_object_get(histogram, "below"),
            number_at(histogram, "below_stderr"));
    for (size_t i = 0; i < bins; i++) {
        add_bin(sheet, finding, json_array_get(edges, i), json_array_get(edges, i + 1),
                json_array_get(counts, i), number_or_nan(json_array_get(errors, i)));
    }
    add_bin(sheet, finding, json_array_get(edges, bins), nullptr,
            json_object_get(histogram, "above"), number_at(histogram, "above_stderr"));
}

typedef struct {
    const char *input;
    double total;
} Ranked;

static int by_falling_total(const void *one, const void *other) {
    double first = ((const Ranked *)one)->total;
    double second = ((const Ranked *)other)->total;
    return (first < second) - (first > second);
}

static void add_index(Sheet *sheet, const Finding *finding, const char *kind, const char *input) {
    g_autofree char *key = g_strconcat(kind, "_intervals", nullptr);
    const json_t *pair = json_object_get(json_object_get(finding->fields, key), input);
    Interval interval = interval_of(pair);
    double error = fmax((interval.high - interval.low) / 4, 1e-4);
    add_rounded(sheet->table, number_at(json_object_get(finding->fields, kind), input), error);
    add_interval(sheet->table, pair, error);
}

static void add_indices(Sheet *sheet, const Finding *finding) {
    g_autoptr(GArray) ranking = g_array_new(false, false, sizeof(Ranked));
    const char *input = nullptr;
    json_t *total = nullptr;
    json_object_foreach(json_object_get(finding->fields, "total"), input, total) {
        g_array_append_val(ranking, ((Ranked){input, json_number_value(total)}));
    }
    g_array_sort(ranking, by_falling_total);
    for (guint i = 0; i < ranking->len; i++) {
        input = g_array_index(ranking, Ranked, i).input;
        begin_row(sheet, finding);
        table_add_text(sheet->table, input);
        add_index(sheet, finding, "first_order", input);
        add_index(sheet, finding, "total", input);
    }
}

static unsigned extras_among(const GArray *findings) {
    unsigned found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        found |= (unsigned)findings_have(findings, extras[i].field) << i;
    }
    return found;
}

typedef struct {
    void (*add_rows)(Sheet *sheet, const Finding *finding);
    const char *headings[8];
    bool has_extras;
} Section;

/* NULL if it would have no rows. */
static Table *make_table(const Section *section, const GArray *findings) {
    Sheet sheet = {
        .swept = g_array_index(findings, Finding, 0).params,
        .extras = section->has_extras ? extras_among(findings) : 0,
    };
    g_autoptr(GPtrArray) headings = g_ptr_array_new_null_terminated(0, nullptr, true);
    const char *name = nullptr;
    json_t *unused = nullptr;
    json_object_foreach(sheet.swept, name, unused) {
        g_ptr_array_add(headings, (void *)name);
    }
    g_ptr_array_add(headings, "output");
    for (const char *const *heading = section->headings; *heading; heading++) {
        g_ptr_array_add(headings, (void *)*heading);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(extras); i++) {
        if (sheet.extras >> i & 1) {
            g_ptr_array_add(headings, (void *)extras[i].heading);
        }
    }
    g_autoptr(Table) table = table_new((const char *const *)headings->pdata);
    sheet.table = table;
    for (guint i = 0; i < findings->len; i++) {
        section->add_rows(&sheet, &g_array_index(findings, Finding, i));
    }
    return sheet.filled ? g_steal_pointer(&table) : nullptr;
}

static char *percent_heading(const json_t *result, const char *key, const char *noun) {
    return g_strdup_printf("%.10g%% %s", 100 * number_at(result, key), noun);
}

GPtrArray *result_tables(const json_t *result) {
    g_autoptr(GArray) findings = result_findings_and_derived(result);
    g_autofree char *interval = percent_heading(result, "confidence", "interval");
    g_autofree char *symmetric = percent_heading(result, "coverage", "coverage, symmetric");
    g_autofree char *shortest = percent_heading(result, "coverage", "coverage, shortest");
    const Section sections[] = {
        {add_means, {"mean", "stderr", interval, "sd"}, .has_extras = true},
        {add_differences, .headings = {"from", "difference", "stderr", interval}},
        {add_quantiles, .headings = {"level", "quantile", interval, "tail mean", interval}},
        {add_coverage, .headings = {symmetric, shortest}},
        {add_gum_inputs, .headings = {"input", "estimate", "uncertainty", "dof", "sensitivity",
                                      "contribution", "share"}},
        {add_gum_totals, .headings = {"GUM estimate", "uncertainty", "dof", "k", "GUM interval"}},
        {add_gum_verdict,
         .headings = {"simulated uncertainty", "ends differ by", "tolerance", "GUM budget"}},
        {add_indices, .headings = {"input", "first order", interval, "total", interval}},
        {add_failure_point, .headings = {"input", "at the likeliest failure"}},
        {add_covariances, .headings = {"with", "covariance", "correlation"}},
        {add_chosen_bins, .headings = {"from", "to", "samples", "stderr"}},
    };
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    for (size_t i = 0; findings->len > 0 && i < G_N_ELEMENTS(sections); i++) {
        Table *table = make_table(&sections[i], findings);
        if (table) {
            g_ptr_array_add(tables, table);
        }
    }
    return tables;
}
