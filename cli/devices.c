/* `ulam devices`: lists the devices, and holds each against the interpreter on one job. */
#include "cli/options.h"
#include "cli/trial.h"
#include "fpga_bridge/serial_device.h"
#include "proto/self_test.h"
#include "worker/extern/extern_device.h"

/* Enough for more than one vector of lanes. A short stream follows them. */
enum { TEST_STREAMS = 70 };

typedef struct {
    Plan *plan;
    uint64_t streams;
    char *expected; /* the interpreter's digest */
} SelfTest;

static void self_test_clear(SelfTest *test) {
    plan_free(test->plan);
    g_free(test->expected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SelfTest, self_test_clear)

static char *digest_on(Device *device, const SelfTest *test, GError **error) {
    uint64_t length = plan_stream_length(test->plan);
    Work work = {
        .seed = 1, .sample_count = test->streams * length + length / 2, .tests_device = true};
    g_autoptr(Tally) tally = trial_run(device, test->plan, STAGE_MAIN, work, error);
    return tally ? tally_digest(tally) : nullptr;
}

static bool self_test_prepare(SelfTest *test, bool small, GError **error) {
    g_autoptr(Job) job = small ? small_self_test_job() : self_test_job();
    test->streams = small ? 1 : TEST_STREAMS;
    test->plan = self_test_plan(job, error);
    if (!test->plan) {
        return false;
    }
    g_autoptr(Device) interpreter = device_open("interpreter", 1, error);
    test->expected = interpreter ? digest_on(interpreter, test, error) : nullptr;
    return test->expected != nullptr;
}

static void add_row(json_t *rows, const char *name, const char *verdict, const char *description) {
    json_array_append_new(rows, json_pack("{so ss so}", "device", value_of_text(name), "self_test",
                                          verdict, "description", value_of_text(description)));
}

static bool test_device(Device *device, const char *name, const SelfTest *test, json_t *rows) {
    g_autoptr(GError) error = nullptr;
    g_autofree char *digest = digest_on(device, test, &error);
    if (device_is_board(device) && g_error_matches(error, ULAM_ERROR, ERROR_BAD_INPUT)) {
        add_row(rows, name, "untested", device->description);
        print_notice("%s cannot run the built-in job: %s", name, error->message);
        return true;
    }
    bool passed = g_strcmp0(digest, test->expected) == 0;
    add_row(rows, name, passed ? "passed" : "failed", device->description);
    if (!passed) {
        print_notice("%s: %s", name, error ? error->message : "its bits are not the interpreter's");
    }
    return passed;
}

/* A device that is absent is listed with the reason, and is no failure. */
static bool test_if_present(const char *name, unsigned threads, const SelfTest *test,
                            json_t *rows) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(Device) device = device_open(name, threads, &error);
    if (!device) {
        add_row(rows, name, "absent", error->message);
    }
    return !device || test_device(device, name, test, rows);
}

static bool test_every_device(unsigned threads, const SelfTest *test, json_t *rows) {
    bool all_passed = true;
    g_auto(GStrv) names = device_candidates();
    for (char **name = names; *name; name++) {
        all_passed &= test_if_present(*name, threads, test, rows);
    }
    return all_passed;
}

static ExitStatus list_devices(const ComputeOptions *options, unsigned threads, Format format) {
    g_autoptr(GError) error = nullptr;
    const char *only = options->externs ? "extern" : options->device;
    g_autoptr(Device) device = nullptr;
    if (options->externs) {
        device = extern_device_open(options->externs, options->device, threads, &error);
    } else if (only) {
        device = device_open(only, threads, &error);
    }
    g_auto(SelfTest) test = {};
    if (error || !self_test_prepare(&test, device && device_is_board(device), &error)) {
        return command_fail(error);
    }
    g_autoptr(json_t) rows = json_array();
    bool passed =
        device ? test_device(device, only, &test, rows) : test_every_device(threads, &test, rows);
    print_rows(rows, (const char *const[]){"device", "self_test", "description", nullptr}, format);
    return passed ? STATUS_DONE : STATUS_FAILED;
}

static ExitStatus run(CommandLine *line) {
    g_auto(ComputeOptions) compute_options = {};
    FormatOptions format_options = {};
    compute_options_add(&compute_options, line);
    format_options_add(&format_options, line);

    g_autoptr(GError) error = nullptr;
    Format format = FORMAT_TABLE;
    unsigned threads = 0;
    if (!command_line_parse(line, &error) ||
        !format_options_read(&format_options, &format, &error) ||
        !compute_options_threads(&compute_options, &threads, &error)) {
        return command_fail(error);
    }
    return list_devices(&compute_options, threads, format);
}

const Command devices_command = {
    .name = "devices",
    .summary = "List this machine's devices, and test each",
    .details = "A device passes if it gives exactly the interpreter's bits on a built-in job.",
    .run = run,
};
