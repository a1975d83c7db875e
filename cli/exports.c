#include "cli/exports.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "proto/image.h"
#include "report/report.h"
#include "report/result_fields.h"

void exports_add(Exports *exports, CommandLine *line) {
    const GOptionEntry entries[] = {
        {"png", 0, 0, G_OPTION_ARG_FILENAME, &exports->png, "Write the job's image to this file",
         "FILE"},
        {"report", 0, 0, G_OPTION_ARG_FILENAME, &exports->report,
         "Write the result, with its model and plots, as one HTML page", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
}

void exports_clear(Exports *exports) {
    g_free(exports->png);
    g_free(exports->report);
}

static bool refuse_path(const char *path, ErrorCode code, int cause, GError **error) {
    return error_set(error, code, "cannot write %s: %s", path, g_strerror(cause));
}

static bool check_path(const char *path, GError **error) {
    if (!path) {
        return true;
    }
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return refuse_path(path, ERROR_BAD_INPUT, *path ? EISDIR : ENOENT, error);
    }
    g_autofree char *folder = g_path_get_dirname(path);
    return access(g_file_test(path, G_FILE_TEST_EXISTS) ? path : folder, W_OK) == 0 ||
           refuse_path(path, ERROR_BAD_INPUT, errno, error);
}

bool exports_check(const Exports *exports, const Job *job, GError **error) {
    if (exports->png && !job->summaries.image_value) {
        return error_set(error, ERROR_BAD_INPUT, "--png needs a job with an \"image\"");
    }
    return check_path(exports->png, error) && check_path(exports->report, error);
}

bool exports_write_file(const char *path, GBytes *taken, GError **error) {
    g_autoptr(GBytes) bytes = taken;
    if (!bytes) {
        return false;
    }
    FILE *file = fopen(path, "wbe");
    bool written =
        file && fwrite(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), 1, file);
    bool closed = file && fclose(file) == 0;
    return (written && closed) || refuse_path(path, ERROR_FAILED, errno, error);
}

static Run *load_run(Store *store, const json_t *result, GError **error) {
    JobRecord record = {.summary.id = (int64_t)count_at(result, "id")};
    Run *run = store_load_job(store, &record, error) ? run_restore(&record, error) : nullptr;
    job_record_clear(&record);
    return run;
}

bool exports_write(const Exports *exports, Store *store, const json_t *result, GError **error) {
    if ((!exports->png && !exports->report) || count_at(result, "samples") == 0) {
        return true;
    }
    g_autoptr(Run) run = load_run(store, result, error);
    if (!run) {
        return false;
    }
    if (exports->png) {
        GBytes *png = image_png(run->plan, ledger_total(run->ledger), nullptr, error);
        if (!exports_write_file(exports->png, png, error)) {
            return false;
        }
    }
    return !exports->report ||
           exports_write_file(exports->report, report_html(run, result, error), error);
}
