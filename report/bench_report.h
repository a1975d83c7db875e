/* The figures of `ulam bench`: an object that has an array of flat rows for each table. */
#pragma once

#include "proto/job.h"

typedef struct {
    const char *key;
    const char *title;
    const char *const *columns; /* ends with NULL */
} BenchTable;

/* Ends with an entry that has no key. */
extern const BenchTable bench_tables[];

/* One self-contained page, with the tables and their plots. */
GBytes *bench_report_html(const Job *job, const json_t *figures);
