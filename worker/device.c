#include "worker/device.h"

#include <string.h>

#include "fpga_bridge/serial_device.h"
#include "gpu/cuda_device.h"
#include "worker/cpu/cpu.h"
#include "worker/interpreter.h"
#include "worker/mailbox/mailbox_device.h"

const DeviceType *const device_types[] = {&cuda_device,    &cpu_device,    &interpreter_device,
                                          &mailbox_device, &serial_device, nullptr};

char **device_discover(GArray *identities) {
    GPtrArray *names = g_ptr_array_new();
    for (const DeviceType *const *type = device_types; *type; type++) {
        unsigned count = (*type)->count ? (*type)->count() : 0;
        for (unsigned i = 0; i < count; i++) {
            g_ptr_array_add(names, g_strdup_printf("%s:%u", (*type)->kind, i));
            if (identities) {
                g_array_append_vals(identities, &(uint64_t){(*type)->identify(i)}, 1);
            }
        }
    }
    g_ptr_array_add(names, nullptr);
    return (char **)g_ptr_array_free(names, false);
}

char **device_candidates(void) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(GStrv) accelerators = device_discover(nullptr);
    g_strv_builder_addv(names, (const char **)accelerators);
    for (const DeviceType *const *type = device_types; *type; type++) {
        bool needs_a_path = *type == &serial_device;
        if (!needs_a_path && (!(*type)->count || (*type)->count() == 0)) {
            g_strv_builder_add(names, (*type)->kind);
        }
    }
    return g_strv_builder_end(names);
}

Device *device_open(const char *name, unsigned threads, GError **error) {
    const char *colon = strchrnul(name, ':');
    g_autofree char *kind = g_strndup(name, colon - name);
    DeviceOptions options = {.argument = *colon ? colon + 1 : nullptr, .threads = threads};
    g_autoptr(GString) known = g_string_new(nullptr);
    for (const DeviceType *const *type = device_types; *type; type++) {
        if (strcmp((*type)->kind, kind) == 0) {
            return (*type)->open(&options, error);
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*type)->kind);
    }
    error_set(error, ERROR_BAD_INPUT, "there is no device `%s`; the kinds are %s", kind,
              known->str);
    return nullptr;
}

void device_close(Device *device) {
    if (device) {
        device->type->close(device);
    }
}
