/* What has been counted of a run of samples: for each segment between two checkpoints, the streams
   covered, their tally, and who computed them. A short last stream is a segment of its own, so a
   larger budget redoes only that. No I/O. */
#pragma once

#include "coordinator/scheduler/ranges.h"
#include "proto/result.h"
#include "tally/checkpoint.h"

/* Who a worker is, across its sessions. Shared, and never changed. */
typedef struct {
    uint64_t id;
    char *name;
    char *kind;
} Identity;

Identity *identity_new(uint64_t id, const char *name, const char *kind);
Identity *identity_ref(Identity *identity);
void identity_unref(Identity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Identity, identity_unref)

typedef struct Ledger Ledger;

/* Takes `blank`, a tally with the right banks. */
Ledger *ledger_new(Tally *blank, Checkpoints checkpoints, uint32_t stream_length, uint64_t samples);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

uint64_t ledger_budget(const Ledger *ledger);

/* The least budget that keeps every whole stream counted so far. */
uint64_t ledger_least_budget(const Ledger *ledger);

/* To no less than that. */
void ledger_set_budget(Ledger *ledger, uint64_t samples);

/* Where a job may end when its time runs out with the streams before `reached` under way. */
uint64_t ledger_nearest_stop(const Ledger *ledger, uint64_t reached);

/* Ends the run before stream `end`, which is a checkpoint or lies past all that is counted. */
void ledger_cut(Ledger *ledger, uint64_t end);

uint64_t ledger_streams(const Ledger *ledger);
uint32_t ledger_stream_length(const Ledger *ledger);
uint64_t ledger_samples_in(const Ledger *ledger, Range range);
uint64_t ledger_samples_counted(const Ledger *ledger);

/* Where the segment of `stream` ends. */
uint64_t ledger_segment_end(const Ledger *ledger, uint64_t stream);

/* Adds to `missing` the streams not yet counted. */
void ledger_missing(const Ledger *ledger, RangeSet *missing);

/* Whether every stream before this one is counted. */
bool ledger_covers_prefix(const Ledger *ledger, uint64_t end);

/* The tally of all streams before the next checkpoint, which goes in `end`, once they are all
   counted; else NULL. It starts again from the first checkpoint after anything is forgotten. */
const Tally *ledger_next_prefix(Ledger *ledger, uint64_t *end);
void ledger_rewind_prefix(Ledger *ledger);

typedef enum { TALLY_SOUND, TALLY_FAILS_JOB, TALLY_MALFORMED } TallyVerdict;

/* Takes any bytes as the tally of `range`. If they fail the job, it gives the sample. */
TallyVerdict ledger_examine(const Ledger *ledger, Range range, GBytes *tally,
                            uint64_t *failed_sample);

/* Counts a tally that was found sound, of streams in one segment of which none is counted yet. */
void ledger_record(Ledger *ledger, Range range, GBytes *tally, Identity *worker);

/* Empties each segment that the worker had a part in, and adds its streams to `reopened`. */
void ledger_forget(Ledger *ledger, uint64_t worker, RangeSet *reopened);

/* Why what is counted may not come out the same again, or NULL. The first reason stands, and is
   saved with the next segment that changes. */
const char *ledger_doubt(const Ledger *ledger);
void ledger_cast_doubt(Ledger *ledger, const char *reason);

/* All that is counted. Good until the next call on this ledger. */
const Tally *ledger_total(Ledger *ledger);

/* Of Contribution, sorted by name, with workers of one name and kind together. Its text is good
   until the ledger changes. */
GArray *ledger_contributions(const Ledger *ledger);

/* A segment as the store keeps it. */
typedef struct {
    uint32_t number;
    GBytes *data;
} SavedSegment;

/* An empty array of SavedSegment, which owns their data. */
GArray *saved_segments_new(void);

/* The segments that changed since the last call. */
GArray *ledger_take_changes(Ledger *ledger);

/* Has every segment count as changed again, after a write that failed. */
void ledger_retake_changes(Ledger *ledger);

/* Fills a new ledger from segments saved under any budget that it could be set from. Takes any
   bytes: the ledger is of no use after an error. */
bool ledger_restore(Ledger *ledger, const GArray *segments, GError **error);
