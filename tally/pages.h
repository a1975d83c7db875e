/* How a tally holds its cells, for tally.c and tally_encoding.c. */
#pragma once

#include "tally/exact_sum.h"
#include "tally/tally.h"

enum { PAGE_CELLS = 64 };

#define SIGN_BIT (UINT64_C(1) << 63)

/* All zeros is an empty cell of any kind. */
typedef union {
    uint64_t word; /* a count, or the rank of an extreme */
    ExactSum *sum;
} Cell;

typedef struct {
    uint64_t touched; /* a bit for each cell */
    Cell cells[PAGE_CELLS];
} Page;

typedef struct {
    Bank bank;
    Page **pages; /* NULL until a cell is touched, like each page */
    Cell *dense;  /* in their place, for counts of which many are in use; in whole pages */
} Row;

struct Tally {
    bool failed;
    uint64_t first_failure;
    size_t row_count;
    Row rows[];
};

/* Orders doubles so that the one to keep has the greater rank. Only a NaN could have rank 0. */
static inline uint64_t rank_of_extreme(CellKind kind, uint64_t bits) {
    uint64_t ascending = bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
    return kind == CELL_MAX ? ascending : ~ascending;
}

static inline uint64_t extreme_of_rank(CellKind kind, uint64_t rank) {
    uint64_t ascending = kind == CELL_MAX ? rank : ~rank;
    return ascending & SIGN_BIT ? ascending & ~SIGN_BIT : ~ascending;
}

static inline size_t page_count(const Row *row) {
    return ((size_t)row->bank.length + PAGE_CELLS - 1) / PAGE_CELLS;
}

typedef struct {
    const Cell *cells;
    uint64_t touched; /* 0 if there are no cells */
} PageView;

static inline PageView page_at(const Row *row, size_t number) {
    if (!row->dense) {
        const Page *page = row->pages ? row->pages[number] : nullptr;
        return page ? (PageView){page->cells, page->touched} : (PageView){};
    }
    PageView view = {.cells = row->dense + number * PAGE_CELLS};
    uint64_t any = 0; /* a far quicker test, for the many pages that a short run leaves empty */
    for (unsigned i = 0; i < PAGE_CELLS; i++) {
        any |= view.cells[i].word;
    }
    for (unsigned i = 0; any && i < PAGE_CELLS; i++) {
        view.touched |= (uint64_t)(view.cells[i].word != 0) << i;
    }
    return view;
}

static inline bool is_blank(const Row *row) {
    return !row->pages && !row->dense;
}

static inline uint32_t lowest_bit(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits);
}
