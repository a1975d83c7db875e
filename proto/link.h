/* A worker's end of the connection to its coordinator. One thread uses a link at a time. */
#pragma once

#include "proto/invitation.h"
#include "proto/wire.h"

typedef struct Link Link;

/* To a coordinator in this process, whose ZeroMQ context outlives the link. */
Link *link_new_local(void *context, const char *endpoint);

/* Over TCP, encrypted, with each side proving its key. */
Link *link_new_remote(const Invitation *invitation);

/* Gives a ZeroMQ socket the keys that such a link has. */
bool link_set_keys(void *socket, const Invitation *invitation);

/* Waits a moment for what was sent last to leave. */
void link_free(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)

bool link_is_remote(const Link *link);

/* Where it leads, for messages. */
const char *link_address(const Link *link);

/* Drops the connection and all that is queued on it, and starts to make another. It goes on
   trying by itself for as long as nothing answers. */
bool link_connect(Link *link, GError **error);
void link_disconnect(Link *link);

/* Never blocks. A message that cannot be queued is lost. */
void link_send(Link *link, const Message *message);

typedef enum {
    LINK_QUIET, /* the time ran out, or `wake` is readable */
    LINK_MESSAGE,
    LINK_LOST,
    LINK_KEY_REFUSED,  /* the coordinator does not know this invitation */
    LINK_NO_HANDSHAKE, /* something answered, but did not prove to be the coordinator */
} LinkEvent;

/* Fills `message` only for LINK_MESSAGE. */
LinkEvent link_wait(Link *link, int wake, double seconds, Message *message);
