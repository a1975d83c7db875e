/* The regions in which one branch of an event happens, each served by a bell.

   Scouts are drawn several times as widely as the model would draw, which reaches a far region
   whatever its margin looks like on the way. Each cluster of their hits starts a region, which
   then improves its bell by the cross-entropy method. Scouts go out again for as long as their
   hits show places that no region accounts for. */
#pragma once

#include "adapt/bell.h"
#include "adapt/strategy.h"

typedef enum {
    REGION_CLIMBING, /* too few of its samples are hits; its mass is that of the nearest misses */
    REGION_REFINING,
    REGION_SETTLED,
    REGION_NEGLIGIBLE,
    REGION_LOST, /* it came no nearer to the event */
} RegionState;

typedef struct {
    Bell bell;
    RegionState state;
    double mass;       /* its part of the branch's probability; 0 until it is known */
    uint32_t setbacks; /* rounds of climbing that gained little */
    uint32_t fits;     /* to hits */
} FailureRegion;

typedef struct {
    const Problem *problem;
    uint32_t output;
    GArray *gates;
    GArray *regions;
    uint32_t most_regions;

    double spread; /* of its scouts */
    bool is_scouting;
    uint32_t searches;
    GArray *scouted;     /* the coordinates of the last scouts' hits */
    double known_mass;   /* before the last search */
    double *nearest_hit; /* to the origin; NULL if there is none yet */
} Branch;

Branch *branch_new(const Problem *problem, uint32_t output, GArray *gates, uint32_t most_regions);
void branch_free(Branch *branch);

static inline FailureRegion *region_at(const Branch *branch, guint i) {
    return &g_array_index(branch->regions, FailureRegion, i);
}

static inline bool region_has_hits(const FailureRegion *region) {
    return region->state == REGION_REFINING || region->state == REGION_SETTLED;
}

/* Of the regions that have hits. */
double branch_mass(const Branch *branch);

/* How many more regions it may have. */
uint32_t branch_room(const Branch *branch);

/* A branch's part of a round is one batch of scouts, or one batch for each region that is not yet
   done. */
uint32_t branch_batches(const Branch *branch);

typedef struct {
    double *points;
    const double *rows; /* their results, once they are in */
    uint32_t size;      /* of each batch */
} Batches;

void branch_draw(const Branch *branch, Random *random, Batches batches);
void branch_learn(Branch *branch, Batches batches);

/* Gives up the regions whose mass is below this. */
void branch_prune(Branch *branch, double least_mass);

/* For a branch with no batches left: sends out scouts if a region may still be missing. */
void branch_consider_scouting(Branch *branch);
