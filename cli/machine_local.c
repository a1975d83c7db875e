#include <unistd.h>

#include "cli/machine.h"
#include "worker/extern/extern_device.h"

Crew *machine_start(const CrewSpec *spec, const ComputeOptions *options, GError **error) {
    unsigned threads = 0;
    g_autoptr(Device) caller = nullptr;
    if (!compute_options_threads(options, &threads, error) ||
        (options->externs &&
         !(caller = extern_device_open(options->externs, options->device, threads, error)))) {
        return nullptr;
    }
    Crew *crew = crew_start(spec, options->device, threads, error);
    if (crew && caller) {
        crew_add(crew, g_steal_pointer(&caller));
    }
    return crew;
}

/* A device may still be starting, or compiling. Only the user's processes are worth the wait. */
void machine_exit(Crew *crew, int status) {
    if (crew_externs(crew)->count > 0) {
        crew_free(crew);
    }
    _exit(status);
}
