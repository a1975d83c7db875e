/* The canonical form is a number that says whether the tally failed; then the failing sample, or
   each cell that is not empty, in order: its bank, its distance from the one before in that bank,
   and its value. An image has millions of cells, so counts take the shortest path. */
#include <math.h>
#include <sodium.h>
#include <string.h>

#include "base/bits.h"
#include "tally/pages.h"

enum { DIGEST_BYTES = 16, USUAL_ENCODED_BYTES = 256, USUAL_COUNT_BYTES = 8 };

/* A bank is read into one array if it is this long, and has no more cells to a byte than this. */
enum { LEAST_DENSE_CELLS = 1 << 12, MOST_CELLS_A_BYTE = 8 };

typedef struct {
    GByteArray *out;
    uint32_t bank;
    CellKind kind;
    uint32_t previous; /* cell */
} Encoder;

static void encode_page(Encoder *encoder, PageView page, uint32_t first) {
    uint8_t gathered[PAGE_CELLS * 3 * LONGEST_NUMBER];
    uint8_t *end = gathered;
    for (uint64_t left = page.touched; left; left &= left - 1) {
        uint32_t index = first + lowest_bit(left);
        Cell cell = page.cells[lowest_bit(left)];
        if (encoder->kind == CELL_SUM ? exact_sum_is_zero(cell.sum) : cell.word == 0) {
            continue;
        }
        end = write_number(write_number(end, encoder->bank), index - encoder->previous);
        encoder->previous = index;
        if (encoder->kind == CELL_COUNT) {
            end = write_number(end, cell.word);
            continue;
        }
        g_byte_array_append(encoder->out, gathered, (guint)(end - gathered));
        end = gathered;
        if (encoder->kind == CELL_SUM) {
            exact_sum_encode(cell.sum, encoder->out);
        } else {
            put_word(encoder->out, extreme_of_rank(encoder->kind, cell.word));
        }
    }
    g_byte_array_append(encoder->out, gathered, (guint)(end - gathered));
}

/* Roughly. */
static size_t counts_in_use(const Row *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->bank.length; i += PAGE_CELLS + 1) {
        count += row->dense[i].word != 0;
    }
    return count * (PAGE_CELLS + 1);
}

GBytes *tally_encode(const Tally *tally) {
    GByteArray *out = g_byte_array_sized_new(USUAL_ENCODED_BYTES);
    put_number(out, tally->failed);
    if (tally->failed) {
        put_number(out, tally->first_failure);
    }
    for (uint32_t bank = 0; !tally->failed && bank < tally->row_count; bank++) {
        const Row *row = &tally->rows[bank];
        reserve_bytes(out, row->dense ? USUAL_COUNT_BYTES * counts_in_use(row) : 0);
        Encoder encoder = {.out = out, .bank = bank, .kind = row->bank.kind};
        for (uint32_t i = 0; !is_blank(row) && i < page_count(row); i++) {
            PageView page = page_at(row, i);
            if (page.touched) {
                encode_page(&encoder, page, i * PAGE_CELLS);
            }
        }
    }
    return g_byte_array_free_to_bytes(out);
}

/* Bytes are read twice: once to check them, with no `sum`, and once to add them. */
typedef struct {
    Reader in;
    const Tally *like;
    Tally *sum;
    size_t size; /* of all the bytes */
} Decoder;

static bool is_canonical_sum(const ExactSum *sum, const uint8_t *start, const uint8_t *end) {
    g_autoptr(GByteArray) again = g_byte_array_new();
    exact_sum_encode(sum, again);
    return !exact_sum_is_zero(sum) && again->len == end - start &&
           memcmp(again->data, start, again->len) == 0;
}

static bool decode_sum(Decoder *decoder, uint32_t bank, uint32_t index) {
    const uint8_t *start = decoder->in.next;
    ExactSum sum;
    exact_sum_decode(&sum, &decoder->in);
    if (!decoder->sum) {
        return is_canonical_sum(&sum, start, decoder->in.next);
    }
    tally_add_sum(decoder->sum, bank, index, &sum);
    return true;
}

static bool decode_value(Decoder *decoder, uint32_t bank, uint32_t index) {
    CellKind kind = decoder->like->rows[bank].bank.kind;
    if (kind == CELL_SUM) {
        return decode_sum(decoder, bank, index);
    }
    uint64_t value =
        kind == CELL_COUNT ? get_number(&decoder->in, UINT64_MAX) : get_word(&decoder->in);
    if (decoder->sum) {
        tally_add(decoder->sum, bank, index, &value, 1);
    }
    return kind == CELL_COUNT ? value != 0 : !isnan(double_of_bits(value));
}

/* Reads on through counts whose bank and distance take a byte each, as nearly all of an image's
   do. `counts` is NULL while the bytes are only checked. Gives the last cell. */
static uint64_t decode_close_counts(Reader *reader, uint32_t bank, uint64_t index, uint32_t length,
                                    uint64_t *counts) {
    Reader in = *reader;
    while (in.left > 2 && in.next[0] == bank && in.next[1] > 0 && in.next[1] < MORE_DIGITS &&
           index + in.next[1] < length && !in.failed) {
        index += in.next[1];
        in.next += 2;
        in.left -= 2;
        uint64_t count = get_number(&in, UINT64_MAX);
        in.failed |= count == 0;
        if (counts) {
            counts[index] += count;
        }
    }
    *reader = in;
    return index;
}

static uint64_t decode_if_dense(Decoder *decoder, uint32_t bank, uint64_t index) {
    Bank kept = decoder->like->rows[bank].bank;
    if (kept.kind != CELL_COUNT || bank >= MORE_DIGITS || kept.length < LEAST_DENSE_CELLS ||
        kept.length > decoder->size * MOST_CELLS_A_BYTE) {
        return index;
    }
    uint64_t *counts = decoder->sum ? tally_dense_counts(decoder->sum, bank) : nullptr;
    return decode_close_counts(&decoder->in, bank, index, kept.length, counts);
}

static bool decode_cells(Decoder *decoder) {
    Reader *in = &decoder->in;
    int64_t previous_bank = -1;
    uint64_t index = 0;
    while (in->left > 0 && !in->failed) {
        int64_t bank = (int64_t)get_number(in, UINT32_MAX);
        uint64_t distance = get_number(in, UINT32_MAX);
        bool in_order = bank > previous_bank || (bank == previous_bank && distance > 0);
        index = (bank == previous_bank ? index : 0) + distance;
        if (!in_order || (size_t)bank >= decoder->like->row_count ||
            index >= decoder->like->rows[bank].bank.length ||
            !decode_value(decoder, (uint32_t)bank, (uint32_t)index)) {
            return false;
        }
        index = decode_if_dense(decoder, (uint32_t)bank, index);
        previous_bank = bank;
    }
    return reader_finished(in);
}

static bool decode(Decoder decoder) {
    decoder.size = decoder.in.left;
    if (!get_number(&decoder.in, 1)) {
        return decode_cells(&decoder);
    }
    uint64_t sample = get_number(&decoder.in, UINT64_MAX);
    if (decoder.sum) {
        tally_fail(decoder.sum, sample);
    }
    return reader_finished(&decoder.in);
}

static Reader reader_of(GBytes *encoded) {
    return reader_over(g_bytes_get_data(encoded, nullptr), g_bytes_get_size(encoded));
}

bool tally_encoding_fits(const Tally *like, GBytes *encoded) {
    return decode((Decoder){.in = reader_of(encoded), .like = like});
}

bool tally_encoding_failed(GBytes *encoded, uint64_t *first_sample) {
    Reader in = reader_of(encoded);
    bool failed = get_number(&in, 1);
    *first_sample = failed ? get_number(&in, UINT64_MAX) : 0;
    return failed;
}

void tally_merge_trusted(Tally *tally, GBytes *encoded) {
    decode((Decoder){.in = reader_of(encoded), .like = tally, .sum = tally});
}

char *tally_digest(const Tally *tally) {
    g_autoptr(GBytes) encoded = tally_encode(tally);
    uint8_t hash[DIGEST_BYTES];
    crypto_generichash(hash, sizeof hash, g_bytes_get_data(encoded, nullptr),
                       g_bytes_get_size(encoded), nullptr, 0);
    char hex[2 * DIGEST_BYTES + 1];
    return g_strdup(sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}
