#include "proto/job_externs.h"

#include <string.h>

#include "model/model.h"

bool job_externs_read(ExternVersions *pinned, const json_t *value, const char *what,
                      GError **error) {
    if (!value_check_entries(value, what, MOST_EXTERNS, error)) {
        return false;
    }
    const char *name = nullptr;
    json_t *entry = nullptr;
    json_object_foreach((json_t *)value, name, entry) {
        const char *version = json_string_value(entry) ?: "";
        if (!*version || !extern_versions_add(pinned, name, version)) {
            g_autofree char *quoted = value_quote(name);
            g_autofree char *place = g_strconcat("the version of ", quoted, nullptr);
            return value_refuse(entry, place, "that of an extern, as a result gives it", error);
        }
    }
    return true;
}

bool job_externs_complete(ExternVersions *externs, const char *source, GError **error) {
    g_auto(GStrv) names = strstr(source, "extern") ? model_extern_names(source) : g_new0(char *, 1);
    if (!names) {
        return true; /* the compiler will say what is wrong */
    }
    ExternVersions declared = {};
    for (char **name = names; *name; name++) {
        const ExternVersion *pinned = extern_versions_find(externs, *name);
        extern_versions_add(&declared, *name, pinned ? pinned->version : "");
    }
    const ExternVersion *stray = extern_versions_lack(&declared, externs);
    if (stray) {
        return error_set(error, ERROR_BAD_INPUT,
                         "\"extern_versions\" names `%s`, but the model declares no such extern",
                         stray->name);
    }
    *externs = declared;
    return true;
}

json_t *job_externs_json(const ExternVersions *externs) {
    g_autoptr(json_t) object = json_object();
    for (const ExternVersion *one = externs->items; one < externs->items + externs->count; one++) {
        if (*one->version) {
            json_object_set_new(object, one->name, json_string(one->version));
        }
    }
    return json_object_size(object) > 0 ? json_incref(object) : nullptr;
}
