/* How ranks talk: short notes between rank 0 and each rank, itself included, and the collectives
   that some notes announce. One thread at a time calls these. Any error of MPI ends every rank. */
#pragma once

#include "worker/mpi/dealer.h"

typedef enum {
    NOTE_OPEN,    /* open your devices, and say what they are */
    NOTE_LOAD,    /* a program follows, by world_broadcast */
    NOTE_UNLOAD,  /* forget it */
    NOTE_PIECE,   /* compute this */
    NOTE_CANCEL,  /* cut your pieces short */
    NOTE_MERGE,   /* the run has ended: hand in your tallies, by world_merge */
    NOTE_DISCARD, /* the run has ended: throw them away */
    NOTE_QUIT,
    NOTE_REPORT, /* to rank 0: a piece has ended */
} NoteType;

/* A GError that can be sent. Its text is empty if there is none. */
typedef struct {
    ErrorCode code;
    char text[256];
} Trouble;

Trouble trouble_of(const GError *error);

typedef struct {
    NoteType type;
    uint32_t program; /* a number of rank 0's choosing */
    Piece piece;
    uint32_t device; /* the piece's, among its rank's own */
    double seconds;
    bool met_invalid_sample;
    Trouble trouble;
} Note;

void world_join(void);
void world_leave(void);
int world_rank(void);
int world_size(void);

/* Neither waits. Notes from one rank come in the order in which they were sent. */
void world_send(int rank, const Note *note);
bool world_receive(Note *note);

/* Rank 0 gives the bytes, and the others NULL. All get a new reference to them. */
GBytes *world_broadcast(GBytes *bytes);

/* Rank 0 gets an array of every rank's item, and the others NULL. */
void *world_gather(const void *item, size_t size);

/* Adds every rank's tally to rank 0's. The others' are spoilt. */
void world_merge(Tally *tally);
