#include "coordinator/http/backup.h"

#include <unistd.h>

typedef struct {
    Exchange *exchange;
    char *path;
    GMappedFile *copy;
} Backup;

/* Errands on the store go one at a time, so they can share the name. */
static bool make_copy(Store *store, void *data, GError **error) {
    Backup *backup = data;
    if (g_file_set_contents_full(backup->path, "", 0, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                 error) &&
        store_copy(store, backup->path, error)) {
        backup->copy = g_mapped_file_new(backup->path, false, error);
    }
    unlink(backup->path);
    return backup->copy != nullptr;
}

static void send_copy(void *data, const GError *error) {
    g_autofree Backup *backup = data;
    g_free(backup->path);
    if (error) {
        exchange_answer(backup->exchange, answer_of_error(error));
        return;
    }
    g_autoptr(GMappedFile) copy = backup->copy;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(copy);
    g_info("a backup was made: %zu bytes", g_bytes_get_size(bytes));
    exchange_send(backup->exchange, "application/vnd.sqlite3", bytes);
}

void backup_send(Clerk *clerk, const char *directory, Exchange *exchange) {
    g_autofree char *whole = g_canonicalize_filename(directory, nullptr);
    Backup backup = {exchange, g_build_filename(whole, "backup.partial", nullptr), nullptr};
    clerk_read(clerk, make_copy, send_copy, g_memdup2(&backup, sizeof backup));
}
