#include "cli/options.h"

enum { MOST_THREADS = 4096 };

void format_options_add(FormatOptions *options, CommandLine *line) {
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "Print JSON", nullptr},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &options->csv, "Print CSV", nullptr},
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

GOptionEntry extern_option(char ***externs) {
    return (GOptionEntry){
        .long_name = "extern",
        .arg = G_OPTION_ARG_FILENAME_ARRAY,
        .arg_data = (void *)externs,
        .description = "Provide an extern: CODE is a shared library, or cmd:COMMAND",
        .arg_description = "NAME=CODE",
    };
}

static GOptionEntry *compute_entries(ComputeOptions *options) {
    const GOptionEntry entries[] = {
        {"device", 0, 0, G_OPTION_ARG_FILENAME, &options->device,
         "Use only this device; `ulam devices` lists them", "D"},
        {"threads", 0, 0, G_OPTION_ARG_FILENAME, &options->threads,
         "Use this many threads, not one for each core", "N"},
        extern_option(&options->externs),
        G_OPTION_ENTRY_NULL,
    };
    return g_memdup2(entries, sizeof entries);
}

void compute_options_add(ComputeOptions *options, CommandLine *line) {
    g_autofree GOptionEntry *entries = compute_entries(options);
    command_line_add(line, entries);
}

void compute_options_pick_out(ComputeOptions *options, char **words) {
    g_autofree GOptionEntry *entries = compute_entries(options);
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_add_main_entries(context, entries, nullptr);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_auto(GStrv) copy = g_strdupv(words);
    g_option_context_parse_strv(context, &copy, nullptr);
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
    g_strfreev(options->externs);
}

bool option_count(const char *option, const char *text, uint64_t least, uint64_t most,
                  uint64_t *count, GError **error) {
    g_autoptr(json_t) value = value_of_text(text);
    return value_read_whole(value, option, least, most, count, error);
}

bool option_seconds(const char *option, const char *text, double *seconds, GError **error) {
    g_autoptr(json_t) value = value_of_text(text);
    return !text || (value_as_number(value, seconds) && *seconds > 0) ||
           value_refuse(value, option, "a number of seconds above 0", error);
}
