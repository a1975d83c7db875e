#include "cli/follow.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/progress.h"
#include "report/text.h"

#define DATA_FIELD "data: "

enum { RETRY_MICROSECONDS = 300000 };

typedef struct {
    bool as_json_lines;
    bool as_text_lines;
    Progress *progress;
    GString *partial; /* line */
    json_t *latest;
    bool out_of_touch;
} Follower;

static void notify(Follower *follower, const char *what, const char *why) {
    progress_free(follower->progress);
    print_notice("%s%s", what, why);
    follower->progress = progress_new();
}

static void print_text_line(json_t *result) {
    g_autofree char *state = text_of_json(json_object_get(result, "state"), "");
    g_autofree char *samples =
        text_count((uint64_t)json_integer_value(json_object_get(result, "samples")));
    printf("%s, %s samples", state, samples);
    void *first = json_object_iter(json_object_get(result, "outputs"));
    if (first) {
        g_autofree char *name = text_safe_line(json_object_iter_key(first));
        g_autofree char *estimate = text_estimate(json_object_iter_value(first));
        printf(": %s = %s", name, estimate);
    }
    putchar('\n');
}

static void show(Follower *follower, json_t *result) {
    const json_t *waiting = json_object_get(result, "waiting");
    if (json_is_string(waiting) &&
        !json_equal(waiting, json_object_get(follower->latest, "waiting"))) {
        notify(follower, "the job waits: ", json_string_value(waiting));
    }
    if (follower->as_json_lines) {
        json_dumpf(result, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        putchar('\n');
    } else if (follower->as_text_lines && !result_has_ended(result)) {
        print_text_line(result);
    } else {
        progress_update(follower->progress, result);
    }
    fflush(stdout);
}

/* An event that is no result says that the job was deleted, which the next request finds too. */
static void take_line(Follower *follower, const char *line) {
    g_autoptr(json_t) result = g_str_has_prefix(line, DATA_FIELD)
                                   ? json_loads(line + strlen(DATA_FIELD), 0, nullptr)
                                   : nullptr;
    if (json_object_get(result, "state")) {
        follower->out_of_touch = false;
        show(follower, result);
        json_decref(follower->latest);
        follower->latest = g_steal_pointer(&result);
    }
}

static bool take_bytes(void *data, const char *bytes, size_t size) {
    Follower *follower = data;
    const char *end = bytes + size;
    for (const char *newline = nullptr; (newline = memchr(bytes, '\n', (size_t)(end - bytes)));) {
        take_line(follower, g_string_append_len(follower->partial, bytes, newline - bytes)->str);
        g_string_truncate(follower->partial, 0);
        bytes = newline + 1;
    }
    g_string_append_len(follower->partial, bytes, end - bytes);
    return !result_has_ended(follower->latest);
}

/* Gives a success once the job has ended. */
static Answer follow(Follower *follower, Client *client, const char *path) {
    for (;;) {
        g_string_truncate(follower->partial, 0);
        ClientRequest request = {.path = path, .sink = take_bytes, .data = follower};
        Answer answer = client_ask(client, &request);
        bool outage = answer.status == ANSWER_UNREACHABLE && client->reached;
        if (result_has_ended(follower->latest) || (answer_is_refusal(&answer) && !outage)) {
            return answer;
        }
        if (outage && !follower->out_of_touch) {
            notify(follower, "still trying: ", answer_error(&answer));
            follower->out_of_touch = true;
        }
        answer_clear(&answer);
        g_usleep(RETRY_MICROSECONDS);
        client_locate(client, nullptr);
    }
}

ExitStatus follow_job(Client *client, uint64_t id, Showing showing) {
    g_autoptr(GString) partial = g_string_new(nullptr);
    Follower follower = {
        .as_json_lines = showing == SHOW_UPDATES && client->format == FORMAT_JSON,
        .as_text_lines =
            showing == SHOW_UPDATES && client->format == FORMAT_TABLE && !isatty(STDOUT_FILENO),
        .progress = progress_new(),
        .partial = partial,
    };
    g_autofree char *path = g_strdup_printf("/v1/events?job=%" PRIu64, id);
    g_auto(Answer) answer = follow(&follower, client, path);
    progress_free(follower.progress);
    g_autoptr(json_t) result = follower.latest;
    if (!result_has_ended(result)) {
        return client_fail(&answer);
    }
    if (!follower.as_json_lines) {
        print_result(result, client->format);
    }
    return result_status(result);
}
