#include "proto/names.h"

#include <string.h>

#include "base/suggest.h"

static bool refuse_name(const Layout *layout, const char *key, const char *name, GError **error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < layout->output_count; i++) {
        if (name_covers_output(name, &layout->outputs[i])) {
            suggestion.nearest = layout->outputs[i].name;
            break;
        }
        suggestion_offer(&suggestion, layout->outputs[i].name);
    }
    g_autofree char *quoted = value_quote(name);
    g_autofree char *hint = value_hint(suggestion.nearest);
    return error_set(error, ERROR_BAD_INPUT, "\"%s\" names %s, which is no output%s", key, quoted,
                     hint);
}

bool names_find_output(const Layout *layout, const char *key, const char *name, uint32_t *place,
                       GError **error) {
    for (*place = 0; *place < layout->output_count; ++*place) {
        if (strcmp(layout->outputs[*place].name, name) == 0) {
            return true;
        }
    }
    return refuse_name(layout, key, name, error);
}

bool names_check_covers(const Layout *layout, const char *key, const char *name, GError **error) {
    for (size_t i = 0; i < layout->output_count; i++) {
        if (name_covers_output(name, &layout->outputs[i])) {
            return true;
        }
    }
    return refuse_name(layout, key, name, error);
}

static bool is_derived(const Layout *layout, const char *name, bool or_its_array) {
    for (uint32_t i = 0; i < layout->formula_count; i++) {
        const Formula *formula = &layout->formulas[i];
        for (const Output *value = formula->values; value < formula->values + formula->value_count;
             value++) {
            if (or_its_array ? name_covers_output(name, value) : strcmp(name, value->name) == 0) {
                return true;
            }
        }
    }
    return false;
}

bool names_check(const Layout *layout, const Job *job, GError **error) {
    bool sound = true;
    for (size_t i = 0; sound && i < job->reference_count; i++) {
        uint32_t place = 0;
        const char *name = job->references[i].output;
        sound = is_derived(layout, name, false) ||
                names_find_output(layout, "reference", name, &place, error);
    }
    for (char **name = job->tolerance.outputs; sound && name && *name; name++) {
        sound = is_derived(layout, *name, true) ||
                names_check_covers(layout, "tolerance", *name, error);
    }
    for (size_t i = 0; sound && i < job->summaries.chosen_count; i++) {
        sound = names_check_covers(layout, "histogram", job->summaries.chosen[i].output, error);
    }
    return sound;
}
