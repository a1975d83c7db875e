#include "proto/job.h"

#include "tests/unit.h"

/* Jobs here are written with ' for ", to spare the backslashes. */
static const char full_job[] =
    "{'name': 'σ', 'model': ['a', 'b'], 'params': {'m': [[1, 2, 3], [4, 5, 6]], 'k': 0.1, 'v': "
    "[7]},"
    " 'samples': '4611686018427387903', 'seed': '18446744073709551615', 'priority': 3,"
    " 'confidence': 0.99, 'sampler': 'Xoshiro', 'arithmetic': 'F64', 'method': 'plain',"
    " 'loop_limit': 1e3, 'on_invalid': 'skip', 'reference': {'y': 2, 'x': 1}}";

static char *double_quoted(const char *text) {
    return g_strdelimit(g_strdup(text), "'", '"');
}

static Job *parse(const char *text, GError **error) {
    g_autofree char *json = double_quoted(text);
    return job_parse(json, strlen(json), error);
}

static Job *parse_with(const char *keys, GError **error) {
    g_autofree char *text = g_strdup_printf("{'model': 'm', %s}", keys);
    return parse(text, error);
}

static void assert_refusal(const Job *job, const GError *error, const char *part) {
    g_autofree char *expected = double_quoted(part);
    assert_null(job);
    assert_true(g_error_matches(error, ULAM_ERROR, ERROR_BAD_INPUT));
    assert_contains(error->message, expected);
}

static void assert_same(const Job *job, const Job *expected) {
    assert_non_null(job);
    g_autofree char *text = job_text(job);
    g_autofree char *expected_text = job_text(expected);
    assert_string_equal(text, expected_text);
}

TEST(a_model_alone_gets_the_defaults) {
    g_autoptr(Job) bare = parse("{'model': 'm'}", nullptr);
    g_autoptr(Job) spelled = parse_with(
        "'samples': 1e6, 'seed': 1, 'priority': 1, 'confidence': 0.95, 'loop_limit': 1e7,"
        "'arithmetic': 'mixed', 'on_invalid': 'fail', 'params': {}, 'name': null",
        nullptr);
    assert_same(bare, spelled);
}

TEST(every_key_survives_the_canonical_text) {
    g_autoptr(Job) written = parse(full_job, nullptr);
    g_autofree char *text = job_text(written);
    g_autoptr(Job) job = job_parse(text, strlen(text), nullptr);
    assert_same(job, written);
    assert_string_equal(job->name, "σ");
    assert_string_equal(job->source, "a\nb");
    assert_int_equal(job->samples, MOST_SAMPLES - 1);
    assert_int_equal(job->seed, UINT64_MAX);
    assert_int_equal(job->priority, 3);
    assert_int_equal(job->loop_limit, 1000);
    assert_int_equal(job->arithmetic, ARITHMETIC_F64);
    assert_true(job->skip_invalid);
    assert_near(job->confidence, 0.99, 0);
    assert_near(job_reference(job, "y")->value, 2, 0);
    assert_null(job_reference(job, "z"));

    assert_int_equal(job->param_count, 3);
    assert_near(job->params[0].values[0], 0.1, 0);
    assert_memory_equal(&job->params[0].shape, (&(Shape){0, 1, 1}), sizeof(Shape));
    assert_memory_equal(&job->params[1].shape, (&(Shape){2, 2, 3}), sizeof(Shape));
    assert_memory_equal(&job->params[2].shape, (&(Shape){1, 1, 1}), sizeof(Shape));
    assert_near(job->params[1].values[3], 4, 0);
}

TEST(line_ends_do_not_matter) {
    g_autoptr(Job) clean = parse("{'model': ['a', '', 'b']}", nullptr);
    static const char *const others[] = {
        "{'model': 'a\\n\\nb\\n'}",
        "{'model': 'a\\r\\n\\r\\nb'}\r\n",
        "{'model': 'a\\r\\rb'}",
        "{'model': ['a\\r\\n', '\\n', 'b\\n']}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(Job) job = parse(others[i], nullptr);
        assert_same(job, clean);
    }
}

TEST(a_byte_order_mark_names_the_encoding) {
    g_autoptr(Job) clean = parse(full_job, nullptr);
    g_autofree char *json = double_quoted(full_job);
    g_autofree char *marked = g_strconcat("\ufeff", json, nullptr);
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        size_t size = 0;
        g_autofree char *bytes =
            g_convert(marked, -1, encodings[i], "UTF-8", nullptr, &size, nullptr);
        g_autoptr(Job) job = job_parse(bytes, size, nullptr);
        assert_same(job, clean);
    }
}

TEST(bad_keys_are_refused_by_name) {
    static const char *const cases[][2] = {
        {"'smaples': 1", "unknown key 'smaples'; did you mean 'samples'?"},
        {"'seed': 1, 'seed': 1", "duplicate object key"},
        {"'gum': 2", "'gum' must be true, false or an object"},
        {"'tolerance': 0.1", "an object with keys among 'absolute', 'relative'"},
        {"'tolerance': {}", "needs 'absolute', 'relative' or 'digits'"},
        {"'tolerance': {'relativ': 0.1}", "did you mean 'relative'?"},
        {"'tolerance': {'absolute': 0}", "'absolute' in 'tolerance' must be a number above 0"},
        {"'tolerance': {'digits': 2, 'of': 'median'}", "'coverage' or 'sensitivity', not 'median'"},
        {"'tolerance': {'digits': 2, 'of': ['coverage']}", "the job has no 'coverage'"},
        {"'tolerance': {'digits': 2, 'outputs': [1]}", "must be names, not 1"},
        {"'seconds': -1", "'seconds' must be a number above 0"},
        {"'quantiles': [0.5, 95]", "above 0 and below 1, not 95"},
        {"'coverage': 1", "'coverage' must be a level"},
        {"'covariance': 'yes'", "must be true or false"},
        {"'histogram': {'y': {'min': 0}}", "the histogram of 'y' has no 'max'"},
        {"'histogram': {'y': {'min': 0, 'max': 1, 'log': true}}", "needs 0 < 'min' < 'max'"},
        {"'histogram': {'y': {'min': 1, 'max': 1.00000000000001}}", "too narrow"},
        {"'image': {'value': 'v', 'x': 'a', 'y': 'b', 'width': 1e5}", "from 1 to 2048"},
        {"'image': {'value': 'v', 'x': 'a', 'y': 'b', 'x_range': [1, 0]}", "the lesser first"},
        {"'image': {'value': 'v', 'x': 'a', 'y': 'b'}, 'sweep': {'k': [1]}", "but not both"},
        {"'sweep': {'k': []}", "'k' in 'sweep' must be an array of the values"},
        {"'sweep': {'k': [1, null]}", "value 2 in the sweep"},
        {"'replicates': 8", "'replicates' needs 'sampler': 'sobol'"},
        {"'grid': [8]", "'grid' needs 'sampler': 'grid'"},
        {"'sampler': 'grid', 'grid': [8, 0]", "size 2 of 'grid'"},
        {"'sampler': 'grid', 'grid': [8, 8], 'samples': 9", "64 points"},
        {"'fraction_bits': 8", "needs 'arithmetic': 'fixed'"},
        {"'method': 'vegas', 'arithmetic': 'fixed'", "orders of magnitude"},
        {"'on_invalid': true", "must be 'fail' or 'skip', not true"},
        {"'samples': 0", "'samples' must be a whole number from 1"},
        {"'samples': 1.5", "not 1.5"},
        {"'samples': -1e6", "not -1000000"},
        {"'samples': 4611686018427387905", "to 4611686018427387904"},
        {"'samples': '1,000'", "not '1,000'"},
        {"'seed': -1", "'seed' must be"},
        {"'seed': null", "not null"},
        {"'seed': 18446744073709551615", "in quotes"},
        {"'confidence': 95", "such as 0.95"},
        {"'priority': 0", "'priority' must be"},
        {"'loop_limit': 1e10", "'loop_limit' must be"},
        {"'name': 5", "'name' must be a string"},
        {"'params': [1]", "'params' must be an object"},
        {"'params': {'k': '1,5'}", "param 'k' must be a number"},
        {"'params': {'k': []}", "param 'k' is an empty array"},
        {"'params': {'k': [1, [2]]}", "element 2 of param 'k'"},
        {"'params': {'k': [[1, 2], [3]]}", "row 2 of param 'k' must be an array of length 2"},
        {"'params': {'k': [[1], [null]]}", "element 1 of row 2 of param 'k'"},
        {"'reference': {'y': 'pi'}", "the reference for 'y' must be a number"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(Job) job = parse_with(cases[i][0], &error);
        assert_refusal(job, error, cases[i][1]);
    }
}

TEST(bad_files_are_refused_with_their_place) {
    static const char *const cases[][2] = {
        {"", "empty"},
        {"{}", "no 'model'"},
        {"[]", "a job must be a JSON object"},
        {"{'model': ['a', 2]}", "line 2 of 'model' must be a string"},
        {"x ~ normal(0, 1)", "*.ulam"},
        {"{\n'model': 'm',\n}", "line 3, column 1"},
        {"{'model': ['m', ]}", "no comma after the last item"},
        {"{ // note\n}", "no comments"},
        {"{'model': 'a\nb'}", "an array of strings"},
        {"{\n'model': '\xb5'}", "line 2 is not UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(Job) job = parse(cases[i][0], &error);
        assert_refusal(job, error, cases[i][1]);
    }
}

static void assert_past_limit(const char *start, const char *item, size_t count, const char *end) {
    g_autoptr(GString) text = g_string_new(start);
    for (size_t i = 0; i < count; i++) {
        g_string_append(text, item);
    }
    g_autoptr(GError) error = nullptr;
    g_autoptr(Job) job = parse(g_string_append(text, end)->str, &error);
    assert_refusal(job, error, "the limit of");
}

TEST(limits_are_named) {
    assert_past_limit("{'model': 'm'", "                ", LARGEST_JOB_BYTES / 16, "}");
    assert_past_limit("{'model': '", "x = 1;  ", 1 << 17, "x'}");
    assert_past_limit("{'model': 'm', 'params': {'a': 1, 'b': [", "0,", 999999, "0]}}");
}

TEST(a_random_seed_is_drawn_once) {
    g_autoptr(Job) first = parse_with("'seed': 'random'", nullptr);
    g_autoptr(Job) second = parse_with("'seed': 'Random'", nullptr);
    assert_int_not_equal(first->seed, second->seed);
    assert_true(first->seed < UINT64_C(1) << 53);

    g_autofree char *text = job_text(first);
    g_autoptr(Job) stored = job_parse(text, strlen(text), nullptr);
    assert_int_equal(stored->seed, first->seed);
    assert_null(job_conflict(stored, second));
}

TEST(only_keys_that_change_the_samples_conflict) {
    static const char *const cases[][2] = {
        {"'seed': 2", "seed"},
        {"'params': {'k': 1}", "params"},
        {"'arithmetic': 'f64'", "arithmetic"},
        {"'loop_limit': 5", "loop_limit"},
        {"'on_invalid': 'skip'", "on_invalid"},
        {"'samples': 5, 'name': 'n', 'priority': 2, 'confidence': 0.5, 'reference': {'y': 1}",
         nullptr},
    };
    g_autoptr(Job) stored = parse("{'model': 'm'}", nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Job) job = parse_with(cases[i][0], nullptr);
        assert_int_equal(g_strcmp0(job_conflict(stored, job), cases[i][1]), 0);
    }
    g_autoptr(Job) other = parse("{'model': 'n'}", nullptr);
    assert_string_equal(job_conflict(stored, other), "model");
}

TEST(damaged_jobs_are_read_or_refused_in_valid_text) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        g_autofree char *json = double_quoted(full_job);
        int size = (int)strlen(json);
        json[g_rand_int_range(random, 0, size)] = json[g_rand_int_range(random, 0, size + 1)];
        g_autoptr(GError) error = nullptr;
        g_autoptr(Job) job = job_parse(json, (size_t)size, &error);
        assert_true(job ? !error : g_utf8_validate(error->message, -1, nullptr));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_alone_gets_the_defaults),
        cmocka_unit_test(every_key_survives_the_canonical_text),
        cmocka_unit_test(line_ends_do_not_matter),
        cmocka_unit_test(a_byte_order_mark_names_the_encoding),
        cmocka_unit_test(bad_keys_are_refused_by_name),
        cmocka_unit_test(bad_files_are_refused_with_their_place),
        cmocka_unit_test(limits_are_named),
        cmocka_unit_test(a_random_seed_is_drawn_once),
        cmocka_unit_test(only_keys_that_change_the_samples_conflict),
        cmocka_unit_test(damaged_jobs_are_read_or_refused_in_valid_text),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
