/* An NVIDIA card as a device: `cuda:N`, or `cuda` for the first. */
#pragma once

#include "worker/device.h"

extern const DeviceType cuda_device;
