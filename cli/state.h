/* The state directory: where a coordinator keeps its database and secrets, and where clients on
   its machine learn how to reach it. */
#pragma once

#include "cli/command.h"

#define STATE_DATABASE "ulam.db"
#define STATE_URL "url"
#define STATE_TOKEN "token"
#define STATE_WORKER_PORT "worker-port"
#define STATE_CERTIFICATE "certificate.pem" /* the one being served, for clients to trust */
#define STATE_OWN_TLS "tls.pem"             /* the one made here, with its key */

void state_option_add(char **directory, CommandLine *line);

/* `given` is the value of --state, or NULL. */
char *state_directory(const char *given);

/* The file's text without the space around it. */
char *state_read(const char *directory, const char *name, GError **error);

/* One line, for its owner's eyes alone. It appears whole or not at all. */
bool state_write(const char *directory, const char *name, const char *text, GError **error);
void state_remove(const char *directory, const char *name);
