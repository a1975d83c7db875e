#include "proto/stopping.h"

#include <math.h>

#include "proto/derived.h"
#include "tally/distribution.h"
#include "tally/sensitivity.h"

typedef struct {
    const Job *job;
    double enough; /* a shortfall past which the rest need not be looked at */
    double worst;
    uint64_t degrees; /* `critical` is for these, and is kept because it is slow to find */
    double critical;
    double normal_critical;
} Judge;

static void weigh(Judge *judge, const Estimate *estimate, double value, double reach) {
    double allowed = tolerance_allowed(&judge->job->tolerance, value, estimate->sd);
    double ratio = reach == 0 ? 0 : reach / allowed;
    judge->worst = isnan(ratio) ? INFINITY : MAX(judge->worst, ratio);
}

static double reach_of(Judge *judge, const Output *output, const Estimate *estimate) {
    if (estimate->degrees != judge->degrees) {
        judge->degrees = estimate->degrees;
        judge->critical = interval_critical_value(judge->job->confidence, estimate->degrees);
    }
    return estimate_reach(estimate, output, judge->critical);
}

static bool is_trusted(const Estimate *estimate) {
    return estimate->doubt == DOUBT_NONE && !estimate->unsettled && estimate->moved >= ENOUGH_MOVED;
}

static void weigh_moments(Judge *judge, const Output *output, const Estimate *estimate) {
    if (!is_trusted(estimate)) {
        judge->worst = INFINITY;
        return;
    }
    if (judge->job->tolerance.judges[FIGURE_MEAN]) {
        weigh(judge, estimate, estimate->mean, reach_of(judge, output, estimate));
    }
    if (judge->job->tolerance.judges[FIGURE_SD]) {
        weigh(judge, estimate, estimate->sd, judge->normal_critical * estimate_sd_error(estimate));
    }
}

static void weigh_level(Judge *judge, const Estimate *estimate, const Distribution *distribution,
                        double level) {
    bool has_weights = estimate->effective > 0; /* then a thin tail has no interval */
    if (!has_weights && MIN(level, 1 - level) * (double)estimate->count < ENOUGH_MOVED) {
        judge->worst = INFINITY;
        return;
    }
    Interval interval = distribution_quantile_interval(distribution, level, judge->normal_critical);
    weigh(judge, estimate, distribution_quantile(distribution, level),
          interval.high / 2 - interval.low / 2);
}

/* A shortest interval that starts at the very edge of the samples has nothing beyond it there, so
   each of its limits is judged no further out than has enough samples beyond. */
static void weigh_coverage(Judge *judge, const Estimate *estimate,
                           const Distribution *distribution) {
    double coverage = judge->job->summaries.coverage;
    weigh_level(judge, estimate, distribution, (1 - coverage) / 2);
    weigh_level(judge, estimate, distribution, (1 + coverage) / 2);

    double start = 0;
    distribution_shortest(distribution, coverage, &start);
    double margin = (ENOUGH_MOVED + 1) / (double)estimate->count;
    weigh_level(judge, estimate, distribution, MAX(start, margin));
    weigh_level(judge, estimate, distribution, MIN(start + coverage, 1 - margin));
}

static void weigh_levels(Judge *judge, Reading reading, const Output *output,
                         const Estimate *estimate) {
    const Summaries *summaries = &judge->job->summaries;
    const bool *judges = judge->job->tolerance.judges;
    size_t levels = judges[FIGURE_QUANTILES] ? summaries->level_count : 0;
    bool coverage = judges[FIGURE_COVERAGE] && summaries->coverage > 0;
    if (levels == 0 && !coverage) {
        return;
    }
    g_autoptr(Distribution) distribution = distribution_read(reading, output, estimate);
    if (!distribution || estimate->moved < ENOUGH_MOVED) {
        judge->worst = INFINITY;
        return;
    }
    for (size_t i = 0; i < levels; i++) {
        weigh_level(judge, estimate, distribution, summaries->levels[i].value);
    }
    if (coverage) {
        weigh_coverage(judge, estimate, distribution);
    }
}

/* An index is a share, so `relative` is taken of 1, and `digits` are decimal places. */
static void weigh_indices(Judge *judge, Reading reading, const Output *output,
                          const Estimate *moments) {
    uint32_t place = (uint32_t)(output - reading.layout->outputs);
    if (moments->unsettled || sensitivity_is_in_doubt(reading, place)) {
        judge->worst = INFINITY;
        return;
    }
    for (uint32_t factor = 0; factor < reading.layout->factor_count; factor++) {
        for (IndexKind kind = 0; kind < INDEX_KINDS; kind++) {
            Estimate index = sensitivity_index(reading, place, moments, factor, kind);
            weigh(judge, &(Estimate){.sd = 0.5}, 1, reach_of(judge, output, &index));
        }
    }
}

static void weigh_output(Judge *judge, Reading reading, const Output *output) {
    const bool *judges = judge->job->tolerance.judges;
    Estimate estimate = estimate_output(reading, output);
    if (!output->random) {
        judge->worst = estimate.count > 0 ? judge->worst : INFINITY;
        return;
    }
    if (judges[FIGURE_MEAN] || judges[FIGURE_SD]) {
        weigh_moments(judge, output, &estimate);
    }
    if (judges[FIGURE_SENSITIVITY]) {
        weigh_indices(judge, reading, output, &estimate);
    }
    if (judge->worst <= judge->enough) {
        weigh_levels(judge, reading, output, &estimate);
    }
}

/* A derived value has no sd, so `digits` are its own significant digits. */
static void weigh_derived(Judge *judge, Reading reading) {
    g_autoptr(GArray) tangents = tangents_new();
    derived_add_tangents(tangents, reading);
    for (guint i = 0; i < tangents->len; i++) {
        const Tangent *tangent = &g_array_index(tangents, Tangent, i);
        const Estimate *estimate = &tangent->estimate;
        if (tolerance_covers(&judge->job->tolerance, tangent->output)) {
            double reach = is_trusted(estimate) ? reach_of(judge, tangent->output, estimate) : NAN;
            weigh(judge, &(Estimate){.sd = fabs(estimate->mean)}, estimate->mean, reach);
        }
    }
}

static double shortfall(const Job *job, const Plan *plan, const Tally *tally, double enough) {
    Judge judge = {
        .job = job,
        .enough = enough,
        .normal_critical = interval_critical_value(job->confidence, UINT64_MAX),
    };
    for (size_t point = 0; point < plan_points(plan); point++) {
        Reading reading = {plan_layout(plan, point), tally};
        for (size_t i = 0; i < reading.layout->output_count && judge.worst <= enough; i++) {
            if (tolerance_covers(&job->tolerance, &reading.layout->outputs[i])) {
                weigh_output(&judge, reading, &reading.layout->outputs[i]);
            }
        }
        if (job->tolerance.judges[FIGURE_MEAN] && judge.worst <= enough) {
            weigh_derived(&judge, reading);
        }
    }
    return judge.worst;
}

double stopping_shortfall(const Job *job, const Plan *plan, const Tally *tally) {
    return shortfall(job, plan, tally, G_MAXDOUBLE);
}

bool stopping_is_due(const Job *job, const Plan *plan, const Tally *prefix) {
    return tolerance_is_given(&job->tolerance) && shortfall(job, plan, prefix, 1) <= 1;
}
