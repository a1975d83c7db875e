/* The prelude's syntax tree, shared by the whole process. Parsing all of it would be a third of a
   small job's time, so each declaration waits until it is asked for. */
#pragma once

#include "model/ast.h"

/* Each gives NULL if there is none of that name. */
const Function *prelude_function(const char *name);
const Function *prelude_distribution(const char *name);
const Expr *prelude_constant(const char *name);

/* It has a slot for each constant. Its body is not to be read. */
const Function *prelude_main(void);

/* With everything parsed. */
const Module *prelude(void);
