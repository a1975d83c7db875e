/* `ulam cluster ssh`: starts a worker on each of some machines. */
#include <string.h>

#include "cli/child.h"
#include "cli/cluster.h"

enum { MOST_AT_ONCE = 64 };

/* The worker outlives the session, which lasts only until it has joined, or for 15 s. */
static const char start_and_wait[] =
    "command -v \"$1\" >/dev/null || { echo \"there is no $1; see --ulam\" >&2; exit 1; }\n"
    "logs=${XDG_STATE_HOME:-$HOME/.local/state}/ulam\n"
    "mkdir -p -m 700 \"$logs\" && log=$(mktemp \"$logs/worker-XXXXXX.log\") || exit 1\n"
    "nohup \"$@\" </dev/null >\"$log\" 2>&1 &\n"
    "for _ in $(seq 150); do\n"
    "    sleep 0.1\n"
    "    grep -q 'joined the coordinator' \"$log\" && echo \"$log\" && exit 0\n"
    "    kill -0 $! 2>/dev/null || break\n"
    "done\n"
    "kill $! 2>/dev/null\n"
    "{ echo 'the worker did not join'; cat \"$log\"; } >&2\n"
    "exit 1\n";

/* ssh keeps the first value of an option, so the user's go first. */
static Child *call(const char *host, char **options, const char *script, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "ssh");
    g_strv_builder_addv(builder, (const char **)options);
    g_strv_builder_add_many(builder, "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=15", "--",
                            host, "sh", nullptr);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return child_start(words, script, error);
}

/* Adds a row if the host's worker joined. A login may have printed lines of its own first. */
static void hear(Child *child, const char *host, json_t *rows) {
    g_autoptr(GError) error = nullptr;
    g_autofree char *printed = child_finish(child, &error);
    if (!printed) {
        print_notice("%s: %s", host, error->message);
        return;
    }
    const char *last_break = strrchr(printed, '\n');
    json_array_append_new(rows, json_pack("{so so}", "host", value_of_text(host), "log",
                                          value_of_text(last_break ? last_break + 1 : printed)));
}

static bool call_all(const CommandLine *line, const char *script, json_t *rows, GError **error) {
    char **to_call = command_line_operands(line);
    char **to_hear = to_call;
    GQueue calls = G_QUEUE_INIT;
    bool can_call = true;
    while (calls.length > 0 || (can_call && *to_call)) {
        if (!can_call || !*to_call || calls.length == MOST_AT_ONCE) {
            hear(g_queue_pop_head(&calls), *to_hear++, rows);
            continue;
        }
        Child *child = call(*to_call++, command_line_passed_on(line), script, error);
        can_call = child != nullptr;
        if (child) {
            g_queue_push_tail(&calls, child);
        }
    }
    return can_call;
}

static ExitStatus run(CommandLine *line) {
    g_auto(Cluster) cluster = {};
    g_autoptr(GError) error = nullptr;
    g_autofree char *opening = nullptr;
    if (!cluster_open(&cluster, line, &error) || !(opening = cluster_invite(&cluster, &error))) {
        return command_fail(error);
    }
    g_autofree char *script = g_strconcat(opening, start_and_wait, nullptr);
    g_autoptr(json_t) rows = json_array();
    if (!call_all(line, script, rows, &error)) {
        return command_fail(error);
    }
    print_rows(rows, (const char *const[]){"host", "log", nullptr}, cluster.client.format);
    bool all_joined = json_array_size(rows) == g_strv_length(command_line_operands(line));
    return all_joined ? STATUS_DONE : STATUS_FAILED;
}

const Command cluster_ssh_command = {
    .name = "cluster ssh",
    .operand = "HOST...",
    .passes_on = "SSH_OPTION...",
    .summary = "Start a worker on each of these machines",
    .details = "It lists those that joined. ssh must be able to log in without asking anything.",
    .run = run,
};
