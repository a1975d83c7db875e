/* Makes the images of packed.h. */
#pragma once

#include "model/program.h"

/* Refuses a program that takes more than `room` bytes to run, counting the interpreter's memory.
   `room` is at most 64 KiB. `whom` names the processor in the error, as in "a mailbox core". */
GBytes *program_pack(const Program *program, uint32_t room, const char *whom, GError **error);
