/* Finds the command that was asked for, and runs it. */
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/suggest.h"
#include "cli/command.h"
#include "cli/print.h"

/* In the order that --help lists them. */
static const Command *const commands[] = {
    &run_command,    &check_command,  &replay_command, &devices_command, &serve_command,
    &invite_command, &worker_command, &submit_command, &jobs_command,    &workers_command,
    &watch_command,  &result_command, &cancel_command, &pause_command,   &resume_command,
    &extend_command, &delete_command, &backup_command,
};

static void print_usage(FILE *stream) {
    fputs("Ulam runs Monte Carlo jobs, to the same bits on any mix of machines.\n\n"
          "Usage:\n  ulam COMMAND [OPTION...]\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *operand = commands[i]->operand ? commands[i]->operand : "";
        g_autofree char *usage = g_strjoin(" ", commands[i]->name, operand, NULL);
        fprintf(stream, "  %-12s %s\n", usage, commands[i]->summary);
    }
    fputs("\nSee `ulam COMMAND --help` for its options, and `ulam --version` for this release.\n",
          stream);
}

static ExitStatus run_named(char **words) {
    Suggestion suggestion = {.typed = words[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(words[0], commands[i]->name) == 0) {
            return command_run(commands[i], words);
        }
        suggestion_offer(&suggestion, commands[i]->name);
    }
    g_autofree char *quoted = value_quote(words[0]);
    g_autofree char *hint = value_hint(suggestion.nearest);
    print_notice("unknown command %s%s", quoted, *hint ? hint : "; see `ulam --help`");
    return STATUS_BAD_INPUT;
}

static ExitStatus run_words(char **words) {
    static const char *const help_words[] = {"--help", "-h", "help", NULL};
    if (!words[0]) {
        print_usage(stderr);
        return STATUS_BAD_INPUT;
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("ulam %s (numerics %d)\n", ULAM_VERSION, NUMERICS);
        return STATUS_DONE;
    }
    if (!g_strv_contains(help_words, words[0])) {
        return run_named(words);
    }
    if (words[1]) {
        return run_named((char *[]){words[1], "--help", NULL});
    }
    print_usage(stdout);
    return STATUS_DONE;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    if (sodium_init() < 0) {
        print_notice("libsodium could not start");
        return STATUS_FAILED;
    }
    return (int)command_finish(run_words(argv + 1));
}
