/* What is made from a job as the store has it, which is at most about a second behind. The making
   is slow, and is done off the loop. */
#pragma once

#include "coordinator/coordinator.h"
#include "coordinator/http/server.h"
#include "coordinator/run.h"

/* The numbers of a request's query. */
typedef struct {
    uint64_t output; /* from 1, like `point` */
    uint64_t point;
    uint64_t first;
    uint64_t count;
} Choice;

typedef struct {
    Run *run;
    const json_t *result;
    Choice choice;
} Subject;

typedef struct {
    const char *type;
    bool needs_samples;
    /* ERROR_BAD_INPUT means that the job has no such thing. */
    GBytes *(*make)(const Subject *subject, GError **error);
} Exhibit;

extern const Exhibit csv_exhibit;
extern const Exhibit history_exhibit;
extern const Exhibit image_exhibit;
extern const Exhibit job_exhibit;
extern const Exhibit report_exhibit;
extern const Exhibit samples_exhibit;

void exhibit_send(const Exhibit *exhibit, Coordinator *coordinator, int64_t job, Choice choice,
                  Exchange *exchange);

/* Takes the value. */
GBytes *bytes_of_json(json_t *value);
