/* The host's processor as a device: `cpu`, or `cpu:ISA` for one instruction set. */
#pragma once

#include "worker/device.h"

extern const DeviceType cpu_device;

/* For the end of a process. If LLVM is still at work on a cancelled job, this exits at once, as
   its destructors would pull the ground from under it. */
void cpu_exit_if_compiling(int status);
