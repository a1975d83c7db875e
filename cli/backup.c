/* `ulam backup`: copies a running coordinator's database. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/client.h"

static bool write_bytes(void *file, const char *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size;
}

static ExitStatus cannot_write(const char *path) {
    print_notice("cannot write %s: %s", path, g_strerror(errno));
    return STATUS_FAILED;
}

static ExitStatus download(Client *client, FILE *file, const char *path) {
    ClientRequest request = {.path = "/v1/backup", .sink = write_bytes, .data = file};
    g_auto(Answer) answer = client_ask(client, &request);
    if (answer_is_refusal(&answer)) {
        return client_fail(&answer);
    }
    bool written = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    return written ? STATUS_DONE : cannot_write(path);
}

/* An older copy gives way only to a whole new one. */
static ExitStatus copy_to(Client *client, const char *path) {
    g_autofree char *partial = g_strconcat(path, ".XXXXXX", nullptr);
    int descriptor = g_mkstemp_full(partial, O_WRONLY, 0600);
    FILE *file = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
    if (!file) {
        return cannot_write(path);
    }
    ExitStatus status = download(client, file, path);
    fclose(file);
    if (status == STATUS_DONE && rename(partial, path) != 0) {
        status = cannot_write(path);
    }
    unlink(partial);
    return status;
}

static bool check_target(const char *path, GError **error) {
    g_autofree char *log = g_strconcat(path, "-wal", nullptr);
    if (g_file_test(log, G_FILE_TEST_EXISTS)) {
        return error_set(error, ERROR_BAD_INPUT, "%s is a database in use; name another file",
                         path);
    }
    return !g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           error_set(error, ERROR_BAD_INPUT, "%s is not a plain file", path);
}

static ExitStatus run(CommandLine *line) {
    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    if (!client_open(&client, line, &error) || !check_target(command_line_operand(line), &error)) {
        return command_fail(error);
    }
    return copy_to(&client, command_line_operand(line));
}

const Command backup_command = {
    .name = "backup",
    .operand = "FILE",
    .summary = "Copy the coordinator's database while it runs",
    .details = "To restore it, put it in an empty state directory as ulam.db.",
    .run = run,
};
