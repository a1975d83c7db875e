/* `ulam jobs`, `workers`, `watch` and `result`: looking at a coordinator. */
#include <inttypes.h>
#include <math.h>

#include "cli/follow.h"
#include "report/text.h"

/* People get the figure in `key` as text that they can take in. */
static void reword(json_t *rows, const char *key, char *(*text_of)(double value)) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        g_autofree char *text = text_of(json_number_value(json_object_get(row, key)));
        json_object_set_new(row, key, json_string(text));
    }
}

static char *count_text(double count) {
    return count > 0 ? text_count((uint64_t)fmin(count, MOST_SAMPLES)) : g_strdup("-");
}

static char *rate_text(double rate) {
    return rate > 0 ? g_strdup_printf("%.3g/s", rate) : g_strdup("-");
}

static void reword_jobs(json_t *rows) {
    reword(rows, "samples", count_text);
    reword(rows, "budget", count_text);
    reword(rows, "seconds", text_duration);
}

static void reword_workers(json_t *rows) {
    reword(rows, "samples", count_text);
    reword(rows, "rate", rate_text);
}

static ExitStatus list(CommandLine *line, const char *path, const char *const *columns,
                       void (*reword_for_people)(json_t *rows)) {
    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    if (!client_open(&client, line, &error)) {
        return command_fail(error);
    }
    g_auto(Answer) answer = client_ask(&client, &(ClientRequest){.path = path});
    if (answer_is_refusal(&answer)) {
        return client_fail(&answer);
    }
    if (client.format == FORMAT_TABLE) {
        reword_for_people(answer.body);
    }
    print_rows(answer.body, columns, client.format);
    return STATUS_DONE;
}

static ExitStatus list_jobs(CommandLine *line) {
    static const char *const columns[] = {"id",     "name",    "state", "samples",
                                          "budget", "seconds", nullptr};
    return list(line, "/v1/jobs", columns, reword_jobs);
}

static ExitStatus list_workers(CommandLine *line) {
    static const char *const columns[] = {
        "name", "kind", "state", "rate", "samples", "audits", "invitation", "device", nullptr,
    };
    return list(line, "/v1/workers", columns, reword_workers);
}

static ExitStatus watch(CommandLine *line) {
    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    uint64_t id = 0;
    if (!client_open(&client, line, &error) || !client_job_id(line, &id, &error)) {
        return command_fail(error);
    }
    return follow_job(&client, id, SHOW_UPDATES);
}

static ExitStatus print_result_so_far(Client *client, uint64_t id) {
    g_autofree char *path = g_strdup_printf("/v1/jobs/%" PRIu64, id);
    g_auto(Answer) answer = client_ask(client, &(ClientRequest){.path = path});
    if (answer_is_refusal(&answer)) {
        return client_fail(&answer);
    }
    print_result(answer.body, client->format);
    const char *waiting = json_string_value(json_object_get(answer.body, "waiting"));
    if (waiting) {
        print_notice("the job waits: %s", waiting);
    }
    return result_has_ended(answer.body) ? result_status(answer.body) : STATUS_DONE;
}

static ExitStatus show_result(CommandLine *line) {
    gboolean wait = false;
    const GOptionEntry entries[] = {
        {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Wait for the job to end", nullptr},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    uint64_t id = 0;
    if (!client_open(&client, line, &error) || !client_job_id(line, &id, &error)) {
        return command_fail(error);
    }
    return wait ? follow_job(&client, id, SHOW_BAR) : print_result_so_far(&client, id);
}

const Command jobs_command = {
    .name = "jobs",
    .summary = "List the coordinator's jobs",
    .run = list_jobs,
};

const Command workers_command = {
    .name = "workers",
    .summary = "List the workers that are connected",
    .run = list_workers,
};

const Command watch_command = {
    .name = "watch",
    .operand = "ID",
    .summary = "Follow a job's estimate until it ends",
    .details = "With --json, each update is one line, and the last is the result.",
    .run = watch,
};

const Command result_command = {
    .name = "result",
    .operand = "ID",
    .summary = "Print a job's result, or its estimate so far",
    .run = show_result,
};
