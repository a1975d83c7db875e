#include "report/report_plots.h"

#include <math.h>

#include "report/history.h"
#include "report/plot.h"
#include "report/result_fields.h"

enum { MOST_PLOTS = 12, SHOWN_DOUBLINGS = 10 };

static GArray *new_series(void) {
    return g_array_new(false, false, sizeof(PlotPoint));
}

static void widen_to_series(Plot *plot, const GArray *series) {
    for (guint i = 0; i < series->len; i++) {
        const PlotPoint *point = &g_array_index(series, PlotPoint, i);
        plot->x = plot_widen(plot->x, point->x);
        plot->y = plot_widen(plot->y, point->y);
        plot->y = plot_widen(plot_widen(plot->y, point->interval.low), point->interval.high);
    }
}

static Interval bin_at(const json_t *histogram, size_t bin) {
    const json_t *edges = json_object_get(histogram, "edges");
    return (Interval){number_or_nan(json_array_get(edges, bin)),
                      number_or_nan(json_array_get(edges, bin + 1))};
}

/* Marks the shortest coverage interval, or else the quantiles, and says which. */
static const char *mark_levels(const Plot *plot, const json_t *fields) {
    Interval shortest = interval_of(json_object_get(fields, "shortest"));
    if (!isnan(shortest.low)) {
        plot_rule(plot, shortest.low);
        plot_rule(plot, shortest.high);
        return ", with its shortest coverage interval";
    }
    const char *level = nullptr;
    json_t *quantile = nullptr;
    json_object_foreach(json_object_get(fields, "quantiles"), level, quantile) {
        plot_rule(plot, number_or_nan(quantile));
    }
    return json_object_get(fields, "quantiles") ? ", with its quantiles" : "";
}

static void add_histogram(GString *page, const Finding *finding, const json_t *histogram) {
    const json_t *counts = json_object_get(histogram, "counts");
    size_t bins = json_array_size(counts);
    Interval first = bin_at(histogram, 0);
    Interval last = bin_at(histogram, bins - 1);
    Plot plot = {.page = page, .x = {first.low, last.high}, .y = {0, 1}};
    plot.logarithmic = first.low > 0 && last.high - last.low > 1.5 * (first.high - first.low);
    for (size_t i = 0; i < bins; i++) {
        plot.y = plot_widen(plot.y, number_or_nan(json_array_get(counts, i)));
    }
    plot_begin(&plot, finding->name, "samples");
    for (size_t i = 0; i < bins; i++) {
        plot_bar(&plot, bin_at(histogram, i), number_or_nan(json_array_get(counts, i)));
    }
    g_autofree char *where = sweep_point_text(finding->params);
    g_autofree char *caption =
        g_strdup_printf("The distribution of %s%s%s%s", finding->name, *where ? " at " : "", where,
                        mark_levels(&plot, finding->fields));
    plot_end(&plot, caption);
}

void report_histograms(GString *page, const json_t *result) {
    g_autoptr(GArray) findings = result_findings(result);
    for (guint i = 0, shown = 0; i < findings->len && shown < MOST_PLOTS; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        const json_t *histogram = json_object_get(finding->fields, "histogram");
        if (histogram) {
            add_histogram(page, finding, histogram);
            shown++;
        }
    }
}

/* The points from `first` on in which only the last swept param changes. */
static GArray *sweep_series(const json_t *points, size_t first, const Swept *last,
                            const char *output) {
    GArray *series = new_series();
    for (size_t i = 0; i < last->count; i++) {
        const json_t *outputs = json_object_get(json_array_get(points, first + i), "outputs");
        const json_t *fields = json_object_get(outputs, output);
        PlotPoint point = {
            .x = last->values[0].shape.rank == 0 ? last->values[i].values[0] : (double)i + 1,
            .y = number_at(fields, "mean"),
            .interval = interval_of(json_object_get(fields, "interval")),
        };
        g_array_append_val(series, point);
    }
    return series;
}

static void add_sweep_key(const Plot *plot, const Sweep *sweep, unsigned curve) {
    const Swept *last = &sweep->params[sweep->param_count - 1];
    g_autoptr(json_t) others = sweep_point_json(sweep, curve * last->count);
    json_object_del(others, last->values[0].name);
    g_autofree char *text = sweep_point_text(others);
    plot_key(plot, text, curve);
}

static void add_sweep(GString *page, const Sweep *sweep, const json_t *points, const char *output) {
    const Swept *last = &sweep->params[sweep->param_count - 1];
    size_t curves = sweep_points(sweep) / last->count;
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Plot plot = {.page = page, .x = NO_RANGE, .y = NO_RANGE};
    for (size_t i = 0; i < MIN(curves, PLOT_COLOURS); i++) {
        g_ptr_array_add(all, sweep_series(points, i * last->count, last, output));
        widen_to_series(&plot, all->pdata[i]);
    }
    plot_begin(&plot, last->values[0].name, output);
    for (guint i = 0; i < all->len; i++) {
        plot_series(&plot, all->pdata[i], i);
        add_sweep_key(&plot, sweep, i);
    }
    g_autofree char *caption =
        g_strdup_printf("The mean of %s and its interval, over %s sweep", output,
                        curves > all->len ? "the start of the" : "the");
    plot_end(&plot, caption);
}

void report_sweep(GString *page, const Sweep *sweep, const json_t *result) {
    const json_t *points = json_object_get(result, "points");
    const char *output = nullptr;
    json_t *unused = nullptr;
    size_t shown = 0;
    json_object_foreach(json_object_get(json_array_get(points, 0), "outputs"), output, unused) {
        if (shown++ < MOST_PLOTS) {
            add_sweep(page, sweep, points, output);
        }
    }
}

static GArray *series_of(const GArray *moments) {
    uint64_t least = g_array_index(moments, Moment, moments->len - 1).samples >> SHOWN_DOUBLINGS;
    GArray *series = new_series();
    for (guint i = 0; i < moments->len; i++) {
        const Moment *moment = &g_array_index(moments, Moment, i);
        PlotPoint point = {
            .x = (double)moment->samples, .y = moment->mean, .interval = moment->interval};
        if (moment->samples >= least) {
            g_array_append_val(series, point);
        }
    }
    return series;
}

static void add_convergence(GString *page, const Job *job, const char *output, GArray *series) {
    const Reference *reference = job_reference(job, output);
    Plot plot = {.page = page, .x = NO_RANGE, .y = NO_RANGE, .logarithmic = true};
    widen_to_series(&plot, series);
    plot.y = plot_widen(plot.y, reference ? reference->value : NAN);
    plot_begin(&plot, "samples", output);
    plot_level(&plot, reference ? reference->value : NAN);
    plot_series(&plot, series, 0);
    g_autofree char *caption =
        g_strdup_printf("The mean of %s and its interval as samples came in%s", output,
                        reference ? ", with its reference" : "");
    plot_end(&plot, caption);
}

void report_convergence(GString *page, Run *run) {
    const Layout *layout = plan_layout(run->plan, 0);
    if (layout->design == DESIGN_GRID || run->job->sweep.param_count > 0) {
        return;
    }
    g_autoptr(GPtrArray) all = history_of(run, 0, 0, MIN(layout->output_count, MOST_PLOTS));
    for (guint i = 0; i < all->len; i++) {
        g_autoptr(GArray) series = series_of(all->pdata[i]);
        if (layout->outputs[i].random) {
            add_convergence(page, run->job, layout->outputs[i].name, series);
        }
    }
}
