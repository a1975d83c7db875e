/* Bins for any distribution, in bounded memory.

   The real line is cut into a few zones, each around an origin where the distribution has fine
   detail. A value's step from its origin is the leading bits of distance + grain, so bins are even
   within a grain of the origin, and grow in proportion to the distance beyond it. The outermost
   bins take all that lies further out. Atoms are counted apart, in the first cells. */
#pragma once

#include <stdint.h>

enum { MOST_ZONES = 6, MOST_ATOMS = 8, MOST_PRECISION = 8 };

typedef struct {
    double start; /* it ends where the next starts; the first starts at minus infinity */
    double origin;
    double grain;   /* a power of two */
    uint32_t below; /* bins on each side of the origin: at least one */
    uint32_t above;
} Zone;

typedef struct {
    uint32_t precision; /* each doubling of the distance has 2^precision bins */
    uint32_t zone_count;
    Zone zones[MOST_ZONES];
    uint32_t atom_count;
    double atoms[MOST_ATOMS]; /* ascending */
    bool lumpy;               /* values repeat, so each bin keeps its own extremes */
    bool whole;               /* the pilot saw only whole numbers */
} Binning;

uint64_t binning_cells(const Binning *binning);

/* The cell of the first bin above a zone's origin. */
uint32_t binning_centre(const Binning *binning, uint32_t zone);

/* How many bins lie wholly between an origin and a distance from it. */
uint32_t binning_steps(const Binning *binning, const Zone *zone, double distance);

/* The distance at which a step starts. */
double binning_distance(const Binning *binning, const Zone *zone, uint32_t steps);

/* model/summary.c builds the same into programs. */
uint32_t binning_cell(const Binning *binning, double value);
