/* From a job's bytes to its JSON, with errors that give the place. */
#include <string.h>

#include "base/decode.h"
#include "proto/job.h"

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

static bool follows_comma(const char *text, size_t position) {
    while (position > 0 && g_ascii_isspace(text[position - 1])) {
        position--;
    }
    return position > 0 && text[position - 1] == ',';
}

/* jansson says what it expected. This says what the writer probably did. */
static const char *hint_for(const json_error_t *fault, const char *text) {
    if (text[strspn(text, " \t\r\n")] != '{') {
        return "; a job is a JSON object, or a bare model in a file named *.ulam";
    }
    if (json_error_code(fault) == json_error_numeric_overflow) {
        return "; write a large whole number in quotes";
    }
    if (strstr(fault->text, "unexpected newline")) {
        return "; write a model of several lines as an array of strings";
    }
    size_t last = (size_t)CLAMP(fault->position, 1, (int)strlen(text)) - 1;
    if (text[last] == '/' || text[last] == '#') {
        return "; JSON has no comments";
    }
    if ((text[last] == '}' || text[last] == ']') && follows_comma(text, last)) {
        return "; JSON allows no comma after the last item";
    }
    return "";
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
    json_t *json = json_loads(decoded, JSON_REJECT_DUPLICATES, &fault);
    if (!json) {
        g_autofree char *cause = g_utf8_make_valid(fault.text, -1);
        error_set(error, ERROR_BAD_INPUT, "line %d, column %d: %s%s", fault.line, fault.column,
                  cause, hint_for(&fault, decoded));
    }
    return json;
}
