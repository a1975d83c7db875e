#include "cli/service.h"

#include <signal.h>
#include <sodium.h>
#include <string.h>

#include "cli/state.h"
#include "coordinator/handles.h"
#include "coordinator/http/address.h"
#include "coordinator/http/api.h"
#include "coordinator/http/certificate.h"
#include "dashboard/assets.h"
#include "dashboard/tabs.h"

enum { TOKEN_BYTES = 32, SHORTEST_TOKEN_CHARACTERS = 16 };

struct Service {
    const ServiceSpec *spec;
    char *address;
    char **host_names;
    char *token;
    Guard guard;
    char *read_token;
    char *url;
    Node *node;
    Tabs *tabs;
    Api api;
    Server *server;
};

static bool find_token(Service *service, GError **error) {
    const char *directory = service->spec->directory;
    service->token = state_read(directory, STATE_TOKEN, nullptr);
    if (service->token) {
        return strlen(service->token) >= SHORTEST_TOKEN_CHARACTERS ||
               error_set(error, ERROR_BAD_INPUT,
                         "%s/" STATE_TOKEN
                         " has fewer than %d characters; remove it to get a new one",
                         directory, SHORTEST_TOKEN_CHARACTERS);
    }
    uint8_t bytes[TOKEN_BYTES];
    randombytes_buf(bytes, sizeof bytes);
    char hex[2 * TOKEN_BYTES + 1];
    service->token = g_strdup(sodium_bin2hex(hex, sizeof hex, bytes, sizeof bytes));
    return state_write(directory, STATE_TOKEN, service->token, error);
}

/* The first is the one to give out. */
static char **list_host_names(const Service *service) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_addv(names, (const char **)service->spec->host_names);
    if (!address_is_wildcard(service->address)) {
        g_strv_builder_add(names, service->spec->listen);
    }
    if (invitation_host_is_valid(g_get_host_name())) {
        g_strv_builder_add(names, g_get_host_name());
    }
    g_strv_builder_add_many(names, "localhost", "127.0.0.1", "::1", nullptr);
    return g_strv_builder_end(names);
}

/* Invitations name the port, so one that was picked is used again for as long as it is free. */
static bool open_to_workers(Service *service, GError **error) {
    const ServiceSpec *spec = service->spec;
    g_autofree char *last = state_read(spec->directory, STATE_WORKER_PORT, nullptr);
    Doorway doorway = {
        .address = service->address,
        .own_address = address_from_within(service->address),
        .port = spec->worker_port,
        .preferred_port = last ? (uint16_t)g_ascii_strtoull(last, nullptr, 10) : 0,
        .host = service->host_names[0],
    };
    service->api.invitations =
        invitations_open(service->node->coordinator, service->node->store, &doorway, error);
    if (!service->api.invitations) {
        return false;
    }
    g_autofree char *port = g_strdup_printf("%u", invitations_port(service->api.invitations));
    return g_strcmp0(port, last) == 0 ||
           state_write(spec->directory, STATE_WORKER_PORT, port, error);
}

/* `own` is the path for a certificate of our own making. */
static bool choose_tls(const Service *service, const char *own, ServerSpec *server,
                       GError **error) {
    const ServiceSpec *spec = service->spec;
    if (!spec->certificate && address_is_loopback(service->address)) {
        return true;
    }
    server->certificate = spec->certificate ?: own;
    server->key = spec->key ?: server->certificate;
    g_auto(GStrv) addresses = addresses_of_this_machine();
    if (!spec->certificate && !certificate_ensure(own, service->guard.host_names,
                                                  (const char *const *)addresses, error)) {
        return false;
    }
    g_autofree char *pem = certificate_read(server->certificate, error);
    return pem && state_write(spec->directory, STATE_CERTIFICATE, g_strchomp(pem), error);
}

/* The machine's own name need not lead back to it, so the URL has it only if it was asked for. */
static bool announce(Service *service, uint16_t port, bool secure, GError **error) {
    const ServiceSpec *spec = service->spec;
    bool named = spec->host_names[0] || !address_is_wildcard(service->address);
    const char *host = named ? service->host_names[0] : "localhost";
    g_autofree char *authority = address_format(secure ? host : service->address, port);
    service->url = g_strconcat(secure ? "https://" : "http://", authority, nullptr);
    g_autofree char *workers =
        address_format(service->host_names[0], invitations_port(service->api.invitations));
    g_info("Ulam " ULAM_VERSION " serves %s, takes workers at %s, and keeps its state in %s",
           service->url, workers, spec->directory);
    return state_write(spec->directory, STATE_URL, service->url, error);
}

static bool open_to_clients(Service *service, GError **error) {
    service->api.read_token = service->read_token = guard_read_token(service->token);
    service->guard =
        (Guard){service->token, service->read_token, (const char *const *)service->host_names};
    service->tabs = tabs_new(service->node->loop, service->api.invitations);
    ServerSpec server = {.guard = &service->guard,
                         .handle = api_handle,
                         .data = &service->api,
                         .sockets = tabs_handler(service->tabs)};
    g_autofree char *own = g_build_filename(service->spec->directory, STATE_OWN_TLS, nullptr);
    uint16_t port = service->spec->port;
    if (!choose_tls(service, own, &server, error) ||
        (server.socket = address_listen(service->address, &port, error)) < 0) {
        return false;
    }
    service->api.feed = feed_new(service->node->loop, service->node->coordinator);
    service->server = server_new(service->node->loop, &server, error);
    return service->server && announce(service, port, server.certificate != nullptr, error);
}

Service *service_open(const ServiceSpec *spec, Node *node, GError **error) {
    Service *service = g_new0(Service, 1);
    service->spec = spec;
    service->node = node;
    service->api = (Api){
        .coordinator = node->coordinator,
        .directory = spec->directory,
        .why_no_new_jobs = spec->why_no_new_jobs,
        .send_asset = asset_send,
    };
    signal(SIGPIPE, SIG_IGN); /* a client may hang up at any time */
    state_remove(spec->directory, STATE_URL);
    service->address = address_resolve(spec->listen, error);
    service->host_names = service->address ? list_host_names(service) : nullptr;
    if (!service->address || !coordinator_require_self_test(node->coordinator, error) ||
        !find_token(service, error) || !open_to_workers(service, error) ||
        !open_to_clients(service, error)) {
        g_clear_pointer(&service, service_close);
    }
    return service;
}

void service_close(Service *service) {
    if (service->server) {
        state_remove(service->spec->directory, STATE_URL);
        server_free(service->server);
    }
    g_clear_pointer(&service->tabs, tabs_free);
    coordinator_finish(service->node->coordinator);
    g_clear_pointer(&service->api.feed, feed_free);
    g_clear_pointer(&service->api.invitations, invitations_free);
    g_free(service->address);
    g_strfreev(service->host_names);
    g_free(service->token);
    g_free(service->read_token);
    g_free(service->url);
    g_free(service);
}

char *service_link(const Service *service) {
    g_autofree char *token = g_uri_escape_string(service->token, nullptr, false);
    return g_strconcat(service->url, "/#token=", token, nullptr);
}

static void stop(uv_signal_t *watch, int number) {
    g_info("stopping on SIG%s; unfinished jobs go on at the next start", sigabbrev_np(number));
    uv_stop(watch->loop);
}

void service_run(Service *service) {
    loop_run_until_stopped(service->node->loop, stop, nullptr);
}
