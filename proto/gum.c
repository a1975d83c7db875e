#include "proto/gum.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "model/linear_model.h"
#include "proto/fields.h"
#include "tally/interval.h"

enum { DEFAULT_DIGITS = 2, MOST_DIGITS = 6, MOST_BUDGET_ROWS = 20000 };

/* Beyond this, Student's distribution is the normal one to nine digits. */
#define MANY_DEGREES 1e10

bool gum_read(uint32_t *digits, const json_t *value, const char *what, GError **error) {
    *digits = json_is_false(value) ? 0 : DEFAULT_DIGITS;
    if (json_is_object(value)) {
        const Field fields[] = {{"digits", .count = digits, .most = MOST_DIGITS}, {}};
        return fields_read(value, what, fields, error);
    }
    return json_is_boolean(value) ||
           value_refuse(value, what, "true, false or an object such as {\"digits\": 1}", error);
}

/* The law of propagation for one output. The sums are in units of the largest contribution, so
   that no square overflows or vanishes. */
typedef struct {
    const LinearInput *inputs;
    size_t count;
    size_t output;
    double unit;
    double squares;
    double products; /* of correlated pairs */
    double doubt;    /* the denominator of Welch and Satterthwaite's formula */
} Propagation;

static double contribution(const Propagation *p, size_t i) {
    const LinearInput *input = &p->inputs[i];
    return input->uncertainty == 0 ? 0 : input->slopes[p->output] * input->uncertainty + 0.0;
}

static Propagation propagate(const LinearModel *model, size_t output) {
    Propagation p = {&g_array_index(model->inputs, LinearInput, 0), model->inputs->len,
                     .output = output};
    for (size_t i = 0; i < p.count; i++) {
        p.unit = fmax(p.unit, fabs(contribution(&p, i)));
    }
    p.unit = p.unit > 0 ? p.unit : 1;
    for (size_t i = 0; i < p.count; i++) {
        double part = contribution(&p, i) / p.unit;
        p.squares += part * part;
        p.doubt += part * part * part * part / p.inputs[i].degrees;
        for (size_t k = 0; k < i; k++) {
            p.products += 2 * p.inputs[i].correlations[k] * part * (contribution(&p, k) / p.unit);
        }
    }
    return p;
}

static json_t *rows_json(const Propagation *p, double variance) {
    json_t *rows = json_array();
    for (size_t i = 0; i < p->count; i++) {
        const LinearInput *input = &p->inputs[i];
        double part = contribution(p, i) / p->unit;
        json_t *row = json_pack("{ss}", "name", input->name);
        json_object_set_new(row, "estimate", value_of_number(input->estimate));
        json_object_set_new(row, "uncertainty", value_of_number(input->uncertainty));
        json_object_set_new(row, "degrees_of_freedom", value_of_number(input->degrees));
        json_object_set_new(row, "sensitivity", value_of_number(input->slopes[p->output] + 0.0));
        json_object_set_new(row, "contribution", value_of_number(contribution(p, i)));
        json_object_set_new(row, "share", value_of_number(part * part / variance));
        json_array_append_new(rows, row);
    }
    return rows;
}

/* JCGM 100, G.4.1: the degrees of freedom are rounded down, though not by a rounding error. */
static double coverage_factor(double coverage, double degrees) {
    double tail = (1 - coverage) / 2;
    return degrees < MANY_DEGREES ? gsl_cdf_tdist_Qinv(tail, fmax(floor(degrees + 1e-9), 1))
                                  : gsl_cdf_ugaussian_Qinv(tail);
}

static json_t *budget_json(const LinearModel *model, size_t output, double coverage) {
    Propagation p = propagate(model, output);
    double variance = MAX(0, p.squares + p.products);
    double estimate = model->values[output];
    double uncertainty = p.unit * sqrt(variance);
    double degrees = p.doubt > 0 ? variance * variance / p.doubt : INFINITY;
    double factor = coverage_factor(coverage, degrees);
    Interval interval = {estimate - factor * uncertainty, estimate + factor * uncertainty};
    json_t *budget = json_object();
    json_object_set_new(budget, "estimate", value_of_number(estimate));
    json_object_set_new(budget, "uncertainty", value_of_number(uncertainty));
    json_object_set_new(budget, "degrees_of_freedom", value_of_number(degrees));
    json_object_set_new(budget, "coverage_factor", value_of_number(factor));
    json_object_set_new(budget, "interval",
                        json_pack("[ff]", interval.low, interval.high) ?: json_null());
    json_object_set_new(budget, "inputs", rows_json(&p, variance));
    json_object_set_new(budget, "correlation_share", value_of_number(p.products / variance + 0.0));
    return budget;
}

static json_t *refuse(Diagnostic *diagnostic) {
    g_autofree char *cause = diagnostic->message;
    diagnostic->message =
        g_strconcat("for \"gum\", with each input at its best estimate: ", cause, nullptr);
    return nullptr;
}

/* Some seconds' worth, for all points. The coordinator does this, and nothing can cancel it. */
static constexpr int64_t BUDGET_INSTRUCTIONS = INT64_C(1) << 31;

json_t *gum_budgets(const Job *job, size_t point, const Model *model, Diagnostic *diagnostic) {
    g_autoptr(GArray) params = sweep_params(&job->sweep, point, job->params, job->param_count);
    ModelSpec spec = {job->source, &g_array_index(params, Param, 0), params->len,
                      .loop_limit = job->loop_limit};
    g_autoptr(LinearModel) linear = linear_model_new(
        spec, BUDGET_INSTRUCTIONS / (int64_t)sweep_points(&job->sweep), diagnostic);
    if (!linear) {
        return refuse(diagnostic);
    }
    size_t count = 0;
    const Output *outputs = model_outputs(model, &count);
    if (count * linear->inputs->len * sweep_points(&job->sweep) > MOST_BUDGET_ROWS) {
        diagnostic->message = g_strdup_printf(
            "the budgets of \"gum\" would have more than the limit of %d rows", MOST_BUDGET_ROWS);
        diagnostic->excerpt = g_strdup("");
        return nullptr;
    }
    json_t *budgets = json_object();
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(budgets, outputs[i].name,
                            budget_json(linear, i, job->summaries.coverage));
    }
    return budgets;
}

static double end_of(const json_t *pair, size_t end) {
    const json_t *number = json_array_get(pair, end);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

/* Each is worse than the one before. */
typedef enum { VALIDATED, UNDECIDED, REJECTED } Verdict;

/* The simulation knows its own limit only to within an interval, and all of that must agree. */
static Verdict judge_limit(double linear, Interval simulated, double tolerance) {
    if (isnan(linear) || linear < simulated.low - tolerance ||
        linear > simulated.high + tolerance) {
        return REJECTED;
    }
    bool agrees = simulated.high - linear <= tolerance && linear - simulated.low <= tolerance;
    return agrees ? VALIDATED : UNDECIDED;
}

static void add_verdict(json_t *gum, const Job *job, const json_t *fields) {
    static const char *const words[] = {"validated", "undecided", "rejected"};
    double uncertainty = json_number_value(json_object_get(gum, "uncertainty"));
    double sd = json_number_value(json_object_get(fields, "sd"));
    Tolerance digits = {.digits = job->summaries.gum_digits};
    double tolerance = tolerance_allowed(&digits, 0, uncertainty > 0 ? uncertainty : sd);
    Verdict verdict = VALIDATED;
    json_t *differences = json_array();
    for (size_t end = 0; end < 2; end++) {
        double linear = end_of(json_object_get(gum, "interval"), end);
        double limit = end_of(json_object_get(fields, "symmetric"), end);
        const json_t *around = json_array_get(json_object_get(fields, "symmetric_intervals"), end);
        Interval simulated = job->sampler == SAMPLER_GRID
                                 ? (Interval){limit, limit}
                                 : (Interval){end_of(around, 0), end_of(around, 1)};
        verdict = MAX(verdict, judge_limit(linear, simulated, tolerance));
        json_array_append_new(differences, value_of_number(fabs(linear - limit)));
    }
    json_object_set_new(gum, "digits", json_integer(digits.digits));
    json_object_set_new(gum, "tolerance", value_of_number(tolerance));
    json_object_set_new(gum, "differences", differences);
    json_object_set_new(gum, "verdict", json_string(words[verdict]));
}

void gum_add_verdicts(json_t *point, const Job *job, const json_t *budgets) {
    const char *name = nullptr;
    json_t *fields = nullptr;
    json_object_foreach(json_object_get(point, "outputs"), name, fields) {
        json_t *gum = json_deep_copy(json_object_get(budgets, name));
        if (gum) {
            add_verdict(gum, job, fields);
            json_object_set_new(fields, "gum", gum);
        }
    }
}
