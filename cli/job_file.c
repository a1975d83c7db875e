#include "cli/job_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/print.h"
#include "proto/job_names.h"
#include "sheet/sheet.h"

void job_options_add(JobOptions *options, CommandLine *line) {
    const GOptionEntry entries[] = {
        {"samples", 0, 0, G_OPTION_ARG_FILENAME, &options->samples,
         "Take this many samples, such as 1e9", "N"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &options->seed,
         "Use this seed: a whole number, or `random`", "SEED"},
        {"sampler", 0, 0, G_OPTION_ARG_FILENAME, &options->sampler,
         "Use xoshiro, philox, mt19937, sobol or grid", "NAME"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->settings,
         "Set a param to 0.5, [1,2], [[1,0],[0,1]] or @FILE.csv[:COLUMN]; may be repeated",
         "NAME=VALUE"},
        {"decimal", 0, 0, G_OPTION_ARG_FILENAME, &options->decimal,
         "Read tables with this decimal mark: point or comma", "MARK"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
}

void job_options_clear(JobOptions *options) {
    g_free(options->samples);
    g_free(options->seed);
    g_free(options->sampler);
    g_strfreev(options->settings);
    g_free(options->decimal);
}

static bool is_standard_input(const char *path) {
    return strcmp(path, "-") == 0;
}

static const char *shown_path(const char *path) {
    return is_standard_input(path) ? "standard input" : path;
}

/* Stops just past the limit, so that an endless file is refused like a large one. */
static bool read_file(const char *path, size_t limit, GString *text, GError **error) {
    bool is_piped = is_standard_input(path);
    FILE *file = is_piped ? stdin : fopen(path, "rbe");
    if (!file) {
        return error_set(error, ERROR_BAD_INPUT, "%s", g_strerror(errno));
    }
    char block[BUFSIZ];
    while (text->len <= limit && !feof(file) && !ferror(file)) {
        size_t size = fread(block, 1, sizeof block, file);
        g_string_append_len(text, block, (gssize)size);
    }
    bool read = !ferror(file) || error_set(error, ERROR_BAD_INPUT, "%s", g_strerror(errno));
    if (!is_piped) {
        fclose(file);
    }
    return read;
}

static json_t *read_object(const char *path, GError **error) {
    g_autoptr(GString) text = g_string_new(nullptr);
    if (!read_file(path, LARGEST_JOB_BYTES, text, error)) {
        return nullptr;
    }
    const char *suffix = strrchr(path, '.');
    if (!suffix || g_ascii_strcasecmp(suffix, ".ulam") != 0) {
        return job_json_parse(text->str, text->len, error);
    }
    g_autofree char *source = job_decode_text(text->str, text->len, error);
    return source ? json_pack("{ss}", "model", source) : nullptr;
}

/* Tries one key in a job of its own, so that a fault in it is not laid to the file. */
static bool is_sound(const char *key, json_t *value, GError **error) {
    g_autoptr(json_t) trial = json_pack("{ss sO}", "model", "", key, value);
    g_autoptr(Job) job = job_from_json(trial, error);
    return job != nullptr;
}

static bool override_key(json_t *object, const char *key, const char *text, GError **error) {
    if (!text) {
        return true;
    }
    g_autoptr(json_t) value = value_of_text(text);
    if (!is_sound(key, value, error)) {
        g_prefix_error(error, "--%s: ", key);
        return false;
    }
    json_object_set(object, key, value);
    return true;
}

/* Takes `:COLUMN` off the end. A file's name may have a colon in it, and so may a heading. */
static char *split_off_columns(char *path) {
    for (char *colon = strchr(path, ':'); colon && !g_file_test(path, G_FILE_TEST_EXISTS);) {
        char *next = strchr(colon + 1, ':');
        *colon = '\0';
        if (!next || g_file_test(path, G_FILE_TEST_EXISTS)) {
            return g_utf8_make_valid(colon + 1, -1);
        }
        *colon = ':';
        colon = next;
    }
    return nullptr;
}

/* Says which cells it took, since only the user can tell whether those were meant. */
static json_t *read_table(const char *name, const char *source, DecimalMark mark, GError **error) {
    /* The shell leaves a tilde alone in the middle of a word. */
    g_autofree char *path = g_str_has_prefix(source, "~/")
                                ? g_strconcat(g_get_home_dir(), source + 1, nullptr)
                                : g_strdup(source);
    g_autofree char *columns = split_off_columns(path);
    g_autoptr(GString) text = g_string_new(nullptr);
    g_autoptr(json_t) found =
        read_file(path, LARGEST_SHEET_BYTES, text, error)
            ? sheet_read(text->str, text->len, (SheetRequest){columns, mark}, error)
            : nullptr;
    if (!found) {
        g_prefix_error(error, "%s: ", shown_path(path));
        return nullptr;
    }
    print_notice("%s: %s is %s", shown_path(path), name,
                 json_string_value(json_object_get(found, "summary")));
    return json_incref(json_object_get(found, "value"));
}

static json_t *parse_setting_value(const char *text, GError **error) {
    if (*text != '[') {
        return json_string(text);
    }
    json_error_t fault;
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u2212", "-", 0);
    json_t *array = json_loads(plain->str, JSON_DECODE_INT_AS_REAL, &fault);
    if (!array) {
        error_set(error, ERROR_BAD_INPUT, "the value is not a JSON array: %s", fault.text);
    }
    return array;
}

static bool add_setting(json_t *settings, const char *setting, DecimalMark mark, GError **error) {
    g_autofree char *valid = g_utf8_make_valid(setting, -1);
    g_auto(GStrv) parts = g_strsplit(valid, "=", 2);
    if (g_strv_length(parts) != 2 || !*g_strstrip(parts[0])) {
        g_autofree char *quoted = value_quote(setting);
        return error_set(error, ERROR_BAD_INPUT, "expected NAME=VALUE, not %s", quoted);
    }
    /* A file's name is taken as it was typed, which need not be UTF-8. */
    json_t *value = *g_strstrip(parts[1]) == '@'
                        ? read_table(parts[0], strchr(strchr(setting, '='), '@') + 1, mark, error)
                        : parse_setting_value(parts[1], error);
    g_autofree char *name = name_normalized(parts[0]);
    return value && json_object_set_new(settings, name, value) == 0;
}

static json_t *parse_settings(char **texts, DecimalMark mark, GError **error) {
    g_autoptr(json_t) settings = json_object();
    for (; texts && *texts; texts++) {
        if (!add_setting(settings, *texts, mark, error)) {
            return nullptr;
        }
    }
    return is_sound("params", settings, error) ? g_steal_pointer(&settings) : nullptr;
}

/* A param that is set is no longer swept. A file that is no object, or whose params are none, is
 * left for job_from_json to refuse. */
static void merge_settings(json_t *object, json_t *settings) {
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach(settings, name, value) {
        json_object_del(json_object_get(object, "sweep"), name);
    }
    json_t *params = json_object_get(object, "params");
    if (params) {
        json_object_update(params, settings);
    } else {
        json_object_set(object, "params", settings);
    }
}

static bool model_mentions(const Job *job, const char *name) {
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("^[^#\\n]*(?<!\\w)%s(?!\\w)", escaped);
    g_autofree char *source = name_normalized(job->source);
    return g_regex_match_simple(pattern, source, G_REGEX_MULTILINE, 0);
}

/* A mistyped name would otherwise run the job with the old value. */
static bool check_settings_are_used(const Job *job, json_t *settings, GError **error) {
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach(settings, name, value) {
        if (model_mentions(job, name)) {
            continue;
        }
        Suggestion suggestion = {.typed = name};
        for (size_t i = 0; i < job->param_count; i++) {
            if (!json_object_get(settings, job->params[i].name)) {
                suggestion_offer(&suggestion, job->params[i].name);
            }
        }
        for (size_t i = 0; i < job->sweep.param_count; i++) {
            suggestion_offer(&suggestion, sweep_value(&job->sweep, i, 0)->name);
        }
        g_autofree char *quoted = value_quote(name);
        g_autofree char *hint = value_hint(suggestion.nearest);
        return error_set(error, ERROR_BAD_INPUT, "--set: the model does not use %s%s", quoted,
                         hint);
    }
    return true;
}

static Job *read_job(const char *path, json_t *overrides, json_t *settings, GError **error) {
    g_autoptr(json_t) object = read_object(path, error);
    if (!object) {
        return nullptr;
    }
    json_object_update(object, overrides);
    merge_settings(object, settings);
    return job_from_json(object, error);
}

Job *job_file_load(const char *path, const JobOptions *options, GError **error) {
    g_autoptr(json_t) overrides = json_object();
    if (!override_key(overrides, "samples", options->samples, error) ||
        !override_key(overrides, "seed", options->seed, error) ||
        !override_key(overrides, "sampler", options->sampler, error)) {
        return nullptr;
    }
    DecimalMark mark = MARK_UNKNOWN;
    if (!sheet_read_mark(options->decimal, "--decimal", &mark, error)) {
        return nullptr;
    }
    g_autoptr(json_t) settings = parse_settings(options->settings, mark, error);
    if (!settings) {
        g_prefix_error(error, "--set: ");
        return nullptr;
    }
    g_autoptr(Job) job = read_job(path, overrides, settings, error);
    if (!job) {
        g_prefix_error(error, "%s: ", shown_path(path));
        return nullptr;
    }
    return check_settings_are_used(job, settings, error) ? g_steal_pointer(&job) : nullptr;
}

ExitStatus job_file_fail(const char *path, const Diagnostic *diagnostic) {
    g_autofree char *message = diagnostic_format(diagnostic);
    print_notice("%s: %s%s", shown_path(path), diagnostic->line > 0 ? "model " : "", message);
    return STATUS_BAD_INPUT;
}

ExitStatus job_file_refused(const char *path, const Answer *answer) {
    if (answer->status != ANSWER_BAD_INPUT) {
        print_notice("%s", answer_error(answer));
        return STATUS_FAILED;
    }
    bool in_model = json_object_get(answer->body, "line") != nullptr;
    print_notice("%s: %s%s", shown_path(path), in_model ? "model " : "", answer_error(answer));
    return STATUS_BAD_INPUT;
}
