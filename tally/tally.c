/* Cells live in pages that are made on first use, so time and memory follow the cells that were
   touched, not the length of the banks. The counts of an image or a histogram fill their bank, and
   are one plain array instead. */
#include "tally/tally.h"

#include <math.h>

#include "base/bits.h"
#include "base/huge_pages.h"
#include "tally/pages.h"

G_ALWAYS_INLINE static inline Cell *touch_cell(Row *row, uint32_t index) {
    g_assert(index < row->bank.length);
    if (row->dense) {
        return &row->dense[index];
    }
    if (G_UNLIKELY(!row->pages)) {
        row->pages = g_new0(Page *, page_count(row));
    }
    Page **page = &row->pages[index / PAGE_CELLS];
    if (G_UNLIKELY(!*page)) {
        *page = g_new0(Page, 1);
    }
    (*page)->touched |= UINT64_C(1) << (index % PAGE_CELLS);
    Cell *cell = &(*page)->cells[index % PAGE_CELLS];
    if (row->bank.kind == CELL_SUM && G_UNLIKELY(!cell->sum)) {
        cell->sum = g_new0(ExactSum, 1);
    }
    return cell;
}

static Cell read_cell(const Row *row, uint32_t index) {
    g_assert(index < row->bank.length);
    if (row->dense) {
        return row->dense[index];
    }
    const Page *page = row->pages ? row->pages[index / PAGE_CELLS] : nullptr;
    return page ? page->cells[index % PAGE_CELLS] : (Cell){};
}

static void free_page(CellKind kind, Page *page) {
    for (uint64_t left = page && kind == CELL_SUM ? page->touched : 0; left; left &= left - 1) {
        g_free(page->cells[lowest_bit(left)].sum);
    }
    g_free(page);
}

static void clear_row(Row *row) {
    for (size_t i = 0; row->pages && i < page_count(row); i++) {
        free_page(row->bank.kind, row->pages[i]);
    }
    g_free(g_steal_pointer(&row->pages));
    g_free(g_steal_pointer(&row->dense));
}

static Tally *allocate(size_t row_count) {
    Tally *tally = g_malloc0(sizeof(Tally) + row_count * sizeof(Row));
    tally->row_count = row_count;
    return tally;
}

Tally *tally_new(const Bank *banks, size_t bank_count) {
    Tally *tally = allocate(bank_count);
    for (size_t i = 0; i < bank_count; i++) {
        tally->rows[i].bank = banks[i];
    }
    return tally;
}

Tally *tally_new_like(const Tally *other) {
    Tally *tally = allocate(other->row_count);
    for (size_t i = 0; i < other->row_count; i++) {
        tally->rows[i].bank = other->rows[i].bank;
    }
    return tally;
}

void tally_clear(Tally *tally) {
    for (size_t i = 0; i < tally->row_count; i++) {
        clear_row(&tally->rows[i]);
    }
    tally->failed = false;
}

void tally_free(Tally *tally) {
    if (tally) {
        tally_clear(tally);
        g_free(tally);
    }
}

static uint64_t total_of(const uint64_t *values, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += values[i];
    }
    return total;
}

static uint64_t best_rank(CellKind kind, const uint64_t *values, size_t count) {
    uint64_t best = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = isnan(double_of_bits(values[i])) ? 0 : rank_of_extreme(kind, values[i]);
        best = MAX(best, rank);
    }
    return best;
}

G_ALWAYS_INLINE static inline void merge_cell(Row *row, uint32_t index, Cell other) {
    Cell *cell = touch_cell(row, index);
    if (row->bank.kind == CELL_SUM) {
        exact_sum_merge(cell->sum, other.sum);
    } else if (row->bank.kind == CELL_COUNT) {
        cell->word += other.word;
    } else {
        cell->word = MAX(cell->word, other.word);
    }
}

G_ALWAYS_INLINE static inline void add_to_row(Row *row, uint32_t cell, const uint64_t *values,
                                              size_t count) {
    CellKind kind = row->bank.kind;
    if (kind == CELL_SUM) {
        exact_sum_add(touch_cell(row, cell)->sum, values, count);
        return;
    }
    uint64_t word = kind == CELL_COUNT ? total_of(values, count) : best_rank(kind, values, count);
    merge_cell(row, cell, (Cell){.word = word});
}

void tally_add(Tally *tally, uint32_t bank, uint32_t cell, const uint64_t *values, size_t count) {
    g_assert(bank < tally->row_count);
    add_to_row(&tally->rows[bank], cell, values, count);
}

void tally_scatter(Tally *tally, uint32_t bank, const uint32_t *cells, const uint64_t *values,
                   size_t count) {
    g_assert(bank < tally->row_count);
    Row *row = &tally->rows[bank];
    for (size_t i = 0; i < count; i++) {
        add_to_row(row, cells[i], &values[i], 1);
    }
}

void tally_add_sum(Tally *tally, uint32_t bank, uint32_t cell, const ExactSum *sum) {
    g_assert(bank < tally->row_count && tally->rows[bank].bank.kind == CELL_SUM);
    exact_sum_merge(touch_cell(&tally->rows[bank], cell)->sum, sum);
}

void tally_fail(Tally *tally, uint64_t sample) {
    if (!tally->failed || sample < tally->first_failure) {
        tally->first_failure = sample;
    }
    tally->failed = true;
}

bool tally_failed(const Tally *tally, uint64_t *first_sample) {
    if (tally->failed && first_sample) {
        *first_sample = tally->first_failure;
    }
    return tally->failed;
}

static void merge_pages(Row *row, const Row *other) {
    for (uint32_t i = 0; !is_blank(other) && i < page_count(other); i++) {
        PageView page = page_at(other, i);
        for (uint64_t left = page.touched; left; left &= left - 1) {
            merge_cell(row, i * PAGE_CELLS + lowest_bit(left), page.cells[lowest_bit(left)]);
        }
    }
}

static Cell *dense_cells(Row *row) {
    g_assert(row->bank.kind == CELL_COUNT);
    if (!row->dense) {
        Row paged = *row;
        *row = (Row){row->bank, .dense = g_new0(Cell, page_count(row) * PAGE_CELLS)};
        prefer_huge_pages(row->dense, row->bank.length * sizeof(Cell));
        merge_pages(row, &paged);
        clear_row(&paged);
    }
    return row->dense;
}

uint64_t *tally_dense_counts(Tally *tally, uint32_t bank) {
    g_assert(bank < tally->row_count);
    return (uint64_t *)dense_cells(&tally->rows[bank]);
}

static void merge_row(Row *row, const Row *other) {
    g_assert(row->bank.kind == other->bank.kind && row->bank.length == other->bank.length);
    if (!other->dense) {
        merge_pages(row, other);
        return;
    }
    Cell *cells = dense_cells(row);
    for (size_t i = 0; i < row->bank.length; i++) {
        cells[i].word += other->dense[i].word;
    }
}

void tally_merge(Tally *tally, const Tally *other) {
    g_assert(tally->row_count == other->row_count);
    if (other->failed) {
        tally_fail(tally, other->first_failure);
    }
    for (size_t i = 0; i < tally->row_count; i++) {
        merge_row(&tally->rows[i], &other->rows[i]);
    }
}

void tally_absorb(Tally *tally, Tally *other) {
    g_assert(tally->row_count == other->row_count);
    for (size_t i = 0; i < tally->row_count; i++) {
        Row own = tally->rows[i];
        if (is_blank(&own)) {
            tally->rows[i] = other->rows[i];
            other->rows[i] = own;
        }
    }
    tally_merge(tally, other);
    tally_clear(other);
}

uint64_t tally_count(const Tally *tally, uint32_t bank, uint32_t cell) {
    return read_cell(&tally->rows[bank], cell).word;
}

double tally_extreme(const Tally *tally, uint32_t bank, uint32_t cell) {
    const Row *row = &tally->rows[bank];
    uint64_t rank = read_cell(row, cell).word;
    return rank ? double_of_bits(extreme_of_rank(row->bank.kind, rank)) : NAN;
}

double tally_sum_over(const Tally *tally, uint32_t bank, uint32_t cell, double divisor) {
    const ExactSum *sum = read_cell(&tally->rows[bank], cell).sum;
    return sum ? exact_sum_over(sum, divisor) : 0;
}

double tally_total_over(const Tally *tally, uint32_t bank, uint32_t first, uint32_t count,
                        double divisor) {
    ExactSum total = {};
    for (uint32_t cell = first; cell < first + count; cell++) {
        const ExactSum *sum = read_cell(&tally->rows[bank], cell).sum;
        if (sum) {
            exact_sum_merge(&total, sum);
        }
    }
    return exact_sum_over(&total, divisor);
}
