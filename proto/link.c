/* Each connection has a socket of its own, so nothing of one session can leak into the next. */
#include "proto/link.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <zmq.h>

enum {
    FAREWELL_MILLISECONDS = 1000,
    RETRY_MILLISECONDS = 200,
    LONGEST_RETRY_MILLISECONDS = 2000,
    CONNECT_MILLISECONDS = 3000,
    WATCHED_EVENTS = ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                     ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH,
};

struct Link {
    void *context;
    char *endpoint;
    bool remote;
    Invitation keys; /* with no host */
    void *socket;
    void *monitor; /* of a remote socket */
    unsigned connections;
};

Link *link_new_local(void *context, const char *endpoint) {
    Link *link = g_new(Link, 1);
    *link = (Link){.context = context, .endpoint = g_strdup(endpoint)};
    return link;
}

Link *link_new_remote(const Invitation *invitation) {
    g_autofree char *address = address_format(invitation->host, invitation->port);
    Link *link = g_new(Link, 1);
    *link = (Link){
        .context = zmq_ctx_new(),
        .endpoint = g_strconcat("tcp://", address, nullptr),
        .remote = true,
        .keys = {.coordinator = invitation->coordinator, .secret = invitation->secret},
    };
    return link;
}

static void set_option(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static void close_sockets(Link *link, int linger_milliseconds) {
    if (link->monitor) {
        zmq_socket_monitor(link->socket, nullptr, 0);
        zmq_close(g_steal_pointer(&link->monitor));
    }
    if (link->socket) {
        set_option(link->socket, ZMQ_LINGER, linger_milliseconds);
        zmq_close(g_steal_pointer(&link->socket));
    }
}

void link_disconnect(Link *link) {
    close_sockets(link, 0);
}

void link_free(Link *link) {
    close_sockets(link, FAREWELL_MILLISECONDS);
    while (link->remote && zmq_ctx_term(link->context) != 0 && errno == EINTR) {
    }
    g_free(link->endpoint);
    g_free(link);
}

bool link_is_remote(const Link *link) {
    return link->remote;
}

const char *link_address(const Link *link) {
    return strstr(link->endpoint, "://") + strlen("://");
}

bool link_set_keys(void *socket, const Invitation *invitation) {
    Key public = key_public_of(&invitation->secret);
    return zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, &invitation->coordinator, sizeof(Key)) ==
               0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, &public, sizeof(Key)) == 0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, &invitation->secret, sizeof(Key)) == 0;
}

static bool secure(const Link *link) {
    int64_t largest = LARGEST_MESSAGE_BYTES;
    set_option(link->socket, ZMQ_IPV6, link_address(link)[0] == '[');
    set_option(link->socket, ZMQ_RECONNECT_IVL, RETRY_MILLISECONDS);
    set_option(link->socket, ZMQ_RECONNECT_IVL_MAX, LONGEST_RETRY_MILLISECONDS);
    set_option(link->socket, ZMQ_CONNECT_TIMEOUT, CONNECT_MILLISECONDS);
    return zmq_setsockopt(link->socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest) == 0 &&
           link_set_keys(link->socket, &link->keys);
}

static bool watch(Link *link) {
    g_autofree char *endpoint = g_strdup_printf("inproc://monitor-%u", link->connections++);
    link->monitor = zmq_socket(link->context, ZMQ_PAIR);
    return link->monitor && zmq_socket_monitor(link->socket, endpoint, WATCHED_EVENTS) == 0 &&
           zmq_connect(link->monitor, endpoint) == 0;
}

bool link_connect(Link *link, GError **error) {
    link_disconnect(link);
    link->socket = zmq_socket(link->context, ZMQ_DEALER);
    if (!link->socket || (link->remote && !(secure(link) && watch(link))) ||
        zmq_connect(link->socket, link->endpoint) != 0) {
        return error_set(error, ERROR_FAILED, "cannot connect to %s: %s", link_address(link),
                         zmq_strerror(errno));
    }
    return true;
}

void link_send(Link *link, const Message *message) {
    g_autoptr(GBytes) bytes = message_encode(message);
    while (link->socket &&
           zmq_send(link->socket, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes),
                    ZMQ_DONTWAIT) < 0 &&
           errno == EINTR) {
    }
}

static LinkEvent take_message(const Link *link, Message *message) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    LinkEvent event = LINK_QUIET;
    if (zmq_msg_recv(&frame, link->socket, ZMQ_DONTWAIT) >= 0) {
        event = LINK_MESSAGE;
        if (!message_decode(zmq_msg_data(&frame), zmq_msg_size(&frame), message)) {
            message_clear(message);
            event = LINK_LOST;
        }
    }
    zmq_msg_close(&frame);
    return event;
}

/* An event is two frames: its number with a value, and an address. */
static LinkEvent take_socket_event(const Link *link) {
    uint16_t number = 0;
    char address = 0;
    zmq_recv(link->monitor, &number, sizeof number, ZMQ_DONTWAIT);
    zmq_recv(link->monitor, &address, sizeof address, ZMQ_DONTWAIT);
    switch (number) {
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        return LINK_KEY_REFUSED;
    case ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL:
    case ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL:
        return LINK_NO_HANDSHAKE;
    case ZMQ_EVENT_DISCONNECTED:
        return LINK_LOST;
    default:
        return LINK_QUIET;
    }
}

LinkEvent link_wait(Link *link, int wake, double seconds, Message *message) {
    zmq_pollitem_t items[] = {
        {.fd = wake, .events = ZMQ_POLLIN},
        {.socket = link->socket, .events = ZMQ_POLLIN},
        {.socket = link->monitor, .events = ZMQ_POLLIN},
    };
    int count = 1 + (link->socket != nullptr) + (link->monitor != nullptr);
    if (zmq_poll(items, count, lround(ceil(fmax(seconds, 0) * 1000))) <= 0) {
        return LINK_QUIET;
    }
    if (items[1].revents) {
        return take_message(link, message);
    }
    return items[2].revents ? take_socket_event(link) : LINK_QUIET;
}
