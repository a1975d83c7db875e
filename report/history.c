#include "report/history.h"

#include "tally/estimate.h"

static void add_moments(GPtrArray *all, Reading reading, size_t first, double confidence) {
    for (guint i = 0; i < all->len; i++) {
        const Output *output = &reading.layout->outputs[first + i];
        Estimate estimate = estimate_output(reading, output);
        Moment moment = {
            .samples = reading_total(reading, BANK_SAMPLES, 0),
            .mean = estimate.mean,
            .standard_error = estimate.standard_error,
            .interval = estimate_interval(&estimate, output, confidence),
        };
        g_array_append_val(all->pdata[i], moment);
    }
}

GPtrArray *history_of(Run *run, size_t point, size_t first, size_t count) {
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (all->len < count) {
        g_ptr_array_add(all, g_array_new(false, false, sizeof(Moment)));
    }
    const Layout *layout = plan_layout(run->plan, point);
    uint64_t streams = run_samples_counted(run) / plan_stream_length(run->plan);
    uint64_t end = 0;
    ledger_rewind_prefix(run->ledger);
    for (const Tally *prefix = nullptr; (prefix = ledger_next_prefix(run->ledger, &end));) {
        if (end < streams) {
            add_moments(all, (Reading){layout, prefix}, first, run->job->confidence);
        }
    }
    add_moments(all, (Reading){layout, ledger_total(run->ledger)}, first, run->job->confidence);
    return all;
}
