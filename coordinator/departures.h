/* Learns which of a ROUTER socket's peers have gone. ZeroMQ's stable interface names only the
   descriptor that closed, and that may be in use again by the time we hear. So its peer is only a
   suspect, until a message to it proves undeliverable. By then all that it sent has been read. */
#pragma once

#include "coordinator/scheduler/scheduler.h"

typedef struct Departures Departures;

Departures *departures_new(void);
void departures_free(Departures *departures);

void departures_note_message(Departures *departures, Peer peer, int descriptor, double now);
void departures_note_closing(Departures *departures, int descriptor, double now);
void departures_note_undeliverable(Departures *departures, Peer peer);

/* Of Peer: those to send something to. One that stays reachable is soon cleared. */
GArray *departures_suspects(Departures *departures, double now);

/* Gives a peer that has gone, perhaps more than once. */
bool departures_take(Departures *departures, Peer *peer);
bool departures_any(const Departures *departures);
