/* A segment holds its tally encoded, which is compact, unless it is still being added to. */
#include "coordinator/scheduler/ledger.h"

#include <string.h>

#include "base/bytes.h"

/* Segment 0 is the short last stream, and the checkpoints' segments follow it. */
enum { SHORT_SEGMENT = 0 };

typedef struct {
    Identity *worker;
    uint64_t samples;
} Share;

typedef struct {
    RangeSet covered;
    GBytes *tally; /* at most one of these two, and neither while nothing is covered */
    Tally *growing;
    GHashTable *shares; /* Share, by the worker's id; NULL while nothing is covered */
    bool changed;
} Segment;

struct Ledger {
    Tally *scratch;
    Tally *prefix;
    uint32_t prefix_segments; /* how many of the checkpoints' segments are in `prefix` */
    Checkpoints checkpoints;
    uint32_t stream_length;
    uint64_t samples;
    uint64_t counted;
    GArray *segments; /* as far as the last one that was ever touched */
    char *doubt;
};

Identity *identity_new(uint64_t id, const char *name, const char *kind) {
    Identity *identity = g_rc_box_new(Identity);
    *identity = (Identity){.id = id, .name = g_strdup(name), .kind = g_strdup(kind)};
    return identity;
}

Identity *identity_ref(Identity *identity) {
    return g_rc_box_acquire(identity);
}

static void identity_clear(void *data) {
    Identity *identity = data;
    g_free(identity->name);
    g_free(identity->kind);
}

void identity_unref(Identity *identity) {
    g_rc_box_release_full(identity, identity_clear);
}

static void share_free(void *data) {
    Share *share = data;
    identity_unref(share->worker);
    g_free(share);
}

static void segment_clear(void *data) {
    Segment *segment = data;
    range_set_clear(&segment->covered);
    g_clear_pointer(&segment->tally, g_bytes_unref);
    g_clear_pointer(&segment->growing, tally_free);
    g_clear_pointer(&segment->shares, g_hash_table_unref);
}

static void segment_credit(Segment *segment, Identity *worker, uint64_t samples) {
    if (!segment->shares) {
        segment->shares = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, share_free);
    }
    Share *share = g_hash_table_lookup(segment->shares, &worker->id);
    if (!share) {
        share = g_new0(Share, 1);
        share->worker = identity_ref(worker);
        g_hash_table_insert(segment->shares, &worker->id, share);
    }
    share->samples += samples;
}

/* Of Share. The caller frees the list alone. */
static GList *segment_shares(const Segment *segment) {
    return segment->shares ? g_hash_table_get_values(segment->shares) : nullptr;
}

Ledger *ledger_new(Tally *blank, Checkpoints checkpoints, uint32_t stream_length,
                   uint64_t samples) {
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){
        .scratch = blank,
        .prefix = tally_new_like(blank),
        .checkpoints = checkpoints,
        .stream_length = stream_length,
        .samples = samples,
        .segments = g_array_new(false, true, sizeof(Segment)),
    };
    g_array_set_clear_func(ledger->segments, segment_clear);
    g_array_set_size(ledger->segments, SHORT_SEGMENT + 1);
    return ledger;
}

void ledger_free(Ledger *ledger) {
    tally_free(ledger->scratch);
    tally_free(ledger->prefix);
    g_array_unref(ledger->segments);
    g_free(ledger->doubt);
    g_free(ledger);
}

static Segment *segment_at(const Ledger *ledger, uint32_t number) {
    return &g_array_index(ledger->segments, Segment, number);
}

static Segment *segment_made_at(Ledger *ledger, uint32_t number) {
    if (number >= ledger->segments->len) {
        g_array_set_size(ledger->segments, number + 1);
    }
    return segment_at(ledger, number);
}

static uint64_t whole_streams(const Ledger *ledger) {
    return ledger->samples / ledger->stream_length;
}

static uint32_t segment_number(const Ledger *ledger, uint64_t stream) {
    return stream >= whole_streams(ledger) ? SHORT_SEGMENT
                                           : segment_of_stream(ledger->checkpoints, stream) + 1;
}

uint64_t ledger_streams(const Ledger *ledger) {
    return whole_streams(ledger) + (ledger->samples % ledger->stream_length != 0);
}

uint32_t ledger_stream_length(const Ledger *ledger) {
    return ledger->stream_length;
}

uint64_t ledger_samples_in(const Ledger *ledger, Range range) {
    uint64_t end = MIN(range.end * ledger->stream_length, ledger->samples);
    return end - range.first * ledger->stream_length;
}

uint64_t ledger_samples_counted(const Ledger *ledger) {
    return ledger->counted;
}

uint64_t ledger_segment_end(const Ledger *ledger, uint64_t stream) {
    uint64_t whole = whole_streams(ledger);
    return stream >= whole ? ledger_streams(ledger)
                           : MIN(checkpoint_after(ledger->checkpoints, stream), whole);
}

void ledger_rewind_prefix(Ledger *ledger) {
    tally_clear(ledger->prefix);
    ledger->prefix_segments = 0;
}

static void empty_segment(Ledger *ledger, Segment *segment) {
    for (size_t i = 0; i < segment->covered.count; i++) {
        ledger->counted -= ledger_samples_in(ledger, segment->covered.ranges[i]);
    }
    segment->changed |= segment->covered.count > 0;
    segment_clear(segment);
}

uint64_t ledger_least_budget(const Ledger *ledger) {
    for (uint32_t number = ledger->segments->len - 1; number > SHORT_SEGMENT; number--) {
        const RangeSet *covered = &segment_at(ledger, number)->covered;
        if (covered->count > 0) {
            return covered->ranges[covered->count - 1].end * ledger->stream_length;
        }
    }
    return 1;
}

uint64_t ledger_budget(const Ledger *ledger) {
    return ledger->samples;
}

void ledger_set_budget(Ledger *ledger, uint64_t samples) {
    g_assert(samples >= ledger_least_budget(ledger));
    if (samples != ledger->samples) {
        empty_segment(ledger, segment_at(ledger, SHORT_SEGMENT));
        ledger->samples = samples;
    }
}

uint64_t ledger_nearest_stop(const Ledger *ledger, uint64_t reached) {
    Checkpoints checkpoints = ledger->checkpoints;
    if (!checkpoints.binding) {
        return MAX(reached, 1);
    }
    return segment_start(checkpoints, MAX(segment_of_stream(checkpoints, reached), 1));
}

void ledger_cut(Ledger *ledger, uint64_t end) {
    uint32_t last_kept = segment_number(ledger, end - 1);
    if (last_kept == SHORT_SEGMENT) {
        return;
    }
    for (uint32_t number = last_kept + 1; number < ledger->segments->len; number++) {
        empty_segment(ledger, segment_at(ledger, number));
    }
    if (ledger->prefix_segments > last_kept) {
        ledger_rewind_prefix(ledger);
    }
    ledger_set_budget(ledger, end * ledger->stream_length);
}

/* Adds the gaps from `next` to the segment's last range, and moves `next` past that. */
static void add_gaps(const Segment *segment, uint64_t *next, RangeSet *missing) {
    for (size_t i = 0; i < segment->covered.count; i++) {
        range_set_add(missing, (Range){*next, segment->covered.ranges[i].first});
        *next = segment->covered.ranges[i].end;
    }
}

void ledger_missing(const Ledger *ledger, RangeSet *missing) {
    uint64_t next = 0;
    for (uint32_t number = SHORT_SEGMENT + 1; number < ledger->segments->len; number++) {
        add_gaps(segment_at(ledger, number), &next, missing);
    }
    add_gaps(segment_at(ledger, SHORT_SEGMENT), &next, missing);
    range_set_add(missing, (Range){next, ledger_streams(ledger)});
}

bool ledger_covers_prefix(const Ledger *ledger, uint64_t end) {
    g_auto(RangeSet) missing = {};
    ledger_missing(ledger, &missing);
    return missing.count == 0 || missing.ranges[0].first >= end;
}

static void add_segment(Tally *sum, const Segment *segment) {
    if (segment->growing) {
        tally_merge(sum, segment->growing);
    } else if (segment->tally) {
        tally_merge_trusted(sum, segment->tally);
    }
}

const Tally *ledger_next_prefix(Ledger *ledger, uint64_t *end) {
    uint32_t number = ledger->prefix_segments + 1;
    Range span = {segment_start(ledger->checkpoints, number - 1),
                  segment_start(ledger->checkpoints, number)};
    if (number >= ledger->segments->len ||
        segment_at(ledger, number)->covered.size < range_size(span)) {
        return nullptr;
    }
    add_segment(ledger->prefix, segment_at(ledger, number));
    ledger->prefix_segments = number;
    *end = span.end;
    return ledger->prefix;
}

TallyVerdict ledger_examine(const Ledger *ledger, Range range, GBytes *tally,
                            uint64_t *failed_sample) {
    if (!tally_encoding_fits(ledger->scratch, tally)) {
        return TALLY_MALFORMED;
    }
    if (!tally_encoding_failed(tally, failed_sample)) {
        return TALLY_SOUND;
    }
    uint64_t offset = *failed_sample - range.first * ledger->stream_length;
    return offset < ledger_samples_in(ledger, range) ? TALLY_FAILS_JOB : TALLY_MALFORMED;
}

static void grow(const Ledger *ledger, Segment *segment, GBytes *tally) {
    if (segment->covered.count == 0) {
        segment->tally = g_bytes_ref(tally);
        return;
    }
    if (!segment->growing) {
        segment->growing = tally_new_like(ledger->scratch);
        tally_merge_trusted(segment->growing, segment->tally);
        g_clear_pointer(&segment->tally, g_bytes_unref);
    }
    tally_merge_trusted(segment->growing, tally);
}

static void pack_if_complete(const Ledger *ledger, uint32_t number) {
    Segment *segment = segment_at(ledger, number);
    if (!segment->growing) {
        return;
    }
    uint64_t first = segment_start(ledger->checkpoints, number - 1);
    if (segment->covered.size == ledger_segment_end(ledger, first) - first) {
        segment->tally = tally_encode(segment->growing);
        g_clear_pointer(&segment->growing, tally_free);
    }
}

static void cover(Ledger *ledger, Segment *segment, Range range) {
    range_set_add(&segment->covered, range);
    ledger->counted += ledger_samples_in(ledger, range);
}

void ledger_record(Ledger *ledger, Range range, GBytes *tally, Identity *worker) {
    g_assert(range.end <= ledger_segment_end(ledger, range.first));
    uint32_t number = segment_number(ledger, range.first);
    Segment *segment = segment_made_at(ledger, number);
    grow(ledger, segment, tally);
    cover(ledger, segment, range);
    pack_if_complete(ledger, number);
    segment_credit(segment, worker, ledger_samples_in(ledger, range));
    segment->changed = true;
}

void ledger_forget(Ledger *ledger, uint64_t worker, RangeSet *reopened) {
    for (uint32_t number = 0; number < ledger->segments->len; number++) {
        Segment *segment = segment_at(ledger, number);
        if (!segment->shares || !g_hash_table_contains(segment->shares, &worker)) {
            continue;
        }
        for (size_t i = 0; i < segment->covered.count; i++) {
            range_set_add(reopened, segment->covered.ranges[i]);
        }
        empty_segment(ledger, segment);
        ledger_rewind_prefix(ledger);
    }
}

const char *ledger_doubt(const Ledger *ledger) {
    return ledger->doubt;
}

void ledger_cast_doubt(Ledger *ledger, const char *reason) {
    ledger->doubt = ledger->doubt ?: g_strdup(reason);
}

const Tally *ledger_total(Ledger *ledger) {
    tally_clear(ledger->scratch);
    tally_merge(ledger->scratch, ledger->prefix);
    add_segment(ledger->scratch, segment_at(ledger, SHORT_SEGMENT));
    for (uint32_t number = ledger->prefix_segments + 1; number < ledger->segments->len; number++) {
        add_segment(ledger->scratch, segment_at(ledger, number));
    }
    return ledger->scratch;
}

static int by_name_and_kind(const void *left, const void *right, void *unused [[maybe_unused]]) {
    const Identity *a = left;
    const Identity *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->kind, b->kind);
}

static void add_contribution(GTree *contributions, const Share *share) {
    Contribution *contribution = g_tree_lookup(contributions, share->worker);
    if (!contribution) {
        contribution = g_new(Contribution, 1);
        *contribution = (Contribution){.name = share->worker->name, .kind = share->worker->kind};
        g_tree_insert(contributions, share->worker, contribution);
    }
    contribution->samples += share->samples;
}

GArray *ledger_contributions(const Ledger *ledger) {
    g_autoptr(GTree) sorted = g_tree_new_full(by_name_and_kind, nullptr, nullptr, g_free);
    for (uint32_t number = 0; number < ledger->segments->len; number++) {
        g_autoptr(GList) shares = segment_shares(segment_at(ledger, number));
        for (GList *link = shares; link; link = link->next) {
            add_contribution(sorted, link->data);
        }
    }
    GArray *contributions = g_array_new(false, false, sizeof(Contribution));
    for (GTreeNode *node = g_tree_node_first(sorted); node; node = g_tree_node_next(node)) {
        g_array_append_vals(contributions, g_tree_node_value(node), 1);
    }
    return contributions;
}

static void saved_segment_clear(void *data) {
    g_bytes_unref(((SavedSegment *)data)->data);
}

GArray *saved_segments_new(void) {
    GArray *segments = g_array_new(false, false, sizeof(SavedSegment));
    g_array_set_clear_func(segments, saved_segment_clear);
    return segments;
}

static void put_shares(GByteArray *out, const Segment *segment) {
    g_autoptr(GList) shares = segment_shares(segment);
    put_number(out, g_list_length(shares));
    for (GList *link = shares; link; link = link->next) {
        const Share *share = link->data;
        put_word(out, share->worker->id);
        put_text(out, share->worker->name);
        put_text(out, share->worker->kind);
        put_number(out, share->samples);
    }
}

/* The budget it was saved under, its ranges, and unless there are none its tally and shares.
   Then any doubt. */
static GBytes *segment_encode(const Ledger *ledger, const Segment *segment) {
    GByteArray *out = g_byte_array_new();
    put_number(out, ledger->samples);
    put_number(out, segment->covered.count);
    for (size_t i = 0; i < segment->covered.count; i++) {
        put_number(out, segment->covered.ranges[i].first);
        put_number(out, segment->covered.ranges[i].end);
    }
    if (segment->covered.count > 0) {
        g_autoptr(GBytes) tally =
            segment->growing ? tally_encode(segment->growing) : g_bytes_ref(segment->tally);
        put_bytes(out, tally);
        put_shares(out, segment);
    }
    if (ledger->doubt) {
        put_text(out, ledger->doubt);
    }
    return g_byte_array_free_to_bytes(out);
}

GArray *ledger_take_changes(Ledger *ledger) {
    GArray *changes = saved_segments_new();
    for (uint32_t number = 0; number < ledger->segments->len; number++) {
        Segment *segment = segment_at(ledger, number);
        if (segment->changed) {
            SavedSegment saved = {.number = number, .data = segment_encode(ledger, segment)};
            g_array_append_val(changes, saved);
            segment->changed = false;
        }
    }
    return changes;
}

void ledger_retake_changes(Ledger *ledger) {
    for (uint32_t number = 0; number < ledger->segments->len; number++) {
        segment_at(ledger, number)->changed = true;
    }
}

static void get_ranges(Reader *in, Ledger *ledger, uint32_t number) {
    uint64_t next = 0;
    for (uint32_t left = get_count(in); left > 0 && !in->failed; left--) {
        Range range = {.first = get_number(in, ledger_streams(ledger))};
        range.end = get_number(in, ledger_segment_end(ledger, range.first));
        in->failed |= range.first < next || range.end <= range.first ||
                      segment_number(ledger, range.first) != number;
        if (!in->failed) {
            cover(ledger, segment_at(ledger, number), range);
            next = range.end;
        }
    }
}

static void get_shares(Reader *in, Segment *segment) {
    for (uint32_t left = get_count(in); left > 0 && !in->failed; left--) {
        uint64_t id = get_word(in);
        g_autofree char *name = get_text(in);
        g_autofree char *kind = get_text(in);
        g_autoptr(Identity) worker = identity_new(id, name, kind);
        segment_credit(segment, worker, get_number(in, MOST_SAMPLES));
    }
}

static bool restore_segment(Ledger *ledger, const SavedSegment *saved) {
    Reader in = reader_over(g_bytes_get_data(saved->data, nullptr), g_bytes_get_size(saved->data));
    uint64_t budget = get_number(&in, MOST_SAMPLES);
    if (saved->number == SHORT_SEGMENT && budget != ledger->samples) {
        return !in.failed;
    }
    if (saved->number > segment_of_stream(ledger->checkpoints, MOST_SAMPLES)) {
        return false;
    }
    Segment *segment = segment_made_at(ledger, saved->number);
    get_ranges(&in, ledger, saved->number);
    if (segment->covered.count > 0) {
        size_t size = 0;
        const uint8_t *tally = get_blob(&in, &size);
        segment->tally = g_bytes_new(tally, size);
        get_shares(&in, segment);
        uint64_t unused = 0;
        Range range = segment->covered.ranges[0];
        in.failed |= ledger_examine(ledger, range, segment->tally, &unused) != TALLY_SOUND;
    }
    if (in.left > 0) {
        g_autofree char *doubt = get_text(&in);
        in.failed |= !*doubt;
        ledger_cast_doubt(ledger, doubt);
    }
    return reader_finished(&in);
}

bool ledger_restore(Ledger *ledger, const GArray *segments, GError **error) {
    for (guint i = 0; i < segments->len; i++) {
        const SavedSegment *saved = &g_array_index(segments, SavedSegment, i);
        if (!restore_segment(ledger, saved)) {
            return error_set(error, ERROR_FAILED, "segment %u is damaged", saved->number);
        }
    }
    return true;
}
