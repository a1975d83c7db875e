/* What every command shares: its entry in main's table, its command line and its exit status. */
#pragma once

#include "base/error.h"

typedef enum {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_BAD_INPUT = 2, /* a bad job or usage */
    STATUS_TOLERANCE_MISSED = 3,
} ExitStatus;

typedef struct CommandLine CommandLine;

/* A command adds its options to `line`, parses it, and does its work. main checks afterwards
   that all it printed reached standard output. */
typedef struct {
    const char *name;      /* one word, or two */
    const char *operand;   /* "JOB", "[JOB]" if optional, "HOST..." for one or more, or NULL */
    const char *passes_on; /* what may follow `--` for another program, or NULL */
    const char *summary;   /* one short line, for the list of commands */
    const char *details;   /* closes its --help; may be NULL */
    ExitStatus (*run)(CommandLine *line);
} Command;

/* Each is listed in main.c. */
extern const Command backup_command;
extern const Command bench_command;
extern const Command cancel_command;
extern const Command check_command;
extern const Command cluster_slurm_command;
extern const Command cluster_ssh_command;
extern const Command dashboard_command;
extern const Command delete_command;
extern const Command devices_command;
extern const Command extend_command;
extern const Command fpga_build_command;
extern const Command fpga_sim_command;
extern const Command invite_command;
extern const Command jobs_command;
extern const Command pause_command;
extern const Command replay_command;
extern const Command result_command;
extern const Command resume_command;
extern const Command run_command;
extern const Command serve_command;
extern const Command submit_command;
extern const Command watch_command;
extern const Command worker_command;
extern const Command workers_command;

/* Runs a command of that program. `words` start with the last of the command's name. */
ExitStatus command_run(const char *program, const Command *command, char **words);

/* `entries` ends with G_OPTION_ENTRY_NULL. Take text as G_OPTION_ARG_FILENAME: it passes the bytes
   on as typed, where G_OPTION_ARG_STRING refuses all but ASCII in the C locale. */
void command_line_add(CommandLine *line, const GOptionEntry *entries);

/* Answers --help and exits. A mistyped option's error suggests the nearest. */
bool command_line_parse(CommandLine *line, GError **error);

/* NULL if an optional one is absent. */
const char *command_line_operand(const CommandLine *line);

/* Each ends with NULL. */
char **command_line_operands(const CommandLine *line);
char **command_line_passed_on(const CommandLine *line);

/* Flushes standard output. Gives STATUS_FAILED if any of it was lost, and else `status`. */
ExitStatus command_finish(ExitStatus status);

/* Prints the error on standard error, and gives the status that goes with its code. */
ExitStatus command_fail(const GError *error);
