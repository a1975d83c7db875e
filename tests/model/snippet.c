#include "tests/model/snippet.h"

#include "tests/unit.h"

static Replay *replay_of(ModelSpec spec, uint64_t seed, Diagnostic *diagnostic) {
    g_autofree char *source = g_strconcat(spec.source, "\noutput done = 1", nullptr);
    spec.source = source;
    spec.low_level = true;
    g_autoptr(Model) model = model_compile(&spec, diagnostic);
    return model ? model_replay(model, seed, 0, diagnostic) : nullptr;
}

static const char *objection_in(const Replay *replay, const Diagnostic *diagnostic) {
    if (!replay) {
        return diagnostic->message;
    }
    return replay->invalid || replay->out_of_turns ? replay->cause.message : nullptr;
}

double *results_of(ModelSpec spec, uint64_t seed, size_t count) {
    /* A replay does not show long arrays of constants. */
    g_autofree char *source = g_strconcat(spec.source, "\nresults = opaque(results)", nullptr);
    spec.source = source;
    g_auto(Diagnostic) diagnostic = {};
    g_autoptr(Replay) replay = replay_of(spec, seed, &diagnostic);
    const char *objection = objection_in(replay, &diagnostic);
    for (size_t i = 0; replay && !objection && i < replay->value_count; i++) {
        const ReplayValue *value = &replay->values[i];
        if (g_str_equal(value->name, "results")) {
            assert_int_equal(value->shape.rows * value->shape.columns, count);
            return g_memdup2(value->values, count * sizeof(double));
        }
    }
    fail_msg("%s, in:\n%s", objection, source);
    g_assert_not_reached();
}

char *objection_to(const char *source) {
    g_auto(Diagnostic) diagnostic = {};
    g_autoptr(Replay) replay = replay_of((ModelSpec){.source = source}, 1, &diagnostic);
    return g_strdup(objection_in(replay, &diagnostic));
}
