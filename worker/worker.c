#include "worker/worker.h"

#include <math.h>
#include <sodium.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "fpga_bridge/serial_device.h"
#include "worker/runner.h"

/* Longer than the coordinator waits for a silent worker. */
#define SILENCE_SECONDS (8.0 * HEARTBEAT_SECONDS)

#define RECONNECT_SECONDS 0.25

/* Before it has ever joined, so many failed handshakes mean that the invitation is wrong. */
enum { MOST_FAILED_HANDSHAKES = 5 };

typedef enum { PHASE_OFFLINE, PHASE_GREETING, PHASE_JOINED } Phase;

struct Worker {
    WorkerSpec spec;
    Introduction introduction;
    int wake;
    atomic_bool drain_asked;
    atomic_bool stop_asked;
    Runner *runner;

    Phase phase;
    bool ever_joined;
    bool drain_told;
    unsigned failed_handshakes;
    double now;
    double heard;
    double busy;      /* when it last held a lease */
    double next_step; /* when to connect, or to send a heartbeat */
};

static char *label_new(const char *text) {
    g_autofree char *cut = g_strndup(text, LONGEST_LABEL_BYTES / 3); /* mending may triple it */
    bool fits = strlen(text) <= LONGEST_LABEL_BYTES && g_utf8_validate(text, -1, nullptr);
    return fits ? g_strdup(text) : g_utf8_make_valid(cut, -1);
}

Worker *worker_new(const WorkerSpec *spec) {
    Worker *worker = g_new0(Worker, 1);
    worker->spec = *spec;
    worker->introduction = (Introduction){
        .name = label_new(spec->name),
        .kind = label_new(spec->device->type->kind),
        .device = label_new(spec->device->description),
        .granule = spec->device->granule,
        .slots = spec->device->slots,
        .externs = (ExternVersions *)spec->device->externs,
        .features =
            features_of_this_release() | (device_is_board(spec->device) ? FEATURE_SPECIALISED : 0),
    };
    randombytes_buf(&worker->introduction.instance, sizeof worker->introduction.instance);
    worker->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    worker->runner = runner_new(spec->device, worker->wake);
    return worker;
}

void worker_free(Worker *worker) {
    runner_free(worker->runner);
    close(worker->wake);
    g_free(worker->introduction.name);
    g_free(worker->introduction.kind);
    g_free(worker->introduction.device);
    g_free(worker);
}

void worker_drain(Worker *worker) {
    worker->drain_asked = true;
    eventfd_write(worker->wake, 1);
}

void worker_stop(Worker *worker) {
    worker->stop_asked = true;
    eventfd_write(worker->wake, 1);
}

static void tell(const Worker *worker, Message message) {
    link_send(worker->spec.link, &message);
}

static void read_clock(Worker *worker) {
    worker->now = 1e-6 * (double)g_get_monotonic_time();
}

static void greet(Worker *worker) {
    runner_revoke_all(worker->runner);
    tell(worker, (Message){.type = MESSAGE_HELLO,
                           .version = WIRE_VERSION,
                           .introduction = worker->introduction});
    worker->phase = PHASE_GREETING;
    worker->heard = worker->now;
}

/* The wait varies, so that a whole cluster does not come back in the same instant. */
static void go_offline(Worker *worker) {
    if (worker->phase == PHASE_JOINED) {
        g_info("lost the coordinator at %s; trying again", link_address(worker->spec.link));
    }
    runner_revoke_all(worker->runner);
    link_disconnect(worker->spec.link);
    worker->phase = PHASE_OFFLINE;
    worker->next_step = worker->now + RECONNECT_SECONDS * g_random_double_range(0.5, 1.5);
}

static void take_welcome(Worker *worker) {
    if (link_is_remote(worker->spec.link)) {
        g_info("joined the coordinator at %s", link_address(worker->spec.link));
    }
    worker->phase = PHASE_JOINED;
    worker->ever_joined = true;
    worker->next_step = worker->now + HEARTBEAT_SECONDS;
}

static void take_session_message(Worker *worker, const Message *message) {
    switch (message->type) {
    case MESSAGE_REJOIN:
        greet(worker);
        break;
    case MESSAGE_LEASE:
        if (!runner_add_lease(worker->runner, message->lease, &message->terms)) {
            tell(worker, (Message){.type = MESSAGE_WANT_PROGRAM, .lease = message->lease});
        }
        worker->busy = worker->now;
        break;
    case MESSAGE_PROGRAM:
        runner_add_program(worker->runner, message->data);
        break;
    case MESSAGE_REVOKE:
        runner_revoke(worker->runner, message->lease);
        break;
    default:
        break;
    }
}

static bool take_message(Worker *worker, const Message *message, GError **error) {
    worker->heard = worker->now;
    if (message->type == MESSAGE_DISMISS) {
        return error_set(error, ERROR_FAILED, "the coordinator turned this worker away: %s",
                         message->text);
    }
    if (worker->phase == PHASE_JOINED) {
        take_session_message(worker, message);
    } else if (message->type == MESSAGE_WELCOME) {
        take_welcome(worker);
    }
    return true;
}

static bool take_event(Worker *worker, LinkEvent event, const Message *message, GError **error) {
    const char *address = link_address(worker->spec.link);
    if (event == LINK_MESSAGE) {
        return take_message(worker, message, error);
    }
    if (event == LINK_KEY_REFUSED) {
        return error_set(error, ERROR_FAILED,
                         "the coordinator at %s refused the invitation: it was revoked, or was "
                         "never issued there",
                         address);
    }
    if (event == LINK_NO_HANDSHAKE && !worker->ever_joined &&
        ++worker->failed_handshakes == MOST_FAILED_HANDSHAKES) {
        return error_set(error, ERROR_FAILED,
                         "the handshake with %s was refused: it is not the coordinator that "
                         "issued this invitation",
                         address);
    }
    if (event != LINK_QUIET) {
        go_offline(worker);
    }
    return true;
}

static void send_outcomes(Worker *worker) {
    eventfd_t ignored = 0;
    eventfd_read(worker->wake, &ignored);
    for (Message outcome; runner_take_outcome(worker->runner, &outcome); message_clear(&outcome)) {
        if (outcome.type == MESSAGE_DECLINE) {
            g_info("cannot run a lease: %s", outcome.text);
        }
        tell(worker, outcome);
        worker->busy = worker->now;
    }
}

static bool keep_in_touch(Worker *worker, GError **error) {
    bool silent = link_is_remote(worker->spec.link) && worker->phase != PHASE_OFFLINE &&
                  worker->now - worker->heard > SILENCE_SECONDS;
    if (silent && !worker->ever_joined) {
        g_info("no answer yet from %s; still trying", link_address(worker->spec.link));
    }
    if (silent) {
        go_offline(worker);
    }
    if (worker->now < worker->next_step) {
        return true;
    }
    worker->next_step = worker->now + HEARTBEAT_SECONDS;
    if (worker->phase == PHASE_JOINED) {
        g_autoptr(GArray) held = runner_held(worker->runner);
        tell(worker, (Message){.type = MESSAGE_HEARTBEAT, .held = held});
    } else if (worker->phase == PHASE_OFFLINE) {
        if (!link_connect(worker->spec.link, error)) {
            return false;
        }
        greet(worker);
    }
    return true;
}

static double idle_deadline(const Worker *worker) {
    return worker->spec.idle_exit > 0 ? worker->busy + worker->spec.idle_exit : INFINITY;
}

static bool holds_leases(const Worker *worker) {
    g_autoptr(GArray) held = runner_held(worker->runner);
    return held->len > 0;
}

static bool should_leave(Worker *worker) {
    if (worker->stop_asked) {
        return true;
    }
    if (worker->drain_asked && !worker->drain_told) {
        g_info("finishing the leases in hand, then leaving");
        tell(worker, (Message){.type = MESSAGE_DRAIN});
        worker->drain_told = true;
    }
    if (!worker->drain_told && worker->now < idle_deadline(worker)) {
        return false;
    }
    if (holds_leases(worker)) {
        worker->busy = worker->now;
        return false;
    }
    if (!worker->drain_told) {
        g_info("leaving after %g s without work", worker->spec.idle_exit);
    }
    return true;
}

static bool step(Worker *worker, GError **error) {
    if (!keep_in_touch(worker, error)) {
        return false;
    }
    g_auto(Message) message = {};
    double seconds = fmin(worker->next_step, idle_deadline(worker)) - worker->now;
    LinkEvent event = link_wait(worker->spec.link, worker->wake, seconds, &message);
    read_clock(worker);
    send_outcomes(worker);
    return take_event(worker, event, &message, error);
}

bool worker_run(Worker *worker, GError **error) {
    read_clock(worker);
    worker->busy = worker->now;
    bool welcome = true;
    while (welcome && !should_leave(worker)) {
        welcome = step(worker, error);
    }
    runner_revoke_all(worker->runner);
    if (welcome && worker->phase == PHASE_JOINED) {
        tell(worker, (Message){.type = MESSAGE_GOODBYE});
    } else {
        link_disconnect(worker->spec.link);
    }
    return welcome;
}
