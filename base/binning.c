#include "base/binning.h"

#include <glib.h>
#include <math.h>

#include "base/bits.h"

enum { FRACTION_BITS = 52 };

static uint64_t cells_before(const Binning *binning, uint32_t zone) {
    uint64_t cells = binning->atom_count;
    for (uint32_t i = 0; i < zone; i++) {
        cells += (uint64_t)binning->zones[i].below + binning->zones[i].above;
    }
    return cells;
}

uint64_t binning_cells(const Binning *binning) {
    return cells_before(binning, binning->zone_count);
}

uint32_t binning_centre(const Binning *binning, uint32_t zone) {
    return (uint32_t)cells_before(binning, zone) + binning->zones[zone].below;
}

uint32_t binning_steps(const Binning *binning, const Zone *zone, double distance) {
    uint64_t gained = bits_of_double(distance + zone->grain) - bits_of_double(zone->grain);
    return (uint32_t)(gained >> (FRACTION_BITS - binning->precision));
}

double binning_distance(const Binning *binning, const Zone *zone, uint32_t steps) {
    uint64_t gained = (uint64_t)steps << (FRACTION_BITS - binning->precision);
    uint64_t bits = MIN(bits_of_double(zone->grain) + gained, bits_of_double(INFINITY));
    return double_of_bits(bits) - zone->grain;
}

uint32_t binning_cell(const Binning *binning, double value) {
    for (uint32_t i = 0; i < binning->atom_count; i++) {
        if (value == binning->atoms[i]) {
            return i;
        }
    }
    uint32_t number = binning->zone_count - 1;
    while (number > 0 && value < binning->zones[number].start) {
        number--;
    }
    const Zone *zone = &binning->zones[number];
    uint32_t steps = binning_steps(binning, zone, fabs(value - zone->origin));
    uint32_t centre = binning_centre(binning, number);
    return value < zone->origin ? centre - 1 - MIN(steps, zone->below - 1)
                                : centre + MIN(steps, zone->above - 1);
}
