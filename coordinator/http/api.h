/* The routes of the HTTP API. docs/openapi.yaml describes them. */
#pragma once

#include "coordinator/http/feed.h"
#include "coordinator/invitations.h"

typedef struct {
    Coordinator *coordinator;
    Invitations *invitations;
    Feed *feed;
    const char *directory; /* where a backup is put together */
    const char *read_token;
    const char *why_no_new_jobs; /* NULL if it takes them */
    /* Answers with one of the page's files, or returns false. */
    bool (*send_asset)(Exchange *exchange, const char *path);
} Api;

/* A server's handler, whose data is an Api. */
void api_handle(void *api, Exchange *exchange, const HttpRequest *request);
