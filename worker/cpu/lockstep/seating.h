/* Where each value and local of a program lies in a thread's memory, in chunks from its start. */
#pragma once

#include "worker/cpu/mapping.h"

typedef struct {
    uint32_t first;
    uint32_t stride; /* 1, or 0 if it is the same in every lane */
} Seat;

typedef struct {
    uint32_t form; /* as lanes_evaluate() takes it */
    Seat result;
    Seat operands[3];
} Step;

typedef struct {
    const Program *program;
    uint32_t chunks;     /* of a value that varies */
    Step *steps;         /* by instruction, and then a blank one */
    Seat *locals;        /* one that varies has `chunks` for each element, and any other a word */
    size_t local_chunks; /* the locals come first */
    size_t all_chunks;
    double steps_a_batch; /* a guess */
} Seating;

/* NULL if the program calls externs, or if its arrays are too large to hold for many lanes. */
Seating *seating_new(const Program *program, const Mapping *mapping);
void seating_free(Seating *seating);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Seating, seating_free)
