/* One output's samples, put into a pilot and a tally as a program puts them. */
#pragma once

#include <math.h>

#include "base/bits.h"
#include "tally/reading.h"
#include "tally/zoning.h"

#define VALUES(...) (double[]){__VA_ARGS__}, G_N_ELEMENTS(((double[]){__VA_ARGS__}))

static const Output unbounded = {.random = true, .least = -INFINITY, .greatest = INFINITY};

static inline void add_count(Tally *tally, uint32_t bank, uint32_t cell, uint64_t count) {
    tally_add(tally, bank, cell, &count, 1);
}

static inline void add_double(Tally *tally, uint32_t bank, uint32_t cell, double value) {
    tally_add(tally, bank, cell, &(uint64_t){bits_of_double(value)}, 1);
}

/* A NaN stands for an invalid sample, here and below. */
static inline Glimpse glimpse_of(const double *values, size_t count) {
    g_autoptr(Tally) pilot = tally_new(&(Bank){CELL_MIN, (uint32_t)count}, 1);
    for (uint32_t i = 0; i < count; i++) {
        add_double(pilot, BANK_PILOT, i, values[i]);
    }
    return glimpse_read(pilot, 0, (uint32_t)count);
}

static inline Tally *tally_for(Layout *layout) {
    Bank banks[BANK_COUNT] = {};
    layout_place(layout, banks, UINT32_MAX);
    return tally_new(banks, BANK_COUNT);
}

static inline void add_to_bins(Tally *tally, const Binning *binning, double value) {
    uint32_t cell = binning_cell(binning, value);
    add_count(tally, BANK_BINS, cell, 1);
    if (binning->lumpy) {
        add_double(tally, BANK_BIN_MIN, cell, value);
        add_double(tally, BANK_BIN_MAX, cell, value);
    }
}

/* Sample i belongs to replicate i, modulo their number. */
static inline Tally *tally_of(Layout *layout, const double *values, size_t count) {
    Tally *tally = tally_for(layout);
    const Output *output = layout->outputs;
    for (size_t i = 0; i < count; i++) {
        uint32_t replicate = i % layout->replicates;
        add_count(tally, BANK_SAMPLES, replicate, 1);
        if (isnan(values[i])) {
            add_count(tally, BANK_INVALID, replicate, 1);
            continue;
        }
        double deviation = ldexp(values[i] - output->pivot, -output->scale);
        add_count(tally, BANK_MOVED, 0, values[i] != output->pivot);
        add_double(tally, BANK_SUM, replicate, deviation);
        add_double(tally, BANK_SQUARES, 0, deviation * deviation);
        add_double(tally, BANK_MIN, 0, values[i]);
        add_double(tally, BANK_MAX, 0, values[i]);
        if (output->binning) {
            add_to_bins(tally, output->binning, values[i]);
        }
    }
    return tally;
}
