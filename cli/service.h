/* A node opened to the network: its state directory, its port for workers, and its HTTP API. */
#pragma once

#include "cli/node.h"

typedef struct {
    const char *directory;
    const char *listen; /* a host's name or IP address */
    uint16_t port;      /* 0 picks one, for either */
    uint16_t worker_port;
    const char *const *host_names; /* by which others know this machine; ends with NULL */
    const char *certificate;       /* PEM files; NULL for TLS of our own, off loopback */
    const char *key;
    const char *why_no_new_jobs; /* NULL if it takes them */
} ServiceSpec;

typedef struct Service Service;

/* Once it is ready, its URL is in the state directory. `spec` and `node` outlive it, and the node
   has had no request yet. */
Service *service_open(const ServiceSpec *spec, Node *node, GError **error);
void service_close(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_close)

/* To the dashboard. It has the token. */
char *service_link(const Service *service);

/* Until SIGINT or SIGTERM. */
void service_run(Service *service);
