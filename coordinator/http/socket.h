/* The server's WebSockets. The guard has checked where one comes from, but not who it is: that is
   for its first message to show, which must be short and come soon. */
#pragma once

#include <libwebsockets.h>

#include "base/error.h"

#define SOCKET_PATH "/v1/compute"
#define SOCKET_PROTOCOL "ulam"

typedef struct Socket Socket;

typedef struct {
    /* Gives the socket's owner, or calls socket_close and gives NULL. */
    void *(*greet)(void *data, Socket *socket, GBytes *first_message);
    void (*hear)(void *owner, GBytes *message);
    void (*closed)(void *owner); /* the socket is then gone */
    void *data;
} SocketHandler;

void socket_send(Socket *socket, const char *text);

/* Once what was sent has left. */
void socket_close(Socket *socket);

/* For server.c. The handler outlives the server. */
struct lws_protocols socket_protocol(const SocketHandler *handler);
