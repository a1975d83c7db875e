/* The prelude's syntax tree, parsed once for the whole process. */
#pragma once

#include "model/ast.h"

const Module *prelude(void);
