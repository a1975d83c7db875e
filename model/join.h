/* Joins programs into one that runs each in turn on every stream, as the points of a sweep do.
   Those that differ only in their constants become one loop, so a long sweep stays short. */
#pragma once

#include "model/program.h"

typedef struct Joiner Joiner;

Joiner *joiner_new(void);
void joiner_free(Joiner *joiner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Joiner, joiner_free)

/* Takes a valid program. All have one stream length, and banks of the same kinds, of which the
   joined program gets the longest. */
void joiner_add(Joiner *joiner, Program *program);

/* The joined program as program_encode gives it. Fails if it is too large. */
GBytes *joiner_encode(Joiner *joiner, GError **error);
