#include "tally/slabs.h"

#include <math.h>

/* Chance alone bends three bins of n samples by about sqrt(6 / n). */
#define CHANCE_BEND (3 * 2.45)

#define LARGEST_HALVED_WHOLE 0x1p51

static double width_of(const Slab *slab) {
    return slab->high - slab->low;
}

double slab_share_below(const Slab *slab, double value) {
    double place = (value - slab->low) / width_of(slab);
    return place * (1 + slab->tilt / 2 * (place - 1));
}

double slab_value_at(const Slab *slab, double share) {
    double start = 1 - slab->tilt / 2;
    double root = sqrt(MAX(start * start + 2 * slab->tilt * share, 0));
    double place = share > 0 ? 2 * share / (start + root) : 0;
    return MIN(slab->low + place * width_of(slab), slab->high);
}

static void add_atom(GArray *slabs, double value, uint64_t count) {
    if (count > 0) {
        Slab atom = {.low = value, .high = value, .count = (double)count, .worth = (double)count};
        g_array_append_val(slabs, atom);
    }
}

/* False if the bin is empty. */
static bool fill_from_bin(Slab *slab, Reading reading, uint32_t bin) {
    slab->count = slab->worth = (double)reading_count(reading, BANK_BINS, bin);
    if (slab->count > 0 && is_weighted(reading.layout)) {
        uint32_t first = bin * BIN_WEIGHT_CELLS;
        double squares = reading_sum_over(reading, BANK_BIN_WEIGHTS, first + BIN_WEIGHT_SQUARES, 1);
        slab->count = reading_sum_over(reading, BANK_BIN_WEIGHTS, first + BIN_WEIGHT, 1);
        slab->worth = MIN(slab->count * (slab->count / squares), slab->worth);
    }
    return slab->count > 0;
}

static bool is_whole(double value) {
    return value == floor(value) && fabs(value) < LARGEST_HALVED_WHOLE;
}

static Slab lumpy_slab(Reading reading, const Binning *binning, uint32_t cell) {
    double low = reading_extreme(reading, BANK_BIN_MIN, cell);
    double high = reading_extreme(reading, BANK_BIN_MAX, cell);
    if (binning->whole && low < high && is_whole(low) && is_whole(high)) {
        return (Slab){.low = low - 0.5, .high = high + 0.5, .whole = true};
    }
    return (Slab){.low = low, .high = high};
}

/* Edges count from 0, the zone's start, to below + above, its end. */
static double edge_of(const Binning *binning, uint32_t number, uint32_t edge) {
    const Zone *zone = &binning->zones[number];
    double end = number + 1 < binning->zone_count ? zone[1].start : INFINITY;
    if (edge == 0 || edge == zone->below + zone->above) {
        return edge == 0 ? zone->start : end;
    }
    double value = edge < zone->below
                       ? zone->origin - binning_distance(binning, zone, zone->below - edge)
                       : zone->origin + binning_distance(binning, zone, edge - zone->below);
    return CLAMP(value, zone->start, end);
}

static void read_zone(GArray *slabs, Reading reading, const Output *output,
                      const Estimate *estimate, uint32_t number) {
    const Binning *binning = output->binning;
    const Zone *zone = &binning->zones[number];
    uint32_t first = output->first_bin + binning_centre(binning, number) - zone->below;
    for (uint32_t i = 0; i < zone->below + zone->above; i++) {
        if (reading_count(reading, BANK_BINS, first + i) == 0) {
            continue;
        }
        double low = edge_of(binning, number, i);
        double high = edge_of(binning, number, i + 1);
        Slab slab = {
            .low = CLAMP(low, estimate->min, estimate->max),
            .high = CLAMP(high, estimate->min, estimate->max),
        };
        slab = binning->lumpy ? lumpy_slab(reading, binning, first + i) : slab;
        if (fill_from_bin(&slab, reading, first + i)) {
            g_array_append_val(slabs, slab);
        }
    }
}

/* The tilt that would lead to a neighbour, which may be NULL, on the upper side. */
static double tilt_towards(const Slab *slab, const Slab *neighbour) {
    double width = width_of(slab);
    if (!neighbour || !(width_of(neighbour) > 0) ||
        MAX(neighbour->low - slab->high, slab->low - neighbour->high) > width) {
        return -1;
    }
    double relative_width = width_of(neighbour) / width;
    double relative_density = neighbour->count / slab->count / relative_width;
    return (relative_density - 1) / ((1 + relative_width) / 2);
}

static void shape(Slab *slab, const Slab *previous, const Slab *next) {
    double rise_in = -tilt_towards(slab, previous);
    double rise_out = tilt_towards(slab, next);
    double gentler = fabs(rise_in) < fabs(rise_out) ? rise_in : rise_out;
    double bend = fabs(rise_out - rise_in) - CHANCE_BEND / sqrt(slab->worth);
    slab->tilt = rise_in * rise_out > 0 ? CLAMP(gentler, -2, 2) : 0;
    slab->blur = width_of(slab) * CLAMP(bend / 2, 0, 1);
}

static void shape_all(GArray *slabs) {
    for (guint i = 0; i < slabs->len; i++) {
        Slab *slab = &g_array_index(slabs, Slab, i);
        if (width_of(slab) > 0) {
            shape(slab, i > 0 ? slab - 1 : nullptr, i + 1 < slabs->len ? slab + 1 : nullptr);
        }
    }
}

/* A slab that the atom lies within is cut in two. */
static void insert_atom(GArray *slabs, Slab atom) {
    guint place = 0;
    while (place < slabs->len && g_array_index(slabs, Slab, place).high <= atom.low) {
        place++;
    }
    if (place < slabs->len && g_array_index(slabs, Slab, place).low < atom.low) {
        Slab *upper = &g_array_index(slabs, Slab, place);
        Slab lower = *upper;
        lower.count *= slab_share_below(upper, atom.low);
        lower.worth *= slab_share_below(upper, atom.low);
        upper->worth -= lower.worth;
        upper->count -= lower.count;
        lower.high = upper->low = atom.low;
        lower.tilt = upper->tilt = 0;
        g_array_insert_val(slabs, place++, lower);
    }
    g_array_insert_val(slabs, place, atom);
}

static void read_bins(GArray *slabs, Reading reading, const Output *output,
                      const Estimate *estimate) {
    const Binning *binning = output->binning;
    for (uint32_t i = 0; i < binning->zone_count; i++) {
        read_zone(slabs, reading, output, estimate, i);
    }
    shape_all(slabs);
    for (uint32_t i = 0; i < binning->atom_count; i++) {
        Slab atom = {.low = binning->atoms[i], .high = binning->atoms[i]};
        if (fill_from_bin(&atom, reading, output->first_bin + i)) {
            insert_atom(slabs, atom);
        }
    }
}

/* So that the weights come to the count of samples, as counts do. */
static void scale_weights(GArray *slabs, double count) {
    double total = 0;
    for (guint i = 0; i < slabs->len; i++) {
        total += g_array_index(slabs, Slab, i).count;
    }
    for (guint i = 0; i < slabs->len; i++) {
        g_array_index(slabs, Slab, i).count *= count / total;
    }
}

GArray *slabs_read(Reading reading, const Output *output, const Estimate *estimate) {
    GArray *slabs = g_array_new(false, false, sizeof(Slab));
    if (estimate->min == estimate->max) {
        add_atom(slabs, estimate->min, estimate->count);
    } else if (output->yes_no) {
        uint64_t misses = estimate->count - estimate->hits;
        add_atom(slabs, estimate->min, output->yes_value > 0 ? misses : estimate->hits);
        add_atom(slabs, estimate->max, output->yes_value > 0 ? estimate->hits : misses);
    } else if (output->binning) {
        read_bins(slabs, reading, output, estimate);
    }
    if (is_weighted(reading.layout)) {
        scale_weights(slabs, (double)estimate->count);
    }
    double before = 0;
    for (guint i = 0; i < slabs->len; i++) {
        g_array_index(slabs, Slab, i).before = before;
        before += g_array_index(slabs, Slab, i).count;
    }
    return slabs;
}
