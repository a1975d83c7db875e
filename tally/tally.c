/* Cells live in pages that are made on first use, so time and memory follow the cells that were
   touched, not the length of the banks.

   The canonical form is a number that says whether the tally failed; then the failing sample, or
   each cell that is not empty, in order: its bank, its distance from the one before in that bank,
   and its value. */
#include "tally/tally.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

#include "base/bits.h"
#include "tally/exact_sum.h"

enum { PAGE_CELLS = 64, DIGEST_BYTES = 16, USUAL_ENCODED_BYTES = 256 };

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
} Row;

struct Tally {
    bool failed;
    uint64_t first_failure;
    size_t row_count;
    Row rows[];
};

/* Orders doubles so that the one to keep has the greater rank. Only a NaN could have rank 0. */
static uint64_t rank_of_extreme(CellKind kind, uint64_t bits) {
    uint64_t ascending = bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
    return kind == CELL_MAX ? ascending : ~ascending;
}

static uint64_t extreme_of_rank(CellKind kind, uint64_t rank) {
    uint64_t ascending = kind == CELL_MAX ? rank : ~rank;
    return ascending & SIGN_BIT ? ascending & ~SIGN_BIT : ~ascending;
}

static size_t page_count(const Row *row) {
    return ((size_t)row->bank.length + PAGE_CELLS - 1) / PAGE_CELLS;
}

static inline Cell *touch_cell(Row *row, uint32_t index) {
    g_assert(index < row->bank.length);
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
    const Page *page = row->pages ? row->pages[index / PAGE_CELLS] : NULL;
    return page ? page->cells[index % PAGE_CELLS] : (Cell){0};
}

/* Moves `index` to the first touched cell at or after it. NULL if there is none. */
static const Cell *seek_cell(const Row *row, uint32_t *index) {
    uint64_t wanted = ~UINT64_C(0) << (*index % PAGE_CELLS);
    for (size_t i = *index / PAGE_CELLS; row->pages && i < page_count(row); i++) {
        const Page *page = row->pages[i];
        if (page && (page->touched & wanted)) {
            uint32_t offset = (uint32_t)__builtin_ctzll(page->touched & wanted);
            *index = (uint32_t)i * PAGE_CELLS + offset;
            return &page->cells[offset];
        }
        wanted = ~UINT64_C(0);
    }
    return NULL;
}

static void clear_row(Row *row) {
    const Cell *cell = NULL;
    for (uint32_t i = 0; row->bank.kind == CELL_SUM && (cell = seek_cell(row, &i)); i++) {
        g_free(cell->sum);
    }
    for (size_t i = 0; row->pages && i < page_count(row); i++) {
        g_free(row->pages[i]);
    }
    g_free(g_steal_pointer(&row->pages));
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

static void merge_cell(Row *row, uint32_t index, Cell other) {
    Cell *cell = touch_cell(row, index);
    if (row->bank.kind == CELL_SUM) {
        exact_sum_merge(cell->sum, other.sum);
    } else if (row->bank.kind == CELL_COUNT) {
        cell->word += other.word;
    } else {
        cell->word = MAX(cell->word, other.word);
    }
}

void tally_add(Tally *tally, uint32_t bank, uint32_t cell, const uint64_t *values, size_t count) {
    g_assert(bank < tally->row_count);
    Row *row = &tally->rows[bank];
    CellKind kind = row->bank.kind;
    if (kind == CELL_SUM) {
        exact_sum_add(touch_cell(row, cell)->sum, values, count);
        return;
    }
    uint64_t word = kind == CELL_COUNT ? total_of(values, count) : best_rank(kind, values, count);
    merge_cell(row, cell, (Cell){.word = word});
}

void tally_scatter(Tally *tally, uint32_t bank, const uint32_t *cells, const uint64_t *values,
                   size_t count) {
    g_assert(bank < tally->row_count);
    Row *row = &tally->rows[bank];
    if (row->bank.kind == CELL_COUNT) {
        for (size_t i = 0; i < count; i++) {
            touch_cell(row, cells[i])->word += values[i];
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        tally_add(tally, bank, cells[i], &values[i], 1);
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

static void merge_row(Row *row, const Row *other) {
    g_assert(row->bank.kind == other->bank.kind && row->bank.length == other->bank.length);
    const Cell *cell = NULL;
    for (uint32_t i = 0; (cell = seek_cell(other, &i)); i++) {
        merge_cell(row, i, *cell);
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

static void encode_value(CellKind kind, Cell cell, GByteArray *out) {
    if (kind == CELL_SUM) {
        exact_sum_encode(cell.sum, out);
    } else if (kind == CELL_COUNT) {
        put_number(out, cell.word);
    } else {
        put_word(out, extreme_of_rank(kind, cell.word));
    }
}

static void encode_row(const Row *row, size_t bank, GByteArray *out) {
    uint32_t previous = 0;
    const Cell *cell = NULL;
    for (uint32_t i = 0; (cell = seek_cell(row, &i)); i++) {
        bool empty = row->bank.kind == CELL_SUM ? exact_sum_is_zero(cell->sum) : cell->word == 0;
        if (!empty) {
            put_number(out, bank);
            put_number(out, i - previous);
            encode_value(row->bank.kind, *cell, out);
            previous = i;
        }
    }
}

GBytes *tally_encode(const Tally *tally) {
    GByteArray *out = g_byte_array_sized_new(USUAL_ENCODED_BYTES);
    put_number(out, tally->failed);
    if (tally->failed) {
        put_number(out, tally->first_failure);
    }
    for (size_t i = 0; !tally->failed && i < tally->row_count; i++) {
        encode_row(&tally->rows[i], i, out);
    }
    return g_byte_array_free_to_bytes(out);
}

static void decode_value(Tally *tally, uint32_t bank, uint32_t index, Reader *in) {
    Row *row = &tally->rows[bank];
    if (row->bank.kind == CELL_SUM) {
        exact_sum_decode(touch_cell(row, index)->sum, in);
        return;
    }
    uint64_t value = row->bank.kind == CELL_COUNT ? get_number(in, UINT64_MAX) : get_word(in);
    tally_add(tally, bank, index, &value, 1);
}

/* Checks only that it stays within the banks. */
static bool decode(Tally *tally, Reader *in) {
    if (get_number(in, 1)) {
        tally_fail(tally, get_number(in, UINT64_MAX));
    }
    uint64_t previous_bank = 0;
    uint64_t index = 0;
    while (in->left > 0 && !in->failed) {
        uint64_t bank = get_number(in, UINT32_MAX);
        index = (bank == previous_bank ? index : 0) + get_number(in, UINT32_MAX);
        if (bank >= tally->row_count || index >= tally->rows[bank].bank.length) {
            return false;
        }
        decode_value(tally, (uint32_t)bank, (uint32_t)index, in);
        previous_bank = bank;
    }
    return reader_finished(in);
}

static bool encodes_as(const Tally *tally, const void *data, size_t size) {
    g_autoptr(GBytes) encoded = tally_encode(tally);
    return g_bytes_get_size(encoded) == size &&
           memcmp(g_bytes_get_data(encoded, NULL), data, size) == 0;
}

bool tally_merge_encoded(Tally *tally, const void *data, size_t size, GError **error) {
    g_autoptr(Tally) decoded = tally_new_like(tally);
    Reader in = reader_over(data, size);
    if (!decode(decoded, &in) || !encodes_as(decoded, data, size)) {
        return error_set(error, ERROR_BAD_INPUT, "the tally is damaged, or is of another program");
    }
    tally_merge(tally, decoded);
    return true;
}

char *tally_digest(const Tally *tally) {
    g_autoptr(GBytes) encoded = tally_encode(tally);
    uint8_t hash[DIGEST_BYTES];
    crypto_generichash(hash, sizeof hash, g_bytes_get_data(encoded, NULL),
                       g_bytes_get_size(encoded), NULL, 0);
    char hex[2 * DIGEST_BYTES + 1];
    return g_strdup(sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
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
