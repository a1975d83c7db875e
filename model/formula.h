/* Formulas over a model's means. Each is a small form of its own, in which an output's name stands
   for its mean, and the model's constants and functions are as the model left them. */
#pragma once

#include "model/elaborator.h"

/* Enters the frame of a user's statements, and starts the budget of their loops. */
void enter_module(Elaborator *e, const Module *module);

/* Reads a table that gets other data before each run, which build_load() would fold. */
static inline Scalar load_unfolded(Builder *builder, Storage *table, Scalar index) {
    Node load = {OP_TABLE, table->type, {index}, .storage = table, .range = table->range};
    return build_node(builder, load);
}

/* Compiles the last definition, which may use the earlier ones. `formula` owns what it is given.
   A param that it reads is no longer reported as unused by `model`. */
void compile_formula(Form *model, const Definition *definitions, size_t count, Formula *formula);
