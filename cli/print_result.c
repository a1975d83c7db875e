/* A job's result: rounded to what its errors support for people, and in full for programs. */
#include <math.h>
#include <stdio.h>

#include "cli/print.h"
#include "cli/table.h"
#include "cli/text.h"
#include "proto/result.h"

static double number_or_nan(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double number_at(const json_t *object, const char *key) {
    return number_or_nan(json_object_get(object, key));
}

static uint64_t count_at(const json_t *object, const char *key) {
    uint64_t count = 0;
    return value_as_whole(json_object_get(object, key), &count) ? count : 0;
}

static bool is_in_state(const json_t *result, JobState state) {
    const char *name = json_string_value(json_object_get(result, "state"));
    return g_strcmp0(name, job_state_name(state)) == 0;
}

ExitStatus result_status(const json_t *result) {
    return is_in_state(result, JOB_DONE) ? STATUS_DONE : STATUS_FAILED;
}

static void print_headline(const json_t *result) {
    g_autofree char *name = text_of_json(json_object_get(result, "name"), "");
    g_autofree char *samples = text_count(count_at(result, "samples"));
    printf("%s%s", name, *name ? ": " : "");
    if (is_in_state(result, JOB_DONE)) {
        printf("%s sample%s", samples, count_at(result, "samples") == 1 ? "" : "s");
    } else {
        g_autofree char *state = text_of_json(json_object_get(result, "state"), "unfinished");
        g_autofree char *budget = text_count(count_at(result, "budget"));
        printf("%s, with %s of %s samples", state, samples, budget);
    }
    g_autofree char *duration =
        text_duration(json_number_value(json_object_get(result, "seconds")));
    printf(" in %s", duration);
    if (count_at(result, "invalid") > 0) {
        g_autofree char *invalid = text_count(count_at(result, "invalid"));
        printf(", %s of them invalid and left out", invalid);
    }
    putchar('\n');
}

static void add_rounded(Table *table, double value, double error) {
    g_autofree char *text = isnan(value) ? g_strdup("-") : text_rounded(value, error);
    table_add_number(table, "%s", text);
}

static void add_interval(Table *table, const json_t *interval, double error) {
    double low = number_or_nan(json_array_get(interval, 0));
    double high = number_or_nan(json_array_get(interval, 1));
    if (isnan(low) || isnan(high)) {
        table_add_number(table, "-");
        return;
    }
    g_autofree char *from = text_rounded(low, error);
    g_autofree char *to = text_rounded(high, error);
    table_add_number(table, "[%s, %s]", from, to);
}

static void add_true_error(Table *table, const json_t *output, double error) {
    double true_error = number_at(output, "true_error");
    if (isnan(true_error) || !(error > 0)) {
        add_rounded(table, true_error, 0);
        return;
    }
    g_autofree char *text = text_rounded(true_error, error);
    table_add_number(table, "%s (%.1f stderr)", text, fabs(true_error) / error);
}

static void add_output(Table *table, const char *name, const json_t *output) {
    double error = number_at(output, "stderr");
    double sd = number_at(output, "sd");
    table_add_text(table, name);
    add_rounded(table, number_at(output, "mean"), error);
    add_rounded(table, error, error);
    add_interval(table, json_object_get(output, "interval"), error);
    /* The sd's own error depends on the tails, so it gets four digits at most. */
    add_rounded(table, sd, sd > 0 ? MAX(error, sd / 100) : 0);
}

static bool has_reference(json_t *outputs) {
    const char *name = NULL;
    json_t *output = NULL;
    json_object_foreach(outputs, name, output) {
        if (json_object_get(output, "reference")) {
            return true;
        }
    }
    return false;
}

static void print_outputs(json_t *outputs, double confidence) {
    bool referenced = has_reference(outputs);
    g_autofree char *interval = g_strdup_printf("%.10g%% interval", 100 * confidence);
    const char *const headings[] = {
        "output", "mean", "stderr", interval, "sd", referenced ? "true error" : NULL, NULL,
    };
    g_autoptr(Table) table = table_new(headings);
    const char *name = NULL;
    json_t *output = NULL;
    json_object_foreach(outputs, name, output) {
        add_output(table, name, output);
        if (referenced) {
            add_true_error(table, output, number_at(output, "stderr"));
        }
    }
    table_print(table);
}

static void print_for_people(const json_t *result) {
    if (is_in_state(result, JOB_FAILED)) {
        return;
    }
    print_headline(result);
    json_t *outputs = json_object_get(result, "outputs");
    if (json_object_size(outputs) > 0) {
        putchar('\n');
        print_outputs(outputs, number_at(result, "confidence"));
        g_autofree char *digest = text_of_json(json_object_get(result, "digest"), "-");
        printf("\nseed %" G_GUINT64_FORMAT ", digest %s\n", count_at(result, "seed"), digest);
    }
}

static void print_csv(const json_t *result) {
    static const char *const columns[] = {
        "output", "mean",    "sd",      "stderr",    "low",        "high", "min",
        "max",    "samples", "invalid", "reference", "true_error", NULL,
    };
    g_autoptr(json_t) rows = json_array();
    const char *name = NULL;
    json_t *output = NULL;
    json_object_foreach(json_object_get(result, "outputs"), name, output) {
        const json_t *interval = json_object_get(output, "interval");
        json_t *row = json_pack("{ss}", "output", name);
        json_object_update(row, output);
        json_object_set(row, "low", json_array_get(interval, 0));
        json_object_set(row, "high", json_array_get(interval, 1));
        json_object_set(row, "samples", json_object_get(result, "samples"));
        json_object_set(row, "invalid", json_object_get(result, "invalid"));
        json_array_append_new(rows, row);
    }
    print_rows(rows, columns, FORMAT_CSV);
}

static void print_notices(const json_t *result) {
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *warning = json_string_value(json_array_get(warnings, i));
        if (warning) {
            print_notice("warning: %s", warning);
        }
    }
    const char *error = json_string_value(json_object_get(result, "error"));
    if (error) {
        print_notice("%s", error);
    }
}

void print_result(const json_t *result, Format format) {
    if (format == FORMAT_JSON) {
        print_json(result);
    } else if (format == FORMAT_CSV) {
        print_csv(result);
    } else {
        print_for_people(result);
    }
    fflush(stdout); /* so that the notices follow it in a log of both */
    print_notices(result);
}
