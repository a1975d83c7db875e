/* `ulam bench`: speed, scaling and the samplers' errors, on this machine. */
#include "cli/bench.h"

#include <stdio.h>

#include "cli/exports.h"
#include "cli/job_file.h"
#include "cli/options.h"
#include "proto/plan.h"
#include "report/bench_report.h"
#include "worker/cores.h"

/* The reference is (sqrt(pi) / 2 * erf(1))^4. */
static Job *built_in_job(GError **error) {
    g_autoptr(json_t) job = json_pack("{ss ss s{sf}}", "name", "a Gaussian peak in four dimensions",
                                      "model", "u[4] ~ uniform(0, 1)\noutput peak = exp(-sum(u^2))",
                                      "reference", "peak", 0.3110809188228766);
    return job_from_json(job, error);
}

static void print_tables(const json_t *figures) {
    for (const BenchTable *table = bench_tables; table->key; table++) {
        const json_t *rows = json_object_get(figures, table->key);
        if (json_array_size(rows) > 0) {
            printf("%s%s\n", table == bench_tables ? "" : "\n", table->title);
            print_rows(rows, table->columns, FORMAT_TABLE);
        }
    }
}

/* One table, with the columns of all. */
static void print_csv(const json_t *figures) {
    g_autoptr(GPtrArray) columns = g_ptr_array_new_null_terminated(0, nullptr, true);
    g_ptr_array_add(columns, "table");
    g_autoptr(json_t) rows = json_array();
    for (const BenchTable *table = bench_tables; table->key; table++) {
        for (const char *const *column = table->columns; *column; column++) {
            if (!g_ptr_array_find_with_equal_func(columns, *column, g_str_equal, nullptr)) {
                g_ptr_array_add(columns, (char *)*column);
            }
        }
        const json_t *own = json_object_get(figures, table->key);
        for (size_t i = 0; i < json_array_size(own); i++) {
            json_t *row = json_copy(json_array_get(own, i));
            json_object_set_new(row, "table", json_string(table->key));
            json_array_append_new(rows, row);
        }
    }
    print_rows(rows, (const char *const *)columns->pdata, FORMAT_CSV);
}

static ExitStatus measure(const Bench *bench, Format format, const char *report) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) devices = bench_devices(bench, &error);
    if (json_array_size(devices) == 0) {
        return error ? command_fail(error) : STATUS_FAILED;
    }
    g_autoptr(json_t) figures = json_pack("{sO}", "devices", devices);
    json_object_set_new(figures, "scaling", bench_scaling(bench));
    json_object_set_new(figures, "errors", bench_errors(bench));
    void (*const printers[])(const json_t *) = {
        [FORMAT_TABLE] = print_tables, [FORMAT_JSON] = print_json, [FORMAT_CSV] = print_csv};
    printers[format](figures);

    if (report && !exports_write_file(report, bench_report_html(bench->job, figures), &error)) {
        return command_fail(error);
    }
    return STATUS_DONE;
}

static ExitStatus run(CommandLine *line) {
    g_auto(JobOptions) no_overrides = {};
    g_auto(ComputeOptions) compute_options = {};
    g_auto(Exports) exports = {};
    FormatOptions format_options = {};
    g_autofree char *seconds = nullptr;
    const GOptionEntry entries[] = {
        {"seconds", 0, 0, G_OPTION_ARG_FILENAME, &seconds,
         "Let each measurement last this long; 1 by default", "S"},
        {"report", 0, 0, G_OPTION_ARG_FILENAME, &exports.report,
         "Write the tables, with plots, as one HTML page", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    compute_options_add(&compute_options, line);
    command_line_add(line, entries);
    format_options_add(&format_options, line);

    g_autoptr(GError) error = nullptr;
    Format format = FORMAT_TABLE;
    Bench bench = {.seconds = 1};
    if (!command_line_parse(line, &error) ||
        !format_options_read(&format_options, &format, &error) ||
        !compute_options_threads(&compute_options, &bench.threads, &error) ||
        !option_seconds("--seconds", seconds, &bench.seconds, &error)) {
        return command_fail(error);
    }
    const char *path = command_line_operand(line);
    g_autoptr(Job) job = path ? job_file_load(path, &no_overrides, &error) : built_in_job(&error);
    g_autofree char *program = job ? g_file_read_link("/proc/self/exe", &error) : nullptr;
    if (!program || !exports_check(&exports, job, &error)) {
        return command_fail(error);
    }
    g_auto(Diagnostic) fault = {};
    g_autoptr(Plan) plan = plan_compile(job, &fault);
    if (!plan) {
        return job_file_fail(path, &fault);
    }
    bench.program = program;
    bench.job = job;
    bench.device = compute_options.device;
    bench.threads = bench.threads ?: usable_cores();
    return measure(&bench, format, exports.report);
}

const Command bench_command = {
    .name = "bench",
    .operand = "[JOB]",
    .summary = "Measure this machine's speed, its scaling and the samplers' errors",
    .details = JOB_OPERAND_HELP "\nWithout one, it measures a built-in integral.",
    .run = run,
};
