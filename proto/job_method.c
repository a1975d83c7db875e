#include "proto/job_method.h"

#define MOST_ADAPTED_POINTS 100

const char *job_clash_with_method(const Job *job) {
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
