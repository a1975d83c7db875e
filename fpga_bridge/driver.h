/* What differs between the kinds of board: how a program is put to one, and what its results
   mean. */
#pragma once

#include "fpga_bridge/board.h"
#include "worker/device.h"

/* Consecutive streams, all of one length. */
typedef struct {
    uint64_t seed;
    uint64_t first;
    uint64_t count;
    uint32_t length;
} Streams;

typedef struct {
    /* The error says why the board cannot run the program. */
    Kernel *(*load)(const Board *board, const Program *program, GError **error);

    /* Adds the first of the streams to the tally, as many as suit one run, or notes the sample
       that fails. Gives how many, or 0 with an error. */
    uint64_t (*run)(Board *board, Kernel *kernel, Streams streams, Tally *tally,
                    const atomic_bool *cancel, GError **error);

    void (*unload)(Kernel *kernel);
} Driver;

extern const Driver circuit_driver;
extern const Driver interpreter_driver;
