#include "coordinator/http/exhibits.h"

#include <string.h>

#include "proto/image.h"
#include "report/history.h"
#include "report/report.h"
#include "report/result_csv.h"

static GBytes *bytes_of_text(char *taken) {
    return g_bytes_new_take(taken, strlen(taken));
}

GBytes *bytes_of_json(json_t *value) {
    GBytes *bytes = bytes_of_text(json_dumps(value, JSON_COMPACT));
    json_decref(value);
    return bytes;
}

static GBytes *make_csv(const Subject *subject, GError **error [[maybe_unused]]) {
    return bytes_of_text(result_csv(subject->result));
}

static GBytes *make_job(const Subject *subject, GError **error [[maybe_unused]]) {
    return bytes_of_text(job_text(subject->run->job));
}

static GBytes *make_report(const Subject *subject, GError **error) {
    return report_html(subject->run, subject->result, error);
}

static GBytes *make_image(const Subject *subject, GError **error) {
    const Run *run = subject->run;
    if (!run->job->summaries.image_value) {
        error_set(error, ERROR_BAD_INPUT, "the job asks for no \"image\"");
        return nullptr;
    }
    return image_png(run->plan, ledger_total(run->ledger), nullptr, error);
}

static json_t *moment_json(const Moment *moment) {
    return json_pack(
        "{sI so so so so}", "samples", (json_int_t)moment->samples, "mean",
        value_of_number(moment->mean), "stderr", value_of_number(moment->standard_error), "low",
        value_of_number(moment->interval.low), "high", value_of_number(moment->interval.high));
}

static GBytes *make_history(const Subject *subject, GError **error) {
    const Plan *plan = subject->run->plan;
    Choice choice = subject->choice;
    if (choice.point > plan_points(plan) ||
        choice.output > plan_layout(plan, choice.point - 1)->output_count) {
        error_set(error, ERROR_BAD_INPUT, "the job has no such output or point");
        return nullptr;
    }
    g_autoptr(GPtrArray) all = history_of(subject->run, choice.point - 1, choice.output - 1, 1);
    const GArray *moments = all->pdata[0];
    json_t *rows = json_array();
    for (guint i = 0; i < moments->len; i++) {
        json_array_append_new(rows, moment_json(&g_array_index(moments, Moment, i)));
    }
    return bytes_of_json(rows);
}

const Exhibit csv_exhibit = {"text/csv; charset=utf-8", false, make_csv};
const Exhibit history_exhibit = {"application/json", true, make_history};
const Exhibit image_exhibit = {"image/png", true, make_image};
const Exhibit job_exhibit = {"application/json", false, make_job};
const Exhibit report_exhibit = {"text/html; charset=utf-8", true, make_report};

typedef struct {
    const Exhibit *exhibit;
    Clerk *clerk;
    Exchange *exchange;
    Choice choice;
    json_t *result;
    JobRecord record;
    GBytes *made;
} Showing;

static bool read_record(Store *store, void *data, GError **error) {
    return store_load_job(store, &((Showing *)data)->record, error);
}

static bool make(void *data, GError **error) {
    Showing *showing = data;
    g_autoptr(Run) run = run_restore(&showing->record, error);
    if (!run) {
        return false;
    }
    if (showing->exhibit->needs_samples && run->phase != PHASE_MAIN) {
        return error_set(error, ERROR_BAD_INPUT, "the job has no samples yet");
    }
    showing->made =
        showing->exhibit->make(&(Subject){run, showing->result, showing->choice}, error);
    return showing->made != nullptr;
}

static void send_made(void *data, const GError *error) {
    g_autofree Showing *showing = data;
    if (g_error_matches(error, ULAM_ERROR, ERROR_BAD_INPUT)) {
        exchange_answer(showing->exchange, answer_refusal(ANSWER_NOT_FOUND, "%s", error->message));
    } else if (error) {
        exchange_answer(showing->exchange, answer_of_error(error));
    } else {
        exchange_send(showing->exchange, showing->exhibit->type, showing->made);
    }
    json_decref(showing->result);
    job_record_clear(&showing->record);
    g_bytes_unref(showing->made);
}

static void take_record(void *data, const GError *error) {
    if (error) {
        send_made(data, error);
    } else {
        clerk_compute(((Showing *)data)->clerk, make, send_made, data);
    }
}

static void take_result(void *data, Answer answer) {
    Showing *showing = data;
    if (answer_is_refusal(&answer)) {
        exchange_answer(showing->exchange, answer);
        g_free(showing);
        return;
    }
    showing->result = answer.body;
    clerk_read(showing->clerk, read_record, take_record, showing);
}

void exhibit_send(const Exhibit *exhibit, Coordinator *coordinator, int64_t job, Choice choice,
                  Exchange *exchange) {
    Showing showing = {exhibit, coordinator_clerk(coordinator), exchange, choice,
                       .record.summary.id = job};
    Reply reply = {take_result, g_memdup2(&showing, sizeof showing)};
    coordinator_order(coordinator, job, ORDER_LOOK, reply);
}
