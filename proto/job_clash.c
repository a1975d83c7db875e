#include "proto/job_clash.h"

#define MOST_ADAPTED_POINTS 100

static const char *clash_with_method(const Job *job) {
    const Summaries *summaries = &job->summaries;
    if (job->method == METHOD_PLAIN) {
        return nullptr;
    }
    if (job->arithmetic == ARITHMETIC_FIXED) {
        return "this \"method\" weights its samples over more orders of magnitude than \"fixed\" "
               "arithmetic holds";
    }
    if (job->method == METHOD_RARE && job->sampler == SAMPLER_GRID) {
        return "\"rare\" draws each sample from one of several densities, which no one grid fits";
    }
    if (summaries->sensitivity) {
        return "\"sensitivity\" swaps inputs between samples of the model's own distribution, and "
               "this \"method\" draws from another; run the study with \"method\": \"plain\"";
    }
    if (summaries->chosen_count > 0 || summaries->image_value) {
        return "a \"histogram\" or an \"image\" counts samples, and this \"method\" does not draw "
               "them as the model would; ask for \"quantiles\", or make each bin a yes/no output";
    }
    if (sweep_points(&job->sweep) > MOST_ADAPTED_POINTS) {
        return "this \"method\" adapts to each point of a \"sweep\" in turn, and takes up "
               "to " G_STRINGIFY(MOST_ADAPTED_POINTS);
    }
    return nullptr;
}

static const char *clash_with_sensitivity(const Job *job) {
    if (!job->summaries.sensitivity) {
        return job->tolerance.narrowed && job->tolerance.judges[FIGURE_SENSITIVITY]
                   ? "the \"tolerance\" is of sensitivity, but the job has no \"sensitivity\""
                   : nullptr;
    }
    if (job->skip_invalid) {
        return "\"sensitivity\" needs independent inputs, and skipping invalid samples ties them "
               "together; truncate the inputs with `lower=` and `upper=` instead";
    }
    if (job->arithmetic == ARITHMETIC_FIXED) {
        return "\"sensitivity\" needs an \"arithmetic\" other than \"fixed\"";
    }
    return nullptr;
}

static const char *clash_with_antithetic(const Job *job) {
    if (!job->antithetic) {
        return nullptr;
    }
    if (job->sampler >= SAMPLER_SOBOL || job->method != METHOD_PLAIN) {
        return "\"antithetic\" mirrors plain random draws, but \"sobol\", \"grid\", \"vegas\" and "
               "\"rare\" choose the points themselves";
    }
    return job->summaries.sensitivity
               ? "\"sensitivity\" needs independent samples, so it takes no \"antithetic\""
               : nullptr;
}

static const char *clash_with_controls(const Job *job) {
    if (json_object_size(json_object_get(job->as_written, "controls")) == 0) {
        return nullptr;
    }
    if (job->sampler == SAMPLER_GRID) {
        return "a grid has no random error for \"controls\" to reduce";
    }
    return job->skip_invalid ? "\"controls\" need every sample, as skipping invalid ones changes "
                               "their known means"
                             : nullptr;
}

const char *job_clash(const Job *job) {
    const Tolerance *tolerance = &job->tolerance;
    if (!job->source) {
        return "the job has no \"model\"";
    }
    if (tolerance->narrowed && tolerance->judges[FIGURE_QUANTILES] && !job->summaries.level_count) {
        return "the \"tolerance\" is of quantiles, but the job has no \"quantiles\"";
    }
    if (tolerance->narrowed && tolerance->judges[FIGURE_COVERAGE] && job->summaries.coverage == 0) {
        return "the \"tolerance\" is of coverage, but the job has no \"coverage\"";
    }
    if (job->grid && job->sampler != SAMPLER_GRID) {
        return "\"grid\" needs \"sampler\": \"grid\"";
    }
    if (json_object_get(job->as_written, "replicates") && job->sampler != SAMPLER_SOBOL) {
        return "\"replicates\" needs \"sampler\": \"sobol\"";
    }
    if (job->fraction_bits && job->arithmetic != ARITHMETIC_FIXED) {
        return "\"fraction_bits\" needs \"arithmetic\": \"fixed\"";
    }
    if (job->sampler == SAMPLER_GRID && (tolerance_is_given(tolerance) || job->seconds > 0)) {
        return "a grid must be finished and has no error bar, so it takes no \"tolerance\" or "
               "\"seconds\"";
    }
    if (job->sampler == SAMPLER_SOBOL && job->replicates == 1 && tolerance_is_given(tolerance)) {
        return "one replicate gives no error bar, so it cannot meet a \"tolerance\"";
    }
    if (job->summaries.image_value && job->sweep.param_count > 0) {
        return "a job may have an \"image\" or a \"sweep\", but not both";
    }
    const char *clash = clash_with_method(job) ?: clash_with_antithetic(job);
    return clash ?: clash_with_controls(job) ?: clash_with_sensitivity(job);
}
