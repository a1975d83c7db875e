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

static void add_findings(GArray *findings, json_t *point, const char *const *keys) {
    Finding finding = {.point = point, .params = json_object_get(point, "params")};
    for (; *keys; keys++) {
        json_object_foreach(json_object_get(point, *keys), finding.name, finding.fields) {
            g_array_append_val(findings, finding);
        }
    }
}

static GArray *findings_under(const json_t *result, const char *const *keys) {
    GArray *findings = g_array_new(false, false, sizeof(Finding));
    const json_t *points = json_object_get(result, "points");
    add_findings(findings, (json_t *)result, keys);
    for (size_t i = 0; i < json_array_size(points); i++) {
        add_findings(findings, json_array_get(points, i), keys);
    }
    return findings;
}

GArray *result_findings(const json_t *result) {
    return findings_under(result, (const char *const[]){"outputs", nullptr});
}

GArray *result_findings_and_derived(const json_t *result) {
    return findings_under(result, (const char *const[]){"outputs", "derived", nullptr});
}

bool findings_have(const GArray *findings, const char *field) {
    for (guint i = 0; i < findings->len; i++) {
        if (json_object_get(g_array_index(findings, Finding, i).fields, field)) {
            return true;
        }
    }
    return false;
}
