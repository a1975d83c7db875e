#include "coordinator/scheduler/ranges.h"

#include <string.h>

void range_set_clear(RangeSet *set) {
    g_free(set->ranges);
    *set = (RangeSet){};
}

/* The place of the first range that starts after `stream`. */
static size_t place_after(const RangeSet *set, uint64_t stream) {
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->ranges[middle].first <= stream) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void insert_at(RangeSet *set, size_t place, Range range) {
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + 1;
        set->ranges = g_renew(Range, set->ranges, set->capacity);
    }
    memmove(&set->ranges[place + 1], &set->ranges[place], (set->count - place) * sizeof(Range));
    set->ranges[place] = range;
    set->count++;
}

static void remove_at(RangeSet *set, size_t place) {
    set->count--;
    memmove(&set->ranges[place], &set->ranges[place + 1], (set->count - place) * sizeof(Range));
}

void range_set_add(RangeSet *set, Range range) {
    if (range.first == range.end) {
        return;
    }
    size_t place = place_after(set, range.first);
    g_assert(place == 0 || set->ranges[place - 1].end <= range.first);
    g_assert(place == set->count || range.end <= set->ranges[place].first);
    set->size += range_size(range);

    if (place < set->count && range.end == set->ranges[place].first) {
        range.end = set->ranges[place].end;
        remove_at(set, place);
    }
    if (place > 0 && set->ranges[place - 1].end == range.first) {
        set->ranges[place - 1].end = range.end;
    } else {
        insert_at(set, place, range);
    }
}

Range range_set_take(RangeSet *set, uint64_t count) {
    Range *least = &set->ranges[0];
    Range taken = {least->first, least->first + count};
    g_assert(taken.end <= least->end);
    least->first = taken.end;
    set->size -= count;
    if (least->first == least->end) {
        remove_at(set, 0);
    }
    return taken;
}

void range_set_cut(RangeSet *set, uint64_t end) {
    while (set->count > 0 && set->ranges[set->count - 1].end > end) {
        Range last = set->ranges[--set->count];
        set->size -= range_size(last);
        if (last.first < end) {
            range_set_add(set, (Range){last.first, end});
        }
    }
}
