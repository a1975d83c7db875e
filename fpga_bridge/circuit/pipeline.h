/* Cuts a mapped circuit into stages of one clock each. A state, and all that lies on a way from it
   back to itself, share a stage, so a sample can enter on every clock. */
#pragma once

#include "fpga_bridge/circuit/circuit.h"

/* A register that the setter fills before a stream: a state, or a preset that samples read. */
typedef struct {
    Wire target;
    Wire value;
} Setting;

typedef struct {
    const Circuit *circuit;
    bool *live;           /* by wire, like the next two */
    uint32_t *stages;     /* in which it is computed */
    uint32_t *last_reads; /* the stage up to which registers carry it */
    uint32_t depth;       /* the last stage */
    GArray *settings;     /* of Setting */
} Pipeline;

Pipeline pipeline_of(const Circuit *circuit);
void pipeline_clear(Pipeline *pipeline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pipeline, pipeline_clear)
