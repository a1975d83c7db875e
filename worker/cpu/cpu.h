/* The host's processor as a device: `cpu`, or `cpu:ISA` for one instruction set. */
#pragma once

#include "worker/device.h"

extern const DeviceType cpu_device;
