#include "cli/options.h"

enum { MOST_THREADS = 4096 };

void format_options_add(FormatOptions *options, CommandLine *line) {
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print JSON", NULL},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &options->csv, "Print CSV", NULL},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
}

bool format_options_read(const FormatOptions *options, Format *format, GError **error) {
    if (options->json && options->csv) {
        return error_set(error, ERROR_BAD_INPUT, "give --json or --csv, not both");
    }
    *format = FORMAT_TABLE;
    if (options->json) {
        *format = FORMAT_JSON;
    } else if (options->csv) {
        *format = FORMAT_CSV;
    }
    return true;
}

void compute_options_add(ComputeOptions *options, CommandLine *line) {
    const GOptionEntry entries[] = {
        {"device", 0, 0, G_OPTION_ARG_FILENAME, &options->device,
         "Use only this device; `ulam devices` lists them", "D"},
        {"threads", 0, 0, G_OPTION_ARG_FILENAME, &options->threads,
         "Use this many threads, not one for each core", "N"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
}

bool compute_options_threads(const ComputeOptions *options, unsigned *threads, GError **error) {
    uint64_t count = 0;
    if (options->threads &&
        !option_count("--threads", options->threads, 1, MOST_THREADS, &count, error)) {
        return false;
    }
    *threads = (unsigned)count;
    return true;
}

void compute_options_clear(ComputeOptions *options) {
    g_free(options->device);
    g_free(options->threads);
}

bool option_count(const char *option, const char *text, uint64_t least, uint64_t most,
                  uint64_t *count, GError **error) {
    g_autoptr(json_t) value = value_of_text(text);
    return value_read_whole(value, option, least, most, count, error);
}
