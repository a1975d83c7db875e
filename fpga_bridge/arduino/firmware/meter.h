/* The running estimate and count that the panel shows. It has no part in any result. */
#pragma once

#include "fpga_bridge/protocol.h"

void meter_reset(void);

/* Call it before each stream. */
void meter_start_stream(void);

/* Counts a sample, if the interpreter has finished one since the last call. */
void meter_follow(const Gauge *gauge, const uint64_t *memory);

void meter_show(const Gauge *gauge);
