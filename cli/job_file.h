/* The JOB operand: a JSON file, `-` for standard input, or a bare model in a .ulam file, with
   the options that override it. */
#pragma once

#include "cli/command.h"
#include "proto/answer.h"
#include "proto/job.h"

/* For the `details` of a command that takes one. */
#define JOB_OPERAND_HELP                                                                           \
    "JOB is a JSON file, - for standard input, or a bare model in a .ulam file."

/* --samples, --seed, --sampler, --set and --decimal. Start it as {0} under g_auto. */
typedef struct {
    char *samples;
    char *seed;
    char *sampler;
    char **settings;
    char *decimal;
} JobOptions;

void job_options_add(JobOptions *options, CommandLine *line);
void job_options_clear(JobOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobOptions, job_options_clear)

/* Errors are ERROR_BAD_INPUT, and name the file or the option at fault. */
Job *job_file_load(const char *path, const JobOptions *options, GError **error);

/* Prints a fault in the model of the job at `path`, and gives STATUS_BAD_INPUT. */
ExitStatus job_file_fail(const char *path, const Diagnostic *diagnostic);

/* The same for a coordinator's refusal of the job. */
ExitStatus job_file_refused(const char *path, const Answer *answer);
