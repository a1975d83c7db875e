/* The plots of a report. Each adds figures to the page, for the first few outputs. */
#pragma once

#include "coordinator/run.h"

void report_histograms(GString *page, const json_t *result);

/* Each output's mean against the last of the swept params. */
void report_sweep(GString *page, const Sweep *sweep, const json_t *result);

/* Each output's mean and interval at the checkpoints. */
void report_convergence(GString *page, Run *run);
