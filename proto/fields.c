#include "proto/fields.h"

#include <string.h>

#include "base/suggest.h"

static bool read_field(const Field *field, const json_t *value, const char *what, GError **error) {
    if (field->number) {
        return value_as_number(value, field->number) ||
               value_refuse(value, what, "a number", error);
    }
    if (field->positive) {
        return value_read_positive(value, what, field->positive, error);
    }
    if (field->count) {
        return value_read_count(value, what, field->most, field->count, error);
    }
    if (field->flag) {
        return value_read_flag(value, what, field->flag, error);
    }
    if (field->text) {
        *field->text = g_strdup(json_string_value(value));
        return *field->text || value_refuse(value, what, "a name", error);
    }
    *field->any = value;
    return true;
}

static bool read_entry(const char *key, const json_t *value, const char *what, const Field *fields,
                       GError **error) {
    g_autofree char *quoted = value_quote(key);
    g_autofree char *place = g_strconcat(quoted, " in ", what, nullptr);
    Suggestion suggestion = {.typed = key};
    for (; fields->key; fields++) {
        if (strcmp(key, fields->key) == 0) {
            return read_field(fields, value, place, error);
        }
        suggestion_offer(&suggestion, fields->key);
    }
    g_autofree char *hint = value_hint(suggestion.nearest);
    return error_set(error, ERROR_BAD_INPUT, "unknown key %s%s", place, hint);
}

static bool refuse_shape(const json_t *value, const char *what, const Field *fields,
                         GError **error) {
    g_autoptr(GString) wanted = g_string_new("an object with keys among");
    for (const Field *field = fields; field->key; field++) {
        g_string_append_printf(wanted, "%s \"%s\"", field == fields ? "" : ",", field->key);
    }
    return value_refuse(value, what, wanted->str, error);
}

bool fields_read(const json_t *object, const char *what, const Field *fields, GError **error) {
    if (!json_is_object(object)) {
        return refuse_shape(object, what, fields, error);
    }
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach((json_t *)object, key, value) {
        if (!read_entry(key, value, what, fields, error)) {
            return false;
        }
    }
    for (; fields->key; fields++) {
        if (fields->required && !json_object_get(object, fields->key)) {
            return error_set(error, ERROR_BAD_INPUT, "%s has no \"%s\"", what, fields->key);
        }
    }
    return true;
}
