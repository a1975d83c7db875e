#include "coordinator/http/server.h"

#include <errno.h>
#include <libwebsockets.h>
#include <netinet/tcp.h>
#include <string.h>

#include "coordinator/handles.h"
#include "proto/job.h"

enum {
    CHUNK_BYTES = 64 << 10,
    LARGEST_HEADERS_BYTES = 16 << 10,
    LARGEST_BACKLOG_BYTES = 16 << 20,
    MOST_REQUESTS = 4000,    /* under way at once, feeds included */
    MOST_CONNECTIONS = 8192, /* with room for tabs, and for those who are told to wait */
    PATIENCE_SECONDS = 30,   /* with a client that neither sends nor takes anything */
    ACCEPT_PAUSE_MILLISECONDS = 100,
};

/* Whatever a job or a worker is called, a page of ours runs only our own files. */
#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; "                 \
    "img-src 'self' blob:; connect-src 'self'; worker-src 'self'; base-uri 'none'; "               \
    "form-action 'none'; frame-ancestors 'none'"

struct Server {
    ServerSpec spec;
    struct lws_protocols protocols[3];
    struct lws_context *context; /* the library clears it when it is quite gone */
    struct lws_vhost *host;
    uv_poll_t *doorbell;
    uv_timer_t *pause;
    unsigned requests;
    uint8_t chunk[LWS_PRE + CHUNK_BYTES];
};

struct Exchange {
    struct lws *connection; /* NULL once it has closed */
    HttpRequest request;
    GByteArray *upload; /* NULL if the body is not wanted */
    uint64_t unread;    /* of the body */
    bool with_handler;

    GQueue output; /* of GBytes */
    size_t sent;   /* of the first of them */
    size_t backlog;
    bool complete; /* nothing will be added to the output */
    void (*closed)(void *data);
    void *closed_data;
};

static void exchange_free(Exchange *exchange) {
    g_free(exchange->request.path);
    g_clear_pointer(&exchange->request.query, g_hash_table_unref);
    g_free(exchange->request.idempotency_key);
    g_bytes_unref(exchange->request.body);
    g_clear_pointer(&exchange->upload, g_byte_array_unref);
    g_queue_clear_full(&exchange->output, (GDestroyNotify)g_bytes_unref);
    g_free(exchange);
}

static void enqueue(Exchange *exchange, GBytes *bytes) {
    if (exchange->connection && g_bytes_get_size(bytes) > 0) {
        g_queue_push_tail(&exchange->output, g_bytes_ref(bytes));
        exchange->backlog += g_bytes_get_size(bytes);
        lws_callback_on_writable(exchange->connection);
    }
}

static void enqueue_text(Exchange *exchange, const char *text) {
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    enqueue(exchange, bytes);
}

/* A stream has no body yet, and no length. */
static void enqueue_head(Exchange *exchange, AnswerStatus status, const char *type, GBytes *body) {
    g_autoptr(GString) head = g_string_new(nullptr);
    g_string_printf(head,
                    "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nConnection: close\r\n"
                    "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
                    "Content-Security-Policy: " CONTENT_POLICY "\r\n",
                    status, status < ANSWER_BAD_INPUT ? "OK" : "Refused", type);
    if (status == ANSWER_UNAUTHORIZED) {
        g_string_append(head, "WWW-Authenticate: Bearer\r\n");
    }
    if (body) {
        g_string_append_printf(head, "Content-Length: %zu\r\n", g_bytes_get_size(body));
    }
    enqueue_text(exchange, g_string_append(head, "\r\n")->str);
}

static void be_patient(struct lws *connection) {
    lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, PATIENCE_SECONDS);
}

static void respond(Exchange *exchange, AnswerStatus status, const char *type, GBytes *body) {
    if (!exchange->connection) {
        exchange_free(exchange);
        return;
    }
    exchange->with_handler = false;
    exchange->complete = true;
    enqueue_head(exchange, status, type, body);
    enqueue(exchange, body);
    be_patient(exchange->connection);
}

void exchange_answer(void *exchange, Answer answer) {
    g_autofree char *json = json_dumps(answer.body, JSON_COMPACT);
    char *text = g_strconcat(json, "\n", nullptr);
    g_autoptr(GBytes) body = g_bytes_new_take(text, strlen(text));
    respond(exchange, answer.status, "application/json", body);
    answer_clear(&answer);
}

void exchange_send(Exchange *exchange, const char *type, GBytes *body) {
    respond(exchange, ANSWER_OK, type, body);
}

static void release(Exchange *exchange) {
    if (exchange->closed) {
        exchange->closed(exchange->closed_data);
    }
    exchange_free(exchange);
}

bool exchange_stream(Exchange *exchange, void (*closed)(void *data), void *data) {
    exchange->with_handler = false;
    exchange->closed = closed;
    exchange->closed_data = data;
    if (!exchange->connection) {
        release(exchange);
        return false;
    }
    lws_http_mark_sse(exchange->connection);
    enqueue_head(exchange, ANSWER_OK, "text/event-stream", nullptr);
    return true;
}

void stream_write(Exchange *exchange, GBytes *events) {
    if (exchange->complete) {
        return;
    }
    if (exchange->backlog > LARGEST_BACKLOG_BYTES) {
        g_info("a reader of the feed was cut off: it had stopped reading");
        exchange->complete = true;
        lws_set_timeout(exchange->connection, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
    } else {
        enqueue(exchange, events);
    }
}

void stream_end(Exchange *exchange) {
    exchange->complete = true;
    lws_callback_on_writable(exchange->connection);
}

static size_t fill_chunk(Exchange *exchange, uint8_t *chunk) {
    size_t filled = 0;
    while (filled < CHUNK_BYTES && exchange->output.head) {
        size_t size = 0;
        const uint8_t *data = g_bytes_get_data(exchange->output.head->data, &size);
        size_t taken = MIN(size - exchange->sent, CHUNK_BYTES - filled);
        memcpy(chunk + filled, data + exchange->sent, taken);
        filled += taken;
        exchange->sent += taken;
        if (exchange->sent == size) {
            g_bytes_unref(g_queue_pop_head(&exchange->output));
            exchange->sent = 0;
        }
    }
    exchange->backlog -= filled;
    return filled;
}

/* Returns false to close. Closing on a body that is still coming could destroy the response. */
static bool write_more(Server *server, Exchange *exchange) {
    uint8_t *chunk = server->chunk + LWS_PRE;
    size_t size = fill_chunk(exchange, chunk);
    if (size == 0) {
        return !exchange->complete || exchange->unread > 0;
    }
    if (exchange->complete && !exchange->closed) {
        be_patient(exchange->connection);
    }
    lws_callback_on_writable(exchange->connection);
    return lws_write(exchange->connection, chunk, size, LWS_WRITE_HTTP) >= 0;
}

/* NULL if there is none. */
static char *header(struct lws *connection, enum lws_token_indexes token) {
    int length = lws_hdr_total_length(connection, token);
    char *value = length > 0 ? g_strnfill((size_t)length + 1, '\0') : nullptr;
    if (value) {
        lws_hdr_copy(connection, value, length + 2, token);
    }
    return value;
}

static char *idempotency_key(struct lws *connection) {
    static const char name[] = "idempotency-key:";
    int length = lws_hdr_custom_length(connection, name, sizeof name - 1);
    char *value = length > 0 ? g_strnfill((size_t)length + 1, '\0') : nullptr;
    if (value) {
        lws_hdr_custom_copy(connection, value, length + 2, name, sizeof name - 1);
        g_strstrip(value);
    }
    return value;
}

static const char *method_of(struct lws *connection) {
    static const struct {
        enum lws_token_indexes token;
        const char *name;
    } methods[] = {
        {WSI_TOKEN_GET_URI, "GET"},
        {WSI_TOKEN_POST_URI, "POST"},
        {WSI_TOKEN_DELETE_URI, "DELETE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (lws_hdr_total_length(connection, methods[i].token) > 0) {
            return methods[i].name;
        }
    }
    return "this method";
}

/* The library has split and decoded it. */
static GHashTable *query_of(struct lws *connection) {
    GHashTable *query = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    char pair[LARGEST_HEADERS_BYTES];
    for (int i = 0;
         lws_hdr_copy_fragment(connection, pair, sizeof pair, WSI_TOKEN_HTTP_URI_ARGS, i) > 0;
         i++) {
        char *name = g_strdup(pair);
        char *value = strchrnul(name, '=');
        if (*value) {
            *value++ = '\0';
        }
        g_hash_table_replace(query, name, value);
    }
    return query;
}

static bool pass_guard(const Server *server, struct lws *connection, Access *access,
                       Answer *refusal) {
    g_autofree char *host = header(connection, WSI_TOKEN_HOST);
    g_autofree char *origin = header(connection, WSI_TOKEN_ORIGIN);
    g_autofree char *authorization = header(connection, WSI_TOKEN_HTTP_AUTHORIZATION);
    Credentials credentials = {host, origin, authorization};
    *access = guard_access(server->spec.guard, &credentials);
    return guard_admits(server->spec.guard, &credentials, refusal);
}

static bool let_in(const Server *server, Exchange *exchange, Answer *refusal) {
    struct lws *connection = exchange->connection;
    HttpRequest *request = &exchange->request;
    if (!pass_guard(server, connection, &request->access, refusal)) {
        return false;
    }
    bool only_looks = strcmp(request->method, "GET") == 0 && exchange->unread == 0;
    if (request->access != ACCESS_ALL && !only_looks) {
        *refusal = guard_refusal(request->access);
    } else if (server->requests > MOST_REQUESTS) {
        *refusal = answer_refusal(
            ANSWER_TOO_MANY, "%d requests are open, which is the most there may be", MOST_REQUESTS);
    } else if (lws_hdr_total_length(connection, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0) {
        exchange->unread = UINT64_MAX;
        *refusal = answer_refusal(ANSWER_LENGTH_REQUIRED, "send the body with a Content-Length");
    } else if (exchange->unread > LARGEST_JOB_BYTES) {
        *refusal = answer_refusal(ANSWER_TOO_LARGE, "a body may have at most %d MiB",
                                  LARGEST_JOB_BYTES >> 20);
    }
    return !refusal->body;
}

static void hand_over(const Server *server, Exchange *exchange) {
    exchange->request.body = g_byte_array_free_to_bytes(g_steal_pointer(&exchange->upload));
    exchange->with_handler = true;
    lws_set_timeout(exchange->connection, NO_PENDING_TIMEOUT, 0);
    server->spec.handle(server->spec.data, exchange, &exchange->request);
}

static void begin(const Server *server, struct lws *connection, const char *path) {
    Exchange *exchange = g_new0(Exchange, 1);
    lws_set_opaque_user_data(connection, exchange);
    exchange->connection = connection;
    exchange->request = (HttpRequest){
        .method = method_of(connection),
        .path = g_strdup(path),
        .query = query_of(connection),
        .idempotency_key = idempotency_key(connection),
    };
    g_autofree char *length = header(connection, WSI_TOKEN_HTTP_CONTENT_LENGTH);
    exchange->unread = length ? g_ascii_strtoull(length, nullptr, 10) : 0;
    Answer refusal = {};
    if (!let_in(server, exchange, &refusal)) {
        exchange_answer(exchange, refusal);
        return;
    }
    exchange->upload = g_byte_array_new();
    if (exchange->unread == 0) {
        hand_over(server, exchange);
    } else if (lws_hdr_total_length(connection, WSI_TOKEN_HTTP_EXPECT) > 0) {
        enqueue_text(exchange, "HTTP/1.1 100 Continue\r\n\r\n");
    }
}

static void take_body(const Server *server, Exchange *exchange, const uint8_t *data, size_t size) {
    size = MIN(size, exchange->unread);
    exchange->unread -= size;
    if (exchange->upload) {
        g_byte_array_append(exchange->upload, data, (guint)size);
    }
    if (exchange->unread > 0) {
        return;
    }
    if (exchange->upload) {
        hand_over(server, exchange);
    } else {
        lws_callback_on_writable(exchange->connection);
    }
}

static void take_closing(Exchange *exchange) {
    lws_set_opaque_user_data(exchange->connection, nullptr);
    exchange->connection = nullptr;
    if (!exchange->with_handler) {
        release(exchange);
    }
}

/* Any other upgraded connection would pass the guard by. */
static bool may_upgrade(const Server *server, struct lws *connection, const char *kind) {
    g_autofree char *path = header(connection, WSI_TOKEN_GET_URI);
    g_autofree char *protocol = header(connection, WSI_TOKEN_PROTOCOL);
    if (g_ascii_strcasecmp(kind, "websocket") != 0 || g_strcmp0(path, SOCKET_PATH) != 0 ||
        g_strcmp0(protocol, SOCKET_PROTOCOL) != 0) {
        lws_return_http_status(connection, ANSWER_BAD_INPUT,
                               "Use plain HTTP/1.1, with no Upgrade.");
        return false;
    }
    Access access = ACCESS_PUBLIC;
    g_auto(Answer) refusal = {};
    if (!pass_guard(server, connection, &access, &refusal)) {
        lws_return_http_status(connection, refusal.status, nullptr);
    }
    return !refusal.body;
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason,
                    void *session [[maybe_unused]], void *in, size_t size) {
    if (!connection) {
        return 0;
    }
    Server *server = lws_context_user(lws_get_context(connection));
    Exchange *exchange = lws_get_opaque_user_data(connection);
    switch (reason) {
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return may_upgrade(server, connection, in) ? 0 : -1;
    case LWS_CALLBACK_HTTP:
        if (!exchange) {
            server->requests++;
            begin(server, connection, in);
        }
        return exchange ? -1 : 0;
    case LWS_CALLBACK_HTTP_BODY:
        if (exchange) {
            take_body(server, exchange, in, size);
        }
        return 0;
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return !exchange || write_more(server, exchange) ? 0 : -1;
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_WSI_DESTROY:
        if (exchange) {
            server->requests--;
            take_closing(exchange);
        }
        return 0;
    default:
        return 0;
    }
}

static void accept_connections(uv_poll_t *doorbell, int status, int events);

static void listen_again(uv_timer_t *pause) {
    uv_poll_start(((Server *)pause->data)->doorbell, UV_READABLE, accept_connections);
}

static void accept_connections(uv_poll_t *doorbell, int status [[maybe_unused]],
                               int events [[maybe_unused]]) {
    Server *server = doorbell->data;
    int client = accept4(server->spec.socket, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client >= 0) {
        setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
        lws_adopt_socket_vhost(server->host, client);
    } else if (errno == EMFILE || errno == ENFILE) {
        uv_poll_stop(doorbell);
        uv_timer_start(server->pause, listen_again, ACCEPT_PAUSE_MILLISECONDS, 0);
    }
}

static bool start_library(Server *server, uv_loop_t *loop, GError **error) {
    server->protocols[0] = (struct lws_protocols){.name = "http", .callback = on_event};
    server->protocols[1] = socket_protocol(server->spec.sockets);
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = server->protocols,
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN |
                   (server->spec.certificate ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .foreign_loops = (void *[]){loop},
        .pcontext = &server->context,
        .user = server,
        .gid = -1,
        .uid = -1,
        .ssl_cert_filepath = server->spec.certificate,
        .ssl_private_key_filepath = server->spec.key,
        .alpn = "http/1.1",
        .max_http_header_data = LARGEST_HEADERS_BYTES,
        .pt_serv_buf_size = CHUNK_BYTES,
        .timeout_secs = PATIENCE_SECONDS,
        .fd_limit_per_thread = MOST_CONNECTIONS,
    };
    lws_set_log_level(0, nullptr);
    server->context = lws_create_context(&info);
    if (!server->context) {
        return error_set(error, ERROR_FAILED,
                         "libwebsockets cannot start; it needs its libuv plugin (on Debian, "
                         "libwebsockets-evlib-uv)");
    }
    server->host = lws_create_vhost(server->context, &info);
    return server->host ||
           error_set(error, ERROR_BAD_INPUT, "cannot serve TLS with the certificate %s and key %s",
                     server->spec.certificate, server->spec.key);
}

Server *server_new(uv_loop_t *loop, const ServerSpec *spec, GError **error) {
    Server *server = g_new0(Server, 1);
    server->spec = *spec;
    server->pause = timer_new(loop, server);
    server->doorbell = g_new0(uv_poll_t, 1);
    uv_poll_init(loop, server->doorbell, spec->socket);
    server->doorbell->data = server;
    if (!start_library(server, loop, error)) {
        server_free(server);
        return nullptr;
    }
    listen_again(server->pause);
    return server;
}

/* The library closes its handles on the first call, and frees itself on a later one. */
void server_free(Server *server) {
    uv_loop_t *loop = server->pause->loop;
    handle_free(server->pause);
    handle_free(server->doorbell);
    close(server->spec.socket);
    for (int calls = 0; calls < 2 && server->context; calls++) {
        lws_context_destroy(server->context);
        uv_run(loop, UV_RUN_NOWAIT);
        uv_run(loop, UV_RUN_NOWAIT);
    }
    g_free(server);
}
