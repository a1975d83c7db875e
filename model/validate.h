/* The validator: the one gate between a program and any back end. */
#pragma once

#include "base/error.h"
#include "model/ir.h"

/* Checks types, scopes, sizes and structure, and fills in what follows from them: the offsets of
   arrays, `local_words` and the partners of control instructions. */
bool program_validate(Program *program, GError **error);
