/* Cuts a run into pieces for devices of unequal and changing speed, so that they finish together.
   Each holds one piece and has the next waiting, and pieces shrink towards the end. A dealer serves
   one program, whose speed on each device it learns. It does no I/O and reads no clock. */
#pragma once

#include "worker/device.h"

typedef struct Dealer Dealer;

typedef struct {
    uint32_t hand; /* the device's index */
    Work work;
    double likely_seconds; /* 0 if it is not known */
    bool is_rehearsal;     /* it only makes the device compile, and is not to be counted */
} Piece;

/* `granules` has that of each hand. */
Dealer *dealer_new(const uint32_t *granules, size_t hand_count, uint32_t stream_length);
void dealer_free(Dealer *dealer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dealer, dealer_free)

void dealer_begin(Dealer *dealer, Work work);

/* Pieces go out in the order of their samples. Returns false if none is to go out now. */
bool dealer_deal(Dealer *dealer, Piece *piece);

/* `seconds` is 0 if the piece was cut short. */
void dealer_take_back(Dealer *dealer, const Piece *piece, double seconds);

/* Whether any piece is out. */
bool dealer_is_waiting(const Dealer *dealer);

/* Deals no more of this run. */
void dealer_stop(Dealer *dealer);

/* Deals no more of this program to that hand. Returns whether any hand is left. */
bool dealer_bar(Dealer *dealer, uint32_t hand);
