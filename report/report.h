/* A result as one HTML page that needs no other file and runs no script. */
#pragma once

#include "coordinator/run.h"

/* `run` is the job as its store has it, and gives the image and the plots of convergence. */
GBytes *report_html(Run *run, const json_t *result, GError **error);
