/* Options that several commands take. Start each struct as {0} under g_auto, add it to the
   command line, parse that, and then read it. */
#pragma once

#include "cli/command.h"
#include "cli/print.h"

/* --json and --csv */
typedef struct {
    gboolean json;
    gboolean csv;
} FormatOptions;

void format_options_add(FormatOptions *options, CommandLine *line);
bool format_options_read(const FormatOptions *options, Format *format, GError **error);

/* --extern, which may be repeated. The list stays NULL if it is not given. */
GOptionEntry extern_option(char ***externs);

/* --device, --threads and --extern */
typedef struct {
    char *device; /* NULL if not given */
    char *threads;
    char **externs;
} ComputeOptions;

void compute_options_add(ComputeOptions *options, CommandLine *line);

/* Takes them from a whole command line, and ignores all else there. */
void compute_options_pick_out(ComputeOptions *options, char **words);

/* Gives 0 threads, which is as many as may be used, when the option is absent. */
bool compute_options_threads(const ComputeOptions *options, unsigned *threads, GError **error);
void compute_options_clear(ComputeOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ComputeOptions, compute_options_clear)

/* Reads the value of `option` (such as "--samples") as a whole number: 1000000 or 1e6. */
bool option_count(const char *option, const char *text, uint64_t least, uint64_t most,
                  uint64_t *count, GError **error);

/* Leaves `seconds` alone if `text` is NULL. */
bool option_seconds(const char *option, const char *text, double *seconds, GError **error);
