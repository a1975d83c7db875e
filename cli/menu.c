#include "cli/menu.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/print.h"

static bool asks_for_help(const char *word) {
    return g_strv_contains((const char *const[]){"--help", "-h", "help", nullptr}, word);
}

/* Lists the commands whose names start with `prefix`. */
static void print_usage(const Menu *menu, const char *prefix, FILE *stream) {
    fprintf(stream, "%s\n\nUsage:\n  %s COMMAND [OPTION...]\n\nCommands:\n", menu->summary,
            menu->program);
    for (const Command *const *command = menu->commands; *command; command++) {
        if (g_str_has_prefix((*command)->name, prefix)) {
            g_autofree char *usage = g_strjoin(" ", (*command)->name, (*command)->operand, nullptr);
            fprintf(stream, "  %-19s  %s\n", usage, (*command)->summary);
        }
    }
    fprintf(stream,
            "\nSee `%s COMMAND --help` for its options, and `%s --version` for this release.\n",
            menu->program, menu->program);
}

static bool any_starts_with(const Menu *menu, const char *prefix) {
    const Command *const *command = menu->commands;
    while (*command && !g_str_has_prefix((*command)->name, prefix)) {
        command++;
    }
    return *command != nullptr;
}

/* `prefix` is the start of the name, if that has been read. */
static ExitStatus run_named(const Menu *menu, const char *prefix, char **words) {
    if (!words[0] || asks_for_help(words[0])) {
        print_usage(menu, prefix, words[0] ? stdout : stderr);
        return words[0] ? STATUS_DONE : STATUS_BAD_INPUT;
    }
    g_autofree char *name = g_strconcat(prefix, words[0], nullptr);
    Suggestion suggestion = {.typed = name};
    for (const Command *const *command = menu->commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) {
            return command_run(menu->program, *command, words);
        }
        suggestion_offer(&suggestion, (*command)->name);
    }
    g_autofree char *longer = g_strconcat(name, " ", nullptr);
    if (any_starts_with(menu, longer)) {
        return run_named(menu, longer, words + 1);
    }
    g_autofree char *quoted = value_quote(name);
    g_autofree char *hint = suggestion.nearest
                                ? value_hint(suggestion.nearest)
                                : g_strdup_printf("; see `%s --help`", menu->program);
    print_notice("unknown command %s%s", quoted, hint);
    return STATUS_BAD_INPUT;
}

static ExitStatus run_words(const Menu *menu, char **words) {
    if (g_strcmp0(words[0], "--version") == 0) {
        printf("%s %s (numerics %d)\n", menu->program, ULAM_VERSION, NUMERICS);
        return STATUS_DONE;
    }
    if (words[0] && words[1] && asks_for_help(words[0])) {
        return run_named(menu, "", (char *[]){words[1], words[2] ?: "--help", "--help", nullptr});
    }
    return run_named(menu, "", words);
}

ExitStatus menu_run(const Menu *menu, char **words) {
    if (sodium_init() < 0) {
        print_notice("libsodium could not start");
        return STATUS_FAILED;
    }
    return command_finish(run_words(menu, words));
}
