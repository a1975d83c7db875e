/* The Mega's USB serial port, in whole messages. */
#pragma once

#include "fpga_bridge/frame.h"

void line_start(void);

/* The size of a request that has arrived whole, or 0. It lies in `*message` until the next call. */
uint8_t line_receive(const uint8_t **message);

FrameWriter line_begin_reply(void);
