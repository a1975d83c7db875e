#include "report/bench_report.h"

#include <math.h>

#include "report/page.h"
#include "report/plot.h"
#include "report/result_fields.h"
#include "report/table.h"

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, nullptr})

const BenchTable bench_tables[] = {
    {"devices", "Devices",
     COLUMNS("device", "samples_per_second", "startup_seconds", "description")},
    {"scaling", "Scaling",
     COLUMNS("over", "count", "samples_per_second", "speedup", "efficiency", "startup_seconds")},
    {"errors", "Errors", COLUMNS("sampler", "output", "samples", "stderr", "true_error")},
    {},
};

/* A line for each run of rows that have the same name. */
typedef struct {
    const char *table;
    const char *name;
    const char *x;
    bool logarithmic;
    double (*y)(const json_t *row);
    const char *y_label;
    const char *caption;
} Chart;

static double speedup_of(const json_t *row) {
    return number_at(row, "speedup");
}

static double efficiency_of(const json_t *row) {
    return number_at(row, "efficiency");
}

static double log_error_of(const json_t *row) {
    double error = number_at(row, "stderr");
    return log10(isnan(error) ? number_at(row, "true_error") : error);
}

static const Chart charts[] = {
    {"scaling", "over", "count", false, speedup_of, "speed-up", "Speed, against that of one"},
    {"scaling", "over", "count", false, efficiency_of, "efficiency", "Speed-up over the count"},
    {"errors", "sampler", "samples", true, log_error_of, "log10 of the error",
     "The standard error; for a grid, which has none, the true error"},
};

static const char *name_in(const Chart *chart, const json_t *rows, size_t row) {
    return json_string_value(json_object_get(json_array_get(rows, row), chart->name));
}

static PlotPoint point_of(const Chart *chart, const json_t *row) {
    double y = chart->y(row);
    return (PlotPoint){number_at(row, chart->x), isfinite(y) ? y : NAN, NO_RANGE};
}

static void add_chart(GString *page, const Chart *chart, const json_t *rows) {
    Plot plot = {page, NO_RANGE, chart->logarithmic ? NO_RANGE : (Interval){0, 1},
                 chart->logarithmic};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        PlotPoint point = point_of(chart, json_array_get(rows, i));
        plot.x = plot_widen(plot.x, point.x);
        plot.y = plot_widen(plot.y, point.y);
    }
    plot_begin(&plot, chart->x, chart->y_label);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(PlotPoint));
    unsigned colour = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        PlotPoint point = point_of(chart, json_array_get(rows, i));
        g_array_append_val(points, point);
        if (g_strcmp0(name_in(chart, rows, i), name_in(chart, rows, i + 1)) != 0) {
            plot_series(&plot, points, colour);
            plot_key(&plot, name_in(chart, rows, i), colour++);
            g_array_set_size(points, 0);
        }
    }
    plot_end(&plot, chart->caption);
}

static void add_section(GString *page, const BenchTable *section, const json_t *rows) {
    page_add(page, "h2", "", section->title);
    for (size_t i = 0; i < G_N_ELEMENTS(charts); i++) {
        if (g_str_equal(charts[i].table, section->key)) {
            add_chart(page, &charts[i], rows);
        }
    }
    g_autoptr(Table) table = table_of_rows(rows, section->columns);
    table_append_html(table, page);
}

GBytes *bench_report_html(const Job *job, const json_t *figures) {
    g_autofree char *title = g_strconcat("Benchmark of ", job->name ?: "a job", nullptr);
    GString *page = page_begin(title);
    for (const BenchTable *section = bench_tables; section->key; section++) {
        const json_t *rows = json_object_get(figures, section->key);
        if (json_array_size(rows) > 0) {
            add_section(page, section, rows);
        }
    }
    page_add(page, "h2", "", "Model");
    page_add(page, "pre", "", job->source);
    return page_finish(page);
}
