/* A job's result: rounded to what its errors support for people, and in full for programs. */
#include <stdio.h>

#include "cli/print.h"
#include "report/result_csv.h"
#include "report/result_fields.h"
#include "report/result_tables.h"
#include "report/text.h"

static bool missed_tolerance(const json_t *result) {
    return result_is_in_state(result, JOB_DONE) &&
           json_is_false(json_object_get(result, "tolerance_met"));
}

ExitStatus result_status(const json_t *result) {
    if (missed_tolerance(result)) {
        return STATUS_TOLERANCE_MISSED;
    }
    return result_is_in_state(result, JOB_DONE) ? STATUS_DONE : STATUS_FAILED;
}

static void print_extern_versions(const json_t *result) {
    const char *name = nullptr;
    json_t *version = nullptr;
    json_object_foreach(json_object_get(result, "extern_versions"), name, version) {
        g_autofree char *safe_name = text_safe_line(name);
        g_autofree char *safe_version = text_of_json(version, "-");
        printf("extern %s, version %s\n", safe_name, safe_version);
    }
}

static void print_for_people(const json_t *result) {
    if (result_is_in_state(result, JOB_FAILED)) {
        return;
    }
    g_autofree char *headline = result_headline(result);
    g_autoptr(GPtrArray) tables = result_tables(result);
    puts(headline);
    for (guint i = 0; i < tables->len; i++) {
        putchar('\n');
        table_print(tables->pdata[i]);
    }
    if (tables->len > 0) {
        g_autofree char *digest = text_of_json(json_object_get(result, "digest"), "-");
        printf("\nseed %" G_GUINT64_FORMAT ", digest %s\n", count_at(result, "seed"), digest);
        print_extern_versions(result);
    }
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
    if (missed_tolerance(result)) {
        const char *stop = json_string_value(json_object_get(result, "stopped_by"));
        print_notice("the tolerance was not met before the job's \"%s\" ran out",
                     stop ? stop : "samples");
    }
}

void print_result(const json_t *result, Format format) {
    if (format == FORMAT_JSON) {
        print_json(result);
    } else if (format == FORMAT_CSV) {
        g_autofree char *csv = result_csv(result);
        fputs(csv, stdout);
    } else {
        print_for_people(result);
    }
    fflush(stdout); /* so that the notices follow it in a log of both */
    print_notices(result);
}
