/* --png and --report: the files that `ulam run` writes once its job has ended. */
#pragma once

#include "cli/command.h"
#include "coordinator/store.h"
#include "proto/job.h"

/* Start it as {0} under g_auto. */
typedef struct {
    char *png;
    char *report;
} Exports;

void exports_add(Exports *exports, CommandLine *line);
void exports_clear(Exports *exports);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exports, exports_clear)

/* Refuses, before any work is spent, what could not be written after it. */
bool exports_check(const Exports *exports, const Job *job, GError **error);

/* The store has the job as the result describes it. Writes nothing if it has no samples. */
bool exports_write(const Exports *exports, Store *store, const json_t *result, GError **error);

/* Takes the bytes. If they are NULL, `error` already says why. */
bool exports_write_file(const char *path, GBytes *taken, GError **error);
