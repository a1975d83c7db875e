/* An invitation: the one line that lets a machine join a coordinator as a worker, and do nothing
   else. It is a secret. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* A Curve25519 key, secret or public. */
typedef struct {
    uint8_t bytes[32];
} Key;

Key key_new_secret(void);
Key key_public_of(const Key *secret);

typedef struct {
    char *host; /* a name or an address, without brackets */
    uint16_t port;
    Key coordinator; /* public */
    Key secret;
} Invitation;

/* Whether an invitation can name this host. */
bool invitation_host_is_valid(const char *host);

/* ulam://HOST:PORT/KEYS */
char *invitation_format(const Invitation *invitation);

/* Takes the line with any space around it. An error never quotes it. */
bool invitation_parse(const char *text, Invitation *invitation, GError **error);

void invitation_clear(Invitation *invitation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invitation, invitation_clear)

/* HOST:PORT, with brackets around an IPv6 address. */
char *address_format(const char *host, unsigned port);
