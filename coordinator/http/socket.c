#include "coordinator/http/socket.h"

#include <string.h>

#include "proto/wire.h"

enum { LARGEST_GREETING_BYTES = 4096, GREETING_SECONDS = 10, READ_BYTES = 64 << 10 };

/* The library allocates it, as zeros. */
struct Socket {
    struct lws *connection;
    void *owner;
    GByteArray *incoming;
    GQueue outgoing; /* of GByteArray, each with room in front for the library */
    bool closing;
};

void socket_send(Socket *socket, const char *text) {
    GByteArray *message = g_byte_array_set_size(g_byte_array_new(), LWS_PRE);
    g_byte_array_append(message, (const uint8_t *)text, (guint)strlen(text));
    g_queue_push_tail(&socket->outgoing, message);
    lws_callback_on_writable(socket->connection);
}

void socket_close(Socket *socket) {
    socket->closing = true;
    lws_callback_on_writable(socket->connection);
}

/* Each returns false to close. */

static bool write_next(Socket *socket) {
    g_autoptr(GByteArray) message = g_queue_pop_head(&socket->outgoing);
    if (!message) {
        return !socket->closing;
    }
    lws_callback_on_writable(socket->connection);
    return lws_write(socket->connection, message->data + LWS_PRE, message->len - LWS_PRE,
                     LWS_WRITE_TEXT) >= 0;
}

static bool take_piece(const SocketHandler *handler, Socket *socket, const uint8_t *piece,
                       size_t size) {
    size_t largest = socket->owner ? LARGEST_MESSAGE_BYTES : LARGEST_GREETING_BYTES;
    if (socket->closing || socket->incoming->len + size > largest) {
        return socket->closing;
    }
    g_byte_array_append(socket->incoming, piece, (guint)size);
    if (!lws_is_final_fragment(socket->connection)) {
        return true;
    }
    g_autoptr(GBytes) message = g_byte_array_free_to_bytes(socket->incoming);
    socket->incoming = g_byte_array_new();
    if (socket->owner) {
        handler->hear(socket->owner, message);
    } else if ((socket->owner = handler->greet(handler->data, socket, message))) {
        lws_set_timeout(socket->connection, NO_PENDING_TIMEOUT, 0);
    }
    return true;
}

static void take_closing(const SocketHandler *handler, Socket *socket) {
    if (socket->owner) {
        handler->closed(socket->owner);
    }
    g_clear_pointer(&socket->incoming, g_byte_array_unref);
    g_queue_clear_full(&socket->outgoing, (GDestroyNotify)g_byte_array_unref);
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *session,
                    void *in, size_t size) {
    Socket *socket = session;
    switch (reason) {
    case LWS_CALLBACK_ESTABLISHED:
        *socket = (Socket){.connection = connection, .incoming = g_byte_array_new()};
        lws_set_timeout(connection, PENDING_TIMEOUT_USER_OK, GREETING_SECONDS);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        return take_piece(lws_get_protocol(connection)->user, socket, in, size) ? 0 : -1;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return write_next(socket) ? 0 : -1;
    case LWS_CALLBACK_CLOSED:
        take_closing(lws_get_protocol(connection)->user, socket);
        return 0;
    default:
        return 0;
    }
}

struct lws_protocols socket_protocol(const SocketHandler *handler) {
    return (struct lws_protocols){
        .name = SOCKET_PROTOCOL,
        .callback = on_event,
        .per_session_data_size = sizeof(Socket),
        .rx_buffer_size = READ_BYTES,
        .user = (void *)handler,
    };
}
