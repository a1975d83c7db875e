#include "coordinator/http/api.h"

#include <string.h>

#include "coordinator/http/backup.h"
#include "coordinator/http/image.h"
#include "coordinator/http/views.h"

enum { LONGEST_KEY_BYTES = 255 };

typedef struct Route Route;

typedef struct {
    const Api *api;
    const Route *route;
    const HttpRequest *request;
    Exchange *exchange;
    Reply reply;
    int64_t id; /* from the path, or 0 */
} Call;

/* A handler either sees to the response, or fails and leaves it to its caller. */
struct Route {
    const char *method;
    const char *path; /* a # stands for an id */
    bool (*handle)(const Call *call, GError **error);
    const char *const *parameters; /* of its query; ends with NULL */
    Order order;
};

static bool send_json(const Call *call, json_t *body) {
    exchange_answer(call->exchange, (Answer){ANSWER_OK, body});
    return true;
}

static bool read_parameter(const Call *call, const char *name, uint64_t *number, GError **error) {
    g_autoptr(json_t) value = value_of_text(g_hash_table_lookup(call->request->query, name));
    return json_is_null(value) || value_read_whole(value, name, 1, INT64_MAX, number, error);
}

/* The value of the one key that the body may have; null if it has not. */
static json_t *read_body(const Call *call, const char *key, GError **error) {
    size_t size = 0;
    const char *text = g_bytes_get_data(call->request->body, &size);
    g_autoptr(json_t) body =
        size > 0 ? json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL) : json_object();
    json_t *value = json_object_get(body, key);
    if (!json_is_object(body) || json_object_size(body) > (value != NULL)) {
        error_set(error, ERROR_BAD_INPUT, "the body must be a JSON object with no key but \"%s\"",
                  key);
        return NULL;
    }
    return json_incref(value) ?: json_null();
}

static bool get_health(const Call *call, GError **error G_GNUC_UNUSED) {
    return send_json(call, json_pack("{ss ss}", "status", "ok", "version", ULAM_VERSION));
}

static bool get_metrics(const Call *call, GError **error G_GNUC_UNUSED) {
    g_autoptr(GBytes) text = view_metrics(call->api->coordinator);
    exchange_send(call->exchange, "text/plain; version=0.0.4", text);
    return true;
}

static bool list_workers(const Call *call, GError **error G_GNUC_UNUSED) {
    return send_json(call, view_workers(call->api->coordinator));
}

static bool check_state(const char *name, GError **error) {
    for (JobState state = JOB_QUEUED; name && state <= JOB_CANCELLED; state++) {
        if (strcmp(name, job_state_name(state)) == 0) {
            return true;
        }
    }
    g_autoptr(json_t) value = value_of_text(name);
    return !name || value_refuse(value, "state", "a job's state, such as \"running\"", error);
}

static bool list_jobs(const Call *call, GError **error) {
    JobFilter filter = {.state = g_hash_table_lookup(call->request->query, "state")};
    return check_state(filter.state, error) &&
           read_parameter(call, "limit", &filter.limit, error) &&
           read_parameter(call, "before", &filter.before, error) &&
           send_json(call, view_jobs(call->api->coordinator, &filter));
}

static bool submit_job(const Call *call, GError **error) {
    const char *key = call->request->idempotency_key;
    if (key && strlen(key) > LONGEST_KEY_BYTES) {
        return error_set(error, ERROR_BAD_INPUT, "an Idempotency-Key may have at most %d bytes",
                         LONGEST_KEY_BYTES);
    }
    coordinator_submit(call->api->coordinator, call->request->body, key && *key ? key : NULL,
                       call->reply);
    return true;
}

static bool order_job(const Call *call, GError **error G_GNUC_UNUSED) {
    coordinator_order(call->api->coordinator, call->id, call->route->order, call->reply);
    return true;
}

static bool extend_job(const Call *call, GError **error) {
    g_autoptr(json_t) value = read_body(call, "samples", error);
    uint64_t samples = 0;
    if (!value || !value_read_whole(value, "\"samples\"", 1, MOST_SAMPLES, &samples, error)) {
        return false;
    }
    coordinator_extend(call->api->coordinator, call->id, samples, call->reply);
    return true;
}

static bool get_image(const Call *call, GError **error G_GNUC_UNUSED) {
    Answer refusal;
    if (coordinator_has_job(call->api->coordinator, call->id, &refusal)) {
        image_send(coordinator_clerk(call->api->coordinator), call->id, call->exchange);
    } else {
        exchange_answer(call->exchange, refusal);
    }
    return true;
}

static bool follow_events(const Call *call, GError **error) {
    uint64_t job = 0;
    if (!read_parameter(call, "job", &job, error)) {
        return false;
    }
    if (job) {
        feed_follow_job(call->api->feed, call->exchange, (int64_t)job);
    } else {
        feed_follow_all(call->api->feed, call->exchange);
    }
    return true;
}

static bool list_invitations(const Call *call, GError **error G_GNUC_UNUSED) {
    return send_json(call, invitations_json(call->api->invitations));
}

static bool issue_invitation(const Call *call, GError **error) {
    g_autoptr(json_t) value = read_body(call, "host", error);
    const char *host = json_string_value(value);
    if (!value) {
        return false;
    }
    if (!json_is_null(value) && !(host && invitation_host_is_valid(host))) {
        return value_refuse(value, "\"host\"", "a host's name or IP address", error);
    }
    invitations_issue(call->api->invitations, host, call->reply);
    return true;
}

static bool revoke_invitations(const Call *call, GError **error G_GNUC_UNUSED) {
    invitations_revoke(call->api->invitations, call->id, call->reply);
    return true;
}

static bool get_backup(const Call *call, GError **error G_GNUC_UNUSED) {
    backup_send(coordinator_clerk(call->api->coordinator), call->api->directory, call->exchange);
    return true;
}

#define PARAMETERS(...) .parameters = ((const char *const[]){__VA_ARGS__, NULL})

static const Route routes[] = {
    {"GET", "/healthz", .handle = get_health},
    {"GET", "/metrics", .handle = get_metrics},
    {"GET", "/v1/jobs", .handle = list_jobs, PARAMETERS("state", "limit", "before")},
    {"POST", "/v1/jobs", .handle = submit_job},
    {"GET", "/v1/jobs/#", .handle = order_job, .order = ORDER_LOOK},
    {"DELETE", "/v1/jobs/#", .handle = order_job, .order = ORDER_DELETE},
    {"POST", "/v1/jobs/#/cancel", .handle = order_job, .order = ORDER_CANCEL},
    {"POST", "/v1/jobs/#/pause", .handle = order_job, .order = ORDER_PAUSE},
    {"POST", "/v1/jobs/#/resume", .handle = order_job, .order = ORDER_RESUME},
    {"POST", "/v1/jobs/#/extend", .handle = extend_job},
    {"GET", "/v1/jobs/#/image.png", .handle = get_image},
    {"GET", "/v1/workers", .handle = list_workers},
    {"GET", "/v1/events", .handle = follow_events, PARAMETERS("job")},
    {"GET", "/v1/invitations", .handle = list_invitations},
    {"POST", "/v1/invitations", .handle = issue_invitation},
    {"DELETE", "/v1/invitations", .handle = revoke_invitations},
    {"DELETE", "/v1/invitations/#", .handle = revoke_invitations},
    {"GET", "/v1/backup", .handle = get_backup},
};

static bool matches(const char *pattern, const char *path, int64_t *id) {
    const char *mark = strchr(pattern, '#');
    *id = 0;
    if (!mark) {
        return strcmp(pattern, path) == 0;
    }
    size_t start = (size_t)(mark - pattern);
    if (strncmp(pattern, path, start) != 0 || !g_ascii_isdigit(path[start])) {
        return false;
    }
    char *rest = NULL;
    *id = g_ascii_strtoll(path + start, &rest, 10);
    return *id > 0 && strcmp(rest, mark + 1) == 0;
}

static bool check_query(const Call *call, GError **error) {
    const char *const *known = call->route->parameters;
    g_autoptr(GList) names = g_hash_table_get_keys(call->request->query);
    for (GList *link = names; link; link = link->next) {
        if (!known || !g_strv_contains(known, link->data)) {
            g_autofree char *quoted = value_quote(link->data);
            return error_set(error, ERROR_BAD_INPUT, "unknown query parameter %s", quoted);
        }
    }
    return true;
}

void api_handle(void *api, Exchange *exchange, const HttpRequest *request) {
    Call call = {api, NULL, request, exchange, {exchange_answer, exchange}, 0};
    const char *other_method = NULL;
    for (call.route = routes; call.route < routes + G_N_ELEMENTS(routes); call.route++) {
        if (!matches(call.route->path, request->path, &call.id)) {
            continue;
        }
        other_method = call.route->method;
        if (strcmp(call.route->method, request->method) == 0) {
            g_autoptr(GError) error = NULL;
            if (!check_query(&call, &error) || !call.route->handle(&call, &error)) {
                exchange_answer(exchange, answer_of_error(error));
            }
            return;
        }
    }
    g_autofree char *path = value_quote(request->path);
    exchange_answer(
        exchange, other_method ? answer_refusal(ANSWER_WRONG_METHOD, "%s does not take %s; try %s",
                                                path, request->method, other_method)
                               : answer_refusal(ANSWER_NOT_FOUND, "there is nothing at %s", path));
}
