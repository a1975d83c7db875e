/* Devices report only the number of a sample that fails a job. Replaying it gives the rest. */
#include <inttypes.h>
#include <string.h>

#include "model/transcript.h"
#include "proto/number.h"
#include "proto/rounds.h"

enum { MOST_INPUTS_SHOWN = 20, MOST_ELEMENTS_SHOWN = 8 };

/* Some seconds' worth. The coordinator does this itself, and nothing can cancel it. */
static constexpr int64_t REPLAY_INSTRUCTIONS = INT64_C(1) << 31;

static void append_input(GString *message, const ReplayValue *input) {
    size_t count = (size_t)input->shape.rows * input->shape.columns;
    g_string_append_printf(message, "\n  %s = %s", input->name, input->shape.rank > 0 ? "[" : "");
    for (size_t i = 0; i < MIN(count, MOST_ELEMENTS_SHOWN); i++) {
        g_autofree char *number = number_text(input->values[i]);
        g_string_append_printf(message, "%s%s", i > 0 ? ", " : "", number);
    }
    g_string_append(message, count > MOST_ELEMENTS_SHOWN ? ", ..." : "");
    g_string_append(message, input->shape.rank > 0 ? "]" : "");
}

static void append_inputs(GString *message, const Replay *replay) {
    size_t shown = 0;
    for (size_t i = 0; i < replay->value_count; i++) {
        if (replay->values[i].role != ROLE_INPUT) {
            continue;
        }
        if (shown == MOST_INPUTS_SHOWN) {
            g_string_append(message, "\n  ...");
            return;
        }
        g_string_append(message, shown++ == 0 ? "\nIts inputs:" : "");
        append_input(message, &replay->values[i]);
    }
}

char *plan_describe_fault(const Replay *replay, uint64_t sample) {
    if (!replay->invalid && !replay->out_of_turns) {
        return nullptr;
    }
    g_autofree char *cause = diagnostic_format(&replay->cause);
    return g_strdup_printf("sample %" PRIu64 " %s: %s", sample,
                           replay->out_of_turns ? "does not end" : "is invalid", cause);
}

static char *explain(const Replay *replay, const char *fault, const char *where) {
    GString *message = g_string_new(fault);
    g_string_insert(message, (gssize)strcspn(fault, "\n"), where);
    append_inputs(message, replay);
    g_string_append(message, replay->out_of_turns
                                 ? "\nIf the loop does end, raise \"loop_limit\"."
                                 : "\nTo leave such samples out, set \"on_invalid\": \"skip\".");
    return g_string_free(message, FALSE);
}

char *plan_explain_failure(const Job *job, const Plan *plan, uint64_t sample, GBytes *transcript) {
    g_auto(Diagnostic) diagnostic = {};
    g_auto(Playback) playback = playback_of(transcript);
    int64_t fuel = REPLAY_INSTRUCTIONS;
    g_autoptr(GPtrArray) models = plan_replay_models(job, plan, &diagnostic);
    for (guint point = 0; models && point < models->len && !diagnostic.message; point++) {
        Model *model = models->pdata[point];
        model_set_caller(model, &playback.caller);
        model_set_fuel(model, &fuel);
        g_autoptr(Replay) replay = model_replay(model, job->seed, sample, &diagnostic);
        if (replay && (replay->out_of_turns || (replay->invalid && !job->skip_invalid))) {
            g_autofree char *fault = plan_describe_fault(replay, sample);
            g_autofree char *where = plan_point_suffix(job, point);
            g_autofree char *message = explain(replay, fault, where);
            return g_strconcat(rounds_are_due(plan) ? "in a round of adaptation, " : "", message,
                               nullptr);
        }
    }
    if (fuel <= 0) {
        return g_strdup_printf("sample %" PRIu64 " is invalid or does not end, and is slow to "
                               "compute again; `ulam replay --sample %" PRIu64 "` shows why",
                               sample, sample);
    }
    return g_strdup_printf("sample %" PRIu64 " failed the job, but %s", sample,
                           transcript ? "was sound when computed again: an extern is not "
                                        "deterministic"
                                      : "this version cannot replay its fault");
}
