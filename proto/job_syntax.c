/* From a job's bytes to its JSON, with errors that give the place. */
#include "base/decode.h"
#include "proto/job.h"
#include "proto/job_hints.h"
#include "proto/job_names.h"

char *job_decode_text(const char *data, size_t size, GError **error) {
    if (size == 0) {
        error_set(error, ERROR_BAD_INPUT, "the job is empty");
        return nullptr;
    }
    if (size > LARGEST_JOB_BYTES) {
        error_set(error, ERROR_BAD_INPUT, "the job is larger than the limit of %d MiB",
                  LARGEST_JOB_BYTES >> 20);
        return nullptr;
    }
    return text_decode(data, size, nullptr, error);
}

enum { MOST_JSON_VALUES = 3000000 };

/* Each becomes an object some fifty times its size, so they are counted before any is made. */
static bool has_too_many_values(const char *text) {
    size_t count = 0;
    bool in_string = false;
    for (const char *c = text; *c; c++) {
        if (*c == '\\' && c[1]) {
            c++;
        } else if (*c == '"') {
            in_string = !in_string;
        } else if (!in_string) {
            count += *c == ',' || *c == '[' || *c == '{';
        }
    }
    return count > MOST_JSON_VALUES;
}

json_t *job_json_parse(const char *text, size_t size, GError **error) {
    g_autofree char *decoded = job_decode_text(text, size, error);
    if (!decoded) {
        return nullptr;
    }
    if (has_too_many_values(decoded)) {
        error_set(error, ERROR_BAD_INPUT, "the job has more than the limit of %d values in all",
                  MOST_JSON_VALUES);
        return nullptr;
    }
    json_error_t fault;
    g_autoptr(json_t) json = json_loads(decoded, JSON_REJECT_DUPLICATES, &fault);
    if (!json) {
        g_autofree char *cause = g_utf8_make_valid(fault.text, -1);
        error_set(error, ERROR_BAD_INPUT, "line %d, column %d: %s%s", fault.line, fault.column,
                  cause, job_hint_for(&fault, decoded));
    }
    return json && job_normalize_names(json, error) ? g_steal_pointer(&json) : nullptr;
}
