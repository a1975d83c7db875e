#include "model/extern_versions.h"

#include <glib.h>
#include <string.h>

bool extern_versions_add(ExternVersions *versions, const char *name, const char *version) {
    size_t digits = strspn(version, "0123456789abcdef");
    bool is_version = !version[digits] && (digits == 0 || digits == EXTERN_VERSION_DIGITS);
    if (versions->count == MOST_EXTERNS || !is_extern_name(name) || !is_version) {
        return false;
    }
    ExternVersion *added = &versions->items[versions->count++];
    g_strlcpy(added->name, name, sizeof added->name);
    g_strlcpy(added->version, version, sizeof added->version);
    return true;
}

const ExternVersion *extern_versions_find(const ExternVersions *versions, const char *name) {
    for (uint32_t i = 0; i < versions->count; i++) {
        if (strcmp(versions->items[i].name, name) == 0) {
            return &versions->items[i];
        }
    }
    return nullptr;
}

const ExternVersion *extern_versions_lack(const ExternVersions *provided,
                                          const ExternVersions *wanted) {
    for (const ExternVersion *one = wanted->items; one < wanted->items + wanted->count; one++) {
        const ExternVersion *found = extern_versions_find(provided, one->name);
        if (!found || (*one->version && strcmp(found->version, one->version) != 0)) {
            return one;
        }
    }
    return nullptr;
}

bool extern_versions_bind(ExternVersions *wanted, const ExternVersions *provided) {
    bool changed = false;
    for (ExternVersion *one = wanted->items; one < wanted->items + wanted->count; one++) {
        if (!*one->version) {
            *one = *extern_versions_find(provided, one->name);
            changed = true;
        }
    }
    return changed;
}

char *extern_versions_text(const ExternVersions *versions) {
    GString *text = g_string_new(nullptr);
    for (uint32_t i = 0; i < versions->count; i++) {
        const ExternVersion *one = &versions->items[i];
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", one->name);
        if (*one->version) {
            g_string_append_printf(text, " (version %s)", one->version);
        }
    }
    return g_string_free(text, false);
}
