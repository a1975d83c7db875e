/* What compiled code and its caller share. The code runs one batch, a stream in each lane. */
#pragma once

#include "model/capacity.h"
#include "model/interpreter.h"
#include "worker/team.h"

enum { MOST_LANES = 64, VECTOR_ALIGNMENT = 64 };

typedef struct Frame Frame;

/* A set of lanes has a bit for each. */
static inline uint64_t first_lanes(unsigned count) {
    return UINT64_MAX >> (MOST_LANES - count);
}

static inline unsigned lowest_lane(uint64_t lanes) {
    return (unsigned)__builtin_ctzll(lanes);
}

#define FOR_EACH_LANE(lane, lanes)                                                                 \
    for (uint64_t rest = (lanes), (lane) = 0; rest && ((lane) = lowest_lane(rest), true);          \
         rest &= rest - 1)

/* Of the `lanes`, only those that have a stream take part. */
typedef void TallyHook(Frame *frame, uint32_t bank, uint64_t lanes);

/* Makes the calls of the OP_EXTERN at that position. Returns 0 if the batch is to stop. */
typedef uint32_t ExternHook(Frame *frame, uint32_t at, uint64_t lanes);

struct Frame {
    /* The operands of a tally or a failure, by lane. */
    alignas(VECTOR_ALIGNMENT) uint64_t values[MOST_LANES];
    uint32_t indices[MOST_LANES];

    uint64_t seed;
    Batch batch; /* the lanes beyond its last stream repeat that one, but tally nothing */
    const atomic_bool *cancel;
    const uint64_t *tables;
    void *scratch;                /* zeroed */
    uint64_t *counts[MOST_BANKS]; /* of the banks that the mapping does not count by call */
    TallyHook *tally_one_cell;    /* indices[0] holds the cell */
    TallyHook *tally_each_cell;
    Tally *tally;

    uint64_t failed_lanes; /* after STREAM_FAILED; `indices` has their samples */

    ExternHook *call_extern;
    const Task *task;
    struct Backlog *backlog;
};

/* The first failure in any lane ends the whole batch. */
typedef StreamEnd BatchFunction(Frame *frame);
