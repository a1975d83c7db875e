/* Writes a pipeline as the Verilog module ulam_lane. No text of the model's goes into it. */
#pragma once

#include "fpga_bridge/circuit/pipeline.h"

char *lane_verilog(const Pipeline *pipeline);
