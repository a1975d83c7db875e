#include "report/result_fields.h"

#include <math.h>

double number_or_nan(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double number_at(const json_t *object, const char *key) {
    return number_or_nan(json_object_get(object, key));
}

Interval interval_of(const json_t *pair) {
    return (Interval){number_or_nan(json_array_get(pair, 0)),
                      number_or_nan(json_array_get(pair, 1))};
}

uint64_t count_at(const json_t *object, const char *key) {
    uint64_t count = 0;
    return value_as_whole(json_object_get(object, key), &count) ? count : 0;
}

bool result_is_in_state(const json_t *result, JobState state) {
    const char *name = json_string_value(json_object_get(result, "state"));
    return g_strcmp0(name, job_state_name(state)) == 0;
}

static void add_findings(GArray *findings, json_t *point) {
    Finding finding = {.point = point, .params = json_object_get(point, "params")};
    json_object_foreach(json_object_get(point, "outputs"), finding.name, finding.fields) {
        g_array_append_val(findings, finding);
    }
}

GArray *result_findings(const json_t *result) {
    GArray *findings = g_array_new(false, false, sizeof(Finding));
    const json_t *points = json_object_get(result, "points");
    add_findings(findings, (json_t *)result);
    for (size_t i = 0; i < json_array_size(points); i++) {
        add_findings(findings, json_array_get(points, i));
    }
    return findings;
}

bool findings_have(const GArray *findings, const char *field) {
    for (guint i = 0; i < findings->len; i++) {
        if (json_object_get(g_array_index(findings, Finding, i).fields, field)) {
            return true;
        }
    }
    return false;
}
