#include "proto/figures.h"

#include <math.h>

#include "proto/derived.h"
#include "proto/histogram.h"
#include "proto/indices.h"
#include "tally/influence.h"

/* A mean within this many standard errors of zero may be zero. */
enum { NEAR_ZERO_ERRORS = 4 };

/* One output, as its fields are being written. */
typedef struct {
    const Job *job;
    Reading reading;
    double critical;
    const Output *output;
    const Estimate *estimate;
    json_t *fields;
    bool thin_tail;
    bool near_zero; /* of a figure that the tolerance judges */
} Writer;

static json_t *interval_json(Interval interval) {
    bool known = isfinite(interval.low) && isfinite(interval.high);
    return known ? json_pack("[ff]", interval.low, interval.high) : json_null();
}

static void add_number(Writer *writer, const char *key, double number) {
    json_object_set_new(writer->fields, key, value_of_number(number));
}

void figures_add_estimate(json_t *fields, const Estimate *estimate, const Output *output,
                          double confidence) {
    json_object_set_new(fields, "mean", value_of_number(estimate->mean));
    json_object_set_new(fields, "stderr", value_of_number(estimate->standard_error));
    json_object_set_new(fields, "interval",
                        interval_json(estimate_interval(estimate, output, confidence)));
}

static void add_reference(Writer *writer) {
    const Reference *reference = job_reference(writer->job, writer->output->name);
    if (reference) {
        add_number(writer, "reference", reference->value);
        add_number(writer, "true_error", writer->estimate->mean - reference->value);
    }
}

static void add_moments(Writer *writer) {
    const Estimate *estimate = writer->estimate;
    figures_add_estimate(writer->fields, estimate, writer->output, writer->job->confidence);
    add_number(writer, "sd", estimate->sd);
    add_number(writer, "min", estimate->min);
    add_number(writer, "max", estimate->max);
    if (writer->output->condition > 0) {
        json_object_set_new(writer->fields, "count", value_of_count(estimate->count));
    }
    if (writer->output->yes_value != 0) {
        json_object_set_new(writer->fields, "hits", value_of_count(estimate->hits));
    }
    if (estimate->plain_error > 0) {
        double gain = estimate->plain_error / estimate->standard_error;
        add_number(writer, "variance_reduction", gain * gain);
    }
    add_reference(writer);
    writer->near_zero |= writer->job->tolerance.judges[FIGURE_MEAN] && estimate->min < 0 &&
                         estimate->max > 0 &&
                         fabs(estimate->mean) < NEAR_ZERO_ERRORS * estimate->standard_error;
}

static void add_weighting(Writer *writer) {
    const double *point = writer->output->failure_point;
    if (is_weighted(writer->reading.layout) && writer->output->random) {
        json_object_set_new(writer->fields, "effective_samples",
                            value_of_count((uint64_t)writer->estimate->effective));
    }
    if (point) {
        json_t *inputs = json_object();
        for (char **name = writer->reading.layout->weighting.inputs; *name; name++) {
            json_object_set_new(inputs, *name, value_of_number(*point++));
        }
        json_object_set_new(writer->fields, "failure_point", inputs);
    }
}

static Interval level_interval(Writer *writer, const Distribution *distribution, double level,
                               Figure figure) {
    if (writer->reading.layout->design == DESIGN_GRID) {
        return (Interval){NAN, NAN};
    }
    Interval interval = distribution_quantile_interval(distribution, level, writer->critical);
    double middle = interval.low / 2 + interval.high / 2;
    writer->thin_tail |= isnan(middle);
    writer->near_zero |=
        writer->job->tolerance.judges[figure] && fabs(middle) < interval.high - interval.low;
    return interval;
}

static Sampled sampled_of(const Writer *writer, const Distribution *distribution) {
    return (Sampled){writer->reading.layout, writer->output, writer->estimate, distribution};
}

static void add_quantiles(Writer *writer, const Distribution *distribution) {
    const Summaries *summaries = &writer->job->summaries;
    json_t *quantiles = json_object();
    json_t *intervals = json_object();
    json_t *tail_means = json_object();
    json_t *tail_intervals = json_object();
    for (size_t i = 0; i < summaries->level_count; i++) {
        Level level = summaries->levels[i];
        Interval interval = level_interval(writer, distribution, level.value, FIGURE_QUANTILES);
        json_object_set_new(quantiles, level.text,
                            value_of_number(distribution_quantile(distribution, level.value)));
        json_object_set_new(intervals, level.text, interval_json(interval));
        json_object_set_new(tail_means, level.text,
                            value_of_number(distribution_tail_mean(distribution, level.value)));
        Interval of_tail = influence_tail_interval(sampled_of(writer, distribution), level.value,
                                                   writer->job->confidence);
        json_object_set_new(tail_intervals, level.text, interval_json(of_tail));
    }
    json_object_set_new(writer->fields, "quantiles", quantiles);
    json_object_set_new(writer->fields, "quantile_intervals", intervals);
    json_object_set_new(writer->fields, "tail_means", tail_means);
    json_object_set_new(writer->fields, "tail_mean_intervals", tail_intervals);
}

static void add_coverage(Writer *writer, const Distribution *distribution) {
    double coverage = writer->job->summaries.coverage;
    double lower = (1 - coverage) / 2;
    double upper = (1 + coverage) / 2;
    double start = 0;
    Interval symmetric = {distribution_quantile(distribution, lower),
                          distribution_quantile(distribution, upper)};
    Interval shortest = distribution_shortest(distribution, coverage, &start);
    json_t *limits = json_pack(
        "[oo]", interval_json(level_interval(writer, distribution, lower, FIGURE_COVERAGE)),
        interval_json(level_interval(writer, distribution, upper, FIGURE_COVERAGE)));
    json_object_set_new(writer->fields, "symmetric", interval_json(symmetric));
    json_object_set_new(writer->fields, "symmetric_intervals", limits);
    json_object_set_new(writer->fields, "shortest", interval_json(shortest));
}

static void add_distribution(Writer *writer) {
    const Summaries *summaries = &writer->job->summaries;
    const Output *output = writer->output;
    g_autoptr(Distribution) distribution =
        summaries_need_bins(summaries)
            ? distribution_read(writer->reading, output, writer->estimate)
            : nullptr;
    if (distribution) {
        Interval of_sd =
            influence_sd_interval(sampled_of(writer, distribution), writer->job->confidence);
        json_object_set_new(writer->fields, "sd_interval", interval_json(of_sd));
    }
    if (distribution && summaries->level_count > 0) {
        add_quantiles(writer, distribution);
    }
    if (distribution && summaries->coverage > 0) {
        add_coverage(writer, distribution);
    }
    if (output->edge_count > 0) {
        json_object_set_new(writer->fields, "histogram", histogram_chosen(writer->reading, output));
    } else if (distribution) {
        json_object_set_new(writer->fields, "histogram",
                            histogram_automatic(distribution, output, writer->estimate));
    }
    histogram_add_errors(json_object_get(writer->fields, "histogram"), writer->reading.layout,
                         output, writer->estimate);
}

static void add_warnings(const Writer *writer, size_t point, Warnings *warnings) {
    const Tolerance *tolerance = &writer->job->tolerance;
    bool only_relative = tolerance->absolute == 0 && tolerance->digits == 0 &&
                         tolerance_covers(tolerance, writer->output);
    warnings_add(warnings, (int)writer->estimate->doubt, writer->output, point);
    if (writer->estimate->contradicted) {
        warnings_add(warnings, CAUSE_CONTRADICTED, writer->output, point);
    }
    if (writer->thin_tail) {
        warnings_add(warnings, CAUSE_THIN_TAIL, writer->output, point);
    }
    if (writer->near_zero && only_relative && writer->estimate->doubt == DOUBT_NONE) {
        warnings_add(warnings, CAUSE_NEAR_ZERO, writer->output, point);
    }
}

static void add_indices(const Writer *writer, size_t point, Warnings *warnings) {
    const Layout *layout = writer->reading.layout;
    uint32_t output = (uint32_t)(writer->output - layout->outputs);
    if (layout->factor_count == 0 || !writer->output->random) {
        return;
    }
    indices_add_fields(writer->fields, writer->reading, output, writer->estimate,
                       writer->job->confidence);
    if (layout->design != DESIGN_GRID && sensitivity_is_in_doubt(writer->reading, output)) {
        warnings_add(warnings, CAUSE_FEW_CARRIERS, writer->output, point);
    }
}

static json_t *derived_json(const Job *job, Reading reading, size_t point, Warnings *warnings) {
    g_autoptr(GArray) tangents = tangents_new();
    derived_add_tangents(tangents, reading);
    json_t *values = json_object();
    for (guint i = 0; i < tangents->len; i++) {
        const Tangent *tangent = &g_array_index(tangents, Tangent, i);
        const Estimate *estimate = &tangent->estimate;
        Writer writer = {
            .job = job,
            .output = tangent->output,
            .estimate = estimate,
            .fields = json_object(),
            .near_zero = job->tolerance.judges[FIGURE_MEAN] &&
                         fabs(estimate->mean) < NEAR_ZERO_ERRORS * estimate->standard_error,
        };
        figures_add_estimate(writer.fields, estimate, writer.output, job->confidence);
        add_reference(&writer);
        add_warnings(&writer, point, warnings);
        json_object_set_new(values, writer.output->name, writer.fields);
    }
    return values;
}

static void add_covariance(json_t *object, Reading reading, const Estimate *estimates) {
    const Output *outputs = reading.layout->outputs;
    json_t *covariances = json_object();
    json_t *correlations = json_object();
    for (uint32_t i = 0; i < reading.layout->output_count; i++) {
        json_t *covariance_row = json_object();
        json_t *correlation_row = json_object();
        for (uint32_t j = 0; j < reading.layout->output_count; j++) {
            double correlation = i == j ? 1 : estimate_correlation(reading, estimates, i, j);
            double covariance = correlation * (estimates[i].sd * estimates[j].sd);
            bool both_vary = estimates[i].sd > 0 && estimates[j].sd > 0;
            json_object_set_new(covariance_row, outputs[j].name, value_of_number(covariance));
            json_object_set_new(correlation_row, outputs[j].name,
                                value_of_number(both_vary ? correlation : NAN));
        }
        json_object_set_new(covariances, outputs[i].name, covariance_row);
        json_object_set_new(correlations, outputs[i].name, correlation_row);
    }
    json_object_set_new(object, "covariance", covariances);
    json_object_set_new(object, "correlation", correlations);
}

static json_t *image_json(const Layout *layout) {
    const Image *image = &layout->image;
    return json_pack("{ss ss ss si si so so}", "value", layout->outputs[image->output].name, "x",
                     image->x.input, "y", image->y.input, "width", (int)image->x.pixels, "height",
                     (int)image->y.pixels, "x_range",
                     interval_json((Interval){image->x.low, image->x.high}), "y_range",
                     interval_json((Interval){image->y.low, image->y.high}));
}

void figures_add(json_t *object, const Job *job, Reading reading, size_t point,
                 Warnings *warnings) {
    const Layout *layout = reading.layout;
    bool binned = summaries_need_bins(&job->summaries);
    double critical = binned ? interval_critical_value(job->confidence, UINT64_MAX) : 0;
    g_autofree Estimate *estimates = g_new(Estimate, layout->output_count);
    json_t *outputs = json_object();
    for (size_t i = 0; i < layout->output_count; i++) {
        estimates[i] = estimate_output(reading, &layout->outputs[i]);
        Writer writer = {
            .job = job,
            .reading = reading,
            .critical = critical,
            .output = &layout->outputs[i],
            .estimate = &estimates[i],
            .fields = json_object(),
        };
        add_moments(&writer);
        add_weighting(&writer);
        add_distribution(&writer);
        add_indices(&writer, point, warnings);
        add_warnings(&writer, point, warnings);
        json_object_set_new(outputs, writer.output->name, writer.fields);
    }
    json_object_set_new(object, "outputs", outputs);
    if (layout->formula_count > 0) {
        json_object_set_new(object, "derived", derived_json(job, reading, point, warnings));
    }
    if (layout->has_products) {
        add_covariance(object, reading, estimates);
    }
    if (is_weighted(layout)) {
        json_object_set_new(object, "adaptation",
                            json_pack("{si so}", "rounds", (int)layout->weighting.rounds, "samples",
                                      value_of_count(layout->weighting.trials)));
    }
    if (layout->image.x.pixels > 0) {
        json_object_set_new(object, "image", image_json(layout));
    }
}
