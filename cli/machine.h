/* What a process computes on. `ulam` links machine_local.c, where that is this machine's devices,
   and `ulam-mpi` has its own, where it is those of every rank. */
#pragma once

#include "cli/options.h"
#include "worker/crew.h"

Crew *machine_start(const CrewSpec *spec, const ComputeOptions *options, GError **error);

/* Ends the process as soon as the machine allows. */
G_NORETURN void machine_exit(Crew *crew, int status);
