/* The interpreter as a device. */
#pragma once

#include "worker/team.h"

extern const DeviceType interpreter_device;

/* Runs as a device does. It also stops, with ERROR_CANCELLED and `tally` as it was, once it has
   used up `fuel`, which counts instructions. */
bool interpret_work(Team *team, const Program *program, Work work, Tally *tally,
                    const atomic_bool *cancel, atomic_int_fast64_t *fuel, GError **error);
