/* A tally as plain 64-bit words, for code that can call nothing. It is empty when all are zero.
   The banks lie one after another, and a cell is:
     a count     one word
     a maximum   one word: the double's bits, changed so that their unsigned order is its own
     a minimum   the complement of that
     a sum       the digits of an ExactSum, and then how many addends were not finite */
#pragma once

#include "base/cells.h"
#include "tally/exact_sum.h"

#define DENSE_SIGN (UINT64_C(1) << 63)

enum { DENSE_SUM_WORDS = EXACT_SUM_DIGITS + 1 };

static inline uint32_t dense_cell_words(CellKind kind) {
    return kind == CELL_SUM ? DENSE_SUM_WORDS : 1;
}

static inline uint64_t dense_bank_words(const Bank *bank) {
    return (uint64_t)bank->length * dense_cell_words(bank->kind);
}
