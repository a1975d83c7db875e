/* What the rows of a result's tables share. */
#pragma once

#include "report/result_fields.h"
#include "report/table.h"

/* A table whose rows each start with the swept params and an output's name. */
typedef struct {
    Table *table;
    json_t *swept;   /* any point's params */
    unsigned extras; /* a bit for each of `extras` that it has */
    bool filled;
} Sheet;

void begin_row(Sheet *sheet, const Finding *finding);

/* To the digits that the error supports, or a dash for what is no number. */
void add_rounded(Table *table, double value, double error);
void add_interval(Table *table, const json_t *pair, double error);
