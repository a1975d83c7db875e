/* All the ranks of an MPI job as one device, which rank 0 drives. */
#pragma once

#include "worker/mpi/station.h"

/* On rank 0, once. The station outlives the device. Warns through g_message of unused cores. */
Device *mpi_device_open(Station *station, GError **error);

/* On rank 0, after it has closed the device or if it never opened one. */
void mpi_dismiss_ranks(void);

/* On every other rank. Returns when it is dismissed. */
void mpi_serve(Station *station);
