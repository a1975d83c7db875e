/* Sets of streams, as sorted ranges that neither overlap nor touch. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t first;
    uint64_t end; /* one past the last */
} Range;

static inline uint64_t range_size(Range range) {
    return range.end - range.first;
}

/* Starts as {0}. */
typedef struct {
    Range *ranges;
    size_t count;
    size_t capacity;
    uint64_t size; /* streams in all */
} RangeSet;

void range_set_clear(RangeSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RangeSet, range_set_clear)

/* The set must hold none of the range, which may be empty. */
void range_set_add(RangeSet *set, Range range);

/* Removes the `count` least streams, which must lie in one range. */
Range range_set_take(RangeSet *set, uint64_t count);

/* Removes every stream from `end` on. */
void range_set_cut(RangeSet *set, uint64_t end);
