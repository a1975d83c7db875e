/* The cores of a Parallella's Epiphany, through the SDK's e-hal. NOT RUN: see docs/mailbox.md. */
#include <e-hal.h>
#include <e-loader.h>
#include <stdatomic.h>

#include "worker/mailbox/transport.h"

/* The chip cannot interrupt its host. */
enum { POLL_MICROSECONDS = 100 };

/* Each core is a workgroup of its own, because a reset takes a whole group. */
typedef struct {
    Transport transport;
    char *image;
    e_epiphany_t *groups;
} Epiphany;

static e_epiphany_t *group_of(Transport *transport, unsigned core) {
    return &((Epiphany *)transport)->groups[core];
}

static bool check(int status, const char *call, GError **error) {
    return status == E_OK || error_set(error, ERROR_FAILED, "the Epiphany's %s failed", call);
}

static void close_chip(Transport *transport) {
    Epiphany *self = (Epiphany *)transport;
    for (unsigned core = 0; core < transport->cores; core++) {
        e_reset_group(group_of(transport, core));
        e_close(group_of(transport, core));
    }
    e_finalize();
    g_free(self->groups);
    g_free(self->image);
    g_free(self);
}

static bool open_groups(Epiphany *self, unsigned cores, GError **error) {
    e_platform_t platform;
    if (!check(e_reset_system(), "e_reset_system", error) ||
        !check(e_get_platform_info(&platform), "e_get_platform_info", error)) {
        return false;
    }
    unsigned columns = platform.cols;
    if (cores > platform.rows * columns) {
        return error_set(error, ERROR_BAD_INPUT, "this Epiphany has only %u cores",
                         platform.rows * columns);
    }
    for (unsigned core = 0; core < cores; core++) {
        int status = e_open(&self->groups[core], core / columns, core % columns, 1, 1);
        if (!check(status, "e_open", error)) {
            return false;
        }
        self->transport.cores++;
    }
    return true;
}

static Transport *open_chip(unsigned cores, const char *image, GError **error) {
    if (!check(e_init(NULL), "e_init", error)) {
        return NULL;
    }
    Epiphany *self = g_new(Epiphany, 1);
    *self = (Epiphany){{&ehal_transport, 0}, g_strdup(image), g_new0(e_epiphany_t, cores)};
    if (!open_groups(self, cores, error)) {
        close_chip(&self->transport);
        return NULL;
    }
    return &self->transport;
}

static bool load(Transport *transport, unsigned core, GError **error) {
    e_epiphany_t *group = group_of(transport, core);
    return check(e_reset_group(group), "e_reset_group", error) &&
           check(e_load(((Epiphany *)transport)->image, group, 0, 0, E_FALSE), "e_load", error);
}

static bool start(Transport *transport, unsigned core, GError **error) {
    return check(e_start(group_of(transport, core), 0, 0), "e_start", error);
}

static bool read_core(Transport *transport, unsigned core, uint32_t offset, void *data,
                      uint32_t size) {
    ssize_t got = e_read(group_of(transport, core), 0, 0, offset, data, size);
    atomic_thread_fence(memory_order_acquire);
    return got == (ssize_t)size;
}

static void write_core(Transport *transport, unsigned core, uint32_t offset, const void *data,
                       uint32_t size) {
    atomic_thread_fence(memory_order_release);
    e_write(group_of(transport, core), 0, 0, offset, data, size);
}

static void ring(Transport *transport G_GNUC_UNUSED, unsigned core G_GNUC_UNUSED) {
}

static void wait_a_little(Transport *transport G_GNUC_UNUSED, int most_milliseconds G_GNUC_UNUSED) {
    g_usleep(POLL_MICROSECONDS);
}

const TransportType ehal_transport = {
    .name = "ehal",
    .description = "on an Epiphany",
    .needs_image = true,
    .open = open_chip,
    .load = load,
    .start = start,
    .read = read_core,
    .write = write_core,
    .ring = ring,
    .wait = wait_a_little,
    .close = close_chip,
};
