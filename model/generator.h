/* A stream's source of pseudo-random words. Their recipes are in prelude/generators.ulam. */
#pragma once

#include "model/elaborator.h"

typedef struct GeneratorKind GeneratorKind;

typedef struct {
    Elaborator *e;
    const GeneratorKind *kind;
    Tensor *state;
    Storage *position; /* how many steps it has taken, modulo the kind's period */
    Value spare;       /* its first two words, which key the side generator and fill low bits */
    Storage *side;     /* the side generator's state, where that is in use */
    Scalar waiting;    /* the second word of a step that gives two */
    bool complements;  /* it gives each word with every bit flipped */
} Generator;

/* Builds the seeding. Under `sobol` and `grid` it is xoshiro256++. */
Generator generator_begin(Elaborator *e, Sampler sampler);

Value generator_word(Generator *generator);

/* For code whose number of draws varies: it takes one word of the stream, however many it uses. */
void generator_turn_aside(Generator *generator);
