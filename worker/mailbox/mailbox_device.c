#include "worker/mailbox/mailbox_device.h"

#include "model/pack.h"

/* The rings run dry at the end of each run. */
#define SLICE_SECONDS 0.5

enum { DEFAULT_CORES = 16, MOST_CORES = 256 };

static const TransportType *const transports[] = {
    &process_transport,
    &qemu_transport,
#ifdef WITH_EHAL
    &ehal_transport,
#endif
};

typedef struct {
    Device device;
    Foreman *foreman;
    uint64_t programs_loaded;
} MailboxDevice;

Device *mailbox_device_new(Transport *transport, Clock clock, GError **error) {
    MailboxDevice self = {.foreman = foreman_new(transport, clock, error)};
    if (!self.foreman) {
        return nullptr;
    }
    unsigned cores = transport->cores;
    self.device = (Device){
        .type = &mailbox_device,
        .description = g_strdup_printf("%u mailbox core%s of 32 KiB, %s", cores,
                                       cores > 1 ? "s" : "", transport->type->description),
        .granule = cores,
        .slice_seconds = SLICE_SECONDS,
    };
    return g_memdup2(&self, sizeof self);
}

static const TransportType *transport_named(const char *name, GError **error) {
    g_autoptr(GString) known = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(transports); i++) {
        if (strcmp(transports[i]->name, name) == 0) {
            return transports[i];
        }
        g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", transports[i]->name);
    }
    error_set(error, ERROR_BAD_INPUT, "there is no mailbox transport `%s`; this build has %s", name,
              known->str);
    return nullptr;
}

static Transport *open_transport(const char *argument, GError **error) {
    g_auto(GStrv) parts = g_strsplit(argument, ":", 3);
    unsigned count = g_strv_length(parts);
    guint64 cores = DEFAULT_CORES;
    if (count > 0 && !g_ascii_string_to_unsigned(parts[0], 10, 1, MOST_CORES, &cores, nullptr)) {
        error_set(error, ERROR_BAD_INPUT,
                  "the number of mailbox cores must be from 1 to %d, as in mailbox:16, not `%s`",
                  MOST_CORES, parts[0]);
        return nullptr;
    }
    const TransportType *type = count > 1 ? transport_named(parts[1], error) : &process_transport;
    if (!type) {
        return nullptr;
    }
    if (type->needs_image != (count > 2)) {
        error_set(error, ERROR_BAD_INPUT, "that transport takes %s: write mailbox:%u:%s%s",
                  type->needs_image ? "the file with the cores' code" : "no image", (unsigned)cores,
                  type->name, type->needs_image ? ":IMAGE" : "");
        return nullptr;
    }
    return type->open(cores, count > 2 ? parts[2] : nullptr, error);
}

static Device *open_mailbox(const DeviceOptions *options, GError **error) {
    Transport *transport = open_transport(options->argument ?: "", error);
    return transport ? mailbox_device_new(transport, g_get_monotonic_time, error) : nullptr;
}

static Kernel *load(Device *device, const Program *program, GError **error) {
    MailboxDevice *self = (MailboxDevice *)device;
    CoreProgram loaded = {
        .program = program,
        .image = program_pack(program, foreman_room(self->foreman), "a mailbox core", error),
        .number = ++self->programs_loaded,
    };
    return loaded.image ? g_memdup2(&loaded, sizeof loaded) : nullptr;
}

static bool run(Device *device, Kernel *kernel, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error) {
    Foreman *foreman = ((MailboxDevice *)device)->foreman;
    bool finished = foreman_run(foreman, (CoreProgram *)kernel, work, tally, cancel, error);
    if (foreman_is_alone(foreman) && device->when_lost) {
        device->when_lost(device->owner);
    }
    return finished;
}

static void unload(Device *device [[maybe_unused]], Kernel *kernel) {
    g_bytes_unref(((CoreProgram *)kernel)->image);
    g_free(kernel);
}

static void close_mailbox(Device *device) {
    foreman_free(((MailboxDevice *)device)->foreman);
    g_free(device->description);
    g_free(device);
}

const DeviceType mailbox_device = {
    .kind = "mailbox",
    .open = open_mailbox,
    .load = load,
    .run = run,
    .unload = unload,
    .close = close_mailbox,
};
