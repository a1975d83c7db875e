/* Programs as they are stored and sent. */
#pragma once

#include "base/error.h"
#include "model/ir.h"

/* Equal programs have equal bytes, so a hash of them can name a program. */
GBytes *program_encode(const Program *program);

/* Takes any bytes. A program that comes back is valid: it is well typed, touches no memory but
   its own, and always ends. */
Program *program_decode(const void *data, size_t size, GError **error);

void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)
