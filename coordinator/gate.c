/* A socket for each kind of trust, so that trust rests on how a message came and not on what it
   says. A peer is its socket's number above the 32 bits of ZeroMQ's own routing id. */
#include "coordinator/gate.h"

#include <errno.h>
#include <string.h>

#define ZMQ_BUILD_DRAFT_API /* for ZMQ_ZAP_ENFORCE_DOMAIN, which every build has */
#include <zmq.h>

#include "coordinator/departures.h"
#include "coordinator/handles.h"

#define ZAP_ENDPOINT "inproc://zeromq.zap.01"
#define ZAP_DOMAIN "ulam"
#define MONITOR_ENDPOINT "inproc://monitor"
#define INQUIRY_SECONDS 0.05

enum { PORTAL_ZAP = TRUST_REFEREE + 1, PORTAL_MONITOR, PORTAL_COUNT };
enum { ROUTING_ID_BYTES = 5, PENDING_CONNECTIONS = 4096, MESSAGES_A_TURN = 64 };

/* The frames of a ZAP request for CURVE (RFC 27). */
enum { ZAP_VERSION = 0, ZAP_REQUEST = 1, ZAP_ADDRESS = 3, ZAP_KEY = 6, ZAP_FRAMES = 7 };

static const char *const local_endpoints[] = {
    [TRUST_LOCAL] = "inproc://workers",
    [TRUST_REFEREE] = "inproc://referee",
};

typedef struct {
    void *socket; /* NULL until it is opened */
    uv_poll_t *watch;
} Portal;

struct Gate {
    uv_loop_t *loop;
    void *context;
    Portal portals[PORTAL_COUNT];
    unsigned turn;
    Departures *departures;
    uv_timer_t *inquiry; /* NULL unless there may be remote workers */
    GHashTable *keys;    /* Key, by invitation */
};

/* One message, of which only the first frames are kept. */
typedef struct {
    zmq_msg_t frames[ZAP_FRAMES];
    size_t count; /* of all its frames */
} Parts;

static void parts_clear(Parts *parts) {
    for (size_t i = 0; i < MIN(parts->count, ZAP_FRAMES); i++) {
        zmq_msg_close(&parts->frames[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

static bool receive_parts(void *socket, Parts *parts) {
    for (bool more = socket != nullptr; more; parts->count++) {
        zmq_msg_t frame;
        zmq_msg_init(&frame);
        if (zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT) < 0) {
            return false;
        }
        more = zmq_msg_more(&frame);
        if (parts->count < ZAP_FRAMES) {
            zmq_msg_init(&parts->frames[parts->count]);
            zmq_msg_move(&parts->frames[parts->count], &frame);
        }
        zmq_msg_close(&frame);
    }
    return parts->count > 0;
}

static bool set_number(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static void wake(uv_poll_t *watch [[maybe_unused]], int status [[maybe_unused]],
                 int events [[maybe_unused]]) {
}

static void *open_portal(Gate *gate, unsigned number, int type) {
    Portal *portal = &gate->portals[number];
    portal->socket = zmq_socket(gate->context, type);
    int descriptor = -1;
    size_t size = sizeof descriptor;
    if (!portal->socket || zmq_getsockopt(portal->socket, ZMQ_FD, &descriptor, &size) != 0) {
        return nullptr;
    }
    set_number(portal->socket, ZMQ_LINGER, 0);
    portal->watch = g_new0(uv_poll_t, 1);
    uv_poll_init(gate->loop, portal->watch, descriptor);
    uv_poll_start(portal->watch, UV_READABLE, wake);
    return portal->socket;
}

static bool bind_portal(Gate *gate, unsigned number, int type, const char *endpoint) {
    void *socket = open_portal(gate, number, type);
    return socket && zmq_bind(socket, endpoint) == 0;
}

Gate *gate_new(uv_loop_t *loop, GError **error) {
    Gate *gate = g_new0(Gate, 1);
    gate->loop = loop;
    gate->departures = departures_new();
    gate->context = zmq_ctx_new();
    gate->keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    if (!bind_portal(gate, TRUST_LOCAL, ZMQ_ROUTER, local_endpoints[TRUST_LOCAL]) ||
        !bind_portal(gate, TRUST_REFEREE, ZMQ_ROUTER, local_endpoints[TRUST_REFEREE])) {
        error_set(error, ERROR_FAILED, "cannot start ZeroMQ: %s", zmq_strerror(errno));
        g_clear_pointer(&gate, gate_free);
    }
    return gate;
}

void gate_free(Gate *gate) {
    if (gate->portals[TRUST_REMOTE].socket) {
        zmq_socket_monitor(gate->portals[TRUST_REMOTE].socket, nullptr, 0);
    }
    for (unsigned number = 0; number < PORTAL_COUNT; number++) {
        handle_free(gate->portals[number].watch);
        g_clear_pointer(&gate->portals[number].socket, zmq_close);
    }
    while (zmq_ctx_term(gate->context) != 0 && errno == EINTR) {
    }
    handle_free(gate->inquiry);
    departures_free(gate->departures);
    g_hash_table_unref(gate->keys);
    g_free(gate);
}

Link *gate_link(const Gate *gate, Trust trust) {
    return link_new_local(gate->context, local_endpoints[trust]);
}

static bool secure(void *socket, const Key *secret) {
    int64_t largest = LARGEST_MESSAGE_BYTES;
    return set_number(socket, ZMQ_CURVE_SERVER, true) &&
           zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, secret, sizeof *secret) == 0 &&
           zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, ZAP_DOMAIN, strlen(ZAP_DOMAIN)) == 0 &&
           set_number(socket, ZMQ_ZAP_ENFORCE_DOMAIN, true) &&
           zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest, sizeof largest) == 0;
}

/* Heartbeats close the connections of machines that vanished, which TCP alone would keep. */
static bool tune(void *socket) {
    return set_number(socket, ZMQ_BACKLOG, PENDING_CONNECTIONS) &&
           set_number(socket, ZMQ_ROUTER_MANDATORY, true) &&
           set_number(socket, ZMQ_HEARTBEAT_IVL, 30000) &&
           set_number(socket, ZMQ_HEARTBEAT_TIMEOUT, 90000);
}

static uint16_t bound_port(void *socket) {
    char endpoint[256] = ":";
    size_t size = sizeof endpoint;
    zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, endpoint, &size);
    return (uint16_t)g_ascii_strtoull(strrchr(endpoint, ':') + 1, nullptr, 10);
}

/* The monitor blocks ZeroMQ's own thread if its queue fills, so the queue has no limit. */
static bool watch_for_closings(Gate *gate, void *socket) {
    void *monitor = open_portal(gate, PORTAL_MONITOR, ZMQ_PAIR);
    return monitor && set_number(monitor, ZMQ_RCVHWM, 0) &&
           zmq_socket_monitor(socket, MONITOR_ENDPOINT, ZMQ_EVENT_DISCONNECTED) == 0 &&
           zmq_connect(monitor, MONITOR_ENDPOINT) == 0;
}

static void inquire_after_suspects(uv_timer_t *timer) {
    Gate *gate = timer->data;
    g_autoptr(GArray) suspects = departures_suspects(gate->departures, seconds_now());
    for (guint i = 0; i < suspects->len; i++) {
        gate_send(gate, g_array_index(suspects, Peer, i), &(Message){.type = MESSAGE_HEARTBEAT});
    }
}

bool gate_secure(Gate *gate, const Key *secret, GError **error) {
    void *socket = bind_portal(gate, PORTAL_ZAP, ZMQ_REP, ZAP_ENDPOINT)
                       ? open_portal(gate, TRUST_REMOTE, ZMQ_ROUTER)
                       : nullptr;
    gate->inquiry = ticker_new(gate->loop, INQUIRY_SECONDS, inquire_after_suspects, gate);
    return (socket && secure(socket, secret) && tune(socket) && watch_for_closings(gate, socket)) ||
           error_set(error, ERROR_FAILED, "cannot set up ZeroMQ, which needs CURVE: %s",
                     zmq_strerror(errno));
}

bool gate_listen(Gate *gate, const char *host, uint16_t *port, GError **error) {
    g_autofree char *address = address_format(host, *port);
    g_autofree char *endpoint = g_strconcat("tcp://", address, nullptr);
    void *socket = gate->portals[TRUST_REMOTE].socket;
    if (!set_number(socket, ZMQ_IPV6, strchr(host, ':') != nullptr) ||
        zmq_bind(socket, endpoint) != 0) {
        return error_set(error, ERROR_FAILED, "cannot listen for workers on %s: %s", address,
                         zmq_strerror(errno));
    }
    *port = bound_port(socket);
    return true;
}

void gate_admit(Gate *gate, int64_t invitation, const Key *public) {
    g_hash_table_insert(gate->keys, g_memdup2(&invitation, sizeof invitation),
                        g_memdup2(public, sizeof *public));
}

void gate_bar(Gate *gate, int64_t invitation) {
    g_hash_table_remove(gate->keys, &invitation);
}

/* 0 if none has this key. */
static int64_t invitation_of_key(const Gate *gate, zmq_msg_t *key) {
    GHashTableIter invitations;
    g_hash_table_iter_init(&invitations, gate->keys);
    for (void *id = nullptr, *known = nullptr; g_hash_table_iter_next(&invitations, &id, &known);) {
        if (zmq_msg_size(key) == sizeof(Key) &&
            memcmp(zmq_msg_data(key), known, sizeof(Key)) == 0) {
            return *(const int64_t *)id;
        }
    }
    return 0;
}

static void send_text(void *socket, const char *text, int flags) {
    zmq_send(socket, text, strlen(text), flags);
}

/* The invitation's number becomes the "User-Id" of every message on that connection. */
static void answer_zap(const Gate *gate, Parts *request) {
    void *socket = gate->portals[PORTAL_ZAP].socket;
    int64_t invitation =
        request->count == ZAP_FRAMES ? invitation_of_key(gate, &request->frames[ZAP_KEY]) : 0;
    if (!invitation) {
        zmq_msg_t *address = &request->frames[ZAP_ADDRESS];
        g_info("a worker at %.*s was refused: its invitation is unknown or revoked",
               (int)zmq_msg_size(address), (const char *)zmq_msg_data(address));
    }
    g_autofree char *user = g_strdup_printf("%" G_GINT64_FORMAT, invitation);
    zmq_msg_send(&request->frames[ZAP_VERSION], socket, ZMQ_SNDMORE);
    zmq_msg_send(&request->frames[ZAP_REQUEST], socket, ZMQ_SNDMORE);
    send_text(socket, invitation ? "200" : "400", ZMQ_SNDMORE);
    send_text(socket, "", ZMQ_SNDMORE);
    send_text(socket, user, ZMQ_SNDMORE);
    send_text(socket, "", 0);
}

/* A worker never chooses its own routing id. */
static bool read_peer(Trust trust, zmq_msg_t *frame, Peer *peer) {
    const uint8_t *id = zmq_msg_data(frame);
    if (zmq_msg_size(frame) != ROUTING_ID_BYTES || id[0] != 0) {
        return false;
    }
    uint32_t number = 0;
    memcpy(&number, id + 1, sizeof number);
    *peer = (uint64_t)trust << 32 | number;
    return true;
}

static bool is_invited(const Gate *gate, const zmq_msg_t *body, Sender *sender) {
    if (sender->trust != TRUST_REMOTE) {
        return true;
    }
    sender->invitation = g_ascii_strtoll(zmq_msg_gets(body, "User-Id") ?: "0", nullptr, 10);
    return g_hash_table_contains(gate->keys, &sender->invitation);
}

static bool read_arrival(const Gate *gate, Trust trust, Parts *parts, Arrival *arrival) {
    *arrival = (Arrival){.sender.trust = trust};
    if (!read_peer(trust, &parts->frames[0], &arrival->sender.peer)) {
        return false;
    }
    zmq_msg_t *body = &parts->frames[1];
    if (trust == TRUST_REMOTE && parts->count > 1) {
        departures_note_message(gate->departures, arrival->sender.peer,
                                zmq_msg_get(body, ZMQ_SRCFD), seconds_now());
    }
    arrival->closed = parts->count != 2 || !is_invited(gate, body, &arrival->sender) ||
                      !message_decode(zmq_msg_data(body), zmq_msg_size(body), &arrival->message);
    return true;
}

/* An event's first frame is its 16-bit number and then the descriptor. */
static void take_closing(const Gate *gate, zmq_msg_t *event) {
    int32_t descriptor = -1;
    if (zmq_msg_size(event) == sizeof(uint16_t) + sizeof descriptor) {
        memcpy(&descriptor, (const uint8_t *)zmq_msg_data(event) + sizeof(uint16_t),
               sizeof descriptor);
        departures_note_closing(gate->departures, descriptor, seconds_now());
    }
}

static bool receive_at(Gate *gate, unsigned number, Arrival *arrival) {
    g_auto(Parts) parts = {.count = 0};
    if (!receive_parts(gate->portals[number].socket, &parts)) {
        return false;
    }
    if (number == PORTAL_ZAP) {
        answer_zap(gate, &parts);
        return false;
    }
    if (number == PORTAL_MONITOR) {
        take_closing(gate, &parts.frames[0]);
        return false;
    }
    return read_arrival(gate, (Trust)number, &parts, arrival);
}

/* Asking an empty socket costs a system call, so it stays with one that has mail, for a while. */
bool gate_receive(Gate *gate, Arrival *arrival) {
    *arrival = (Arrival){.closed = true};
    if (departures_take(gate->departures, &arrival->sender.peer)) {
        return true;
    }
    for (unsigned tried = 0; tried < PORTAL_COUNT; tried++) {
        unsigned number = gate->turn++ / MESSAGES_A_TURN % PORTAL_COUNT;
        if (receive_at(gate, number, arrival)) {
            return true;
        }
        gate->turn = (number + 1) * MESSAGES_A_TURN;
    }
    return false;
}

bool gate_has_mail(const Gate *gate) {
    for (unsigned number = 0; number < PORTAL_COUNT; number++) {
        void *socket = gate->portals[number].socket;
        int events = 0;
        size_t size = sizeof events;
        if (socket &&
            (zmq_getsockopt(socket, ZMQ_EVENTS, &events, &size) != 0 || events & ZMQ_POLLIN)) {
            return true;
        }
    }
    return departures_any(gate->departures);
}

void gate_send(Gate *gate, Peer peer, const Message *message) {
    void *socket = gate->portals[peer >> 32].socket;
    uint8_t id[ROUTING_ID_BYTES] = {};
    uint32_t number = (uint32_t)peer;
    memcpy(id + 1, &number, sizeof number);
    g_autoptr(GBytes) body = message_encode(message);
    if (zmq_send(socket, id, sizeof id, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0) {
        if (errno == EHOSTUNREACH) {
            departures_note_undeliverable(gate->departures, peer);
        }
        return;
    }
    while (zmq_send(socket, g_bytes_get_data(body, nullptr), g_bytes_get_size(body), ZMQ_DONTWAIT) <
               0 &&
           errno == EINTR) {
    }
}
