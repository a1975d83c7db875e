#include "cli/restart.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define COUNT_VARIABLE "ULAM_RESTARTS"

enum { MOST_RESTARTS = 3 };

static unsigned restarts_so_far(void) {
    return (unsigned)g_ascii_strtoull(g_getenv(COUNT_VARIABLE) ?: "0", nullptr, 10);
}

bool restarts_are_left(void) {
    return restarts_so_far() < MOST_RESTARTS;
}

bool restart_process(GError **error) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    g_autofree char *line = nullptr;
    size_t size = 0;
    if (!program || !g_file_get_contents("/proc/self/cmdline", &line, &size, error)) {
        return false;
    }
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *word = line; word < line + size; word += strlen(word) + 1) {
        g_ptr_array_add(words, word);
    }
    g_ptr_array_add(words, nullptr);
    g_autofree char *count = g_strdup_printf("%u", restarts_so_far() + 1);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), COUNT_VARIABLE, count, true);

    g_message("restarting to get a faulted device back (%s of at most %d)", count, MOST_RESTARTS);
    execve(program, (char **)words->pdata, environment);
    return error_set(error, ERROR_FAILED, "cannot restart: %s", g_strerror(errno));
}
