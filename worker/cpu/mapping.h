/* How a program maps onto vectors: what differs between lanes, how many lanes there are, and where
   each local lives. No choice made here can change a result. */
#pragma once

#include "worker/cpu/frame.h"
#include "worker/cpu/isa.h"

enum { MOST_PARTS = 4 };

typedef struct {
    bool varies;
    bool in_registers; /* else in the scratch memory, as [element][lane] */
    size_t start;      /* its first slot among the registers, or its first byte */
} Home;

/* How a bank gets counts whose cell differs by lane. */
typedef enum {
    COUNTING_BY_CALL,
    COUNTING_IN_PLACE,
    COUNTING_LATER, /* it is too long for the cache, so each cell is fetched well before it is added
                       to */
} Counting;

/* A loop that may be left after any whole turn, with no change to the results; see refill.c. */
typedef struct {
    uint32_t loop; /* its position, or 0 if there is none */
    double turns;  /* leaving pays once the average lane has been idle for so many */
} Pause;

typedef struct {
    /* By instruction: whether its value may differ between lanes. For an IF or an EXIT that is its
       condition, and for the END of a loop, whether the lanes may leave at different times. */
    bool *varies;
    Home *homes; /* by local */
    uint32_t slot_count;
    size_t scratch_bytes;
    Counting counting[MOST_BANKS];

    /* A value that varies is several vectors, so that their latencies overlap. */
    unsigned parts;
    unsigned part_lanes;
    Type mask_type; /* of a lane of a truth value in a variable; see emit_masks.c */

    Pause pause;
    bool is_huge; /* too long for LLVM's optimising back end, whose time is not linear */
} Mapping;

Mapping *mapping_new(const Program *program, const Isa *isa);
void mapping_free(Mapping *mapping);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mapping, mapping_free)

/* Gives it half the parts, if it has more than one. */
void mapping_halve(Mapping *mapping, const Program *program);

static inline unsigned mapping_lanes(const Mapping *mapping) {
    return mapping->parts * mapping->part_lanes;
}

/* In the scratch memory. */
static inline unsigned element_bytes(Type type) {
    return type == TYPE_I64 || type == TYPE_F64 ? 8 : 4;
}
