/* A tally: banks of typed cells, most of which may be empty. Adding and merging are exact, so
   they are associative and commutative: any split of the same streams gives the same tally. */
#pragma once

#include "base/cells.h"
#include "base/error.h"

typedef struct Tally Tally;
struct ExactSum;

Tally *tally_new(const Bank *banks, size_t bank_count);

/* Empty, with the same banks. */
Tally *tally_new_like(const Tally *other);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

void tally_clear(Tally *tally);

/* Puts `count` values into one cell: integers for a count, else the bits of doubles. Devices
   call this for every stream, so it is fast. */
void tally_add(Tally *tally, uint32_t bank, uint32_t cell, const uint64_t *values, size_t count);

/* Puts each value into a cell of its own, as the lanes of a vector do. Histograms and images call
   this for every sample. */
void tally_scatter(Tally *tally, uint32_t bank, const uint32_t *cells, const uint64_t *values,
                   size_t count);

/* A bank of counts as one array, for compiled code to add to. Good until the tally is cleared. */
uint64_t *tally_dense_counts(Tally *tally, uint32_t bank);

/* For a device that has added up a cell's doubles itself. */
void tally_add_sum(Tally *tally, uint32_t bank, uint32_t cell, const struct ExactSum *sum);

/* Notes a sample that fails the job. From then on the tally stands for nothing but the least such
   sample: its cells, which depend on where each device stopped, are left out of its encoding. */
void tally_fail(Tally *tally, uint64_t sample);
bool tally_failed(const Tally *tally, uint64_t *first_sample);

/* Both must have the same banks. */
void tally_merge(Tally *tally, const Tally *other);

/* The same, but it empties the other, which saves copying. */
void tally_absorb(Tally *tally, Tally *other);

/* The canonical form: sparse, and equal exactly when the tallies are. */
GBytes *tally_encode(const Tally *tally);

/* The first takes any bytes, and says whether they are a canonical tally that fits these banks.
   The others take only what fits, so that bytes are checked only once. */
bool tally_encoding_fits(const Tally *like, GBytes *encoded);
bool tally_encoding_failed(GBytes *encoded, uint64_t *first_sample);
void tally_merge_trusted(Tally *tally, GBytes *encoded);

/* A hash of the canonical form, in hexadecimal. */
char *tally_digest(const Tally *tally);

/* Each reads one cell of its kind. An empty count or sum is 0, and an empty extreme is NaN. */
uint64_t tally_count(const Tally *tally, uint32_t bank, uint32_t cell);
double tally_extreme(const Tally *tally, uint32_t bank, uint32_t cell);

/* The sum divided by `divisor`, or NaN if an addend was not finite. */
double tally_sum_over(const Tally *tally, uint32_t bank, uint32_t cell, double divisor);

/* The same, of the exact total of `count` cells in a row. */
double tally_total_over(const Tally *tally, uint32_t bank, uint32_t first, uint32_t count,
                        double divisor);
