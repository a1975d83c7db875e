/* The interpreter as a device. */
#pragma once

#include "worker/device.h"

extern const DeviceType interpreter_device;
