/* Shows one sample, by running its stream in the interpreter with a program that reports every
   variable and the first fault. */
#pragma once

#include "model/lower.h"

Program *tracing_program(Lowering *lowering, uint32_t stream_length);

/* Gives NULL if it uses up `fuel`, which may be NULL for no limit. */
Replay *trace_sample(const Form *form, const Program *tracing, uint64_t seed, uint64_t sample,
                     Caller *caller, int64_t *fuel);

/* The samples are all of one stream. */
void trace_range(const Form *form, const Program *tracing, uint64_t seed, uint64_t first,
                 uint64_t end, const Onlooker *onlooker);
