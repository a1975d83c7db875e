/* The program of rtl/ulam_setter.v, a 16-bit machine that seeds the next stream while this one
   runs. As gates, the seeding would be several times the size of a lane. */
#pragma once

#include "fpga_bridge/circuit/pipeline.h"

typedef struct {
    GArray *steps;          /* of uint32_t */
    uint32_t prepare_steps; /* those after them hand the settings to the lane */
} Microcode;

bool microcode_of(const Pipeline *pipeline, Microcode *microcode, GError **error);
void microcode_clear(Microcode *microcode);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Microcode, microcode_clear)
