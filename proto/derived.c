#include "proto/derived.h"

#include "model/evaluator.h"

/* The work for each sample grows as the square of a formula's means. */
enum { MOST_FORMULAS = 100, MOST_MEANS = 100, MOST_VALUES = 1000 };

static char *place_of(const char *name) {
    g_autofree char *quoted = value_quote(name);
    return g_strconcat(quoted, " in \"derived\"", nullptr);
}

bool derived_check(const json_t *value, const char *what, GError **error) {
    if (!value_check_entries(value, what, MOST_FORMULAS, error)) {
        return false;
    }
    const char *name = nullptr;
    json_t *text = nullptr;
    json_object_foreach((json_t *)value, name, text) {
        g_autofree char *place = place_of(name);
        if (!json_is_string(text)) {
            return value_refuse(text, place, "a formula such as \"a / b\"", error);
        }
    }
    return true;
}

static bool check_name(const Layout *layout, const char *name, GError **error) {
    for (size_t i = 0; i < layout->output_count; i++) {
        if (name_covers_output(name, &layout->outputs[i])) {
            return error_set(error, ERROR_BAD_INPUT, "an output already has that name");
        }
    }
    return true;
}

static bool is_quick(Evaluator *evaluator, const Layout *layout, const Formula *formula) {
    g_autofree double *means = g_new(double, layout->output_count);
    g_autofree double *values = g_new(double, formula->value_count);
    for (size_t i = 0; i < layout->output_count; i++) {
        means[i] = 1;
    }
    return evaluator_run(evaluator, means, values);
}

static bool check_size(const Layout *layout, const Formula *formula, GError **error) {
    g_autoptr(Evaluator) evaluator = evaluator_new(layout, formula);
    size_t means = 0;
    evaluator_inputs(evaluator, &means);
    if (means > MOST_MEANS) {
        return error_set(error, ERROR_BAD_INPUT,
                         "a formula may use up to %d means, and this one uses %zu", MOST_MEANS,
                         means);
    }
    if (!is_quick(evaluator, layout, formula)) {
        return error_set(error, ERROR_BAD_INPUT, "a formula may take up to a million operations");
    }
    return formula->value_count <= MOST_VALUES ||
           error_set(error, ERROR_BAD_INPUT, "a formula may give up to %d values", MOST_VALUES);
}

bool derived_compile(Layout *layout, const Job *job, Model *model, GError **error) {
    json_t *wanted = json_object_get(job->as_written, "derived");
    g_autofree Definition *definitions = g_new(Definition, json_object_size(wanted));
    layout->formulas = g_new0(Formula, json_object_size(wanted));
    const char *name = nullptr;
    json_t *text = nullptr;
    json_object_foreach(wanted, name, text) {
        Formula *formula = &layout->formulas[layout->formula_count];
        definitions[layout->formula_count++] = (Definition){name, json_string_value(text)};
        if (!check_name(layout, name, error) ||
            !model_formula(model, definitions, layout->formula_count, formula, error) ||
            !check_size(layout, formula, error)) {
            g_autofree char *place = place_of(name);
            g_prefix_error(error, "%s: ", place);
            return false;
        }
    }
    return true;
}

static void evaluate_formula(void *evaluator, const double *means, double *values) {
    evaluator_run(evaluator, means, values);
}

void derived_add_tangents(GArray *tangents, Reading reading) {
    for (uint32_t i = 0; i < reading.layout->formula_count; i++) {
        const Formula *formula = &reading.layout->formulas[i];
        g_autoptr(Evaluator) evaluator = evaluator_new(reading.layout, formula);
        MeanFunction function = {evaluate_formula, evaluator, .values = formula->values,
                                 .value_count = formula->value_count};
        function.inputs = evaluator_inputs(evaluator, &function.input_count);
        tangents_add_function(tangents, reading, &function);
    }
}
