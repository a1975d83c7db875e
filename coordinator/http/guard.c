#include "coordinator/http/guard.h"

#include <sodium.h>
#include <string.h>

#define BEARER "Bearer "

static bool knows_host(const Guard *guard, const char *header) {
    g_autofree char *url = g_strconcat("http://", header, nullptr);
    g_autofree char *name = nullptr;
    if (!header || !g_uri_split_network(url, G_URI_FLAGS_NONE, nullptr, &name, nullptr, nullptr)) {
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

static bool has_token(const char *token, const char *authorization) {
    size_t length = strlen(token);
    return authorization && strlen(authorization) == strlen(BEARER) + length &&
           g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) == 0 &&
           sodium_memcmp(authorization + strlen(BEARER), token, length) == 0;
}

bool guard_admits(const Guard *guard, const Credentials *credentials, Answer *refusal) {
    if (!knows_host(guard, credentials->host)) {
        *refusal = answer_refusal(ANSWER_FORBIDDEN, "the Host header does not name this "
                                                    "coordinator; `ulam serve --host` adds a name");
    } else if (credentials->origin && !is_same_origin(credentials->origin, credentials->host)) {
        *refusal = answer_refusal(ANSWER_FORBIDDEN, "requests from another origin are refused");
    } else {
        return true;
    }
    return false;
}

Access guard_access(const Guard *guard, const Credentials *credentials) {
    if (has_token(guard->token, credentials->authorization)) {
        return ACCESS_ALL;
    }
    return has_token(guard->read_token, credentials->authorization) ? ACCESS_READ : ACCESS_PUBLIC;
}

Answer guard_refusal(Access access) {
    return access == ACCESS_READ
               ? answer_refusal(ANSWER_FORBIDDEN, "this token only lets you look")
               : answer_refusal(ANSWER_UNAUTHORIZED,
                                "the token is missing or wrong; send \"Authorization: Bearer "
                                "TOKEN\" with the one in the coordinator's state directory");
}

char *guard_read_token(const char *token) {
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)token, strlen(token),
                                     "read", -1);
}
