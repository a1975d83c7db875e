/* `ulam check`: compiles a job as a run would, and shows its inputs, so that a wrong parameter is
   seen before the run. */
#include <math.h>
#include <stdio.h>

#include "cli/job_file.h"
#include "cli/options.h"
#include "cli/trial.h"
#include "report/result_fields.h"
#include "report/text.h"

static const char *kind_of(const Output *output) {
    if (!output->random) {
        return "constant output";
    }
    return output->yes_value != 0 ? "yes/no output" : "output";
}

/* An input is shown down to the first digit that the trial leaves in doubt. */
static json_t *rounded_json(const json_t *fields, const char *key) {
    double value = number_at(fields, key);
    if (isnan(value)) {
        return json_null();
    }
    g_autofree char *text = text_rounded(value, 30 * number_at(fields, "stderr"));
    return json_real(g_ascii_strtod(text, nullptr));
}

static json_t *rows_of(json_t *inputs, const Layout *layout) {
    json_t *rows = json_array();
    const char *name = nullptr;
    json_t *fields = nullptr;
    json_object_foreach(inputs, name, fields) {
        json_array_append_new(rows, json_pack("{ss ss so so}", "name", name, "kind", "input",
                                              "mean", rounded_json(fields, "mean"), "sd",
                                              rounded_json(fields, "sd")));
    }
    for (size_t i = 0; i < layout->output_count; i++) {
        const Output *output = &layout->outputs[i];
        json_array_append_new(rows,
                              json_pack("{ss ss}", "name", output->name, "kind", kind_of(output)));
    }
    return rows;
}

static void print_headline(const Job *job, const Plan *plan) {
    g_autofree char *samples = text_count(plan_budget(plan, job));
    g_autofree char *first_point = plan_point_suffix(job, 0);
    printf("The job is sound: %s samples, sampler %s, arithmetic %s.\n",
           job_is_open_ended(job) ? "no limit on" : samples, job_sampler_name(job),
           job_arithmetic_name(job));
    if (*first_point) {
        g_autofree char *safe = text_safe_line(first_point);
        printf("It sweeps %zu points. This is the first%s.\n", sweep_points(&job->sweep), safe);
    }
    putchar('\n');
}

static ExitStatus print_plan(const Job *job, const Plan *plan, Format format) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) inputs = trial_inputs(job, &error);
    if (!inputs) {
        return command_fail(error);
    }
    if (format == FORMAT_TABLE) {
        print_headline(job, plan);
    }
    g_autoptr(json_t) rows = rows_of(inputs, plan_layout(plan, 0));
    print_rows(rows, (const char *const[]){"name", "kind", "mean", "sd", nullptr}, format);
    fflush(stdout);
    for (const char *const *warning = plan_warnings(plan); *warning; warning++) {
        print_notice("warning: %s", *warning);
    }
    return STATUS_DONE;
}

static ExitStatus run(CommandLine *line) {
    g_auto(JobOptions) job_options = {};
    FormatOptions format_options = {};
    job_options_add(&job_options, line);
    format_options_add(&format_options, line);

    g_autoptr(GError) error = nullptr;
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
    g_auto(Diagnostic) fault = {};
    g_autoptr(Plan) plan = plan_compile_unpiloted(job, &fault);
    if (!plan) {
        return job_file_fail(path, &fault);
    }
    return print_plan(job, plan, format);
}

const Command check_command = {
    .name = "check",
    .operand = "JOB",
    .summary = "Check a job without running it, and list its inputs and outputs",
    .details = JOB_OPERAND_HELP,
    .run = run,
};
