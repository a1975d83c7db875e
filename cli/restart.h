/* Starting this process afresh, which alone clears some faults of a GPU. */
#pragma once

#include "base/error.h"

/* A process restarts only a few times, so that a broken card cannot keep it from its other work. */
bool restarts_are_left(void);

/* Runs the same command line again under the same process id. Returns only if that fails. */
bool restart_process(GError **error);
