/* For back ends that treat a stream's samples apart from what comes before and after them. */
#pragma once

#include "model/ir.h"

/* Positions in the program's code. */
typedef struct {
    uint32_t start; /* the OP_LOOP, whose value is the sample's number within the stream */
    uint32_t exit;  /* the OP_EXIT that ends a short stream */
    uint32_t end;
} SampleLoop;

/* False unless the program has just one such loop, outside any other, with a sample to a turn. */
bool sample_loop_find(const Program *program, SampleLoop *loop);
