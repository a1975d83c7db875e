#include "proto/invitation.h"

#include <sodium.h>
#include <string.h>

#define SCHEME "ulam"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { ENCODING = sodium_base64_VARIANT_URLSAFE_NO_PADDING };

typedef struct {
    Key coordinator;
    Key secret;
} Keys;

Key key_new_secret(void) {
    Key secret;
    randombytes_buf(secret.bytes, sizeof secret.bytes);
    return secret;
}

Key key_public_of(const Key *secret) {
    Key public;
    crypto_scalarmult_base(public.bytes, secret->bytes);
    return public;
}

bool invitation_host_is_valid(const char *host) {
    return g_hostname_is_ip_address(host) ||
           g_regex_match_simple("^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}\\z", host, 0, 0);
}

char *address_format(const char *host, unsigned port) {
    return strchr(host, ':') ? g_strdup_printf("[%s]:%u", host, port)
                             : g_strdup_printf("%s:%u", host, port);
}

char *invitation_format(const Invitation *invitation) {
    Keys keys = {invitation->coordinator, invitation->secret};
    char encoded[sodium_base64_ENCODED_LEN(sizeof keys, ENCODING)];
    sodium_bin2base64(encoded, sizeof encoded, (const uint8_t *)&keys, sizeof keys, ENCODING);
    g_autofree char *address = address_format(invitation->host, invitation->port);
    return g_strdup_printf(SCHEME "://%s/%s", address, encoded);
}

static bool parse_keys(const char *path, Invitation *invitation) {
    Keys keys;
    size_t size = 0;
    if (path[0] != '/' ||
        sodium_base642bin((uint8_t *)&keys, sizeof keys, path + 1, strlen(path + 1), nullptr, &size,
                          nullptr, ENCODING) != 0 ||
        size != sizeof keys) {
        return false;
    }
    invitation->coordinator = keys.coordinator;
    invitation->secret = keys.secret;
    return true;
}

bool invitation_parse(const char *text, Invitation *invitation, GError **error) {
    size_t mark = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    g_autofree char *line = g_strstrip(g_strdup(text + mark));
    g_autoptr(GUri) uri = g_uri_parse(line, G_URI_FLAGS_NONE, nullptr);
    if (!uri || strcmp(g_uri_get_scheme(uri), SCHEME) != 0 || g_uri_get_port(uri) <= 0 ||
        !invitation_host_is_valid(g_uri_get_host(uri))) {
        return error_set(error, ERROR_BAD_INPUT,
                         "this is not an invitation: `ulam invite` prints one line that starts "
                         "with " SCHEME "://");
    }
    if (!parse_keys(g_uri_get_path(uri), invitation)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "the invitation is cut short or damaged; copy the whole line");
    }
    invitation->host = g_strdup(g_uri_get_host(uri));
    invitation->port = (uint16_t)g_uri_get_port(uri);
    return true;
}

void invitation_clear(Invitation *invitation) {
    g_free(invitation->host);
    sodium_memzero(invitation, sizeof *invitation);
}
