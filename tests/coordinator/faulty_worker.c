/* `faulty_worker FAULT` joins by ULAM_JOIN as a real worker, around an interpreter with a fault.
   All but the first fault spare the samples that a probe asks for. */
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/outputs.h"
#include "worker/worker.h"

static const DeviceType *sound_type;
static const char *fault;

static bool run_faultily(Device *device, Kernel *kernel, Work work, Tally *tally,
                         const atomic_bool *cancel, GError **error) {
    bool strikes = work.first_sample > 0 || !work.tests_device;
    if (strikes && strcmp(fault, "dies") == 0) {
        raise(SIGKILL);
    }
    if (strikes && strcmp(fault, "declines") == 0) {
        return error_set(error, ERROR_FAILED, "out of memory");
    }
    if (strikes && strcmp(fault, "rambles") == 0) {
        g_autofree char *excuse = g_strnfill(LARGEST_MESSAGE_BYTES, '.');
        return error_set(error, ERROR_FAILED, "%s", excuse);
    }
    if (strcmp(fault, "always-wrong") == 0 || (strikes && strcmp(fault, "wrong-later") == 0)) {
        tally_add(tally, BANK_INVALID, 0, &(uint64_t){1}, 1);
    }
    return sound_type->run(device, kernel, work, tally, cancel, error);
}

int main(int argc, char **argv) {
    g_auto(Invitation) invitation = {};
    if (argc != 2 || sodium_init() < 0 ||
        !invitation_parse(g_getenv("ULAM_JOIN") ?: "", &invitation, nullptr)) {
        return 2;
    }
    fault = argv[1];
    g_autoptr(Device) device = device_open("interpreter", 1, nullptr);
    sound_type = device->type;
    static DeviceType faulty_type;
    faulty_type = *sound_type;
    faulty_type.run = run_faultily;
    device->type = &faulty_type;

    g_autoptr(Link) link = link_new_remote(&invitation);
    g_autoptr(Worker) worker = worker_new(&(WorkerSpec){device, link, fault, 0});
    g_autoptr(GError) error = nullptr;
    if (!worker_run(worker, &error)) {
        puts(error->message);
    }
    return error != nullptr;
}
