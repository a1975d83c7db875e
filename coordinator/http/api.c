#include "coordinator/http/api.h"

#include <string.h>

#include "coordinator/http/backup.h"
#include "coordinator/http/exhibits.h"
#include "coordinator/http/tables.h"
#include "coordinator/http/views.h"

enum { LONGEST_KEY_BYTES = 255, MOST_SHOWN_SAMPLES = 10000 };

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
    Access needs;
    bool (*handle)(const Call *call, GError **error);
    const char *const *parameters; /* of its query; ends with NULL */
    Order order;
    const Exhibit *exhibit;
};

static bool send_json(const Call *call, json_t *body) {
    exchange_answer(call->exchange, (Answer){ANSWER_OK, body});
    return true;
}

static bool read_within(const Call *call, const char *name, uint64_t least, uint64_t most,
                        uint64_t *number, GError **error) {
    g_autoptr(json_t) value = value_of_text(g_hash_table_lookup(call->request->query, name));
    return json_is_null(value) || value_read_whole(value, name, least, most, number, error);
}

static bool read_parameter(const Call *call, const char *name, uint64_t *number, GError **error) {
    return read_within(call, name, 1, INT64_MAX, number, error);
}

/* The value of the one key that the body may have; null if it has not. */
static json_t *read_body(const Call *call, const char *key, GError **error) {
    size_t size = 0;
    const char *text = g_bytes_get_data(call->request->body, &size);
    g_autoptr(json_t) body =
        size > 0 ? json_loadb(text, size, JSON_REJECT_DUPLICATES, nullptr) : json_object();
    json_t *value = json_object_get(body, key);
    if (!json_is_object(body) || json_object_size(body) > (value != nullptr)) {
        error_set(error, ERROR_BAD_INPUT, "the body must be a JSON object with no key but \"%s\"",
                  key);
        return nullptr;
    }
    return json_incref(value) ?: json_null();
}

static bool get_health(const Call *call, GError **error [[maybe_unused]]) {
    return send_json(call, json_pack("{ss ss}", "status", "ok", "version", ULAM_VERSION));
}

static bool get_access(const Call *call, GError **error [[maybe_unused]]) {
    return send_json(call, json_pack("{sb ss}", "read_only", call->request->access != ACCESS_ALL,
                                     "read_token", call->api->read_token));
}

static bool get_metrics(const Call *call, GError **error [[maybe_unused]]) {
    g_autoptr(GBytes) text = view_metrics(call->api->coordinator);
    exchange_send(call->exchange, "text/plain; version=0.0.4", text);
    return true;
}

static bool list_workers(const Call *call, GError **error [[maybe_unused]]) {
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
    if (call->api->why_no_new_jobs) {
        reply_with(call->reply, answer_refusal(ANSWER_CONFLICT, "%s", call->api->why_no_new_jobs));
        return true;
    }
    const char *key = call->request->idempotency_key;
    if (key && strlen(key) > LONGEST_KEY_BYTES) {
        return error_set(error, ERROR_BAD_INPUT, "an Idempotency-Key may have at most %d bytes",
                         LONGEST_KEY_BYTES);
    }
    coordinator_submit(call->api->coordinator, call->request->body, key && *key ? key : nullptr,
                       call->reply);
    return true;
}

static bool order_job(const Call *call, GError **error [[maybe_unused]]) {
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

static bool show(const Call *call, GError **error) {
    Choice choice = {.output = 1, .point = 1, .count = 100};
    bool read = read_parameter(call, "output", &choice.output, error) &&
                read_parameter(call, "point", &choice.point, error) &&
                read_within(call, "first", 0, MOST_SAMPLES, &choice.first, error) &&
                read_within(call, "count", 1, MOST_SHOWN_SAMPLES, &choice.count, error);
    if (read) {
        exhibit_send(call->route->exhibit, call->api->coordinator, call->id, choice,
                     call->exchange);
    }
    return read;
}

static bool follow_events(const Call *call, GError **error) {
    uint64_t job = 0;
    uint64_t with_workers = 0;
    if (!read_parameter(call, "job", &job, error) ||
        !read_within(call, "workers", 0, 1, &with_workers, error)) {
        return false;
    }
    if (job && with_workers) {
        return error_set(error, ERROR_BAD_INPUT, "give job or workers, not both");
    }
    if (job) {
        feed_follow_job(call->api->feed, call->exchange, (int64_t)job);
    } else {
        feed_follow_all(call->api->feed, call->exchange, with_workers);
    }
    return true;
}

static bool list_invitations(const Call *call, GError **error [[maybe_unused]]) {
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

static bool revoke_invitations(const Call *call, GError **error [[maybe_unused]]) {
    invitations_revoke(call->api->invitations, call->id, call->reply);
    return true;
}

static bool get_backup(const Call *call, GError **error [[maybe_unused]]) {
    backup_send(coordinator_clerk(call->api->coordinator), call->api->directory, call->exchange);
    return true;
}

static bool read_table(const Call *call, GError **error) {
    GHashTable *query = call->request->query;
    SheetRequest request = {.columns = g_hash_table_lookup(query, "columns")};
    if (!sheet_read_mark(g_hash_table_lookup(query, "decimal"), "decimal", &request.mark, error)) {
        return false;
    }
    table_send(coordinator_clerk(call->api->coordinator), call->request->body, request,
               call->exchange);
    return true;
}

#define PARAMETERS(...) .parameters = ((const char *const[]){__VA_ARGS__, nullptr})

static const Route routes[] = {
    {"GET", "/healthz", ACCESS_PUBLIC, .handle = get_health},
    {"GET", "/metrics", ACCESS_READ, .handle = get_metrics},
    {"GET", "/v1/access", ACCESS_READ, .handle = get_access},
    {"GET", "/v1/jobs", ACCESS_READ, list_jobs, PARAMETERS("state", "limit", "before")},
    {"POST", "/v1/jobs", ACCESS_ALL, .handle = submit_job},
    {"GET", "/v1/jobs/#", ACCESS_READ, order_job, .order = ORDER_LOOK},
    {"DELETE", "/v1/jobs/#", ACCESS_ALL, order_job, .order = ORDER_DELETE},
    {"POST", "/v1/jobs/#/cancel", ACCESS_ALL, order_job, .order = ORDER_CANCEL},
    {"POST", "/v1/jobs/#/pause", ACCESS_ALL, order_job, .order = ORDER_PAUSE},
    {"POST", "/v1/jobs/#/resume", ACCESS_ALL, order_job, .order = ORDER_RESUME},
    {"POST", "/v1/jobs/#/extend", ACCESS_ALL, .handle = extend_job},
    {"GET", "/v1/jobs/#/history", ACCESS_READ, show, PARAMETERS("output", "point"),
     .exhibit = &history_exhibit},
    {"GET", "/v1/jobs/#/image.png", ACCESS_READ, show, .exhibit = &image_exhibit},
    {"GET", "/v1/jobs/#/job.json", ACCESS_READ, show, .exhibit = &job_exhibit},
    {"GET", "/v1/jobs/#/report.html", ACCESS_READ, show, .exhibit = &report_exhibit},
    {"GET", "/v1/jobs/#/result.csv", ACCESS_READ, show, .exhibit = &csv_exhibit},
    {"GET", "/v1/jobs/#/samples", ACCESS_READ, show, PARAMETERS("first", "count"),
     .exhibit = &samples_exhibit},
    {"POST", "/v1/tables", ACCESS_ALL, read_table, PARAMETERS("columns", "decimal")},
    {"GET", "/v1/workers", ACCESS_READ, .handle = list_workers},
    {"GET", "/v1/events", ACCESS_READ, follow_events, PARAMETERS("job", "workers")},
    {"GET", "/v1/invitations", ACCESS_ALL, .handle = list_invitations},
    {"POST", "/v1/invitations", ACCESS_ALL, .handle = issue_invitation},
    {"DELETE", "/v1/invitations", ACCESS_ALL, .handle = revoke_invitations},
    {"DELETE", "/v1/invitations/#", ACCESS_ALL, .handle = revoke_invitations},
    {"GET", "/v1/backup", ACCESS_ALL, .handle = get_backup},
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
    char *rest = nullptr;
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

static void take_call(const Call *call) {
    g_autoptr(GError) error = nullptr;
    if (call->request->access < call->route->needs) {
        reply_with(call->reply, guard_refusal(call->request->access));
    } else if (!check_query(call, &error) || !call->route->handle(call, &error)) {
        reply_with(call->reply, answer_of_error(error));
    }
}

void api_handle(void *api, Exchange *exchange, const HttpRequest *request) {
    Call call = {api, nullptr, request, exchange, {exchange_answer, exchange}, 0};
    const char *other_method = nullptr;
    for (call.route = routes; call.route < routes + G_N_ELEMENTS(routes); call.route++) {
        if (!matches(call.route->path, request->path, &call.id)) {
            continue;
        }
        other_method = call.route->method;
        if (strcmp(call.route->method, request->method) == 0) {
            take_call(&call);
            return;
        }
    }
    if (strcmp(request->method, "GET") == 0 && call.api->send_asset(exchange, request->path)) {
        return;
    }
    g_autofree char *path = value_quote(request->path);
    exchange_answer(
        exchange, other_method ? answer_refusal(ANSWER_WRONG_METHOD, "%s does not take %s; try %s",
                                                path, request->method, other_method)
                               : answer_refusal(ANSWER_NOT_FOUND, "there is nothing at %s", path));
}
