/* `ulam-mpi`. Rank 0 runs the command as `ulam` would, with all the ranks as its one device. The
   others only compute, and leave when it does. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/log.h"
#include "cli/machine.h"
#include "cli/menu.h"
#include "worker/mpi/mpi_device.h"

static Station *station;

static void part(void) {
    if (world_rank() == 0) {
        mpi_dismiss_ranks();
    }
    g_clear_pointer(&station, station_free);
    world_leave();
}

/* Without LLVM's destructors, since it may still be at work on a cancelled job. */
[[noreturn]] static void leave(int status) {
    part();
    fflush(nullptr);
    _exit(status);
}

Crew *machine_start(const CrewSpec *spec, const ComputeOptions *options, GError **error) {
    if (options->externs) {
        error_set(error, ERROR_BAD_INPUT,
                  "an MPI rank cannot safely start processes, so ulam-mpi takes no --extern; "
                  "start `ulam worker --extern` on each machine instead");
        return nullptr;
    }
    unsigned threads = 0;
    if (!compute_options_threads(options, &threads, error)) {
        return nullptr;
    }
    station = station_new(options->device, threads);
    Device *device = mpi_device_open(station, error);
    return device ? crew_start_with(spec, device) : nullptr;
}

void machine_exit(Crew *crew, int status) {
    crew_free(crew);
    leave(status);
}

/* Each rank has its own --device and --threads. Rank 0 is left to name any mistake. */
static void follow(char **words) {
    g_auto(ComputeOptions) options = {};
    compute_options_pick_out(&options, words);
    unsigned threads = 0;
    compute_options_threads(&options, &threads, nullptr);
    log_troubles();
    station = station_new(options.device, threads);
    mpi_serve(station);
}

int main(int argc [[maybe_unused]], char **argv) {
    /* A launcher signals every rank, and only rank 0 is to act on it. MPI's threads inherit this.
     */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    world_join();
    atexit(part);
    if (world_rank() > 0) {
        follow(argv);
        leave(STATUS_DONE);
    }
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    Menu menu = {
        .program = "ulam-mpi",
        .summary = "Under mpirun or srun, Ulam computes on all the ranks as on one machine.",
        .commands = (const Command *const[]){&run_command, &worker_command, nullptr},
    };
    leave((int)menu_run(&menu, argv + 1));
}
