#include "tally/regression.h"

#include <math.h>
#include <string.h>

#include "base/cholesky.h"

enum { MOST_SIZE = MOST_CONTROLS + 1, DEGREES_PER_CONTROL = 4 };

/* A control is contradicted if its known mean lies outside an interval of this level. */
#define SURE_LEVEL 0.999999

/* The controls that are of use, and last the output. */
typedef struct {
    Blend blends[MOST_SIZE];
    double errors[MOST_SIZE];
    double strays[MOST_SIZE];             /* from the known mean */
    double factor[MOST_SIZE * MOST_SIZE]; /* of the correlations */
    size_t size;
} Problem;

typedef struct {
    double coefficients[MOST_SIZE];
    double strays[MOST_SIZE]; /* of the controls' uncorrelated combinations, in standard errors */
    uint32_t used;            /* the controls that others do not already account for */
    double leverage;          /* the sum of the strays' squares */
} Fit;

static void problem_clear(Problem *problem) {
    for (size_t i = 0; i < MOST_SIZE; i++) {
        blend_clear(&problem->blends[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Problem, problem_clear)

/* A fit to a few unusual samples would only follow their noise. */
static bool can_be_fitted(const Estimate *estimate) {
    return estimate->standard_error > 0 && estimate->doubt == DOUBT_NONE;
}

static bool add_variable(Problem *problem, Reading reading, const Output *output,
                         const Estimate *estimate) {
    Blend *blend = &problem->blends[problem->size];
    blend_clear(blend);
    blend_add(blend, reading, output, estimate, 1);
    problem->errors[problem->size] = blend_seen_spread(blend).standard_error;
    bool varies = problem->errors[problem->size] > 0;
    problem->size += varies;
    return varies;
}

static bool contradicts(const Estimate *estimate, const Output *output, double known) {
    double critical = interval_critical_value(SURE_LEVEL, estimate->degrees);
    return fabs(estimate->mean - known) > estimate_reach(estimate, output, critical);
}

/* Returns whether any was left out because the samples contradict it. */
static bool add_controls(Problem *problem, Reading reading, const Output *output) {
    bool contradicted = false;
    for (uint32_t i = 0; i < output->control_count; i++) {
        Control control = output->controls[i];
        const Output *other = &reading.layout->outputs[control.output];
        Estimate estimate = estimate_uncontrolled(reading, other);
        if (!can_be_fitted(&estimate)) {
            continue;
        }
        if (contradicts(&estimate, other, control.mean)) {
            contradicted = true;
            continue;
        }
        problem->strays[problem->size] = estimate.mean - control.mean;
        add_variable(problem, reading, other, &estimate);
    }
    return contradicted;
}

/* From a value for each control to one for each of their uncorrelated combinations. */
static void decorrelate(const Problem *problem, double *values) {
    for (size_t i = 0; i + 1 < problem->size; i++) {
        const double *row = problem->factor + i * problem->size;
        double left = values[i] / problem->errors[i];
        for (size_t j = 0; j < i; j++) {
            left -= row[j] * values[j];
        }
        values[i] = row[i] > 0 ? left / row[i] : 0;
    }
}

/* The factor's last row is the output in terms of those combinations. */
static Fit solve(const Problem *problem) {
    size_t size = problem->size;
    size_t last = size - 1;
    Fit fit = {};
    memcpy(fit.strays, problem->strays, sizeof fit.strays);
    decorrelate(problem, fit.strays);
    for (size_t i = 0; i < last; i++) {
        fit.coefficients[i] = problem->factor[last * size + i];
        fit.leverage += fit.strays[i] * fit.strays[i];
        fit.used += problem->factor[i * size + i] > 0;
    }
    cholesky_back_substitute(problem->factor, size, fit.coefficients);
    for (size_t i = 0; i < last; i++) {
        fit.coefficients[i] *= problem->errors[last] / problem->errors[i];
    }
    return fit;
}

/* A replicate with a point far out in a tail draws the fit to itself, and so hides its own
   residual. This is the error by the jackknife, which predicts each replicate from the others. */
static double jackknife_error(const Problem *problem, const Fit *fit, const Blend *blend,
                              uint32_t replicates) {
    g_autoptr(GPtrArray) controls = g_ptr_array_new_with_free_func(g_free);
    for (size_t k = 0; k + 1 < problem->size; k++) {
        g_ptr_array_add(controls, blend_residuals(&problem->blends[k], replicates));
    }
    g_autofree double *residuals = blend_residuals(blend, replicates);
    double bessel = replicates / (replicates - 1.0);
    for (uint32_t i = 0; i < replicates; i++) {
        double place[MOST_SIZE] = {};
        for (guint k = 0; k < controls->len; k++) {
            place[k] = ((const double *)controls->pdata[k])[i];
        }
        decorrelate(problem, place);
        double weight = 1;
        double freedom = 1 / bessel;
        for (guint k = 0; k < controls->len; k++) {
            weight -= bessel * place[k] * fit->strays[k];
            freedom -= bessel * place[k] * place[k];
        }
        residuals[i] *= weight / MAX(freedom, 1.0 / replicates);
    }
    return norm_of(residuals, replicates) / sqrt(bessel);
}

/* The error is that of a regression's prediction at the known means. */
static void correct(Estimate *estimate, const Layout *layout, const Problem *problem,
                    Blend *blend) {
    Fit fit = solve(problem);
    for (size_t i = 0; i + 1 < problem->size; i++) {
        estimate->mean -= fit.coefficients[i] * problem->strays[i];
        blend_add_blend(blend, &problem->blends[i], -fit.coefficients[i]);
    }
    Spread spread = blend_spread(blend);
    double degrees = (double)spread.degrees;
    spread.degrees -= MIN(fit.used, spread.degrees);
    spread.standard_error *= sqrt((degrees + fit.leverage) / (double)spread.degrees);
    if (layout->design == DESIGN_REPLICATED) {
        double error = jackknife_error(problem, &fit, blend, layout->replicates);
        spread.standard_error = MAX(error, spread.standard_error);
    }
    estimate_take_spread(estimate, spread);
}

void regression_apply(Estimate *estimate, Reading reading, const Output *output, Blend *blend) {
    if (!(estimate->standard_error > 0)) {
        return;
    }
    blend_add(blend, reading, output, estimate, 1);
    if (output->control_count == 0) {
        return;
    }
    g_auto(Problem) problem = {};
    estimate->contradicted = add_controls(&problem, reading, output);
    estimate->plain_error = estimate->plain_error ?: estimate->standard_error;
    bool is_due = problem.size > 0 && estimate->degrees >= DEGREES_PER_CONTROL * problem.size;
    if (is_due && can_be_fitted(estimate) && add_variable(&problem, reading, output, estimate) &&
        blend_factor(problem.blends, problem.size, problem.factor)) {
        correct(estimate, reading.layout, &problem, blend);
    }
}
