#include "proto/value.h"

#include <inttypes.h>
#include <math.h>

#include "model/capacity.h"
#include "proto/number.h"

enum { LONGEST_QUOTE = 60 };

#define LARGEST_SAFE_INTEGER (UINT64_C(1) << 53)

char *value_quote(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) <= LONGEST_QUOTE) {
        return g_strdup_printf("\"%s\"", valid);
    }
    *g_utf8_offset_to_pointer(valid, LONGEST_QUOTE) = '\0';
    return g_strdup_printf("\"%s...\"", valid);
}

char *value_hint(const char *nearest) {
    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup("");
}

static char *describe(const json_t *value) {
    if (json_is_string(value)) {
        return value_quote(json_string_value(value));
    }
    if (json_is_integer(value)) {
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    }
    if (json_is_real(value)) {
        return number_text(json_real_value(value));
    }
    if (json_is_array(value)) {
        return g_strdup(json_array_size(value) > 0 ? "an array" : "an empty array");
    }
    if (json_is_boolean(value)) {
        return g_strdup(json_is_true(value) ? "true" : "false");
    }
    return g_strdup(json_is_object(value) ? "an object" : "null");
}

bool value_refuse(const json_t *value, const char *what, const char *wanted, GError **error) {
    g_autofree char *found = describe(value);
    bool has_comma = g_regex_match_simple("^\"-?[\\d.]+,[\\d.,]+\"$", found, 0, 0);
    return error_set(error, ERROR_BAD_INPUT, "%s must be %s, not %s%s", what, wanted, found,
                     has_comma ? NO_COMMA_HINT : "");
}

bool value_as_whole(const json_t *value, uint64_t *number) {
    if (json_is_string(value)) {
        return number_parse_whole(json_string_value(value), number);
    }
    if (json_is_integer(value)) {
        *number = (uint64_t)json_integer_value(value);
        return json_integer_value(value) >= 0;
    }
    double real = json_real_value(value);
    bool whole = json_is_real(value) && real >= 0 && real < 0x1p64 && real == floor(real);
    *number = whole ? (uint64_t)real : 0;
    return whole;
}

bool value_as_number(const json_t *value, double *number) {
    if (json_is_string(value)) {
        return number_parse(json_string_value(value), number);
    }
    *number = json_number_value(value);
    return json_is_number(value);
}

bool value_read_whole(const json_t *value, const char *what, uint64_t least, uint64_t most,
                      uint64_t *number, GError **error) {
    if (value_as_whole(value, number) && *number >= least && *number <= most) {
        return true;
    }
    g_autofree char *wanted =
        g_strdup_printf("a whole number from %" PRIu64 " to %" PRIu64, least, most);
    return value_refuse(value, what, wanted, error);
}

bool value_read_count(const json_t *value, const char *what, uint32_t most, uint32_t *count,
                      GError **error) {
    uint64_t number = 0;
    bool read = value_read_whole(value, what, 1, most, &number, error);
    *count = (uint32_t)number;
    return read;
}

bool value_read_positive(const json_t *value, const char *what, double *number, GError **error) {
    return (value_as_number(value, number) && *number > 0) ||
           value_refuse(value, what, "a number above 0", error);
}

bool value_read_flag(const json_t *value, const char *what, bool *flag, GError **error) {
    *flag = json_is_true(value);
    return json_is_boolean(value) || value_refuse(value, what, "true or false", error);
}

bool value_read_level(const json_t *value, const char *what, double *level, GError **error) {
    return (value_as_number(value, level) && *level > 0 && *level < 1) ||
           value_refuse(value, what, "a level such as 0.95, above 0 and below 1", error);
}

bool value_check_entries(const json_t *value, const char *what, size_t most, GError **error) {
    if (!json_is_object(value)) {
        return value_refuse(value, what, "an object of names and values", error);
    }
    const char *name = nullptr;
    json_t *unused = nullptr;
    json_object_foreach((json_t *)value, name, unused) {
        if (strlen(name) > LONGEST_NAME_BYTES) {
            return error_set(error, ERROR_BAD_INPUT,
                             "a name in %s is longer than the limit of %d bytes", what,
                             LONGEST_NAME_BYTES);
        }
    }
    return json_object_size(value) <= most ||
           error_set(error, ERROR_BAD_INPUT, "%s has more than the limit of %zu entries", what,
                     most);
}

json_t *value_as_list(const json_t *value) {
    return json_is_array(value) ? json_incref((json_t *)value) : json_pack("[O]", value);
}

static char *list_choices(const char *const *choices) {
    GString *list = g_string_new(nullptr);
    for (int i = 0; choices[i]; i++) {
        if (i > 0) {
            g_string_append(list, choices[i + 1] ? ", " : " or ");
        }
        g_string_append_printf(list, "\"%s\"", choices[i]);
    }
    return g_string_free(list, FALSE);
}

static int find_choice(const json_t *value, const char *const *choices) {
    if (!json_is_string(value)) {
        return -1;
    }
    g_autofree char *word = g_strstrip(g_strdup(json_string_value(value)));
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(word, choices[i]) == 0) {
            return i;
        }
    }
    return -1;
}

bool value_read_choice(const json_t *value, const char *what, const char *const *choices,
                       int *choice, GError **error) {
    *choice = find_choice(value, choices);
    if (*choice >= 0) {
        return true;
    }
    g_autofree char *wanted = list_choices(choices);
    return value_refuse(value, what, wanted, error);
}

json_t *value_of_whole(uint64_t number) {
    return number <= LARGEST_SAFE_INTEGER ? json_integer((json_int_t)number)
                                          : json_sprintf("%" PRIu64, number);
}

json_t *value_of_count(uint64_t count) {
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *value_of_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *value_of_text(const char *text) {
    if (!text) {
        return json_null();
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

/* jansson allocates with malloc, which is also GLib's allocator. */
void value_append(GString *text, const json_t *value) {
    g_autofree char *written = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    g_string_append(text, written);
}
