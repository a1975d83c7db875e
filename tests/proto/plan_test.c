/* Plans, and the results made from them. */
#include "proto/plan.h"

#include "base/bits.h"
#include "base/bytes.h"
#include "proto/result.h"
#include "tests/unit.h"

static Job *job_of(const char *model) {
    g_autoptr(json_t) object = json_pack("{ss sf}", "model", model, "coverage", 0.9);
    return job_from_json(object, nullptr);
}

/* The pilot's values are 100, 101, 102 and so on. */
static Plan *ready_plan(const Job *job) {
    g_auto(Diagnostic) fault = {};
    Plan *plan = plan_compile(job, &fault);
    assert_non_null(plan);
    assert_false(plan_is_ready(plan));
    g_autoptr(Tally) pilot = plan_new_tally(plan, STAGE_PILOT);
    for (uint32_t i = 0; i < plan_pilot_samples(plan); i++) {
        tally_add(pilot, BANK_PILOT, i, &(uint64_t){bits_of_double(100 + i)}, 1);
    }
    assert_true(plan_take_pilot(plan, pilot, &fault));
    assert_true(plan_is_ready(plan));
    return plan;
}

static const char mixed_model[] = "z ~ normal(0, 1); output hit = -2 * (z > 1); output y = z";

TEST(a_stored_plan_comes_back_whole) {
    g_autoptr(Job) job = job_of(mixed_model);
    g_autoptr(Plan) plan = ready_plan(job);
    g_autoptr(GBytes) bytes = plan_encode(plan);
    g_autoptr(Plan) stored =
        plan_decode(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), nullptr);
    g_autoptr(GBytes) again = plan_encode(stored);
    assert_true(g_bytes_equal(again, bytes));
    assert_true(g_bytes_equal(plan_program(stored, STAGE_MAIN), plan_program(plan, STAGE_MAIN)));
    assert_int_equal(plan_stream_length(stored), plan_stream_length(plan));
    assert_non_null(plan_program(stored, STAGE_LATE));
    assert_true(g_bytes_equal(plan_program(stored, STAGE_LATE), plan_program(plan, STAGE_LATE)));

    const Output *outputs = plan_layout(stored, 0)->outputs;
    uint32_t middle = (plan_pilot_samples(plan) - 1) / 2;
    assert_int_equal(plan_layout(stored, 0)->output_count, 2);
    assert_near(outputs[0].yes_value, -2, 0);
    assert_near(outputs[1].pivot, 100 + middle, 0);
}

TEST(counting_needs_no_pilot_and_uniforms_no_late_stage) {
    g_autoptr(Job) job = job_of("u ~ uniform(0, 1); output hit = u < 0.5");
    g_auto(Diagnostic) fault = {};
    g_autoptr(Plan) plan = plan_compile(job, &fault);
    assert_true(plan_is_ready(plan));
    assert_null(plan_program(plan, STAGE_LATE));
}

static json_t *result_of_two_samples(const Job *job, const Plan *plan, JobState state) {
    g_autoptr(Tally) tally = plan_new_tally(plan, STAGE_MAIN);
    tally_add(tally, BANK_SAMPLES, 0, &(uint64_t){2}, 1);
    return result_json(job, plan, tally, &(ResultFacts){.state = state});
}

TEST(a_damaged_plan_is_refused_or_usable) {
    g_autoptr(Job) job = job_of(mixed_model);
    g_autoptr(Plan) plan = ready_plan(job);
    size_t size = 0;
    g_autofree uint8_t *bytes = g_bytes_unref_to_data(plan_encode(plan), &size);
    assert_null(plan_decode(bytes, size - 1, nullptr));
    for (size_t bit = 0; bit < MIN(size, 300) * 8; bit++) {
        bytes[bit / 8] ^= 1U << (bit % 8);
        g_autoptr(Plan) damaged = plan_decode(bytes, size, nullptr);
        g_autoptr(json_t) result =
            damaged ? result_of_two_samples(job, damaged, JOB_DONE) : nullptr;
        assert_true(!damaged || json_is_string(json_object_get(result, "digest")));
        bytes[bit / 8] ^= 1U << (bit % 8);
    }
}

TEST(a_plan_with_an_unknown_section_is_from_a_newer_release) {
    g_autoptr(Job) job = job_of(mixed_model);
    g_autoptr(Plan) plan = ready_plan(job);
    g_autoptr(GByteArray) bytes = g_bytes_unref_to_array(plan_encode(plan));
    g_byte_array_set_size(bytes, bytes->len - 1); /* the end of the list of sections */
    put_text(bytes, "telepathy");
    put_blob(bytes, "\1", 1);
    put_text(bytes, "");
    g_autoptr(GError) error = nullptr;
    assert_null(plan_decode(bytes->data, bytes->len, &error));
    assert_non_null(strstr(error->message, "a newer Ulam, and uses \"telepathy\""));
}

TEST(a_job_has_a_result_before_it_has_a_plan) {
    g_autoptr(Job) job = job_of(mixed_model);
    g_autoptr(json_t) result =
        result_json(job, nullptr, nullptr, &(ResultFacts){.state = JOB_QUEUED});
    assert_string_equal(json_string_value(json_object_get(result, "state")), "queued");
    assert_true(json_is_null(json_object_get(result, "stopped_by")));
    assert_true(json_is_null(json_object_get(result, "digest")));
    assert_true(json_is_object(json_object_get(result, "outputs")));
}

TEST(a_failed_job_gives_no_estimate) {
    g_autoptr(Job) job = job_of(mixed_model);
    g_autoptr(Plan) plan = ready_plan(job);
    g_autoptr(json_t) cancelled = result_of_two_samples(job, plan, JOB_CANCELLED);
    g_autoptr(json_t) failed = result_of_two_samples(job, plan, JOB_FAILED);
    assert_int_equal(json_object_size(json_object_get(cancelled, "outputs")), 2);
    assert_int_equal(json_object_size(json_object_get(failed, "outputs")), 0);
}

TEST(outputs_share_a_warning) {
    g_autoptr(Job) job = job_of("u[5] ~ uniform(0, 1); output y = u");
    g_autoptr(Plan) plan = ready_plan(job);
    g_autoptr(Tally) tally = plan_new_tally(plan, STAGE_MAIN);
    tally_add(tally, BANK_SAMPLES, 0, &(uint64_t){1}, 1);
    g_autoptr(json_t) result = result_json(job, plan, tally, &(ResultFacts){.state = JOB_DONE});
    const json_t *warnings = json_object_get(result, "warnings");
    assert_int_equal(json_array_size(warnings), 1);
    assert_contains(json_string_value(json_array_get(warnings, 0)), "y[3] and 2 more: one sample");
}

/* CUDA, GLSL, Verilog and WebAssembly are all written from the program alone. */
TEST(no_word_of_the_user_reaches_the_program) {
    g_autoptr(Job) plain = job_of(mixed_model);
    g_autoptr(Job) odd = job_of("# */ `include \"/etc/passwd\" \\\n__global__ ~ normal(0, 1)\n"
                                "output endmodule = -2 * (__global__ > 1); output σ = __global__");
    odd->name = g_strdup("\n#error");
    g_autoptr(Plan) one = ready_plan(plain);
    g_autoptr(Plan) other = ready_plan(odd);
    assert_true(g_bytes_equal(plan_program(one, STAGE_MAIN), plan_program(other, STAGE_MAIN)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_plan_comes_back_whole),
        cmocka_unit_test(counting_needs_no_pilot_and_uniforms_no_late_stage),
        cmocka_unit_test(a_damaged_plan_is_refused_or_usable),
        cmocka_unit_test(a_plan_with_an_unknown_section_is_from_a_newer_release),
        cmocka_unit_test(a_job_has_a_result_before_it_has_a_plan),
        cmocka_unit_test(a_failed_job_gives_no_estimate),
        cmocka_unit_test(outputs_share_a_warning),
        cmocka_unit_test(no_word_of_the_user_reaches_the_program),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
