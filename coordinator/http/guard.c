#include "coordinator/http/guard.h"

#include <sodium.h>
#include <string.h>

#define BEARER "Bearer "

static bool knows_host(const Guard *guard, const char *header) {
    g_autofree char *url = g_strconcat("http://", header, NULL);
    g_autofree char *name = NULL;
    if (!header || !g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &name, NULL, NULL)) {
        return false;
    }
    bool known = g_hostname_is_ip_address(name) || g_ascii_strcasecmp(name, "localhost") == 0;
    for (const char *const *own = guard->host_names; *own; own++) {
        known |= g_ascii_strcasecmp(name, *own) == 0;
    }
    return known;
}

/* The scheme may differ, behind a proxy that ends TLS. */
static bool is_same_origin(const char *origin, const char *host) {
    const char *authority = strstr(origin, "://");
    return authority && g_ascii_strcasecmp(authority + strlen("://"), host) == 0;
}

static bool has_token(const Guard *guard, const char *authorization) {
    size_t length = strlen(guard->token);
    return authorization && strlen(authorization) == strlen(BEARER) + length &&
           g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) == 0 &&
           sodium_memcmp(authorization + strlen(BEARER), guard->token, length) == 0;
}

bool guard_admits(const Guard *guard, const Credentials *credentials, Answer *refusal) {
    if (!knows_host(guard, credentials->host)) {
        *refusal = answer_refusal(ANSWER_FORBIDDEN, "the Host header does not name this "
                                                    "coordinator; `ulam serve --host` adds a name");
    } else if (credentials->origin && !is_same_origin(credentials->origin, credentials->host)) {
        *refusal = answer_refusal(ANSWER_FORBIDDEN, "requests from another origin are refused");
    } else if (strcmp(credentials->path, "/healthz") != 0 &&
               !has_token(guard, credentials->authorization)) {
        *refusal = answer_refusal(ANSWER_UNAUTHORIZED,
                                  "the token is missing or wrong; send \"Authorization: Bearer "
                                  "TOKEN\" with the one in the coordinator's state directory");
    } else {
        return true;
    }
    return false;
}
