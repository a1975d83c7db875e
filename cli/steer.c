/* `ulam cancel`, `pause`, `resume`, `extend` and `delete`: steering a job on a coordinator. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/follow.h"
#include "report/text.h"

static ExitStatus report(const Client *client, uint64_t id, const Answer *answer) {
    if (answer_is_refusal(answer)) {
        return client_fail(answer);
    }
    if (client->format == FORMAT_JSON) {
        print_json(answer->body);
    } else {
        g_autofree char *state = text_of_json(json_object_get(answer->body, "state"), "deleted");
        printf("job %" PRIu64 " is %s\n", id, state);
    }
    return STATUS_DONE;
}

static Answer ask_of_job(Client *client, uint64_t id, ClientRequest request) {
    g_autofree char *path = g_strdup_printf("/v1/jobs/%" PRIu64 "%s", id, request.path);
    request.path = path;
    return client_ask(client, &request);
}

static ExitStatus steer(CommandLine *line, const char *method, const char *path) {
    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    uint64_t id = 0;
    if (!client_open(&client, line, &error) || !client_job_id(line, &id, &error)) {
        return command_fail(error);
    }
    g_auto(Answer) answer =
        ask_of_job(&client, id, (ClientRequest){.method = method, .path = path});
    return report(&client, id, &answer);
}

static ExitStatus cancel_job(CommandLine *line) {
    return steer(line, "POST", "/cancel");
}

static ExitStatus pause_job(CommandLine *line) {
    return steer(line, "POST", "/pause");
}

static ExitStatus resume_job(CommandLine *line) {
    return steer(line, "POST", "/resume");
}

static ExitStatus delete_job(CommandLine *line) {
    return steer(line, "DELETE", "");
}

static bool read_samples(const char *text, uint64_t *samples, GError **error) {
    return text ? option_count("--samples", text, 1, MOST_SAMPLES, samples, error)
                : error_set(error, ERROR_BAD_INPUT, "missing --samples N, the new budget in all");
}

static ExitStatus extend_job(CommandLine *line) {
    g_autofree char *samples_text = nullptr;
    gboolean wait = false;
    const GOptionEntry entries[] = {
        {"samples", 0, 0, G_OPTION_ARG_FILENAME, &samples_text, "The new budget, in all", "N"},
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Follow the job, and print its result", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    uint64_t id = 0;
    uint64_t samples = 0;
    if (!client_open(&client, line, &error) || !client_job_id(line, &id, &error) ||
        !read_samples(samples_text, &samples, &error)) {
        return command_fail(error);
    }
    g_autoptr(json_t) body = json_pack("{so}", "samples", value_of_whole(samples));
    g_auto(Answer) answer =
        ask_of_job(&client, id, (ClientRequest){.path = "/extend", .body = body});
    return wait && !answer_is_refusal(&answer) ? follow_job(&client, id, SHOW_BAR)
                                               : report(&client, id, &answer);
}

const Command cancel_command = {
    .name = "cancel",
    .operand = "ID",
    .summary = "End a job now, and keep its estimate so far",
    .run = cancel_job,
};

const Command pause_command = {
    .name = "pause",
    .operand = "ID",
    .summary = "Set a job aside",
    .run = pause_job,
};

const Command resume_command = {
    .name = "resume",
    .operand = "ID",
    .summary = "Go on with a paused job",
    .run = resume_job,
};

const Command extend_command = {
    .name = "extend",
    .operand = "ID",
    .summary = "Raise a job's budget, and compute only the new samples",
    .run = extend_job,
};

const Command delete_command = {
    .name = "delete",
    .operand = "ID",
    .summary = "Remove a job and its result for good",
    .run = delete_job,
};
