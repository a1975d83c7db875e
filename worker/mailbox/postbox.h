/* The host's end of one core's mailbox. */
#pragma once

#include "worker/mailbox/mailbox.h"
#include "worker/mailbox/transport.h"

/* One stream's work, which outlives a core that hangs on it. */
typedef struct {
    uint64_t stream;
    uint32_t length;
    /* How many of its records are in the tally. Any core gives the same records in the same order,
       so one that runs it again is heard only from here on. */
    uint64_t records_counted;
} Errand;

/* Set the first two fields and call postbox_start(). The rest are for reading. */
typedef struct {
    Transport *transport;
    unsigned core;
    CoreStatus status; /* as last seen */
    uint32_t jobs_posted;
    uint32_t jobs_ended;
    uint32_t records_taken;
    uint64_t records_of_job; /* of the oldest that has not ended */
    uint16_t era;
    uint16_t program_bytes;
    uint64_t program; /* the number of the one in the core's memory, or 0 */
    Errand errands[JOB_SLOTS];
} Postbox;

/* Starts the core afresh, with an empty mailbox. Jobs may be posted before it greets. */
bool postbox_start(Postbox *box, GError **error);

/* How many jobs have been posted and have not ended. */
unsigned postbox_depth(const Postbox *box);

/* Those jobs, the oldest first. */
Errand *postbox_errand(Postbox *box, unsigned index);

/* Only at depth 0. Does nothing if the core has the program with this number. */
void postbox_install(Postbox *box, uint64_t number, GBytes *image);

/* The next slot to fill and post, or NULL if the ring is full. A length of 0 stops the core. */
Errand *postbox_reserve(Postbox *box);
void postbox_post(Postbox *box, uint64_t seed);

/* Asks the core to drop all that has been posted. Each job still ends with a record. */
void postbox_recall(Postbox *box);

typedef enum { CORE_SILENT, CORE_ALIVE, CORE_BROKEN } CoreNews;

/* Is shown each record once. Returns false if it makes no sense. */
typedef bool (*RecordReader)(void *context, const Errand *errand, const Record *record);

/* Takes what the core has written, and says what it has done since the last call. */
CoreNews postbox_collect(Postbox *box, RecordReader reader, void *context);
