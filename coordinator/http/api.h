/* The routes of the HTTP API. docs/openapi.yaml describes them. */
#pragma once

#include "coordinator/http/feed.h"
#include "coordinator/invitations.h"

typedef struct {
    Coordinator *coordinator;
    Invitations *invitations;
    Feed *feed;
    const char *directory; /* where a backup is put together */
} Api;

/* A server's handler, whose data is an Api. */
void api_handle(void *api, Exchange *exchange, const HttpRequest *request);
