/* Calls of externs, in the model form. */
#pragma once

#include "model/elaborator.h"

/* Gives the form the module's externs, each with that time limit. */
void declare_externs(Elaborator *e, const Module *module, double seconds);

/* Its one result, or else a vector of them all. */
Value call_extern(Elaborator *e, const Function *function, const Value *arguments);

/* `x, y = solver(...)` */
void run_unpacking(Elaborator *e, const Stmt *stmt);
