#include "gpu/card_tally.h"

enum { MOST_SHARED_WORDS = 4096 };

G_STATIC_ASSERT((uint64_t)MOST_CELLS *SUM_WORDS + STOP_WORDS <= UINT32_MAX);

static uint32_t bank_words(const Bank *bank) {
    return bank->length * cell_words(bank->kind);
}

CardTally card_tally_of(const Program *program) {
    CardTally card = {.words = STOP_WORDS};
    for (uint32_t i = 0; i < program->bank_count; i++) {
        if (card.words + bank_words(&program->banks[i]) <= MOST_SHARED_WORDS) {
            card.starts[i] = card.words;
            card.words += bank_words(&program->banks[i]);
        }
    }
    card.shared_words = card.words;
    for (uint32_t i = 0; i < program->bank_count; i++) {
        if (card.starts[i] == 0) {
            card.starts[i] = card.words;
            card.words += bank_words(&program->banks[i]);
        }
    }
    return card;
}

static uint64_t wide_at(const uint32_t *words) {
    return (uint64_t)words[1] << 32 | words[0];
}

static void read_sum(Tally *tally, uint32_t bank, uint32_t cell, const uint32_t *words) {
    ExactSum sum = {.overflowed = words[SUM_OVERFLOWED] != 0};
    for (size_t i = 0; i < EXACT_SUM_DIGITS; i++) {
        sum.digits[i] = (int64_t)words[i] - words[EXACT_SUM_DIGITS + i];
    }
    if (!exact_sum_is_zero(&sum)) {
        tally_add_sum(tally, bank, cell, &sum);
    }
}

void card_tally_read(const Program *program, const uint32_t *words, Tally *tally) {
    if (wide_at(words) != 0) {
        tally_fail(tally, ~wide_at(words));
        return;
    }
    CardTally card = card_tally_of(program);
    for (uint32_t bank = 0; bank < program->bank_count; bank++) {
        CellKind kind = program->banks[bank].kind;
        const uint32_t *next = words + card.starts[bank];
        for (uint32_t cell = 0; cell < program->banks[bank].length; cell++) {
            if (kind == CELL_SUM) {
                read_sum(tally, bank, cell, next);
            } else if (wide_at(next) != 0) {
                uint64_t value = kind == CELL_COUNT ? wide_at(next) : ~wide_at(next);
                tally_add(tally, bank, cell, &value, 1);
            }
            next += cell_words(kind);
        }
    }
}
