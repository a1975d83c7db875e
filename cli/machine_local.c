#include <unistd.h>

#include "cli/machine.h"

Crew *machine_start(const CrewSpec *spec, const ComputeOptions *options, GError **error) {
    unsigned threads = 0;
    return compute_options_threads(options, &threads, error)
               ? crew_start(spec, options->device, threads, error)
               : nullptr;
}

/* It waits for no device: one may still be starting, or compiling. */
void machine_exit(Crew *crew [[maybe_unused]], int status) {
    _exit(status);
}
