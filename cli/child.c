#include "cli/child.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3 };

struct Child {
    char *program;
    GPid pid;
    int files[STREAMS]; /* its standard input, output and error */
};

static void child_free(Child *child) {
    for (size_t i = 0; i < STREAMS; i++) {
        close(child->files[i]);
    }
    g_free(child->program);
    g_free(child);
}

static Child *start_in(const char *folder, char **words, const char *input, GError **error) {
    Child *child = g_new0(Child, 1);
    child->program = g_strdup(words[0]);
    int *files = child->files;
    for (size_t i = 0; i < STREAMS; i++) {
        files[i] = memfd_create("child", MFD_CLOEXEC);
    }
    g_autoptr(GError) fault = nullptr;
    if (files[STDERR_FILENO] < 0 || pwrite(files[STDIN_FILENO], input, strlen(input), 0) < 0) {
        error_set(error, ERROR_FAILED, "cannot run %s: %s", words[0], g_strerror(errno));
    } else if (g_spawn_async_with_fds(folder, words, nullptr,
                                      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, nullptr,
                                      nullptr, &child->pid, files[0], files[1], files[2], &fault)) {
        return child;
    } else {
        bool absent = fault->code == G_SPAWN_ERROR_NOENT;
        error_set(error, ERROR_FAILED, "cannot run %s: %s", words[0],
                  absent ? "it is not on PATH" : fault->message);
    }
    child_free(child);
    return nullptr;
}

Child *child_start(char **words, const char *input, GError **error) {
    return start_in(nullptr, words, input, error);
}

static char *text_in(int file) {
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    char *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, nullptr) ? g_strstrip(text) : g_strdup("");
}

char *child_finish(Child *child, GError **error) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    char *printed = text_in(child->files[status == 0 ? STDOUT_FILENO : STDERR_FILENO]);
    if (status != 0) {
        error_set(error, ERROR_FAILED, "%s failed%s%s", child->program, *printed ? ": " : "",
                  printed);
        g_clear_pointer(&printed, g_free);
    }
    child_free(child);
    return printed;
}

char *child_run(char **words, const char *input, GError **error) {
    Child *child = child_start(words, input, error);
    return child ? child_finish(child, error) : nullptr;
}

char *child_run_in(const char *folder, char **words, GError **error) {
    Child *child = start_in(folder, words, "", error);
    return child ? child_finish(child, error) : nullptr;
}
