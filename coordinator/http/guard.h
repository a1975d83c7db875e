/* Who may use the HTTP API. The tokens keep out other users of this machine. The Host and Origin
   checks keep out web pages, which a browser would let reach it by a name of theirs. */
#pragma once

#include "proto/answer.h"

/* Each may do all that those before it may. */
typedef enum { ACCESS_PUBLIC, ACCESS_READ, ACCESS_ALL } Access;

typedef struct {
    const char *token;
    const char *read_token;
    /* Besides "localhost" and any IP address, which no page can rebind. Ends with NULL. */
    const char *const *host_names;
} Guard;

/* A request's headers, each NULL if it is absent. */
typedef struct {
    const char *host;
    const char *origin;
    const char *authorization;
} Credentials;

bool guard_admits(const Guard *guard, const Credentials *credentials, Answer *refusal);
Access guard_access(const Guard *guard, const Credentials *credentials);

/* For a request that has too little. */
Answer guard_refusal(Access access);

/* The token for reading follows from the other, and gives nothing of it away. */
char *guard_read_token(const char *token);
