#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/print.h"

struct CommandLine {
    const Command *command;
    char **words;
    char **passed_on;
    GOptionContext *context;
    GPtrArray *option_names; /* with their dashes */
    char **operands;
    gboolean help;
};

static char **end_of_own_words(const Command *command, char **words) {
    while (*words && !(command->passes_on && strcmp(*words, "--") == 0)) {
        words++;
    }
    return words;
}

ExitStatus command_run(const char *program, const Command *command, char **words) {
    g_autofree char *name = g_strjoin(" ", program, command->name, nullptr);
    g_set_prgname(name);
    char **end = end_of_own_words(command, words);
    char **passed_on = *end ? end + 1 : end;
    *end = nullptr;
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->details);
    /* GLib's own --help would exit without checking that it was written. */
    g_option_context_set_help_enabled(context, FALSE);

    g_autoptr(GPtrArray) option_names = g_ptr_array_new_with_free_func(g_free);
    CommandLine line = {
        .command = command,
        .words = words,
        .passed_on = passed_on,
        .context = context,
        .option_names = option_names,
    };
    ExitStatus status = command->run(&line);
    g_strfreev(line.operands);
    return status;
}

void command_line_add(CommandLine *line, const GOptionEntry *entries) {
    g_option_context_add_main_entries(line->context, entries, nullptr);
    for (; entries->long_name; entries++) {
        g_ptr_array_add(line->option_names, g_strconcat("--", entries->long_name, nullptr));
    }
}

static bool refuse(const char *fault, const char *nearest, GError **error) {
    g_autofree char *hint =
        nearest ? value_hint(nearest) : g_strdup_printf("; see `%s --help`", g_get_prgname());
    return error_set(error, ERROR_BAD_INPUT, "%s%s", fault, hint);
}

/* GLib names an unknown option only in its message, as the last word. */
static const char *nearest_option(const CommandLine *line, const GError *fault) {
    const char *word = strstr(fault->message, " -");
    if (fault->code != G_OPTION_ERROR_UNKNOWN_OPTION || !word) {
        return nullptr;
    }
    g_autofree char *typed = g_strndup(word + 1, strcspn(word + 1, "="));
    Suggestion suggestion = {.typed = typed};
    for (guint i = 0; i < line->option_names->len; i++) {
        suggestion_offer(&suggestion, line->option_names->pdata[i]);
    }
    return suggestion.nearest;
}

static bool check_operands(const CommandLine *line, GError **error) {
    guint wanted = line->command->operand != nullptr;
    guint given = line->operands ? g_strv_length(line->operands) : 0;
    const char *allowance = given > 0 ? "..." : "[";
    if (given == wanted || (wanted && strstr(line->command->operand, allowance))) {
        return true;
    }
    g_autofree char *extra = given > wanted ? value_quote(line->operands[wanted]) : nullptr;
    g_autofree char *fault = extra ? g_strconcat("unexpected argument ", extra, nullptr)
                                   : g_strconcat("missing ", line->command->operand, nullptr);
    return refuse(fault, nullptr, error);
}

static void answer_help(const CommandLine *line) {
    char *help = g_option_context_get_help(line->context, TRUE, nullptr);
    puts(g_strchomp(help));
    g_free(help);
    exit((int)command_finish(STATUS_DONE));
}

static char *operands_usage(const Command *command) {
    GString *usage = g_string_new(command->operand);
    if (command->passes_on) {
        g_string_append_printf(usage, "%s[-- %s]", usage->len ? " " : "", command->passes_on);
    }
    return g_string_free(usage, usage->len == 0);
}

bool command_line_parse(CommandLine *line, GError **error) {
    g_autofree char *usage = operands_usage(line->command);
    const GOptionEntry entries[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &line->help, "Show this help", nullptr},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &line->operands, nullptr, usage},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    g_auto(GStrv) words = g_strdupv(line->words);
    g_autoptr(GError) fault = nullptr;
    if (!g_option_context_parse_strv(line->context, &words, &fault)) {
        fault->message[0] = g_ascii_tolower(fault->message[0]);
        return refuse(fault->message, nearest_option(line, fault), error);
    }
    if (line->help) {
        answer_help(line);
    }
    return check_operands(line, error);
}

const char *command_line_operand(const CommandLine *line) {
    return line->operands ? line->operands[0] : nullptr;
}

char **command_line_operands(const CommandLine *line) {
    return line->operands;
}

char **command_line_passed_on(const CommandLine *line) {
    return line->passed_on;
}

ExitStatus command_finish(ExitStatus status) {
    bool flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout)) {
        return status;
    }
    print_notice("cannot write to standard output%s%s", flushed ? "" : ": ",
                 flushed ? "" : g_strerror(errno));
    return STATUS_FAILED;
}

ExitStatus command_fail(const GError *error) {
    print_notice("%s", error->message);
    return g_error_matches(error, ULAM_ERROR, ERROR_BAD_INPUT) ? STATUS_BAD_INPUT : STATUS_FAILED;
}
