#include "proto/job_hints.h"

#include <string.h>

#include "proto/value.h"

enum { REACH = 40 };

/* Each pattern is tried on the text around the fault, with a form feed at the fault's end. */
static const struct {
    const char *pattern;
    const char *hint;
} slips[] = {
    {"[/#]\f", "; JSON has no comments"},
    {"`\f", "; remove the backticks around the job"},
    {",\\s*[]}]\f", "; JSON allows no comma after the last item"},
    {"[“”„‘’«»']\f", "; JSON takes only straight double quotes"},
    {"[−–‐]\f", "; JSON takes only the plain minus sign, -"},
    {"(?! )[\\p{Zs}\\p{Cf}]\f",
     "; this is a no-break space or another invisible character: retype it"},
    {"\\d,\\d[\\d.eE+-]*\f", NO_COMMA_HINT},
    {"\\d(_| \\d+)\f", "; write a number's digits with nothing between them"},
    {"[^\\d]\\.\f\\d", "; write 0.5, not .5"},
    {"(True|False|None|TRUE|FALSE)\f", "; JSON writes true, false and null in lower case"},
    {"(NaN|Infinity)\f", "; a job takes only finite numbers"},
    {"[{,]\\s*\\pL+\f\\w*\\s*:", "; a key goes in double quotes"},
    {"[]}\"\\w]\\s+\"[^\"]*\"\f", "; a comma is missing before this"},
};

static const char *hint_from_surroundings(const char *text, const char *end) {
    const char *start = end;
    const char *stop = end;
    for (int i = 0; i < REACH; i++) {
        start = g_utf8_find_prev_char(text, start) ?: text;
        stop = *stop ? g_utf8_next_char(stop) : stop;
    }
    g_autofree char *marked =
        g_strdup_printf("%.*s\f%.*s", (int)(end - start), start, (int)(stop - end), end);
    g_autofree char *valid = g_utf8_make_valid(marked, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        if (g_regex_match_simple(slips[i].pattern, valid, 0, 0)) {
            return slips[i].hint;
        }
    }
    return nullptr;
}

const char *job_hint_for(const json_error_t *fault, const char *text) {
    if (json_error_code(fault) == json_error_numeric_overflow) {
        return "; write a large whole number in quotes";
    }
    if (strstr(fault->text, "unexpected newline") || strstr(fault->text, "control character 0xd")) {
        return "; write a model of several lines as an array of strings";
    }
    if (strstr(fault->text, "control character 0x9")) {
        return "; inside a JSON string, write a tab as a space";
    }
    const char *hint = hint_from_surroundings(text, text + strnlen(text, MAX(fault->position, 0)));
    bool has_keys = strstr(text, "\"model\"") != nullptr;
    if (text[strspn(text, " \t\r\n")] != '{' && !(hint && has_keys)) {
        return "; a job is a JSON object, or a bare model in a file named *.ulam";
    }
    return hint ?: "";
}
