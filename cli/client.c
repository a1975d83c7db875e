#include "cli/client.h"

#include <string.h>

#include "cli/curl.h"
#include "cli/state.h"
#include "coordinator/http/address.h"

/* A feed may be quiet and a backup slow, so only TCP keep-alive limits the wait after this. */
enum { CONNECT_SECONDS = 10 };

void client_clear(Client *client) {
    g_free(client->state);
    g_free(client->url);
    g_free(client->token);
    g_free(client->certificate);
}

static void replace(char **field, char *text) {
    g_free(*field);
    *field = text;
}

/* The token must never cross a network in the clear. */
static bool check_url(const char *url, GError **error) {
    g_autofree char *scheme = nullptr;
    g_autofree char *host = nullptr;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, &scheme, &host, nullptr, nullptr)) {
        return error_set(error, ERROR_BAD_INPUT, "ULAM_URL must look like https://HOST:PORT");
    }
    bool local = strcmp(host, "localhost") == 0 || address_is_loopback(host);
    return strcmp(scheme, "https") == 0 || (strcmp(scheme, "http") == 0 && local) ||
           error_set(error, ERROR_BAD_INPUT, "ULAM_URL must be https://, unless it is on loopback");
}

static bool locate_by_environment(Client *client, const char *url, GError **error) {
    replace(&client->url, g_strdup(url));
    while (g_str_has_suffix(client->url, "/")) {
        client->url[strlen(client->url) - 1] = '\0';
    }
    replace(&client->token, g_strstrip(g_strdup(g_getenv("ULAM_TOKEN") ?: "")));
    replace(&client->certificate, g_strdup(g_getenv("ULAM_CERT")));
    if (!*client->token) {
        return error_set(error, ERROR_BAD_INPUT, "ULAM_URL needs ULAM_TOKEN");
    }
    return check_url(client->url, error);
}

bool client_locate(Client *client, GError **error) {
    const char *url = g_getenv("ULAM_URL");
    if (!client->state && url && *url) {
        return locate_by_environment(client, url, error);
    }
    g_autofree char *directory = state_directory(client->state);
    g_autoptr(GError) fault = nullptr;
    char *found = state_read(directory, STATE_URL, &fault);
    if (g_error_matches(fault, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
        return error_set(error, ERROR_FAILED,
                         "no coordinator is running in %s; start one with `ulam serve`, or name "
                         "another with --state or ULAM_URL",
                         directory);
    }
    if (!found) {
        return error_set(error, ERROR_FAILED, "%s", fault->message);
    }
    replace(&client->url, found);
    replace(&client->certificate, g_build_filename(directory, STATE_CERTIFICATE, nullptr));
    replace(&client->token, state_read(directory, STATE_TOKEN, error));
    return client->token != nullptr;
}

bool client_open(Client *client, CommandLine *line, GError **error) {
    state_option_add(&client->state, line);
    format_options_add(&client->format_options, line);
    return command_line_parse(line, error) &&
           format_options_read(&client->format_options, &client->format, error) &&
           client_locate(client, error) && curl_load(error);
}

bool client_job_id(const CommandLine *line, uint64_t *id, GError **error) {
    return option_count("ID", command_line_operand(line), 1, INT64_MAX, id, error);
}

typedef struct {
    const ClientRequest *request;
    CURL *handle;
    GString *body;
    bool ended_by_sink;
    char fault[CURL_ERROR_SIZE];
} Transfer;

static AnswerStatus status_of(const Transfer *transfer) {
    long status = 0;
    curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return (AnswerStatus)status;
}

static size_t take_bytes(char *bytes, size_t one [[maybe_unused]], size_t size, void *data) {
    Transfer *transfer = data;
    const ClientRequest *request = transfer->request;
    if (request->sink && status_of(transfer) == ANSWER_OK) {
        transfer->ended_by_sink = !request->sink(request->data, bytes, size);
    } else {
        g_string_append_len(transfer->body, bytes, (gssize)size);
    }
    return transfer->ended_by_sink ? 0 : size;
}

static struct curl_slist *headers_of(const Client *client, const ClientRequest *request) {
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", client->token, nullptr);
    struct curl_slist *headers = curl.slist_append(nullptr, authorization);
    if (request->idempotency_key) {
        g_autofree char *key = g_strconcat("Idempotency-Key: ", request->idempotency_key, nullptr);
        headers = curl.slist_append(headers, key);
    }
    return curl.slist_append(headers, "Content-Type: application/json");
}

static void aim(CURL *handle, const Client *client, const ClientRequest *request) {
    g_autofree char *url = g_strconcat(client->url, request->path, nullptr);
    curl.easy_setopt(handle, CURLOPT_URL, url);
    curl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl.easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl.easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, 10L);
    curl.easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, 5L);
    /* A proxy would see the token on plain HTTP, and has no way to a coordinator's own machine. */
    if (g_str_has_prefix(url, "http:") || !g_getenv("ULAM_URL") || client->state) {
        curl.easy_setopt(handle, CURLOPT_PROXY, "");
    }
    if (client->certificate) {
        curl.easy_setopt(handle, CURLOPT_CAINFO, client->certificate);
    }
}

static Answer answer_of(const Client *client, const Transfer *transfer, CURLcode code) {
    if (code != CURLE_OK && !transfer->ended_by_sink) {
        bool untrusted = code == CURLE_PEER_FAILED_VERIFICATION && !client->certificate;
        return answer_refusal(
            ANSWER_UNREACHABLE, "cannot reach the coordinator at %s: %s%s", client->url,
            *transfer->fault ? transfer->fault : curl.easy_strerror(code),
            untrusted ? "; set ULAM_CERT to a copy of its " STATE_CERTIFICATE : "");
    }
    AnswerStatus status = status_of(transfer);
    if (transfer->request->sink && status == ANSWER_OK) {
        return (Answer){status, json_null()};
    }
    json_t *body = json_loadb(transfer->body->str, transfer->body->len, 0, nullptr);
    return body ? (Answer){status, body}
                : answer_refusal(ANSWER_UNREACHABLE,
                                 "%s is no coordinator: it answered %d, and not in JSON",
                                 client->url, status);
}

Answer client_ask(Client *client, const ClientRequest *request) {
    g_autoptr(GString) body = g_string_new(nullptr);
    Transfer transfer = {.request = request, .handle = curl.easy_init(), .body = body};
    struct curl_slist *headers = headers_of(client, request);
    g_autofree char *upload = request->body ? json_dumps(request->body, JSON_COMPACT) : nullptr;
    aim(transfer.handle, client, request);
    if (upload) {
        curl.easy_setopt(transfer.handle, CURLOPT_POSTFIELDS, upload);
    }
    curl.easy_setopt(transfer.handle, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(transfer.handle, CURLOPT_WRITEFUNCTION, take_bytes);
    curl.easy_setopt(transfer.handle, CURLOPT_WRITEDATA, &transfer);
    curl.easy_setopt(transfer.handle, CURLOPT_ERRORBUFFER, transfer.fault);
    Answer answer = answer_of(client, &transfer, curl.easy_perform(transfer.handle));
    client->reached |= !answer_is_refusal(&(Answer){status_of(&transfer), nullptr});
    curl.easy_cleanup(transfer.handle);
    curl.slist_free_all(headers);
    return answer;
}

ExitStatus client_fail(const Answer *answer) {
    print_notice("%s", answer_error(answer));
    bool misused = answer->status == ANSWER_BAD_INPUT || answer->status == ANSWER_NOT_FOUND;
    return misused ? STATUS_BAD_INPUT : STATUS_FAILED;
}
