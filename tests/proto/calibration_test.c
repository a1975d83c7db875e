/* 95% intervals hold the truth 95% of the time: over 1,000 seeds under `make test-long`, and else
   over 250. Each job is compiled once, with the pilot of a seed that is not among them. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>

#include "proto/result.h"
#include "proto/stopping.h"
#include "tests/unit.h"
#include "worker/device.h"

/* An output y of the draws z and u, and the truth about it. */
typedef struct {
    const char *expression;
    double mean;
    double (*quantile)(double level);
    bool binomial; /* its exact interval may cover more often */
} Kind;

typedef struct {
    Device *device;
    Program *program;
    Kernel *kernel;
} Loaded;

static Loaded load(const Plan *plan, Stage stage) {
    GBytes *code = plan_program(plan, stage);
    Loaded loaded = {.device = device_open("cpu", 1, nullptr)};
    loaded.program =
        program_decode(g_bytes_get_data(code, nullptr), g_bytes_get_size(code), nullptr);
    loaded.kernel = loaded.device->type->load(loaded.device, loaded.program, nullptr);
    return loaded;
}

static void unload(Loaded *loaded) {
    loaded->device->type->unload(loaded->device, loaded->kernel);
    device_close(loaded->device);
    program_free(loaded->program);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, unload)

static void run(const Loaded *loaded, Work work, Tally *tally) {
    atomic_bool cancel = false;
    assert_true(
        loaded->device->type->run(loaded->device, loaded->kernel, work, tally, &cancel, nullptr));
}

static Plan *piloted_plan(const Job *job) {
    g_auto(Diagnostic) fault = {};
    Plan *plan = plan_compile(job, &fault);
    assert_non_null(plan);
    if (!plan_is_ready(plan)) {
        g_auto(Loaded) pilot = load(plan, STAGE_PILOT);
        g_autoptr(Tally) tally = plan_new_tally(plan, STAGE_PILOT);
        run(&pilot, (Work){.sample_count = plan_pilot_samples(plan)}, tally);
        assert_true(plan_take_pilot(plan, tally, &fault));
    }
    return plan;
}

static json_t *result_for_seed(const Job *job, const Plan *plan, const Loaded *loaded,
                               uint64_t seed) {
    g_autoptr(Tally) tally = plan_new_tally(plan, STAGE_MAIN);
    uint64_t length = plan_stream_length(plan);
    uint64_t done = 0;
    while (done < job->samples && !stopping_is_due(job, plan, tally)) {
        uint64_t checkpoint = checkpoint_after(plan_checkpoints(plan), done / length) * length;
        uint64_t end = MIN(checkpoint, job->samples);
        run(loaded, (Work){.seed = seed, .first_sample = done, .sample_count = end - done}, tally);
        done = end;
    }
    return result_json(job, plan, tally, &(ResultFacts){.state = JOB_DONE});
}

static bool holds(json_t *interval, double truth) {
    double low = 0;
    double high = 0;
    return json_unpack(interval, "[FF]", &low, &high) == 0 && low <= truth && truth <= high;
}

/* The mean's count comes first, and then each level's. */
static void count_holding(const Job *job, Kind kind, const json_t *result, unsigned *counts) {
    const json_t *output = json_object_get(json_object_get(result, "outputs"), "y");
    const json_t *intervals = json_object_get(output, "quantile_intervals");
    counts[0] += holds(json_object_get(output, "interval"), kind.mean);
    for (size_t i = 0; i < job->summaries.level_count; i++) {
        Level level = job->summaries.levels[i];
        counts[i + 1] += holds(json_object_get(intervals, level.text), kind.quantile(level.value));
    }
}

/* `keys` is JSON with ' for ". */
static Job *job_of(const char *expression, const char *keys) {
    g_autofree char *text = g_strdup_printf(
        "{'model': 'z ~ normal(0, 1); u ~ uniform(0, 1); output y = %s', %s}", expression, keys);
    Job *job = job_parse(g_strdelimit(text, "'", '"'), strlen(text), nullptr);
    assert_non_null(job);
    return job;
}

static unsigned seed_count(void) {
    return long_tests() ? 1000 : 250;
}

static void assert_covers(unsigned count, bool may_cover_more) {
    unsigned most = long_tests() ? 975 : 248;
    assert_in_range(count, long_tests() ? 930 : 225, may_cover_more ? seed_count() : most);
}

static void calibrate(Kind kind, const char *keys) {
    g_autoptr(Job) job = job_of(kind.expression, keys);
    g_autoptr(Plan) plan = piloted_plan(job);
    g_auto(Loaded) loaded = load(plan, STAGE_MAIN);
    g_autofree unsigned *counts = g_new0(unsigned, job->summaries.level_count + 1);
    unsigned seeds = seed_count();
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        g_autoptr(json_t) result = result_for_seed(job, plan, &loaded, seed);
        count_holding(job, kind, result, counts);
    }
    for (size_t i = 0; i <= job->summaries.level_count; i++) {
        print_message("%u of %u: %s of %s with %s\n", counts[i], seeds,
                      i > 0 ? job->summaries.levels[i - 1].text : "mean", kind.expression, keys);
        assert_covers(counts[i], kind.binomial);
    }
}

/* The indices of z. With two inputs, those of u mirror them. */
static void calibrate_indices(const char *expression, double first_order, double total,
                              const char *keys) {
    g_autoptr(Job) job = job_of(expression, keys);
    g_autoptr(Plan) plan = piloted_plan(job);
    g_auto(Loaded) loaded = load(plan, STAGE_MAIN);
    unsigned counts[2] = {};
    for (uint64_t seed = 1; seed <= seed_count(); seed++) {
        g_autoptr(json_t) result = result_for_seed(job, plan, &loaded, seed);
        json_t *intervals[2] = {nullptr};
        json_unpack(result, "{s{s{s{so}s{so}}}}", "outputs", "y", "first_order_intervals", "z",
                    &intervals[0], "total_intervals", "z", &intervals[1]);
        counts[0] += holds(intervals[0], first_order);
        counts[1] += holds(intervals[1], total);
    }
    print_message("%u and %u of %u: indices of %s with %s\n", counts[0], counts[1], seed_count(),
                  expression, keys);
    assert_covers(counts[0], false);
    assert_covers(counts[1], false);
}

static double lognormal_quantile(double level) {
    return exp(gsl_cdf_ugaussian_Pinv(level));
}

#define SMOOTH ((Kind){"exp(u)", M_E - 1, .quantile = exp})
#define SKEWED ((Kind){"exp(z)", exp(0.5), .quantile = lognormal_quantile})
#define SMOOTH_2D ((Kind){"exp(u) * cos(z)", .mean = (M_E - 1) * exp(-0.5)})
#define QUARTER_CIRCLE ((Kind){"u^2 + normal_cdf(z)^2 < 1", .mean = M_PI / 4})
#define RARE_HIT ((Kind){"z > 3.5", gsl_cdf_ugaussian_Q(3.5), .binomial = true})
#define RARE_LOSS                                                                                  \
    ((Kind){"max(z - 3, 0)", .mean = gsl_ran_ugaussian_pdf(3) - 3 * gsl_cdf_ugaussian_Q(3)})

TEST(at_a_fixed_budget) {
    calibrate(SMOOTH, "'samples': 2e5, 'quantiles': [0.025, 0.5]");
    calibrate(SKEWED, "'samples': 2e5, 'quantiles': [0.025, 0.5, 0.999]");
    calibrate(RARE_LOSS, "'samples': 3e5");
    calibrate(RARE_HIT, "'samples': 3e5");
}

TEST(when_stopped_by_a_tolerance) {
    calibrate(SMOOTH, "'tolerance': {'absolute': 1e-3}");
    calibrate(SKEWED, "'tolerance': {'relative': 3e-3}");
    calibrate(SKEWED, "'tolerance': {'relative': 6e-3}, 'quantiles': [0.975]");
    calibrate(RARE_LOSS, "'tolerance': {'relative': 0.08}");
    calibrate(RARE_HIT, "'tolerance': {'relative': 0.1}");
}

TEST(with_sobol_points) {
    calibrate(SMOOTH_2D, "'sampler': 'sobol', 'samples': 32768");
    calibrate(SKEWED, "'sampler': 'sobol', 'samples': 32768");
    calibrate(RARE_LOSS, "'sampler': 'sobol', 'samples': 131072");
    calibrate(SKEWED, "'sampler': 'sobol', 'tolerance': {'relative': 2e-4}");
    calibrate(QUARTER_CIRCLE, "'sampler': 'sobol', 'samples': 32768");
    calibrate(QUARTER_CIRCLE, "'sampler': 'sobol', 'tolerance': {'relative': 2e-4}");
}

TEST(of_sensitivity_indices) {
    static const char *const budgets[] = {
        "'sensitivity': true, 'samples': 3e4",
        "'sensitivity': true, 'samples': 32768, 'sampler': 'sobol'",
        "'sensitivity': true, 'tolerance': {'absolute': 0.02, 'of': 'sensitivity'}",
    };
    double spread = exp(0.25) - 1;
    double whole = (spread + 1) / 3 - 0.25;
    double tail = gsl_cdf_ugaussian_Q(1);
    for (size_t i = 0; i < (long_tests() ? G_N_ELEMENTS(budgets) : 2); i++) {
        calibrate_indices("u * exp(z / 2)", spread / 4 / whole, spread / 3 / whole, budgets[i]);
        calibrate_indices("z > 1 and u < 0.3", 0.3 * (1 - tail) / (1 - 0.3 * tail),
                          (1 - tail) / (1 - 0.3 * tail), budgets[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_a_fixed_budget),
        cmocka_unit_test(when_stopped_by_a_tolerance),
        cmocka_unit_test(with_sobol_points),
        cmocka_unit_test(of_sensitivity_indices),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
