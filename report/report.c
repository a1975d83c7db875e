#include "report/report.h"

#include <inttypes.h>

#include "proto/image.h"
#include "report/page.h"
#include "report/report_plots.h"
#include "report/result_fields.h"
#include "report/result_tables.h"
#include "report/text.h"

enum { LEGEND_STOPS = 8 };

static void add_results(GString *page, const json_t *result) {
    const json_t *warnings = json_object_get(result, "warnings");
    if (json_is_false(json_object_get(result, "tolerance_met"))) {
        page_add(page, "p", " class=\"warning\"", "The tolerance was not met.");
    }
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        page_add(page, "p", " class=\"warning\"", json_string_value(json_array_get(warnings, i)));
    }
    page_add(page, "h2", "", "Results");
    g_autoptr(GPtrArray) tables = result_tables(result);
    for (guint i = 0; i < tables->len; i++) {
        table_append_html(tables->pdata[i], page);
    }
}

static char *range_text(Interval range) {
    double error = (range.high - range.low) / 100;
    g_autofree char *low = text_rounded(range.low, error);
    g_autofree char *high = text_rounded(range.high, error);
    return g_strdup_printf("from %s to %s", low, high);
}

static void add_legend(GString *page, const Layout *layout, Interval means) {
    const Image *image = &layout->image;
    g_string_append(page, "<div class=\"legend\" style=\"background: linear-gradient(to right");
    for (int i = 0; i <= LEGEND_STOPS; i++) {
        g_string_append_printf(page, ", #%06x", image_colour((double)i / LEGEND_STOPS));
    }
    g_string_append(page, ")\"></div>");
    g_autofree char *shades = range_text(means);
    g_autofree char *across = range_text((Interval){image->x.low, image->x.high});
    g_autofree char *up = range_text((Interval){image->y.low, image->y.high});
    g_autofree char *caption = g_strdup_printf("The mean of %s, %s. Across is %s, %s; up is %s, %s",
                                               layout->outputs[image->output].name, shades,
                                               image->x.input, across, image->y.input, up);
    page_add(page, "figcaption", "", caption);
}

static bool add_image(GString *page, Run *run, GError **error) {
    if (!run->job->summaries.image_value) {
        return true;
    }
    Interval means = {};
    g_autoptr(GBytes) png = image_png(run->plan, ledger_total(run->ledger), &means, error);
    if (!png) {
        return false;
    }
    g_autofree char *data = g_base64_encode(g_bytes_get_data(png, nullptr), g_bytes_get_size(png));
    g_string_append_printf(page, "<figure><img alt=\"\" src=\"data:image/png;base64,%s\">", data);
    add_legend(page, plan_layout(run->plan, 0), means);
    g_string_append(page, "</figure>\n");
    return true;
}

G_GNUC_PRINTF(3, 4) static void add_fact(Table *table, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_add_text(table, name);
    table_add_text(table, value);
}

static void add_record(GString *page, const Job *job, const json_t *result) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%F %T UTC");
    g_autofree char *digest = text_of_json(json_object_get(result, "digest"), "-");
    g_autofree char *stop = text_of_json(json_object_get(result, "stopped_by"), "an interruption");
    g_autoptr(Table) table = table_new((const char *const[]){"item", "value", nullptr});
    add_fact(table, "digest", "%s", digest);
    add_fact(table, "seed", "%" PRIu64, job->seed);
    add_fact(table, "samples", "%" PRIu64, count_at(result, "samples"));
    add_fact(table, "stopped by", "%s", stop);
    add_fact(table, "method", "%s", method_name(job->method));
    add_fact(table, "sampler", "%s", job_sampler_name(job));
    add_fact(table, "arithmetic", "%s", job_arithmetic_name(job));
    if (job->externs.count > 0) {
        g_autofree char *externs = extern_versions_text(&job->externs);
        add_fact(table, "externs", "%s", externs);
    }
    add_fact(table, "software", "Ulam %s, numerics %" PRIu64, ULAM_VERSION,
             count_at(result, "numerics"));
    add_fact(table, "written", "%s", date);
    page_add(page, "h2", "", "Record");
    table_append_html(table, page);
}

static void add_model(GString *page, const Job *job) {
    g_autoptr(GString) listing = g_string_new(nullptr);
    for (size_t i = 0; i < job->param_count; i++) {
        g_autoptr(json_t) value = param_to_brief_json(&job->params[i]);
        g_autofree char *text = param_value_text(value);
        g_string_append_printf(listing, "%s = %s\n", job->params[i].name, text);
    }
    page_add(page, "h2", "", "Model");
    page_add(page, "pre", "", job->source);
    if (listing->len > 0) {
        page_add(page, "h2", "", "Params");
        page_add(page, "pre", "", listing->str);
    }
}

/* The job with its stops replaced by the samples that were taken. */
static void add_recipe(GString *page, const Job *job, const json_t *result) {
    g_autoptr(json_t) recipe = job_to_json(job);
    json_object_del(recipe, "tolerance");
    json_object_del(recipe, "seconds");
    json_object_set_new(recipe, "samples", value_of_whole(count_at(result, "samples")));
    g_autofree char *text = json_dumps(recipe, JSON_ENSURE_ASCII);
    page_add(page, "h2", "", "To repeat it");
    page_add(page, "p", "",
             "Save this job and give it to ulam run. Any release with the same "
             "numerics gives the same digest, on any machine.");
    page_add(page, "pre", " id=\"job\"", text);
}

GBytes *report_html(Run *run, const json_t *result, GError **error) {
    const Job *job = run->job;
    const char *title = job->name ? job->name : "Monte Carlo result";
    g_autoptr(json_t) unnamed = json_copy((json_t *)result);
    json_object_del(unnamed, "name");
    g_autofree char *headline = result_headline(unnamed);
    g_autoptr(GString) page = page_begin(title);
    page_add(page, "p", "", headline);
    add_results(page, result);
    if (!add_image(page, run, error)) {
        return nullptr;
    }
    report_sweep(page, &job->sweep, result);
    report_histograms(page, result);
    report_convergence(page, run);
    add_model(page, job);
    add_record(page, job, result);
    if (result_is_in_state(result, JOB_DONE)) {
        add_recipe(page, job, result);
    }
    return page_finish(g_steal_pointer(&page));
}
