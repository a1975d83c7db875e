#include "proto/job_names.h"

char *name_normalized(const char *text) {
    return g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
}

/* A number in a string is left alone: 10² is not 102. */
static void normalize_string(json_t *string) {
    if (g_str_is_ascii(json_string_value(string))) {
        return;
    }
    g_autofree char *normal = g_strstrip(name_normalized(json_string_value(string)));
    if (*normal == '_' || g_unichar_isalpha(g_utf8_get_char(normal))) {
        json_string_set(string, normal);
    }
}

static bool normalize(json_t *value, GError **error);

static bool normalize_object(json_t *object, GError **error) {
    g_autoptr(json_t) renamed = json_object();
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(object, key, value) {
        g_autofree char *normal = name_normalized(key);
        if (json_object_get(renamed, normal)) {
            g_autofree char *quoted = value_quote(key);
            return error_set(error, ERROR_BAD_INPUT, "%s is given twice, in two spellings", quoted);
        }
        if (!normalize(value, error)) {
            return false;
        }
        json_object_set(renamed, normal, value);
    }
    json_object_clear(object);
    json_object_update(object, renamed);
    return true;
}

static bool normalize(json_t *value, GError **error) {
    if (json_is_string(value)) {
        normalize_string(value);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!normalize(json_array_get(value, i), error)) {
            return false;
        }
    }
    return !json_is_object(value) || normalize_object(value, error);
}

bool job_normalize_names(json_t *job, GError **error) {
    static const char *const free_text[] = {"model", "name", "derived", nullptr};
    const char *key = nullptr;
    json_t *value = nullptr;
    json_object_foreach(job, key, value) {
        if (!g_strv_contains(free_text, key) && !normalize(value, error)) {
            return false;
        }
    }
    return true;
}
