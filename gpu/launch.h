/* A program on a card, and the launches that run it. */
#pragma once

#include "gpu/card.h"
#include "worker/device.h"

/* All zeros until it is installed. It lasts only as long as the card's session. */
typedef struct {
    CardModule module;
    CardFunction function;
    CardAddress tally;
    CardAddress tables;
    unsigned blocks;
    unsigned block_threads;
    uint64_t waves; /* streams for each thread in one launch */
} Installed;

/* These need the card entered. After an error other than a cancel, leave it. */
bool install(Card *card, const Program *program, GBytes *image, Installed *installed,
             GError **error);
void uninstall(Card *card, Installed *installed);

/* Runs as a device does. */
bool launch_work(Card *card, const Program *program, Installed *installed, Work work, Tally *tally,
                 const atomic_bool *cancel, GError **error);
