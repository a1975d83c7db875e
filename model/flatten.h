/* From the builder's tree to a program. */
#pragma once

#include "model/builder.h"

/* Keeps only what can reach a tally or fail the job. The result is valid, and is the caller's. */
Program *flatten(Builder *builder, uint32_t stream_length, const Bank *banks, uint32_t bank_count);
