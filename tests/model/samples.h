/* Compiles models for tests, and looks at their samples. */
#pragma once

#include "model/model.h"
#include "tally/estimate.h"

/* Fails the test, with the diagnostic, if the model is refused. */
Model *must_compile(ModelSpec spec);

Replay *must_replay(Model *model, uint64_t seed, uint64_t sample);
const ReplayValue *value_named(const Replay *replay, const char *name);

/* With no pilot: pivots are 0 and scales 1. */
Program *main_program(Model *model);

/* One estimate for each output, from the CPU. Fails the test if a sample fails. */
Estimate *estimates_of(ModelSpec spec, uint64_t samples);

/* How many such instructions stand in the loop over samples. */
unsigned count_in_sample_loop(const Program *program, Op op);
