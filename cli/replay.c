/* `ulam replay`: computes one sample again, and shows its variables. */
#include <math.h>
#include <stdio.h>

#include "cli/job_file.h"
#include "cli/options.h"
#include "cli/replay_samples.h"
#include "cli/trial.h"
#include "proto/number.h"
#include "proto/param.h"
#include "proto/plan.h"
#include "worker/extern/extern_device.h"
#include "worker/extern/externs.h"

static const struct {
    const char *one;
    const char *group;
} role_names[] = {
    [ROLE_INPUT] = {"input", "inputs"},
    [ROLE_VARIABLE] = {"variable", "variables"},
    [ROLE_OUTPUT] = {"output", "outputs"},
};

/* Here a NaN or an infinity is what the reader is looking for, so it is spelled out. */
static json_t *element_json(double element) {
    g_autofree char *text = isfinite(element) ? nullptr : number_text(element);
    return text ? json_string(text) : json_real(element);
}

static void print_as_rows(const Replay *replay, Format format) {
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < replay->value_count; i++) {
        const ReplayValue *value = &replay->values[i];
        for (size_t j = 0; j < (size_t)value->shape.rows * value->shape.columns; j++) {
            g_autofree char *name = replay_element_name(value, j);
            json_array_append_new(rows, json_pack("{ss ss so}", "name", name, "role",
                                                  role_names[value->role].one, "value",
                                                  element_json(value->values[j])));
        }
    }
    print_rows(rows, (const char *const[]){"name", "role", "value", nullptr}, format);
}

static void print_as_json(const Replay *replay, const Job *job, uint64_t sample,
                          const char *fault) {
    g_autoptr(json_t) object = json_pack("{so so so s{} s{} s{}}", "sample", value_of_whole(sample),
                                         "seed", value_of_whole(job->seed), "error",
                                         value_of_text(fault), "inputs", "variables", "outputs");
    for (size_t i = 0; i < replay->value_count; i++) {
        const ReplayValue *value = &replay->values[i];
        Param array = {.shape = value->shape, .values = value->values};
        json_t *group = json_object_get(object, role_names[value->role].group);
        json_object_set_new(group, value->name, param_to_json(&array));
    }
    print_json(object);
}

static void print_replay(const Replay *replay, const Job *job, uint64_t sample, Format format) {
    g_autofree char *fault = plan_describe_fault(replay, sample);
    if (format == FORMAT_JSON) {
        print_as_json(replay, job, sample, fault);
    } else {
        print_as_rows(replay, format);
    }
    fflush(stdout);
    if (fault) {
        print_notice("%s", fault);
    }
}

/* One sample, or else the job's first so many. */
typedef struct {
    uint64_t sample;
    uint64_t first;
} Wanted;

static bool read_wanted(const char *sample, const char *first, Wanted *wanted, GError **error) {
    if (sample && first) {
        return error_set(error, ERROR_BAD_INPUT, "give --sample or --first, not both");
    }
    if (first) {
        return option_count("--first", first, 1, MOST_SAMPLES, &wanted->first, error);
    }
    if (!sample) {
        return error_set(
            error, ERROR_BAD_INPUT,
            "say which sample to replay, with --sample N, or how many, with --first N");
    }
    return option_count("--sample", sample, 0, MOST_SAMPLES - 1, &wanted->sample, error);
}

static bool read_point(const char *text, const Job *job, uint64_t *point, GError **error) {
    size_t points = sweep_points(&job->sweep);
    if (!text && points > 1) {
        return error_set(error, ERROR_BAD_INPUT,
                         "say which of the sweep's %zu points to replay, with --point N", points);
    }
    return !text || option_count("--point", text, 1, points, point, error);
}

/* What a sample draws depends on the rounds, so they are run again. */
static Plan *adapted_plan(const Job *job, char **extern_options, GError **error) {
    g_autoptr(Device) device = extern_options
                                   ? extern_device_open(extern_options, nullptr, 0, error)
                                   : device_open("cpu", 0, error);
    return device ? trial_plan(device, job, error) : nullptr;
}

static bool can_be_listed(const Job *job, const Externs *externs, GError **error) {
    if (job->method != METHOD_PLAIN) {
        return error_set(error, ERROR_BAD_INPUT,
                         "--first needs \"method\": \"plain\", as the other methods' samples are "
                         "weighted, and do not follow the model");
    }
    g_auto(GStrv) called = model_extern_names(job->source);
    return externs || !called || !*called ||
           error_set(error, ERROR_BAD_INPUT, "the model calls `%s`; give its code with --extern",
                     *called);
}

static ExitStatus replay_job(const char *path, const JobOptions *options, Wanted wanted,
                             const char *point_text, char **extern_options, Format format) {
    uint64_t point = 1;
    g_autoptr(GError) error = nullptr;
    g_autoptr(Job) job = job_file_load(path, options, &error);
    g_autoptr(Externs) externs = nullptr;
    if (!job || !read_point(point_text, job, &point, &error) ||
        (extern_options && !(externs = externs_open(extern_options, &error)))) {
        return command_fail(error);
    }
    if (job->seed_drawn) {
        print_notice(
            "the job's seed is \"random\"; give the one that its result names, with --seed");
        return STATUS_BAD_INPUT;
    }
    if (wanted.first > 0 && !can_be_listed(job, externs, &error)) {
        return command_fail(error);
    }
    g_autoptr(Plan) plan = nullptr;
    if (job->method != METHOD_PLAIN && !(plan = adapted_plan(job, extern_options, &error))) {
        return command_fail(error);
    }
    g_auto(Diagnostic) fault = {};
    g_autoptr(GPtrArray) models = plan_replay_models(job, plan, &fault);
    Model *model = models ? models->pdata[point - 1] : nullptr;
    g_auto(DirectCaller) caller = direct_caller(externs);
    if (model && externs) {
        model_set_caller(model, &caller.caller);
    }
    if (model && wanted.first > 0) {
        bool is_listed = replay_samples(model, job->seed, wanted.first, format, &error);
        return is_listed ? STATUS_DONE : command_fail(error);
    }
    g_autoptr(Replay) replay =
        model ? model_replay(model, job->seed, wanted.sample, &fault) : nullptr;
    if (!replay) {
        return job_file_fail(path, &fault);
    }
    print_replay(replay, job, wanted.sample, format);
    return STATUS_DONE;
}

static ExitStatus run(CommandLine *line) {
    g_autofree char *sample_text = nullptr;
    g_autofree char *first_text = nullptr;
    g_autofree char *point_text = nullptr;
    g_auto(GStrv) extern_options = nullptr;
    g_auto(JobOptions) job_options = {};
    FormatOptions format_options = {};
    const GOptionEntry entries[] = {
        {"sample", 0, 0, G_OPTION_ARG_FILENAME, &sample_text, "The sample's number, from 0", "N"},
        {"first", 0, 0, G_OPTION_ARG_FILENAME, &first_text, "List the first N samples", "N"},
        {"point", 0, 0, G_OPTION_ARG_FILENAME, &point_text, "The point of the sweep, from 1", "N"},
        extern_option(&extern_options),
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    job_options_add(&job_options, line);
    format_options_add(&format_options, line);

    g_autoptr(GError) error = nullptr;
    Format format = FORMAT_TABLE;
    Wanted wanted = {};
    if (!command_line_parse(line, &error) ||
        !format_options_read(&format_options, &format, &error) ||
        !read_wanted(sample_text, first_text, &wanted, &error)) {
        return command_fail(error);
    }
    return replay_job(command_line_operand(line), &job_options, wanted, point_text, extern_options,
                      format);
}

const Command replay_command = {
    .name = "replay",
    .operand = "JOB",
    .summary = "Compute samples again, and show their variables",
    .details = JOB_OPERAND_HELP,
    .run = run,
};
