/* A board on a serial line, as a device: `--device serial:PATH`. */
#pragma once

#include "worker/device.h"

extern const DeviceType serial_device;

/* A board runs only some programs, so the usual self-test is not for it. */
static inline bool device_is_board(const Device *device) {
    return device->type == &serial_device;
}
