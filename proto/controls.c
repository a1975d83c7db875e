#include "proto/controls.h"

#include <math.h>

#include "model/evaluator.h"
#include "proto/names.h"

enum { MOST_CONTROLLED = 1000 };

static char *place_of_mean(const char *control) {
    g_autofree char *quoted = value_quote(control);
    return g_strconcat("the known mean of ", quoted, " in \"controls\"", nullptr);
}

static bool check_known_means(json_t *means, const char *what, GError **error) {
    if (json_object_size(means) == 0) {
        return value_refuse(means, what, "outputs with their means, as in {\"spot\": 100}", error);
    }
    const char *name = nullptr;
    json_t *mean = nullptr;
    json_object_foreach(means, name, mean) {
        g_autofree char *place = place_of_mean(name);
        if (!json_is_number(mean) && !json_is_string(mean)) {
            return value_refuse(mean, place, "a number or a formula", error);
        }
    }
    return true;
}

bool controls_check(const json_t *value, const char *what, GError **error) {
    if (!value_check_entries(value, what, MOST_CONTROLLED, error)) {
        return false;
    }
    const char *name = nullptr;
    json_t *means = nullptr;
    json_object_foreach((json_t *)value, name, means) {
        g_autofree char *quoted = value_quote(name);
        g_autofree char *place = g_strconcat("the controls of ", quoted, nullptr);
        if (!check_known_means(means, place, error)) {
            return false;
        }
    }
    return true;
}

static bool compute_mean(const Layout *layout, Model *model, const char *text, double *mean,
                         GError **error) {
    g_auto(Formula) formula = {};
    if (!model_formula(model, &(Definition){"mean", text}, 1, &formula, error)) {
        return false;
    }
    g_autoptr(Evaluator) evaluator = evaluator_new(layout, &formula);
    size_t inputs = 0;
    evaluator_inputs(evaluator, &inputs);
    if (inputs > 0) {
        return error_set(error, ERROR_BAD_INPUT, "it may use params and constants, but no output");
    }
    *mean = NAN;
    if (formula.value_count == 1) {
        evaluator_run(evaluator, nullptr, mean);
    }
    return isfinite(*mean) || error_set(error, ERROR_BAD_INPUT, "it must be one finite number");
}

static bool read_control(const Layout *layout, Model *model, const char *name, const json_t *mean,
                         Control *control, GError **error) {
    if (!names_find_output(layout, "controls", name, &control->output, error)) {
        return false;
    }
    if (value_as_number(mean, &control->mean) ||
        compute_mean(layout, model, json_string_value(mean), &control->mean, error)) {
        return true;
    }
    g_autofree char *place = place_of_mean(name);
    g_prefix_error(error, "%s: ", place);
    return false;
}

static bool add_control(Layout *layout, Output *output, Control control, GError **error) {
    if (output == &layout->outputs[control.output]) {
        return error_set(error, ERROR_BAD_INPUT, "\"%s\" cannot be its own control", output->name);
    }
    if (output->control_count == MOST_CONTROLS) {
        return error_set(error, ERROR_BAD_INPUT, "\"%s\" has more than the limit of %d controls",
                         output->name, MOST_CONTROLS);
    }
    output->controls = g_renew(Control, output->controls, output->control_count + 1);
    output->controls[output->control_count++] = control;
    return true;
}

static bool fit_controlled(Layout *layout, Model *model, const char *controlled, json_t *means,
                           GError **error) {
    bool sound = names_check_covers(layout, "controls", controlled, error);
    const char *name = nullptr;
    json_t *mean = nullptr;
    json_object_foreach(means, name, mean) {
        Control control = {};
        sound = sound && read_control(layout, model, name, mean, &control, error);
        for (size_t i = 0; sound && i < layout->output_count; i++) {
            sound = !name_covers_output(controlled, &layout->outputs[i]) ||
                    add_control(layout, &layout->outputs[i], control, error);
        }
    }
    return sound;
}

bool controls_fit(Layout *layout, const Job *job, Model *model, GError **error) {
    const char *name = nullptr;
    json_t *means = nullptr;
    json_object_foreach(json_object_get(job->as_written, "controls"), name, means) {
        if (!fit_controlled(layout, model, name, means, error)) {
            return false;
        }
    }
    return true;
}
