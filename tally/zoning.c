/* Origins go at the pivot, at a bound that the values press against, as a chi-square does against
   zero, and wherever else the pilot's values crowd into one bin, as a far second mode does. */
#include "tally/zoning.h"

#include <float.h>
#include <math.h>

enum {
    LEAST_PRECISION = 5,
    LEAST_CROWD = 8,
    /* In doublings: */
    BEYOND_PILOT = 40, /* how much further out than the pilot's values the bins go */
    NEARER_BOUND = 24, /* how much nearer to a bound */
    UNSEEN_SPAN = 64,  /* how far below a guessed reach they start */
    WIDEST_SIDE = 256,
    LARGEST_GRAIN = 1000,
};

typedef struct {
    const Output *output;
    Binning *binning;
    Glimpse distinct;
    double reach; /* how far out from the outer origins the bins go */
} Survey;

static Glimpse without_repeats(const Glimpse *glimpse) {
    Glimpse distinct = {.values = g_new(double, glimpse->count)};
    for (size_t i = 0; i < glimpse->count; i++) {
        if (i == 0 || glimpse->values[i] != glimpse->values[i - 1]) {
            distinct.values[distinct.count++] = glimpse->values[i];
        }
    }
    return distinct;
}

static bool has_atom(const Binning *binning, double value) {
    return binning_cell(binning, value) < binning->atom_count;
}

static void add_atom(Binning *binning, double value) {
    if (!isfinite(value) || has_atom(binning, value)) {
        return;
    }
    uint32_t place = binning->atom_count++;
    for (; place > 0 && binning->atoms[place - 1] > value; place--) {
        binning->atoms[place] = binning->atoms[place - 1];
    }
    binning->atoms[place] = value + 0.0;
}

/* NaN if every value that repeats is an atom already. */
static double commonest_repeat(const Binning *binning, const Glimpse *glimpse) {
    double commonest = NAN;
    size_t longest = 1;
    size_t run = 1;
    for (size_t i = 1; i < glimpse->count; i++) {
        run = glimpse->values[i] == glimpse->values[i - 1] ? run + 1 : 1;
        if (run > longest && !has_atom(binning, glimpse->values[i])) {
            longest = run;
            commonest = glimpse->values[i];
        }
    }
    return commonest;
}

/* A cap, as in min(x, 3.5), is an atom even if it is too rare for the pilot. */
static void choose_atoms(const Survey *survey, const Glimpse *glimpse) {
    add_atom(survey->binning, survey->output->least);
    add_atom(survey->binning, survey->output->greatest);
    for (uint32_t i = survey->binning->atom_count; i < MOST_ATOMS; i++) {
        add_atom(survey->binning, commonest_repeat(survey->binning, glimpse));
    }
}

/* The distance within which `wanted` other values lie, or all that there are. 0 if none does. */
static double distance_to_nearest(const Glimpse *distinct, double origin, size_t wanted) {
    size_t below = 0;
    while (below < distinct->count && distinct->values[below] < origin) {
        below++;
    }
    size_t above = below + (below < distinct->count && distinct->values[below] == origin);
    double distance = 0;
    for (; wanted > 0 && (below > 0 || above < distinct->count); wanted--) {
        double down = below > 0 ? origin - distinct->values[below - 1] : INFINITY;
        double up = above < distinct->count ? distinct->values[above] - origin : INFINITY;
        distance = MIN(down, up);
        if (below > 0 && down <= up) {
            below--;
        } else {
            above++;
        }
    }
    return distance;
}

static uint32_t bins_to(const Binning *binning, const Zone *zone, double distance) {
    uint32_t steps = binning_steps(binning, zone, MAX(distance, 0));
    return MIN(steps, (uint32_t)WIDEST_SIDE << binning->precision) + 1;
}

/* Zones meet halfway between their origins. */
static void lay_zones(const Survey *survey) {
    Binning *binning = survey->binning;
    for (uint32_t i = 0; i < binning->zone_count; i++) {
        Zone *zone = &binning->zones[i];
        bool last = i + 1 == binning->zone_count;
        zone->start = i > 0 ? zone[-1].origin / 2 + zone->origin / 2 : -INFINITY;
        double low = i > 0 ? zone->start : survey->output->least;
        double high = last ? survey->output->greatest : zone->origin / 2 + zone[1].origin / 2;
        zone->below = bins_to(binning, zone, MIN(zone->origin - low, survey->reach));
        zone->above = bins_to(binning, zone, MIN(high - zone->origin, survey->reach));
    }
}

static void add_zone(const Survey *survey, double origin, double grain) {
    Binning *binning = survey->binning;
    uint32_t place = binning->zone_count++;
    for (; place > 0 && binning->zones[place - 1].origin > origin; place--) {
        binning->zones[place] = binning->zones[place - 1];
    }
    int exponent = CLAMP(ilogb(grain), DBL_MIN_EXP - 1, LARGEST_GRAIN);
    binning->zones[place] = (Zone){.origin = origin, .grain = ldexp(1, exponent)};
    lay_zones(survey);
}

/* The proved bound may be loose, so zero stands in for it where it is nearer to the values. */
static void add_bound(const Survey *survey, double bound, double outermost) {
    double pivot = survey->output->pivot;
    bool zero_is_nearer = bound < pivot ? bound < 0 && outermost >= 0 : bound > 0 && outermost <= 0;
    double origin = zero_is_nearer ? 0 : bound;
    if (fabs(outermost - origin) < fabs(pivot - origin) / 4) {
        double nearest = distance_to_nearest(&survey->distinct, origin, 1);
        add_zone(survey, origin, ldexp(nearest, -NEARER_BOUND));
    }
}

/* Adds a zone in the fullest bin, if that holds several times its usual share. */
static bool relieve_crowd(const Survey *survey) {
    const Glimpse *distinct = &survey->distinct;
    const Binning *binning = survey->binning;
    size_t fullest = MAX(distinct->count >> (binning->precision - 2), LEAST_CROWD) - 1;
    double middle = NAN;
    for (size_t first = 0, end = 1; end <= distinct->count; end++) {
        if (end < distinct->count && binning_cell(binning, distinct->values[end]) ==
                                         binning_cell(binning, distinct->values[first])) {
            continue;
        }
        if (end - first > fullest) {
            fullest = end - first;
            middle = distinct->values[(first + end) / 2];
        }
        first = end;
    }
    if (isnan(middle)) {
        return false;
    }
    add_zone(survey, middle, distance_to_nearest(distinct, middle, fullest / 4));
    return true;
}

static void choose_zones(const Survey *survey, double usual_reach) {
    const Output *output = survey->output;
    const Glimpse *distinct = &survey->distinct;
    if (distinct->count < 2) {
        add_zone(survey, output->pivot, ldexp(usual_reach, -UNSEEN_SPAN));
        return;
    }
    size_t neighbours = distinct->count / 16 + 1;
    add_zone(survey, output->pivot, distance_to_nearest(distinct, output->pivot, neighbours));
    add_bound(survey, output->least, distinct->values[0]);
    add_bound(survey, output->greatest, distinct->values[distinct->count - 1]);
    while (survey->binning->zone_count < MOST_ZONES && relieve_crowd(survey)) {
    }
}

static bool all_whole(const Glimpse *glimpse) {
    for (size_t i = 0; i < glimpse->count; i++) {
        if (glimpse->values[i] != floor(glimpse->values[i])) {
            return false;
        }
    }
    return true;
}

/* Four times the outputs get half the bins: with that many, fewer samples are within reach. */
static uint32_t precision_for(size_t binned_outputs) {
    uint32_t precision = MOST_PRECISION;
    for (size_t most = 8; binned_outputs > most && precision > LEAST_PRECISION; most *= 4) {
        precision--;
    }
    return precision;
}

Binning *zoning_choose(const Output *output, const Glimpse *glimpse, size_t binned_outputs) {
    g_auto(Glimpse) distinct = without_repeats(glimpse);
    double usual_reach = pivot_usual_reach(output, glimpse);
    Binning *binning = g_new0(Binning, 1);
    binning->precision = precision_for(binned_outputs);
    /* One value alone, such as the zero of a rare loss, says nothing about the others. */
    binning->whole = distinct.count > 2 && all_whole(&distinct);
    binning->lumpy = binning->whole || distinct.count < MAX(glimpse->count, 2);
    Survey survey = {
        .output = output,
        .binning = binning,
        .distinct = distinct,
        .reach = ldexp(usual_reach, BEYOND_PILOT),
    };
    choose_zones(&survey, usual_reach);
    choose_atoms(&survey, glimpse);
    return binning;
}
