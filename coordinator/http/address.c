#include "coordinator/http/address.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "proto/invitation.h"

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

static char *text_of(const struct sockaddr *address) {
    char text[INET6_ADDRSTRLEN] = "";
    uv_ip_name(address, text, sizeof text);
    return g_strdup(text);
}

char *address_resolve(const char *host, GError **error) {
    struct addrinfo *found = nullptr;
    int status = getaddrinfo(host, nullptr, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        error_set(error, ERROR_BAD_INPUT, "cannot find the address of %s: %s", host,
                  gai_strerror(status));
        return nullptr;
    }
    const struct addrinfo *best = found;
    while (best->ai_family != AF_INET && best->ai_next) {
        best = best->ai_next;
    }
    char *text = text_of(best->ai_addr);
    freeaddrinfo(found);
    return text;
}

bool address_is_loopback(const char *address) {
    return strcmp(address, "::1") == 0 ||
           (g_str_has_prefix(address, "127.") && g_hostname_is_ip_address(address));
}

bool address_is_wildcard(const char *address) {
    return strcmp(address, "0.0.0.0") == 0 || strcmp(address, "::") == 0;
}

const char *address_from_within(const char *address) {
    const char *loopback = strchr(address, ':') ? "::1" : "127.0.0.1";
    return address_is_wildcard(address) ? loopback : address;
}

char **addresses_of_this_machine(void) {
    g_autoptr(GStrvBuilder) addresses = g_strv_builder_new();
    uv_interface_address_t *interfaces = nullptr;
    int count = 0;
    uv_interface_addresses(&interfaces, &count);
    for (int i = 0; i < count; i++) {
        g_autofree char *text = text_of((const struct sockaddr *)&interfaces[i].address);
        if (!g_str_has_prefix(text, "fe80:")) {
            g_strv_builder_add(addresses, text);
        }
    }
    uv_free_interface_addresses(interfaces, count);
    return g_strv_builder_end(addresses);
}

int address_listen(const char *address, uint16_t *port, GError **error) {
    SocketAddress place = {};
    bool v6 = strchr(address, ':') != nullptr;
    socklen_t size = v6 ? sizeof place.v6 : sizeof place.v4;
    int parsed =
        v6 ? uv_ip6_addr(address, *port, &place.v6) : uv_ip4_addr(address, *port, &place.v4);
    int listener = socket(place.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (parsed == 0 && listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int)) == 0 &&
        bind(listener, &place.any, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, &place.any, &size) == 0) {
        *port = ntohs(v6 ? place.v6.sin6_port : place.v4.sin_port);
        return listener;
    }
    const char *cause = g_strerror(errno);
    g_autofree char *where = address_format(address, *port);
    error_set(error, ERROR_FAILED, "cannot listen for clients on %s: %s", where, cause);
    if (listener >= 0) {
        close(listener);
    }
    return -1;
}
