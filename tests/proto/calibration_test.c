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
    Loaded loaded = {.device = device_open("cpu", 1, nullptr)};
    loaded.program = plan_decoded_program(plan, stage);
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

/* An interval in a result, by its keys and places with slashes between, and what it should hold. */
typedef struct {
    const char *path;
    double truth;
    bool may_cover_more;
} Claim;

static json_t *found_at(json_t *value, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, "/", -1);
    for (char **step = steps; *step; step++) {
        value = json_is_array(value) ? json_array_get(value, g_ascii_strtoull(*step, nullptr, 10))
                                     : json_object_get(value, *step);
    }
    return value;
}

/* A bin has a count and its error in place of an interval. */
static bool is_upheld(json_t *result, Claim claim) {
    json_t *found = found_at(result, claim.path);
    if (!json_is_integer(found)) {
        return holds(found, claim.truth);
    }
    g_autoptr(GString) path = g_string_new(claim.path);
    g_string_replace(path, "counts", "stderr", 1);
    double error = json_number_value(found_at(result, path->str));
    return fabs(json_number_value(found) - claim.truth) <= 1.96 * error;
}

/* `claims` ends with one that has no path. */
static void calibrate_claims(const char *expression, const char *keys, const Claim *claims) {
    enum { MOST_CLAIMS = 8 };
    g_autoptr(Job) job = job_of(expression, keys);
    g_autoptr(Plan) plan = piloted_plan(job);
    g_auto(Loaded) loaded = load(plan, STAGE_MAIN);
    unsigned counts[MOST_CLAIMS] = {};
    for (uint64_t seed = 1; seed <= seed_count(); seed++) {
        g_autoptr(json_t) result = result_for_seed(job, plan, &loaded, seed);
        for (size_t i = 0; claims[i].path; i++) {
            counts[i] += is_upheld(result, claims[i]);
        }
    }
    for (size_t i = 0; claims[i].path; i++) {
        print_message("%u of %u: %s of %s with %s\n", counts[i], seed_count(), claims[i].path,
                      expression, keys);
    }
    for (size_t i = 0; claims[i].path; i++) {
        assert_covers(counts[i], claims[i].may_cover_more);
    }
}

#define CALIBRATE(expression, keys, ...)                                                           \
    calibrate_claims(expression, keys, (const Claim[]){__VA_ARGS__, {}})
#define CLAIM(where, what) ((Claim){where, .truth = (what)})
#define BOUND(where, what) ((Claim){where, what, .may_cover_more = true})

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

static double normal_excess(double level) {
    return gsl_ran_ugaussian_pdf(level) - level * gsl_cdf_ugaussian_Q(level);
}

TEST(of_conditional_outputs) {
    double tail = gsl_cdf_ugaussian_Q(2);
    Claim mean = CLAIM("outputs/y/interval", 2 + normal_excess(2) / tail);
    CALIBRATE("z given z > 2", "'samples': 5e4, 'quantiles': [0.9]", mean,
              CLAIM("outputs/y/quantile_intervals/0.9", gsl_cdf_ugaussian_Qinv(tail / 10)));
    CALIBRATE("z given z > 2", "'samples': 32768, 'sampler': 'sobol'", mean);
}

TEST(of_sds_tail_means_and_bins) {
    double z = gsl_cdf_ugaussian_Qinv(0.01);
    CALIBRATE(
        "z",
        "'samples': 2e4, 'quantiles': [0.01], 'histogram': {'y': {'min': 0, 'max': 4, 'bins': 4}}",
        CLAIM("outputs/y/sd_interval", 1),
        CLAIM("outputs/y/tail_mean_intervals/0.01", -gsl_ran_ugaussian_pdf(z) / 0.01),
        CLAIM("outputs/y/histogram/counts/0", 2e4 * (gsl_cdf_ugaussian_P(1) - 0.5)),
        CLAIM("outputs/y/histogram/counts/2",
              2e4 * (gsl_cdf_ugaussian_Q(2) - gsl_cdf_ugaussian_Q(3))));
    CALIBRATE(
        "exp(z)", "'samples': 1e5, 'quantiles': [0.99]",
        CLAIM("outputs/y/sd_interval", sqrt(M_E * (M_E - 1))),
        CLAIM("outputs/y/tail_mean_intervals/0.99", exp(0.5) * gsl_cdf_ugaussian_Q(z - 1) / 0.01));
    CALIBRATE("floor(6 * u)", "'samples': 2e4, 'quantiles': [0.75]",
              CLAIM("outputs/y/sd_interval", sqrt(35.0 / 12)),
              CLAIM("outputs/y/tail_mean_intervals/0.75", 14.0 / 3));
    CALIBRATE("z^2", "'samples': 2e4, 'quantiles': [0.9], 'antithetic': true",
              CLAIM("outputs/y/sd_interval", M_SQRT2),
              CLAIM("outputs/y/quantile_intervals/0.9", gsl_cdf_chisq_Pinv(0.9, 1)),
              CLAIM("outputs/y/tail_mean_intervals/0.9",
                    gsl_cdf_chisq_Q(gsl_cdf_chisq_Pinv(0.9, 1), 3) / 0.1));
}

#define WITH_OTHERS "exp(z / 2) + u; output z; output u; output far = z given z > 1"
#define FORMULAS "'derived': {'ratio': 'y / u', 'mixed': 'log(y) * far'}"
#define CONTROLS "'controls': {'y': {'z': 0, 'u': 0.5}}"

TEST(of_derived_values) {
    static const char *const budgets[] = {
        FORMULAS ", 'samples': 1e4",
        FORMULAS ", 'samples': 1e4, 'antithetic': true, " CONTROLS,
        FORMULAS ", 'samples': 8192, 'sampler': 'sobol'",
        FORMULAS ", 'tolerance': {'relative': 2e-3, 'outputs': 'ratio'}",
    };
    double y = exp(0.125) + 0.5;
    double far = 1 + normal_excess(1) / gsl_cdf_ugaussian_Q(1);
    for (size_t i = 0; i < (long_tests() ? G_N_ELEMENTS(budgets) : 3); i++) {
        CALIBRATE(WITH_OTHERS, budgets[i], CLAIM("derived/ratio/interval", 2 * y),
                  CLAIM("derived/mixed/interval", log(y) * far));
    }
}

TEST(with_antithetic_pairs_and_controls) {
    static const char *const budgets[] = {
        "'antithetic': true, 'samples': 10001",
        CONTROLS ", 'samples': 1e4",
        CONTROLS ", 'samples': 8192, 'sampler': 'sobol'",
        "'antithetic': true, 'tolerance': {'relative': 5e-4, 'outputs': 'y'}",
        CONTROLS ", 'tolerance': {'relative': 4e-4, 'outputs': 'y'}",
    };
    for (size_t i = 0; i < (long_tests() ? G_N_ELEMENTS(budgets) : 3); i++) {
        CALIBRATE(WITH_OTHERS, budgets[i], CLAIM("outputs/y/interval", exp(0.125) + 0.5));
    }
    CALIBRATE("z > 0.5; output z", "'samples': 1e4, 'controls': {'y': {'z': 0}}",
              CLAIM("outputs/y/interval", gsl_cdf_ugaussian_Q(0.5)));
    CALIBRATE("z > 0.01", "'samples': 1e4, 'antithetic': true",
              BOUND("outputs/y/interval", gsl_cdf_ugaussian_Q(0.01)));
    CALIBRATE("abs(z) > 3", "'samples': 1e4, 'antithetic': true",
              BOUND("outputs/y/interval", 2 * gsl_cdf_ugaussian_Q(3)));
}

#define STRIKES "'sweep': {'k': [1, 1.01]}, 'derived': {'f': 'y / hit'}"

TEST(of_paired_differences) {
    static const char *const budgets[] = {
        STRIKES ", 'samples': 3e4",
        STRIKES ", 'samples': 32768, 'sampler': 'sobol'",
        STRIKES ", 'samples': 3e5",
        STRIKES ", 'samples': 3e5, 'antithetic': true",
    };
    double from = gsl_cdf_ugaussian_Q(1);
    double to = gsl_cdf_ugaussian_Q(1.01);
    for (size_t i = 0; i < (long_tests() ? G_N_ELEMENTS(budgets) : 2); i++) {
        Claim hit = CLAIM("points/1/outputs/hit/differences/k/interval", to - from);
        Claim ratio = CLAIM("points/1/derived/f/differences/k/interval",
                            normal_excess(1.01) / to - normal_excess(1) / from);
        /* Sobol points leave an error of three hits here, to which two unseen ones are added. */
        hit.may_cover_more = ratio.may_cover_more = strstr(budgets[i], "sobol");
        CALIBRATE("max(z - k, 0); output hit = z > k", budgets[i], hit, ratio,
                  CLAIM("points/1/outputs/y/differences/k/interval",
                        normal_excess(1.01) - normal_excess(1)));
    }
}

/* An argument such as "of_*" picks tests by name. */
int main(int count, char **arguments) {
    cmocka_set_test_filter(count > 1 ? arguments[1] : "*");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_a_fixed_budget),
        cmocka_unit_test(when_stopped_by_a_tolerance),
        cmocka_unit_test(with_sobol_points),
        cmocka_unit_test(of_sensitivity_indices),
        cmocka_unit_test(of_conditional_outputs),
        cmocka_unit_test(of_sds_tail_means_and_bins),
        cmocka_unit_test(of_derived_values),
        cmocka_unit_test(with_antithetic_pairs_and_controls),
        cmocka_unit_test(of_paired_differences),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
