/* `ulam run`: a coordinator and its workers in one process, for one job. */
#include <string.h>

#include "cli/exports.h"
#include "cli/job_file.h"
#include "cli/log.h"
#include "cli/machine.h"
#include "cli/node.h"
#include "cli/progress.h"
#include "cli/watch.h"
#include "coordinator/handles.h"

enum { STATUS_OF_SIGNALS = 128 };

typedef struct {
    Node node;
    const char *path;
    const char *database; /* NULL if the job is not kept */
    Exports *exports;
    Watch *watch; /* NULL without --watch */
    Progress *progress;
    int64_t id; /* 0 until the job is accepted */
    bool resumed;
    int signal; /* the one that interrupted it, or 0 */
    Answer last;
    int status; /* to exit with */
} Session;

/* The first answer stands: the job may end by itself just as it is halted. */
static void conclude(void *data, Answer answer) {
    Session *session = data;
    if (session->last.body) {
        answer_clear(&answer);
    } else {
        session->last = answer;
    }
    uv_stop(session->node.loop);
}

static void halt(Session *session) {
    Order order = session->database ? ORDER_PAUSE : ORDER_CANCEL;
    coordinator_order(session->node.coordinator, session->id, order, (Reply){conclude, session});
}

static void take_signal(uv_signal_t *watch, int number) {
    Session *session = watch->data;
    session->signal = number;
    if (session->id) {
        halt(session);
    }
}

static void take_acceptance(void *data, Answer answer) {
    Session *session = data;
    if (answer_is_refusal(&answer)) {
        conclude(session, answer);
        return;
    }
    session->id = json_integer_value(json_object_get(answer.body, "id"));
    answer_clear(&answer);
    if (session->signal) {
        halt(session);
    }
}

static void take_news(void *data, const News *news) {
    Session *session = data;
    if (session->id && news->job != session->id) {
        return; /* one from the dashboard */
    }
    if (news->kind == NEWS_ENDED) {
        conclude(session, (Answer){ANSWER_OK, json_incref(news->result)});
    } else if (progress_is_due(session->progress)) {
        g_autoptr(json_t) result = coordinator_peek(session->node.coordinator, news->job);
        progress_update(session->progress, result);
    }
}

/* No other worker is to come. Bound now, the job also meets a stored one's versions at once. */
static bool bind_externs(Job *job, const ExternVersions *provided, GError **error) {
    const ExternVersion *lacking = extern_versions_lack(provided, &job->externs);
    if (!lacking) {
        extern_versions_bind(&job->externs, provided);
        return true;
    }
    const char *name = lacking->name;
    const ExternVersion *other = extern_versions_find(provided, name);
    return other ? error_set(error, ERROR_BAD_INPUT, "the job needs version %s of `%s`, not %s",
                             lacking->version, name, other->version)
                 : error_set(error, ERROR_BAD_INPUT,
                             "the model calls `%s`; provide it with --extern %s=LIBRARY or "
                             "--extern %s=cmd:COMMAND",
                             name, name, name);
}

static bool hand_in(Session *session, Job *taken, GError **error) {
    g_autoptr(Job) job = taken;
    Coordinator *coordinator = session->node.coordinator;
    Reply reply = {take_acceptance, session};
    g_autoptr(GPtrArray) stored = coordinator_jobs(coordinator);
    if (stored->len > 1) {
        return error_set(error, ERROR_BAD_INPUT, "%s holds %u jobs: it belongs to `ulam serve`",
                         session->database, stored->len);
    }
    if (!bind_externs(job, crew_externs(session->node.crew), error)) {
        return false;
    }
    session->resumed = stored->len == 1;
    if (session->resumed) {
        const JobSummary *summary = stored->pdata[0];
        coordinator_revise(coordinator, summary->id, g_steal_pointer(&job), reply);
    } else {
        coordinator_submit_job(coordinator, g_steal_pointer(&job), reply);
    }
    return true;
}

static void follow(Session *session) {
    g_autoptr(Progress) progress = progress_new();
    session->progress = progress;
    coordinator_listen(session->node.coordinator, take_news, session);
    loop_run_until_stopped(session->node.loop, take_signal, session);
    coordinator_stop_listening(session->node.coordinator, session);
}

static ExitStatus report_refusal(const Session *session) {
    const Answer *answer = &session->last;
    if (session->resumed && answer->status == ANSWER_BAD_INPUT) {
        print_notice("cannot go on from %s: %s; name another file to start afresh",
                     session->database, answer_error(answer));
        return STATUS_BAD_INPUT;
    }
    return job_file_refused(session->path, answer);
}

static int report(const Session *session, Format format) {
    if (answer_is_refusal(&session->last)) {
        return (int)report_refusal(session);
    }
    const json_t *result = session->last.body;
    print_result(result, format);
    const char *state = json_string_value(json_object_get(result, "state"));
    if (strcmp(state, job_state_name(JOB_PAUSED)) == 0) {
        print_notice("interrupted; the same command goes on from here");
    } else if (strcmp(state, job_state_name(JOB_CANCELLED)) != 0 || !session->signal) {
        return (int)result_status(result);
    }
    return STATUS_OF_SIGNALS + session->signal;
}

static bool write_exports(Store *store, void *data, GError **error) {
    const Session *session = data;
    return exports_write(session->exports, store, session->last.body, error);
}

static void take_exported(void *data, const GError *error) {
    Session *session = data;
    session->status = error ? (int)command_fail(error) : session->status;
}

static G_NORETURN void leave(Session *session) {
    Coordinator *coordinator = session->node.coordinator;
    clerk_read(coordinator_clerk(coordinator), write_exports, take_exported, session);
    bool printed = command_finish(STATUS_DONE) == STATUS_DONE;
    if (session->watch && !session->signal && !answer_is_refusal(&session->last)) {
        watch_linger(session->watch);
    }
    g_clear_pointer(&session->watch, watch_close);
    coordinator_finish(coordinator);
    store_close(session->node.store);
    machine_exit(session->node.crew, printed ? session->status : STATUS_FAILED);
}

static ExitStatus run(CommandLine *line) {
    g_auto(JobOptions) job_options = {};
    g_auto(ComputeOptions) compute_options = {};
    g_auto(Exports) exports = {};
    FormatOptions format_options = {};
    g_autofree char *database = nullptr;
    gboolean watch = false;
    const GOptionEntry entries[] = {
        {"watch", 0, 0, G_OPTION_ARG_NONE, &watch, "Show it in a browser, until Ctrl-C", nullptr},
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &database,
         "Keep the job in this file, and go on from what it holds", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    job_options_add(&job_options, line);
    compute_options_add(&compute_options, line);
    command_line_add(line, entries);
    exports_add(&exports, line);
    format_options_add(&format_options, line);

    g_autoptr(GError) error = nullptr;
    Format format = FORMAT_TABLE;
    if (!command_line_parse(line, &error) ||
        !format_options_read(&format_options, &format, &error)) {
        return command_fail(error);
    }
    log_troubles();
    Session session = {
        .path = command_line_operand(line), .database = database, .exports = &exports};
    g_autoptr(Job) job = job_file_load(session.path, &job_options, &error);
    if (!job || !exports_check(&exports, job, &error) ||
        !node_open(&session.node, database, &compute_options, &error) ||
        (watch && !(session.watch = watch_open(&session.node, database != nullptr, &error))) ||
        !hand_in(&session, g_steal_pointer(&job), &error)) {
        g_clear_pointer(&session.watch, watch_close);
        node_close(&session.node);
        return command_fail(error);
    }
    coordinator_expect_nobody(session.node.coordinator);
    follow(&session);
    session.status = report(&session, format);
    leave(&session);
}

const Command run_command = {
    .name = "run",
    .operand = "JOB",
    .summary = "Run a job here, with no service",
    .details = JOB_OPERAND_HELP "\nCtrl-C prints the estimate so far.",
    .run = run,
};
