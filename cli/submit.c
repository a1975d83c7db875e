/* `ulam submit`: hands a job to the coordinator. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/follow.h"
#include "cli/job_file.h"

static bool check_key(const char *key, GError **error) {
    g_autoptr(json_t) value = value_of_text(key);
    return !key || g_regex_match_simple("^[!-~]+\\z", key, G_REGEX_RAW, 0) ||
           value_refuse(value, "--key", "printable ASCII with no spaces", error);
}

/* The coordinator draws a random seed, so that a repeated submission is the same text. */
static Answer post(Client *client, const Job *job, const char *key) {
    g_autoptr(json_t) body = job_to_json(job);
    if (job->seed_drawn) {
        json_object_set_new(body, "seed", json_string("random"));
    }
    return client_ask(client,
                      &(ClientRequest){.path = "/v1/jobs", .body = body, .idempotency_key = key});
}

static ExitStatus run(CommandLine *line) {
    g_auto(JobOptions) job_options = {};
    gboolean wait = false;
    g_autofree char *key = nullptr;
    const GOptionEntry entries[] = {
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Follow the job, and print its result", nullptr},
        {"key", 0, 0, G_OPTION_ARG_FILENAME, &key,
         "Submitting again with this key gives the same job, not a second", "KEY"},
        G_OPTION_ENTRY_NULL,
    };
    job_options_add(&job_options, line);
    command_line_add(line, entries);

    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    if (!client_open(&client, line, &error) || !check_key(key, &error)) {
        return command_fail(error);
    }
    const char *path = command_line_operand(line);
    g_autoptr(Job) job = job_file_load(path, &job_options, &error);
    if (!job) {
        return command_fail(error);
    }
    g_auto(Answer) answer = post(&client, job, key);
    if (answer_is_refusal(&answer)) {
        return job_file_refused(path, &answer);
    }
    uint64_t id = (uint64_t)json_integer_value(json_object_get(answer.body, "id"));
    if (wait) {
        return follow_job(&client, id, SHOW_BAR);
    }
    if (client.format == FORMAT_JSON) {
        print_json(answer.body);
    } else {
        printf("%" PRIu64 "\n", id);
    }
    return STATUS_DONE;
}

const Command submit_command = {
    .name = "submit",
    .operand = "JOB",
    .summary = "Give a job to the coordinator, and print its id",
    .details = JOB_OPERAND_HELP,
    .run = run,
};
