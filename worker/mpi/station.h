/* What every rank is, rank 0 too: its own devices, each on a thread, doing as the notes say. */
#pragma once

#include "worker/mpi/world.h"

typedef struct Station Station;

enum { MOST_DEVICES_A_RANK = 33 };

/* What a rank tells rank 0 of itself. */
typedef struct {
    Trouble trouble;
    uint32_t device_count;
    uint32_t granules[MOST_DEVICES_A_RANK];
    unsigned threads;
    unsigned cards;
    unsigned nodes;     /* 1 for the first rank on each, else 0 */
    unsigned cores_off; /* likewise told only by the first */
} Roll;

/* `device` and `threads` are as for crew_start. It opens nothing yet. */
Station *station_new(const char *device, unsigned threads);
void station_free(Station *station);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Station, station_free)

/* Sleeps until a note comes, and meanwhile reports each piece that ends. Returns false if `cancel`,
   which may be NULL, is set first. */
bool station_await(Station *station, const atomic_bool *cancel, Note *note);

/* Does as any note but a report says. */
void station_obey(Station *station, const Note *note);

/* Rank 0's own part in the collective that follows NOTE_OPEN, NOTE_LOAD or NOTE_MERGE. The first
   gives the roll of every rank. */
Roll *station_open(Station *station);
void station_load(Station *station, uint32_t program, GBytes *encoded);
void station_merge(Station *station, Tally *tally);
