/* The thread that drives a device through the leases a worker holds. It goes from one to the next
   without waiting for anyone, and runs long ones in slices so that brief ones can go between.
   A device with several slots has such a thread for each.

   These calls never wait for the device, but for runner_free. */
#pragma once

#include "proto/wire.h"
#include "worker/device.h"

typedef struct Runner Runner;

/* Writes to the eventfd `wake` whenever it has an outcome. */
Runner *runner_new(Device *device, int wake);
void runner_free(Runner *runner);

/* Returns false if the lease must wait for runner_add_program. */
bool runner_add_lease(Runner *runner, uint64_t lease, const Terms *terms);
void runner_add_program(Runner *runner, GBytes *encoded);

void runner_revoke(Runner *runner, uint64_t lease);
void runner_revoke_all(Runner *runner);

/* Gives the RESULT or DECLINE of a lease that has ended, if there is one. */
bool runner_take_outcome(Runner *runner, Message *outcome);

/* Of uint64_t: the leases whose outcome has not been taken. One that still lacks its program is
   left out, so that the coordinator takes it back if the program was lost on the way. */
GArray *runner_held(Runner *runner);
