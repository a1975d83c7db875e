#include "cli/print.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit.h"

/* What a result, written with ' for ", prints on standard output. */
static char *printed(const char *text, Format format) {
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    g_autoptr(json_t) result = json_loads(json, 0, nullptr);
    assert_non_null(result);
    int original = dup(STDOUT_FILENO);
    int capture = memfd_create("stdout", 0);
    g_assert(original >= 0 && capture >= 0);
    fflush(stdout);
    dup2(capture, STDOUT_FILENO);
    print_result(result, format);
    dup2(original, STDOUT_FILENO);
    close(original);

    char output[BUFSIZ] = {};
    assert_true(pread(capture, output, sizeof output - 1, 0) >= 0);
    close(capture);
    return g_strdup(output);
}

static const char pi_result[] =
    "{'name': 'pi', 'state': 'done', 'samples': 1000000, 'invalid': 0, 'seconds': 0.013, 'seed': 7,"
    " 'confidence': 0.95, 'digest': 'abc', 'outputs': {"
    "  'π': {'mean': 3.14328, 'sd': 1.641, 'stderr': 0.001641, 'interval': [3.14006, 3.14649],"
    "        'min': 0, 'max': 4, 'reference': 3.14159, 'true_error': 0.00169},"
    "  'm[1,2]': {'mean': -1, 'sd': 0, 'stderr': null, 'interval': null, 'min': -1, 'max': -1}}}";

TEST(a_table_is_rounded_and_aligned) {
    g_autofree char *table = printed(pi_result, FORMAT_TABLE);
    assert_string_equal(table,
                        "pi: 1,000,000 samples in 0.01 s\n\n"
                        "output    mean  stderr      95% interval     sd           true error\n"
                        "π       3.1433  0.0016  [3.1401, 3.1465]  1.641  0.0017 (1.0 stderr)\n"
                        "m[1,2]      -1       -                 -      0                    -\n"
                        "\nseed 7, digest abc\n");
}

TEST(csv_is_in_full) {
    g_autofree char *csv = printed(pi_result, FORMAT_CSV);
    assert_string_equal(
        csv, "output,mean,sd,stderr,low,high,min,max,samples,invalid,reference,true_error\n"
             "π,3.14328,1.641,0.001641,3.14006,3.14649,0,4,1000000,0,3.14159,0.00169\n"
             "\"m[1,2]\",-1,0,,,,-1,-1,1000000,0,,\n");
}

TEST(text_never_becomes_a_formula) {
    g_autofree char *csv =
        printed("{'outputs': {'=A1': {'mean': ' -2+3'}, 'a\\'b': {}}}", FORMAT_CSV);
    assert_contains(csv, "\n\"'=A1\",\"' -2+3\",");
    assert_contains(csv, "\n\"a\"\"b\",");
}

TEST(an_unfinished_job_says_how_far_it_got) {
    g_autofree char *table =
        printed("{'state': 'paused', 'samples': 2000, 'budget': 5000, 'invalid': 3, 'seconds': 61}",
                FORMAT_TABLE);
    assert_string_equal(
        table,
        "paused, with 2,000 of 5,000 samples in 1 min 1 s, 3 of them invalid and left out\n");
}

TEST(a_result_of_the_wrong_shape_does_no_harm) {
    const char *odd = "{'name': '\\u001b[2J', 'state': '\\u009b', 'samples': -1, 'warnings': [1],"
                      " 'digest': '\\u001b', 'outputs': {'\\u001b': 5, 'y': {'interval': 'x'}}}";
    for (Format format = FORMAT_TABLE; format <= FORMAT_CSV; format++) {
        g_autofree char *text = printed(odd, format);
        assert_contains(text, "\\u001");
        assert_null(strpbrk(text, "\x1b\x9b"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_is_rounded_and_aligned),
        cmocka_unit_test(csv_is_in_full),
        cmocka_unit_test(text_never_becomes_a_formula),
        cmocka_unit_test(an_unfinished_job_says_how_far_it_got),
        cmocka_unit_test(a_result_of_the_wrong_shape_does_no_harm),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
