#include "cli/state.h"

#include <unistd.h>

void state_option_add(char **directory, CommandLine *line) {
    const GOptionEntry entries[] = {
        {"state", 0, 0, G_OPTION_ARG_FILENAME, directory,
         "The coordinator's directory; else $ULAM_STATE, or ~/.local/state/ulam", "DIR"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
}

char *state_directory(const char *given) {
    const char *named = given ?: g_getenv("ULAM_STATE");
    return named && *named ? g_strdup(named)
                           : g_build_filename(g_get_user_state_dir(), "ulam", nullptr);
}

char *state_read(const char *directory, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    char *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, error) ? g_strstrip(text) : nullptr;
}

bool state_write(const char *directory, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    g_autofree char *line = g_strconcat(text, "\n", nullptr);
    return g_file_set_contents_full(
        path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

void state_remove(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    unlink(path);
}
