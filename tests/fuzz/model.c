/* Any text as a job, or else as a model. What compiles goes the whole way: pilot, samples, result,
   the stored plan and a replay. */
#include <glob.h>
#include <string.h>

#include "proto/result.h"
#include "tests/fuzz/briefly.h"
#include "tests/fuzz/fuzz.h"
#include "tests/model/random_model.h"

enum { SAMPLES = 5 };

/* A model's first byte chooses among these. */
static const char *const settings[] = {
    "{}",
    "{\"arithmetic\": \"f64\", \"on_invalid\": \"skip\", \"covariance\": true}",
    "{\"arithmetic\": \"f32\", \"sampler\": \"philox\"}",
    "{\"arithmetic\": \"fixed\", \"fraction_bits\": 16}",
    "{\"sampler\": \"sobol\", \"replicates\": 2, \"quantiles\": [0.5]}",
    "{\"sampler\": \"grid\", \"samples\": 1000}",
    "{\"sensitivity\": true}",
    "{\"sweep\": {\"k\": [0, 2.5]}, \"coverage\": 0.9}",
    "{\"method\": \"rare\"}",
    "{\"method\": \"vegas\"}",
};

static const char *const models[] = {
    "x ~ gamma(shape=2, scale=1); y ~ normal(0, 1, lower=1); correlate(x, y, 0.5); output z = x*y",
    "u[3] ~ uniform(0, 1); m = [[1, 2, 3], [4, 5, 6]]; output y = sort(matmul(m, u)); output u",
    "n ~ poisson(3); s = 0; for i in 1..n { x ~ beta(2, 3); s += x }; output s given n > 0",
    "fn f(a, b = 2) { if a > b { return a }; return erf(b) }; z ~ normal(0, 1); output y = f(z)",
    "extern f(a, b[2]) -> (x, y[2]); z ~ normal(0, 1); p, q = f(z, [z, 1]); output q",
    "w ~ brownian([1, 2]); c ~ categorical([1, 2]); output y = interp(w[c], [0, 1], [2, 3])",
    "x ~ uniform(-1, 1); y ~ integer(1, 6); t = 0; while t < y { t += 1 }; output h = x * t < 1",
};

static void add_job_files(GPtrArray *seeds, const char *pattern) {
    glob_t paths;
    g_assert_true(glob(pattern, 0, nullptr, &paths) == 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        g_autoptr(json_t) file = json_load_file(paths.gl_pathv[i], 0, nullptr);
        char *text = json_dumps(json_object_get(file, "job") ?: file, JSON_COMPACT);
        g_ptr_array_add(seeds, g_bytes_new_take(text, strlen(text)));
    }
    globfree(&paths);
}

static void add_model(GPtrArray *seeds, size_t setting, const char *start, const char *rest) {
    char *text =
        g_strdup_printf("%c%s%s", (int)('A' + setting % G_N_ELEMENTS(settings)), start, rest);
    g_ptr_array_add(seeds, g_bytes_new_take(text, strlen(text)));
}

GPtrArray *fuzz_seeds(void) {
    GPtrArray *seeds = fuzz_seeds_new();
    add_job_files(seeds, SOURCE_ROOT "/examples/*.json");
    add_job_files(seeds, SOURCE_ROOT "/tests/problems/*.json");
    for (size_t i = 0; i < G_N_ELEMENTS(models) * G_N_ELEMENTS(settings); i++) {
        add_model(seeds, i, models[i / G_N_ELEMENTS(settings)], "");
    }
    for (uint32_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *body = random_model(i, true);
        add_model(seeds, i, "p ~ normal(0, 1); q ~ uniform(-2, 2); r ~ integer(1, 3)\n", body);
    }
    return seeds;
}

static json_t *keys_of(const char *text, size_t size) {
    if (size == 0 || text[0] == '{') {
        return job_json_parse(text, size, nullptr);
    }
    json_t *keys = json_loads(settings[(uint8_t)text[0] % G_N_ELEMENTS(settings)], 0, nullptr);
    json_object_set_new(keys, "model", json_stringn(text + 1, size - 1));
    return keys;
}

/* NULL if it takes too long. */
static Tally *compute(const Job *job, const Plan *plan, Stage stage, uint64_t samples) {
    g_autoptr(Program) program = plan_decoded_program(plan, stage);
    g_assert_nonnull(program);
    return interpret_briefly(program, (Work){.seed = job->seed, .sample_count = samples});
}

/* Pilots are cut short, as if their other samples were invalid. */
static bool make_ready(const Job *job, Plan *plan, Diagnostic *fault) {
    while (!plan_is_ready(plan)) {
        uint64_t samples = MIN(plan_pilot_samples(plan), 4 * SAMPLES);
        g_autoptr(Tally) pilot = compute(job, plan, STAGE_PILOT, samples);
        if (!pilot || tally_failed(pilot, nullptr) || !plan_take_pilot(plan, pilot, fault)) {
            return false;
        }
    }
    return true;
}

static void run(const Job *job, const Plan *plan) {
    g_autoptr(GBytes) stored = plan_encode(plan);
    g_autoptr(Plan) loaded =
        plan_decode(g_bytes_get_data(stored, nullptr), g_bytes_get_size(stored), nullptr);
    g_assert_nonnull(loaded);
    g_autoptr(Tally) tally = compute(job, loaded, STAGE_MAIN, SAMPLES);
    uint64_t sample = 0;
    if (tally && tally_failed(tally, &sample)) {
        g_autofree char *explanation = plan_explain_failure(job, loaded, sample, nullptr);
        g_assert_null(strstr(explanation, "cannot replay"));
    } else if (tally) {
        json_decref(result_json(job, loaded, tally, &(ResultFacts){.state = JOB_DONE}));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(json_t) keys = keys_of((const char *)data, size);
    if (json_is_object(keys)) {
        json_object_set_new(keys, "loop_limit", json_integer(1000)); /* a replay has no fuel */
    }
    g_autoptr(Job) job = keys ? job_from_json(keys, nullptr) : nullptr;
    g_auto(Diagnostic) fault = {};
    g_autoptr(Plan) plan = job ? plan_compile(job, &fault) : nullptr;
    if (plan && make_ready(job, plan, &fault)) {
        run(job, plan);
    }
    if (fault.message) {
        g_autofree char *message = diagnostic_format(&fault);
        g_assert_true(g_utf8_validate(message, -1, nullptr));
        g_assert_null(strstr(fault.message, "of the program")); /* the validator's words */
    }
    return 0;
}
