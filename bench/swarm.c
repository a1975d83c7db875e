/* `swarm COUNT` joins by ULAM_JOIN as so many workers, each on a connection of its own, and
   returns every lease at once. It measures a coordinator, on a job whose samples are all alike:
   the tally of such a lease depends only on its length, so it is computed once and kept. */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <zmq.h>

#include "proto/link.h"
#include "worker/device.h"

enum { EVENTS_AT_ONCE = 64 };

/* The speed that each claims. It makes for leases of 32 streams. */
#define SECONDS_A_STREAM (0.5 / 32)

typedef struct {
    Program *program;
    Kernel *kernel;
    GHashTable *tallies; /* GBytes, by the number of samples */
} Known;

typedef struct {
    void *socket;
    GArray *waiting; /* of Message: leases that lack their program */
    GArray *lately; /* of uint64_t: leases since the last heartbeat, some still on their way back */
} Drone;

static Device *device;
static GHashTable *programs; /* Known, by hash */

static void tell(const Drone *drone, Message message) {
    g_autoptr(GBytes) bytes = message_encode(&message);
    zmq_send(drone->socket, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), 0);
}

static GBytes *tally_of(Known *known, const Terms *terms) {
    GBytes *encoded = g_hash_table_lookup(known->tallies, GSIZE_TO_POINTER(terms->sample_count));
    if (!encoded) {
        g_autoptr(Tally) tally = tally_new(known->program->banks, known->program->bank_count);
        Work work = {.seed = terms->seed,
                     .first_sample = terms->first_sample,
                     .sample_count = terms->sample_count};
        atomic_bool cancel = false;
        device->type->run(device, known->kernel, work, tally, &cancel, nullptr);
        encoded = tally_encode(tally);
        g_hash_table_insert(known->tallies, GSIZE_TO_POINTER(terms->sample_count), encoded);
    }
    return encoded;
}

static void take_lease(Drone *drone, const Message *lease) {
    const Terms *terms = &lease->terms;
    g_autoptr(GBytes) hash = g_bytes_new_static(&terms->program, sizeof terms->program);
    Known *known = g_hash_table_lookup(programs, hash);
    g_array_append_val(drone->lately, lease->lease);
    if (!known) {
        g_array_append_vals(drone->waiting, lease, 1);
        tell(drone, (Message){.type = MESSAGE_WANT_PROGRAM, .lease = lease->lease});
        return;
    }
    double streams = (double)terms->sample_count / known->program->stream_length;
    tell(drone, (Message){.type = MESSAGE_RESULT,
                          .lease = lease->lease,
                          .seconds = streams * SECONDS_A_STREAM,
                          .data = tally_of(known, terms)});
}

static void take_program(Drone *drone, GBytes *code) {
    ProgramHash hash = program_hash(code);
    g_autoptr(GBytes) key = g_bytes_new(&hash, sizeof hash);
    if (!g_hash_table_contains(programs, key)) {
        Known *known = g_new(Known, 1);
        known->program =
            program_decode(g_bytes_get_data(code, nullptr), g_bytes_get_size(code), nullptr);
        known->kernel = device->type->load(device, known->program, nullptr);
        known->tallies = g_hash_table_new(nullptr, nullptr);
        g_hash_table_insert(programs, g_bytes_ref(key), known);
    }
    g_autoptr(GArray) waiting = drone->waiting;
    drone->waiting = g_array_new(false, false, sizeof(Message));
    for (guint i = 0; i < waiting->len; i++) {
        take_lease(drone, &g_array_index(waiting, Message, i));
    }
}

static void take_mail(Drone *drone) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    while (zmq_msg_recv(&frame, drone->socket, ZMQ_DONTWAIT) >= 0) {
        g_auto(Message) message = {};
        message_decode(zmq_msg_data(&frame), zmq_msg_size(&frame), &message);
        if (message.type == MESSAGE_LEASE) {
            take_lease(drone, &message);
        } else if (message.type == MESSAGE_PROGRAM) {
            take_program(drone, message.data);
        } else if (message.type == MESSAGE_DISMISS) {
            g_error("dismissed: %s", message.text);
        }
    }
    zmq_msg_close(&frame);
}

static void join(Drone *drone, void *context, const Invitation *invitation, int poller) {
    drone->socket = zmq_socket(context, ZMQ_DEALER);
    drone->waiting = g_array_new(false, false, sizeof(Message));
    drone->lately = g_array_new(false, false, sizeof(uint64_t));
    g_autofree char *endpoint = g_strdup_printf("tcp://%s:%u", invitation->host, invitation->port);
    if (!link_set_keys(drone->socket, invitation) || zmq_connect(drone->socket, endpoint) != 0) {
        g_error("cannot connect: %s", zmq_strerror(zmq_errno()));
    }
    int descriptor = -1;
    zmq_getsockopt(drone->socket, ZMQ_FD, &descriptor, &(size_t){sizeof descriptor});
    epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){EPOLLIN, {.ptr = drone}});

    Introduction self = {.name = "swarm",
                         .kind = "cpu",
                         .device = "a drone",
                         .granule = 1,
                         .features = features_of_this_release()};
    randombytes_buf(&self.instance, sizeof self.instance);
    tell(drone, (Message){.type = MESSAGE_HELLO, .version = WIRE_VERSION, .introduction = self});
}

static void send_heartbeats(Drone *drones, int count) {
    for (int i = 0; i < count; i++) {
        tell(&drones[i], (Message){.type = MESSAGE_HEARTBEAT, .held = drones[i].lately});
        g_array_set_size(drones[i].lately, 0);
        take_mail(&drones[i]);
    }
}

int main(int argc, char **argv) {
    Invitation invitation = {};
    int count = argc == 2 ? (int)strtol(argv[1], nullptr, 10) : 0;
    if (count < 1 || sodium_init() < 0 ||
        !invitation_parse(g_getenv("ULAM_JOIN") ?: "", &invitation, nullptr)) {
        fputs("usage: ULAM_JOIN=INVITATION swarm COUNT\n", stderr);
        return 2;
    }
    device = device_open("interpreter", 1, nullptr);
    programs = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    void *context = zmq_ctx_new();
    zmq_ctx_set(context, ZMQ_MAX_SOCKETS, count + 1);
    int poller = epoll_create1(0);
    Drone *drones = g_new0(Drone, count);
    for (int i = 0; i < count; i++) {
        join(&drones[i], context, &invitation, poller);
    }
    for (int64_t next_beat = 0;;) {
        if (g_get_monotonic_time() > next_beat) {
            send_heartbeats(drones, count);
            next_beat = g_get_monotonic_time() + (int64_t)HEARTBEAT_SECONDS * G_USEC_PER_SEC;
        }
        struct epoll_event ready[EVENTS_AT_ONCE];
        for (int i = epoll_wait(poller, ready, EVENTS_AT_ONCE, 100); i-- > 0;) {
            take_mail(ready[i].data.ptr);
        }
    }
}
