#include "proto/warnings.h"

#include "proto/plan.h"

enum { MOST_NAMES = 3 };

static const char *const explanations[CAUSE_COUNT] = {
    [DOUBT_NO_SAMPLES] = "every sample was invalid, so there is no estimate",
    [DOUBT_NEVER_GIVEN] = "no sample met the condition after `given`, so there is no estimate",
    [DOUBT_ONE_SAMPLE] = "one sample gives no error bar",
    [DOUBT_ONE_REPLICATE] = "one replicate gives no error bar",
    [DOUBT_NO_SPREAD] = "every sample had the same value, so there is no error bar; other values "
                        "may be too rare for this many samples",
    [DOUBT_FEW_HITS] = "too few hits, or too few misses, for the standard error to be trusted; go "
                       "by the interval, or take more samples",
    [DOUBT_FEW_MOVED] = "fewer than 100 samples differ from the usual value, so the error bar "
                        "cannot be trusted; take more samples",
    [DOUBT_DOMINATED] = "one sample carries over a tenth of the variance, so the error bar cannot "
                        "be trusted; take more samples, or ask for quantiles",
    [DOUBT_GROWING] = "the tail is so heavy that the variance keeps growing, so the error bar "
                      "cannot be trusted and the mean may not exist; quantiles are not affected",
    [DOUBT_OUT_OF_RANGE] = "the values lie so far from those of the first samples that their sums "
                           "overflowed or lost all precision, so there is no error bar",
    [DOUBT_UNEVEN_WEIGHTS] = "a few samples carry most of the weight, so there is no error bar and "
                             "the mean cannot be trusted; the budget is too small, or the method "
                             "has not adapted to all that matters",
    [DOUBT_INHERITED] = "it rests on a mean that has a warning, so it cannot be trusted either",
    [DOUBT_UNDEFINED] =
        "the formula has no value at these means, or takes over a million operations to find it",
    [DOUBT_CURVED] = "the formula is far from straight within the errors of its means, as a ratio "
                     "is if its divisor may be near zero, so its error bar cannot be trusted",
    [CAUSE_CONTRADICTED] = "the samples contradict the known mean of a control, so that control is "
                           "not used; check its value",
    [CAUSE_THIN_TAIL] = "too few samples lie beyond a quantile or a coverage limit to bound it; "
                        "take more samples",
    [CAUSE_NEAR_ZERO] = "the mean or a quantile may be zero, and then no relative tolerance can be "
                        "met; give an \"absolute\" tolerance too",
    [CAUSE_FEW_CARRIERS] = "fewer than 100 samples carry the variance, so the intervals of its "
                           "sensitivity indices cannot be trusted; take more samples",
};

void warnings_add(Warnings *warnings, int cause, const Output *output, size_t point) {
    if (cause == DOUBT_NONE || warnings->counts[cause]++ >= MOST_NAMES) {
        return;
    }
    GString **names = &warnings->names[cause];
    *names = *names ? g_string_append(*names, ", ") : g_string_new(nullptr);
    g_autofree char *where = plan_point_suffix(warnings->job, point);
    g_string_append_printf(*names, "%s%s", output->name, where);
}

void warnings_finish(Warnings *warnings, json_t *texts) {
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        g_autoptr(GString) text = g_steal_pointer(&warnings->names[cause]);
        if (!text) {
            continue;
        }
        if (warnings->counts[cause] > MOST_NAMES) {
            g_string_append_printf(text, " and %zu more", warnings->counts[cause] - MOST_NAMES);
        }
        g_string_append_printf(text, ": %s", explanations[cause]);
        json_array_append_new(texts, value_of_text(text->str));
    }
}
