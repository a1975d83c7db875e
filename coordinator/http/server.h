/* HTTP/1.1 on the coordinator's loop, by libwebsockets: one request to a connection. A request
   reaches the handler only once the guard has let it in and its body is whole. */
#pragma once

#include <uv.h>

#include "coordinator/http/guard.h"
#include "coordinator/http/socket.h"

typedef struct Server Server;

/* One request and its response. It stays good until it is answered, even if its client has left. */
typedef struct Exchange Exchange;

typedef struct {
    Access access; /* without ACCESS_ALL, a request is a GET with no body */
    const char *method;
    char *path;
    GHashTable *query;     /* text by name */
    char *idempotency_key; /* NULL if it has none */
    GBytes *body;
} HttpRequest;

typedef struct {
    int socket; /* listening; the server closes it */
    /* PEM files, or NULL for no TLS. */
    const char *certificate;
    const char *key;
    const Guard *guard; /* outlives the server */
    void (*handle)(void *data, Exchange *exchange, const HttpRequest *request);
    void *data;
    const SocketHandler *sockets; /* outlives the server */
} ServerSpec;

Server *server_new(uv_loop_t *loop, const ServerSpec *spec, GError **error);

/* Closes every connection, for which it runs the loop. */
void server_free(Server *server);

/* Each exchange gets exactly one of the next three. */

/* Takes the answer. `exchange` is untyped so that this can be a Reply. */
void exchange_answer(void *exchange, Answer answer);

void exchange_send(Exchange *exchange, const char *type, GBytes *body);

/* Starts a stream of events. `closed` is called when it is over, and the exchange is then gone.
   Returns false if that was at once. */
bool exchange_stream(Exchange *exchange, void (*closed)(void *data), void *data);

/* A client that falls too far behind is cut off. */
void stream_write(Exchange *exchange, GBytes *events);
void stream_end(Exchange *exchange);
