/* A tally as a card holds it: dense, in 32-bit words, and empty when they are all zero.

   It starts with the stop: the complement of the first failed sample. Streams from that sample on
   give up, so setting all its bits cancels a run. Then come the cells:
     a count     64 bits
     an extreme  the complement of the double's bits
     a sum       the digits of the positive addends, those of the negative ones, and whether any
                 was not finite */
#pragma once

#include "model/capacity.h"
#include "model/ir.h"
#include "tally/exact_sum.h"
#include "tally/tally.h"

enum {
    STOP_WORDS = 2,
    SUM_OVERFLOWED = 2 * EXACT_SUM_DIGITS,
    SUM_WORDS = SUM_OVERFLOWED + 2,
};

typedef struct {
    uint32_t starts[MOST_BANKS];
    uint32_t shared_words; /* each block has its own copy of the banks that start before this */
    uint32_t words;
} CardTally;

static inline uint32_t cell_words(CellKind kind) {
    return kind == CELL_SUM ? SUM_WORDS : 2;
}

CardTally card_tally_of(const Program *program);

/* Adds `words`, as they came from the card, to `tally`. */
void card_tally_read(const Program *program, const uint32_t *words, Tally *tally);
