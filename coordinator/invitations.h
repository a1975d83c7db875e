/* The keys that let workers in: issued, kept in the store, and revoked. Only their public halves
   are kept, so an invitation can be shown just once. */
#pragma once

#include "coordinator/coordinator.h"

typedef struct Invitations Invitations;

typedef struct {
    const char *address;     /* the IP address to listen on */
    const char *own_address; /* the same, unless that is a wildcard; outlives the invitations */
    uint16_t port;           /* 0 picks one: `preferred_port`, if that is free */
    uint16_t preferred_port;
    const char *host; /* what invitations name, unless another is asked for */
} Doorway;

/* Opens the coordinator to remote workers. It reads the store itself, so call it before the loop
   first runs. */
Invitations *invitations_open(Coordinator *coordinator, Store *store, const Doorway *doorway,
                              GError **error);
void invitations_free(Invitations *invitations);

uint16_t invitations_port(const Invitations *invitations);
json_t *invitations_json(const Invitations *invitations);

/* Fills in an invitation for a worker in this process, if one with that secret is in force. */
bool invitations_from_within(const Invitations *invitations, const Key *secret,
                             Invitation *invitation);

/* `host` may be NULL. */
void invitations_issue(Invitations *invitations, const char *host, Reply reply);

/* 0 stands for all. Their workers are dismissed at once. */
void invitations_revoke(Invitations *invitations, int64_t id, Reply reply);
