/* Who may use the HTTP API. The token keeps out other users of this machine. The Host and Origin
   checks keep out web pages, which a browser would let reach it by a name of theirs. */
#pragma once

#include "proto/answer.h"

typedef struct {
    const char *token;
    /* Besides "localhost" and any IP address, which no page can rebind. Ends with NULL. */
    const char *const *host_names;
} Guard;

/* A request's path, and its headers, each NULL if it is absent. */
typedef struct {
    const char *path;
    const char *host;
    const char *origin;
    const char *authorization;
} Credentials;

bool guard_admits(const Guard *guard, const Credentials *credentials, Answer *refusal);
