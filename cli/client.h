/* The commands' way to a coordinator: its HTTP API, by libcurl. */
#pragma once

#include "cli/options.h"
#include "proto/answer.h"

/* Start it as {0} under g_auto. */
typedef struct {
    char *state; /* the option */
    FormatOptions format_options;
    Format format;
    char *url;
    char *token;
    char *certificate; /* a file to trust, or NULL for the system's */
    bool reached;      /* it has answered at least once */
} Client;

void client_clear(Client *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, client_clear)

/* Adds --state, --json and --csv to the command's own options, parses the line, and finds out
   where the coordinator is. */
bool client_open(Client *client, CommandLine *line, GError **error);

/* Finds out again: a coordinator that has restarted may have another port. */
bool client_locate(Client *client, GError **error);

/* Reads the operand as a job's id. */
bool client_job_id(const CommandLine *line, uint64_t *id, GError **error);

/* Returns false to end the transfer. */
typedef bool (*Sink)(void *data, const char *bytes, size_t size);

typedef struct {
    const char *method; /* NULL for GET */
    const char *path;
    const json_t *body;
    const char *idempotency_key;
    Sink sink; /* if not NULL, it takes the body of a success */
    void *data;
} ClientRequest;

/* If the coordinator could not be heard out, the answer is ANSWER_UNREACHABLE. */
Answer client_ask(Client *client, const ClientRequest *request);

/* Prints a refusal, and gives the status that goes with it. */
ExitStatus client_fail(const Answer *answer);
