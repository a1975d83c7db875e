/* `ulam check`: compiles a job as a run would, and computes nothing. */
#include <stdio.h>

#include "cli/job_file.h"
#include "cli/options.h"
#include "cli/text.h"
#include "proto/plan.h"

static const char *kind_of(const Output *output) {
    if (!output->random) {
        return "constant";
    }
    return output->yes_no ? "yes/no" : "number";
}

static void print_plan(const Job *job, const Plan *plan, Format format) {
    size_t count = 0;
    const Output *outputs = plan_outputs(plan, &count);
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(
            rows, json_pack("{ss ss}", "output", outputs[i].name, "kind", kind_of(&outputs[i])));
    }
    if (format == FORMAT_TABLE) {
        g_autofree char *samples = text_count(job->samples);
        printf("The job is sound: %s samples, sampler %s, arithmetic %s.\n\n", samples,
               job_sampler_name(job), job_arithmetic_name(job));
    }
    print_rows(rows, (const char *const[]){"output", "kind", NULL}, format);
    fflush(stdout);
    for (const char *const *warning = plan_warnings(plan); *warning; warning++) {
        print_notice("warning: %s", *warning);
    }
}

static ExitStatus run(CommandLine *line) {
    g_auto(JobOptions) job_options = {0};
    FormatOptions format_options = {0};
    job_options_add(&job_options, line);
    format_options_add(&format_options, line);

    g_autoptr(GError) error = NULL;
    Format format = FORMAT_TABLE;
    if (!command_line_parse(line, &error) ||
        !format_options_read(&format_options, &format, &error)) {
        return command_fail(error);
    }
    const char *path = command_line_operand(line);
    g_autoptr(Job) job = job_file_load(path, &job_options, &error);
    if (!job) {
        return command_fail(error);
    }
    g_auto(Diagnostic) fault = {0};
    g_autoptr(Plan) plan = plan_compile_unpiloted(job, &fault);
    if (!plan) {
        return job_file_fail(path, &fault);
    }
    print_plan(job, plan, format);
    return STATUS_DONE;
}

const Command check_command = {
    .name = "check",
    .operand = "JOB",
    .summary = "Check a job without running it, and list its outputs",
    .details = JOB_OPERAND_HELP,
    .run = run,
};
