#include "coordinator/http/image.h"

#include "coordinator/run.h"
#include "proto/image.h"

typedef struct {
    Clerk *clerk;
    Exchange *exchange;
    JobRecord record;
    const char *absence; /* why there is no image, if that is no fault */
    GBytes *png;
} Drawing;

static bool read_record(Store *store, void *data, GError **error) {
    return store_load_job(store, &((Drawing *)data)->record, error);
}

static bool draw(void *data, GError **error) {
    Drawing *drawing = data;
    g_autoptr(Run) run = run_restore(&drawing->record, error);
    if (!run) {
        return false;
    }
    if (!run->job->summaries.image_value) {
        drawing->absence = "the job asks for no \"image\"";
    } else if (run->phase != PHASE_MAIN) {
        drawing->absence = "the job has no samples yet";
    } else {
        drawing->png = image_png(run->plan, ledger_total(run->ledger), NULL, error);
    }
    return drawing->png != NULL;
}

static void send_drawing(void *data, const GError *error) {
    g_autofree Drawing *drawing = data;
    if (error) {
        exchange_answer(drawing->exchange, answer_of_error(error));
    } else if (drawing->absence) {
        exchange_answer(drawing->exchange,
                        answer_refusal(ANSWER_NOT_FOUND, "%s", drawing->absence));
    } else {
        exchange_send(drawing->exchange, "image/png", drawing->png);
    }
    job_record_clear(&drawing->record);
    g_bytes_unref(drawing->png);
}

static void take_record(void *data, const GError *error) {
    if (error) {
        send_drawing(data, error);
    } else {
        clerk_compute(((Drawing *)data)->clerk, draw, send_drawing, data);
    }
}

void image_send(Clerk *clerk, int64_t job, Exchange *exchange) {
    Drawing drawing = {.clerk = clerk, .exchange = exchange, .record.summary.id = job};
    clerk_read(clerk, read_record, take_record, g_memdup2(&drawing, sizeof drawing));
}
