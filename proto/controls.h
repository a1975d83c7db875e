/* A job's `controls`: for some outputs, others whose means are known. */
#pragma once

#include "proto/job.h"

/* Checks the form of the key's value, which the job keeps as it is written. */
bool controls_check(const json_t *value, const char *what, GError **error);

/* Gives the layout's outputs their controls. */
bool controls_fit(Layout *layout, const Job *job, Model *model, GError **error);
