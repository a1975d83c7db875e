/* Results and lists, for people and for programs. It all works from JSON, so a result that came
   over the network prints as a local one does, and a missing or mistyped field does no harm. */
#pragma once

#include "cli/command.h"
#include "proto/job.h"

typedef enum { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV } Format;

/* Data goes to standard output. Warnings and a failed job's error go to standard error. */
void print_result(const json_t *result, Format format);

/* STATUS_DONE only for a job that is done, and within any tolerance that it has. */
ExitStatus result_status(const json_t *result);

/* `rows` is an array of flat objects, and `columns` names their keys, ending with NULL. */
void print_rows(const json_t *rows, const char *const *columns, Format format);

/* Indented, with a final newline, on standard output. */
void print_json(const json_t *value);

/* "ulam: ", the message made safe for a terminal, and a newline, on standard error. */
void print_notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
