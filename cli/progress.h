/* A progress bar with the live estimate: one line of standard error, if that is a terminal.
   Terminal or not, a long job's warnings are shown without waiting for its end. */
#pragma once

#include "proto/job.h"

typedef struct Progress Progress;

Progress *progress_new(void);

/* Erases the line, so free it before printing anything else. */
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

/* Whether an update would be used now: at most ten times a second, and seldom off a terminal.
   Ask first, to spare making a result that nobody sees. */
bool progress_is_due(const Progress *progress);

void progress_update(Progress *progress, const json_t *result);
