#include "coordinator/http/views.h"

#include <inttypes.h>
#include <string.h>

static json_t *summary_json(const JobSummary *job) {
    json_t *budget = job->budget ? json_integer((json_int_t)job->budget) : json_null();
    return json_pack("{sI so ss sI so sf}", "id", (json_int_t)job->id, "name",
                     value_of_text(job->name), "state", job_state_name(job->state), "samples",
                     (json_int_t)job->samples, "budget", budget, "seconds", job->seconds);
}

static bool passes(const JobSummary *job, const JobFilter *filter) {
    return (!filter->state || strcmp(filter->state, job_state_name(job->state)) == 0) &&
           (!filter->before || (uint64_t)job->id < filter->before);
}

json_t *view_jobs(const Coordinator *coordinator, const JobFilter *filter) {
    g_autoptr(GPtrArray) jobs = coordinator_jobs(coordinator);
    guint first = jobs->len;
    for (uint64_t wanted = filter->limit ?: UINT64_MAX; first > 0 && wanted > 0;) {
        wanted -= passes(jobs->pdata[--first], filter);
    }
    json_t *rows = json_array();
    for (guint i = first; i < jobs->len; i++) {
        if (passes(jobs->pdata[i], filter)) {
            json_array_append_new(rows, summary_json(jobs->pdata[i]));
        }
    }
    return rows;
}

static const char *worker_state(const WorkerStatus *worker) {
    if (worker->draining) {
        return "draining";
    }
    return worker->leases > 0 ? "busy" : "idle";
}

static json_t *worker_json(const WorkerStatus *worker) {
    bool remote = worker->sender.trust == TRUST_REMOTE;
    json_t *row = json_object();
    json_object_set_new(row, "id", json_sprintf("%016" PRIx64, worker->identity->id));
    json_object_set_new(row, "name", value_of_text(worker->identity->name));
    json_object_set_new(row, "kind", value_of_text(worker->identity->kind));
    json_object_set_new(row, "device", value_of_text(worker->device));
    json_object_set_new(row, "state", json_string(worker_state(worker)));
    json_object_set_new(row, "invitation",
                        remote ? json_integer(worker->sender.invitation) : json_null());
    json_object_set_new(row, "samples", json_integer((json_int_t)MIN(worker->samples, INT64_MAX)));
    json_object_set_new(row, "rate", value_of_number(worker->rate));
    json_object_set_new(row, "audits", json_integer((json_int_t)worker->audits_passed));
    return row;
}

static int by_name(const void *left, const void *right) {
    const Identity *a = (*(const WorkerStatus *const *)left)->identity;
    const Identity *b = (*(const WorkerStatus *const *)right)->identity;
    return strcmp(a->name, b->name) ?: (a->id > b->id) - (a->id < b->id);
}

json_t *view_workers(const Coordinator *coordinator) {
    g_autoptr(GPtrArray) workers = scheduler_workers(coordinator_scheduler(coordinator));
    g_ptr_array_sort(workers, by_name);
    json_t *rows = json_array();
    for (guint i = 0; i < workers->len; i++) {
        json_array_append_new(rows, worker_json(workers->pdata[i]));
    }
    return rows;
}

static void describe(GString *text, const char *name, const char *help) {
    const char *type = g_str_has_suffix(name, "_total") ? "counter" : "gauge";
    g_string_append_printf(text, "# HELP ulam_%s %s\n# TYPE ulam_%s %s\n", name, help, name, type);
}

static void add_metric(GString *text, const char *name, const char *help, uint64_t value) {
    describe(text, name, help);
    g_string_append_printf(text, "ulam_%s %" PRIu64 "\n", name, value);
}

static void add_job_counts(GString *text, const Coordinator *coordinator) {
    unsigned counts[JOB_CANCELLED + 1] = {};
    g_autoptr(GPtrArray) jobs = coordinator_jobs(coordinator);
    for (guint i = 0; i < jobs->len; i++) {
        counts[((const JobSummary *)jobs->pdata[i])->state]++;
    }
    describe(text, "jobs", "Jobs in each state.");
    for (JobState state = JOB_QUEUED; state <= JOB_CANCELLED; state++) {
        g_string_append_printf(text, "ulam_jobs{state=\"%s\"} %u\n", job_state_name(state),
                               counts[state]);
    }
}

GBytes *view_metrics(const Coordinator *coordinator) {
    const Scheduler *scheduler = coordinator_scheduler(coordinator);
    const SchedulerTotals *totals = scheduler_totals(scheduler);
    g_autoptr(GPtrArray) workers = scheduler_workers(scheduler);
    GString *text = g_string_new(nullptr);
    add_job_counts(text, coordinator);
    add_metric(text, "workers", "Workers connected.", workers->len);
    add_metric(text, "samples_total", "Samples counted.", totals->samples_counted);
    add_metric(text, "leases_granted_total", "Leases granted.", totals->leases_granted);
    add_metric(text, "leases_returned_total", "Leases returned.", totals->leases_returned);
    add_metric(text, "leases_lost_total", "Leases lost or overdue.", totals->leases_lost);
    add_metric(text, "audits_passed_total", "Probes and audits passed.", totals->audits_passed);
    add_metric(text, "workers_convicted_total", "Workers shut out for wrong results.",
               totals->workers_convicted);
    return g_string_free_to_bytes(text);
}
