/* The SQLite file: jobs, their programs, the segments counted so far, results and invitations.
   A commit is durable when it returns. One process holds the file at a time, and one thread at a
   time uses a store. */
#pragma once

#include "coordinator/scheduler/ledger.h"
#include "proto/invitation.h"

typedef struct Store Store;

/* Makes the file, readable by its owner alone, if there is none, and brings an older one up to
   date. Refuses one that is foreign, newer or in use, and leaves it as it was. With no path, the
   store is in memory. */
Store *store_open(const char *path, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* Every write goes between these. After a failure, roll back. */
bool store_begin(Store *store, GError **error);
bool store_commit(Store *store, GError **error);
void store_roll_back(Store *store);

typedef struct {
    int64_t id;
    char *name; /* may be NULL */
    JobState state;
    uint64_t samples; /* counted */
    uint64_t budget;  /* 0 if it has none */
    double seconds;
} JobSummary;

typedef struct {
    JobSummary summary;
    /* On saving, NULL leaves each of these three as it was. */
    char *text;
    GBytes *plan;
    GArray *segments; /* of SavedSegment: those that changed */
    char *result;     /* JSON, of a job that has ended */
    bool afresh;      /* on saving, the stored plan and segments go first */
} JobRecord;

void job_record_clear(JobRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobRecord, job_record_clear)

/* How a repeated submission is known: the client's key, and a hash of what it sent. */
typedef struct {
    char *key; /* NULL if there is none */
    char *hash;
} Ticket;

/* Gives the id of the job that was added with this ticket, or 0. A key that came with another
   hash is ERROR_BAD_INPUT. */
bool store_find_ticket(Store *store, const Ticket *ticket, int64_t *id, GError **error);

/* Sets the record's id, to one that no job has ever had. */
bool store_add_job(Store *store, JobRecord *record, const Ticket *ticket, GError **error);
bool store_save_job(Store *store, const JobRecord *record, GError **error);
bool store_delete_job(Store *store, int64_t id, GError **error);

/* Of JobSummary, the oldest first. It owns the names. */
GArray *store_list_jobs(Store *store, GError **error);

/* Fills in the text, the plan if there is one, and the segments of `record->summary.id`. */
bool store_load_job(Store *store, JobRecord *record, GError **error);

/* Sets `result` to NULL if the job has none. */
bool store_load_result(Store *store, int64_t id, char **result, GError **error);

/* The coordinator's own key, which is made on the first call. It needs no transaction. */
bool store_secret_key(Store *store, Key *secret, GError **error);

typedef struct {
    int64_t id;
    Key key;         /* public */
    int64_t created; /* in Unix time */
} InvitationRecord;

/* Sets the record's id. */
bool store_add_invitation(Store *store, InvitationRecord *record, GError **error);

/* 0 stands for all of them. */
bool store_delete_invitation(Store *store, int64_t id, GError **error);

/* Of InvitationRecord, the oldest first. */
GArray *store_list_invitations(Store *store, GError **error);

/* Writes a whole, compact copy into an empty file. */
bool store_copy(Store *store, const char *path, GError **error);
