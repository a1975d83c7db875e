/* The image that a BOARD_INTERPRETER is sent. */
#pragma once

#include "fpga_bridge/protocol.h"
#include "model/program.h"

/* It fills in the gauge's places. `room` is the board's. */
GBytes *image_of_program(const Program *program, Gauge gauge, uint32_t room, GError **error);
