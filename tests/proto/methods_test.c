/* Under `vegas` and `rare`, 95% intervals hold the truth 95% of the time: over 1,000 seeds under
   `make test-long`, and else over a few. Each seed adapts afresh, and one that gives no interval
   counts as a miss. */
#include <gsl/gsl_cdf.h>

#include "cli/trial.h"
#include "proto/result.h"
#include "tests/unit.h"

enum { SHORT_SEEDS = 20, LONG_SEEDS = 1000 };

typedef struct {
    const char *name;
    const char *method;
    const char *model; /* with an output y */
    double truth;
    int samples;
    const char *sampler;
} Case;

typedef struct {
    int seed;
    bool has_interval;
    bool holds;
    double relative_error;
} Trial;

static void run_trial(void *data, void *of_case) {
    Trial *trial = data;
    const Case *c = of_case;
    g_autoptr(json_t) text =
        json_pack("{ss ss ss si si}", "model", c->model, "method", c->method, "sampler",
                  c->sampler ?: "xoshiro", "samples", c->samples ?: 4000, "seed", trial->seed);
    g_autoptr(Job) job = job_from_json(text, nullptr);
    g_autoptr(Device) device = device_open("interpreter", 1, nullptr);
    g_autoptr(Plan) plan = trial_plan(device, job, nullptr);
    if (!plan) {
        return;
    }
    Work work = {.seed = job->seed, .sample_count = job->samples};
    g_autoptr(Tally) tally = trial_run(device, plan, STAGE_MAIN, work, nullptr);
    g_autoptr(json_t) result = result_json(job, plan, tally, &(ResultFacts){.state = JOB_DONE});
    double low = 0;
    double high = 0;
    double error = 0;
    trial->has_interval = json_unpack(result, "{s{s{s[FF] sF}}}", "outputs", "y", "interval", &low,
                                      &high, "stderr", &error) == 0;
    trial->holds = trial->has_interval && low <= c->truth && c->truth <= high;
    trial->relative_error = error / c->truth;
}

static void calibrate(void **state) {
    Case *c = *state;
    int seeds = long_tests() ? LONG_SEEDS : SHORT_SEEDS;
    Trial trials[LONG_SEEDS] = {};
    GThreadPool *pool = g_thread_pool_new(run_trial, c, (int)g_get_num_processors(), true, nullptr);
    for (int i = 0; i < seeds; i++) {
        trials[i].seed = i + 1;
        g_thread_pool_push(pool, &trials[i], nullptr);
    }
    g_thread_pool_free(pool, false, true);
    int given = 0;
    int held = 0;
    double errors = 0;
    for (const Trial *trial = trials; trial < trials + seeds; trial++) {
        given += trial->has_interval;
        held += trial->holds;
        errors += trial->relative_error;
    }
    print_message("%s: %d of %d hold, %d give no interval, mean relative error %.2g\n", c->name,
                  held, seeds, seeds - given, errors / given);
    assert_true(held >= (long_tests() ? 0.92 : 0.8) * seeds);
    assert_true(errors / given < 0.1);
}

static double beyond(double score) {
    return gsl_cdf_ugaussian_Q(score);
}

/* That any of independent events happens. */
static double any_of(int count, const double *chances) {
    double log_of_none = 0;
    for (int i = 0; i < count; i++) {
        log_of_none += log1p(-chances[i]);
    }
    return -expm1(log_of_none);
}

#define TWO_PEAKS                                                                                  \
    "x[4] ~ uniform(0, 1)\n"                                                                       \
    "output y = 1013.2167575422922 / 2 * "                                                         \
    "(exp(-100 * sum((x - 1/3)^2)) + exp(-100 * sum((x - 2/3)^2)))"

int main(int argc, char **argv) {
    Case cases[] = {
        {"one region, 2 inputs, 1e-4", "rare",
         "x[2] ~ normal(0, 1); output y = sum(x) > 3.72 * sqrt(2)", .truth = beyond(3.72)},
        {"one region, 10 inputs, 1e-12", "rare",
         "x[10] ~ normal(0, 1); output y = sum(x) > 7.03 * sqrt(10)", .truth = beyond(7.03)},
        {"one region, 100 inputs, 1e-9", "rare", "x[100] ~ normal(0, 1); output y = sum(x) > 60",
         .truth = beyond(6)},
        {"two regions, 2 inputs, 1e-7", "rare",
         "a ~ normal(78064, 11710); b ~ normal(0.0104, 0.00156); output y = a * b < 146.14",
         .truth = 1.453294655e-7},
        {"two regions, 25 inputs, 1e-12", "rare",
         "x[25] ~ normal(0, 1); output y = abs(sum(x)) > 35.5", .truth = 2 * beyond(7.1)},
        {"four hidden regions, 2 inputs, 1e-9", "rare",
         "x[2] ~ normal(0, 1); output y = max(abs(x))^2 > 6.2^2",
         .truth = any_of(2, (double[]){2 * beyond(6.2), 2 * beyond(6.2)})},
        {"four unequal regions, 20 inputs, 1e-6", "rare",
         "x[20] ~ normal(0, 1)\n"
         "output y = x[1] > 4.8 or 1e6 * x[2] < -5e6 or exp(x[3]) > exp(5.2) or x[4] > 5.5",
         .truth = any_of(4, (double[]){beyond(4.8), beyond(5), beyond(5.2), beyond(5.5)})},
        {"a fault tree, 1e-9", "rare",
         "a ~ bernoulli(1e-3); b ~ bernoulli(1e-3); c ~ bernoulli(4e-4); d ~ bernoulli(1e-5)\n"
         "e ~ bernoulli(2e-5); f ~ bernoulli(1e-5); g ~ bernoulli(3e-10)\n"
         "output y = (a and b and c) or (d and (e or f)) or g",
         .truth = any_of(3, (double[]){4e-10, 1e-5 * any_of(2, (double[]){2e-5, 1e-5}), 3e-10})},
        {"a mean given a rare condition", "rare",
         "x ~ exponential(rate=1); output y = x given x > 20", .truth = 21},
        {"one region on Sobol points", "rare",
         "x[2] ~ normal(0, 1); output y = sum(x) > 6 * sqrt(2)", .truth = beyond(6),
         .samples = 4096, .sampler = "sobol"},
        {"two peaks", "vegas", TWO_PEAKS, .truth = 1, .samples = 10000},
        {"two peaks, with enough streams to show the strata", "vegas", TWO_PEAKS, .truth = 1,
         .samples = 40000},
        {"a corner peak", "vegas",
         "x[10] ~ uniform(0, 1); a = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]\n"
         "output y = (1 + sum(a * x))^(-11)",
         .truth = 3.56323668812e-6, .samples = 20000},
    };
    struct CMUnitTest tests[G_N_ELEMENTS(cases)];
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        tests[i] = (struct CMUnitTest){cases[i].name, calibrate, .initial_state = &cases[i]};
    }
    cmocka_set_test_filter(argc > 1 ? argv[1] : nullptr);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
