/* A result for a spreadsheet: a row for each output and point, unrounded. */
#pragma once

#include <jansson.h>

char *result_csv(const json_t *result);
