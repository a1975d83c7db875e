/* From a job's bytes to its JSON, with errors that give the place. */
#include <string.h>

#include "proto/job.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool starts_as_utf16(const char *data, size_t size) {
    return size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
}

static size_t line_at(const char *text, const char *place) {
    size_t line = 1;
    for (; text < place; text++) {
        line += *text == '\n';
    }
    return line;
}

static char *decode_utf8(const char *data, size_t size, GError **error) {
    const char *end = nullptr;
    if (!g_utf8_validate_len(data, size, &end)) {
        error_set(error, ERROR_BAD_INPUT, "line %zu is not UTF-8 text; save the file as UTF-8",
                  line_at(data, end));
        return nullptr;
    }
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = size >= mark && memcmp(data, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    return g_strndup(data + start, size - start);
}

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
    size_t converted_size = 0;
    g_autofree char *converted =
        starts_as_utf16(data, size)
            ? g_convert(data, (gssize)size, "UTF-8", "UTF-16", nullptr, &converted_size, nullptr)
            : nullptr;
    return converted ? decode_utf8(converted, converted_size, error)
                     : decode_utf8(data, size, error);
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

json_t *job_json_parse(const char *text, size_t size, GError **error) {
    g_autofree char *decoded = job_decode_text(text, size, error);
    if (!decoded) {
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
