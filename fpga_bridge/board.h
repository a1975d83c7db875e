/* The host's side of protocol.h. Once a board has been opened, each call goes on through noise,
   silence and a port that goes away, until it has its answer or is cancelled. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "fpga_bridge/protocol.h"

typedef struct Board Board;

/* Gives the board a few seconds to start, since opening its port may reset it. */
Board *board_open(const char *path, GError **error);
void board_close(Board *board);

/* As they were when it was opened. The name is valid UTF-8. */
const Greeting *board_greeting(const Board *board);
const char *board_name(const Board *board);

typedef struct {
    RunOrder order;
    GBytes *parameters; /* of a circuit, or NULL */
    GBytes *image;      /* for an interpreter, sent whenever the board lacks it; or NULL */
} BoardRun;

/* Gives the run's results. Fails if it is cancelled, or if the board is no longer the same. */
GBytes *board_run(Board *board, const BoardRun *run, const atomic_bool *cancel, GError **error);
