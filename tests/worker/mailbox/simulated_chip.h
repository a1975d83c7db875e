/* A transport whose cores run the real core.c as coroutines, in simulated time, so that a seed
   fixes all that happens. Its memory is as weak as transport.h allows: a write arrives word by
   word, late, and after reads that followed it. */
#pragma once

#include "worker/mailbox/transport.h"

typedef enum {
    MISHAP_HANG,
    MISHAP_CRASH,
    MISHAP_WILD_COUNT, /* claims more records than its ring holds */
    MISHAP_KIND_COUNT,
} Mishap;

typedef struct {
    uint32_t seed;
    double mishap_chance; /* each time that a core rings */
    uint32_t doomed;      /* a bit for each core that has a mishap at every chance */

    /* What has happened. */
    unsigned mishaps[MISHAP_KIND_COUNT];
    unsigned cores_stopped; /* by a null job */
    int64_t busy_time;      /* of all cores, added up */
} Chip;

/* `chip` outlives it. */
Transport *simulated_chip_open(Chip *chip, unsigned cores);

int64_t simulated_time(void);
