#include "coordinator/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x556c616d }; /* "Ulam" */

/* Step n takes a file from version n to n + 1. Add steps; never change one.
   The large values have tables of their own, since SQLite rewrites a whole row on any change. */
static const char *const migrations[] = {
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, state INTEGER,"
    "  samples INTEGER, budget INTEGER, seconds REAL, ticket TEXT UNIQUE, ticket_hash TEXT);"
    "CREATE TABLE texts (job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, text TEXT);"
    "CREATE TABLE plans (job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, plan BLOB);"
    "CREATE TABLE results (job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, json TEXT);"
    "CREATE TABLE segments (job INTEGER REFERENCES jobs ON DELETE CASCADE, number INTEGER,"
    "  data BLOB, PRIMARY KEY (job, number));"
    "CREATE TABLE invitations (id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB, created INTEGER);"
    "CREATE TABLE identity (secret_key BLOB CHECK (length(secret_key) = 32));",
};

enum { SCHEMA_VERSION = G_N_ELEMENTS(migrations) };

struct Store {
    sqlite3 *database;
    char *name;             /* for messages */
    GHashTable *statements; /* by the address of their text */
};

/* A statement in use. It resets itself on leaving scope, and its first failure sticks. */
typedef struct {
    Store *store;
    sqlite3_stmt *statement;
    int bound;
    int status;
} Query;

static void query_clear(Query *query) {
    if (query->statement) {
        sqlite3_reset(query->statement);
        sqlite3_clear_bindings(query->statement);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

static bool fail(const Store *store, GError **error) {
    int code = sqlite3_errcode(store->database);
    if (code == SQLITE_BUSY) {
        return error_set(error, ERROR_FAILED, "%s is in use by another process", store->name);
    }
    if (code == SQLITE_NOTADB) {
        return error_set(error, ERROR_BAD_INPUT, "%s is not an Ulam database", store->name);
    }
    return error_set(error, ERROR_FAILED, "%s: %s", store->name, sqlite3_errmsg(store->database));
}

static bool execute(const Store *store, const char *sql, GError **error) {
    return sqlite3_exec(store->database, sql, nullptr, nullptr, nullptr) == SQLITE_OK ||
           fail(store, error);
}

/* `sql` is a literal. */
static Query query_of(Store *store, const char *sql) {
    Query query = {.store = store, .statement = g_hash_table_lookup(store->statements, sql)};
    if (!query.statement) {
        query.status = sqlite3_prepare_v2(store->database, sql, -1, &query.statement, nullptr);
        g_hash_table_insert(store->statements, (void *)sql, query.statement);
    }
    return query;
}

static void bind_integer(Query *query, int64_t value) {
    query->status = query->status ?: sqlite3_bind_int64(query->statement, ++query->bound, value);
}

static void bind_real(Query *query, double value) {
    query->status = query->status ?: sqlite3_bind_double(query->statement, ++query->bound, value);
}

static void bind_text(Query *query, const char *text) {
    query->status =
        query->status ?: sqlite3_bind_text(query->statement, ++query->bound, text, -1, nullptr);
}

static void bind_blob(Query *query, const void *data, size_t size) {
    query->status =
        query->status ?: sqlite3_bind_blob64(query->statement, ++query->bound, data, size, nullptr);
}

static void bind_bytes(Query *query, GBytes *bytes) {
    bind_blob(query, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
}

static bool next_row(Query *query) {
    if (query->status == SQLITE_OK || query->status == SQLITE_ROW) {
        query->status = sqlite3_step(query->statement);
    }
    return query->status == SQLITE_ROW;
}

/* Runs it to its end. */
static bool finish(Query *query, GError **error) {
    while (next_row(query)) {
    }
    return query->status == SQLITE_DONE || fail(query->store, error);
}

static int64_t integer_at(const Query *query, int column) {
    return sqlite3_column_int64(query->statement, column);
}

static char *text_at(const Query *query, int column) {
    return g_strdup((const char *)sqlite3_column_text(query->statement, column));
}

static GBytes *bytes_at(const Query *query, int column) {
    if (sqlite3_column_type(query->statement, column) == SQLITE_NULL) {
        return nullptr;
    }
    const void *data = sqlite3_column_blob(query->statement, column);
    return g_bytes_new(data, (size_t)sqlite3_column_bytes(query->statement, column));
}

bool store_begin(Store *store, GError **error) {
    return execute(store, "BEGIN IMMEDIATE", error);
}

bool store_commit(Store *store, GError **error) {
    return execute(store, "COMMIT", error);
}

void store_roll_back(Store *store) {
    if (!sqlite3_get_autocommit(store->database)) {
        execute(store, "ROLLBACK", nullptr);
    }
}

static bool read_integer(Store *store, const char *sql, int64_t *value, GError **error) {
    g_auto(Query) query = query_of(store, sql);
    *value = next_row(&query) ? integer_at(&query, 0) : 0;
    return finish(&query, error);
}

static bool read_version(Store *store, int64_t *version, GError **error) {
    int64_t application = 0;
    int64_t tables = 0;
    if (!read_integer(store, "PRAGMA application_id", &application, error) ||
        !read_integer(store, "PRAGMA user_version", version, error) ||
        !read_integer(store, "SELECT count(*) FROM sqlite_schema", &tables, error)) {
        return false;
    }
    bool blank = application == 0 && *version == 0 && tables == 0;
    if (!blank && (application != APPLICATION_ID || *version < 0)) {
        return error_set(error, ERROR_BAD_INPUT, "%s is not an Ulam database", store->name);
    }
    if (*version > SCHEMA_VERSION) {
        return error_set(error, ERROR_BAD_INPUT,
                         "%s was written by a newer Ulam: its schema is version %d, and this "
                         "release knows up to %d",
                         store->name, (int)*version, SCHEMA_VERSION);
    }
    return true;
}

/* Its transaction also takes the exclusive lock, which is then held until the store closes. */
static bool migrate(Store *store, int64_t version, GError **error) {
    if (!execute(store, "BEGIN EXCLUSIVE", error)) {
        return false;
    }
    for (; version < SCHEMA_VERSION; version++) {
        g_autofree char *sql =
            g_strdup_printf("%s PRAGMA application_id = %d; PRAGMA user_version = %d",
                            migrations[version], APPLICATION_ID, (int)version + 1);
        if (!execute(store, sql, error)) {
            return false;
        }
    }
    return store_commit(store, error);
}

/* SQLite gives its log the mode of the file. Closing a descriptor drops this process's locks on a
   file, so an existing one is not opened here. */
static bool create_privately(const char *path, GError **error) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 && errno != EEXIST) {
        return error_set(error, ERROR_FAILED, "cannot create %s: %s", path, g_strerror(errno));
    }
    return file < 0 || close(file) == 0;
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

static bool open_database(Store *store, const char *path, GError **error) {
    /* Whole, so that SQLite takes no name for ":memory:" or a URI. */
    g_autofree char *file = path ? g_canonicalize_filename(path, nullptr) : g_strdup(":memory:");
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    return sqlite3_open_v2(file, &store->database, flags, nullptr) == SQLITE_OK ||
           fail(store, error);
}

Store *store_open(const char *path, GError **error) {
    Store *store = g_new0(Store, 1);
    store->name = g_strdup(path ?: "the database");
    store->statements = g_hash_table_new_full(nullptr, nullptr, nullptr, finalize);
    int64_t version = 0;
    bool opened = (!path || create_privately(path, error)) && open_database(store, path, error) &&
                  execute(store, "PRAGMA locking_mode = EXCLUSIVE", error) &&
                  read_version(store, &version, error) &&
                  execute(store,
                          "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                          "PRAGMA journal_size_limit = 8388608; PRAGMA foreign_keys = ON",
                          error) &&
                  migrate(store, version, error);
    if (!opened) {
        g_clear_pointer(&store, store_close);
    }
    return store;
}

void store_close(Store *store) {
    g_hash_table_unref(store->statements);
    sqlite3_close(store->database);
    g_free(store->name);
    g_free(store);
}

void job_record_clear(JobRecord *record) {
    g_free(record->summary.name);
    g_free(record->text);
    g_bytes_unref(record->plan);
    g_clear_pointer(&record->segments, g_array_unref);
    g_free(record->result);
    *record = (JobRecord){};
}

bool store_find_ticket(Store *store, const Ticket *ticket, int64_t *id, GError **error) {
    g_auto(Query) query = query_of(store, "SELECT id, ticket_hash = ? FROM jobs WHERE ticket = ?");
    bind_text(&query, ticket->hash);
    bind_text(&query, ticket->key);
    *id = next_row(&query) ? integer_at(&query, 0) : 0;
    if (*id && !integer_at(&query, 1)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "this idempotency key was used for job %" G_GINT64_FORMAT
                         ", which is a different job",
                         *id);
    }
    return finish(&query, error);
}

bool store_add_job(Store *store, JobRecord *record, const Ticket *ticket, GError **error) {
    g_auto(Query) query = query_of(store, "INSERT INTO jobs (ticket, ticket_hash) VALUES (?, ?)");
    bind_text(&query, ticket->key);
    bind_text(&query, ticket->hash);
    if (!finish(&query, error)) {
        return false;
    }
    record->summary.id = sqlite3_last_insert_rowid(store->database);
    return store_save_job(store, record, error);
}

static bool save_summary(Store *store, const JobSummary *summary, GError **error) {
    g_auto(Query) query =
        query_of(store, "UPDATE jobs SET name = ?, state = ?, samples = ?, budget = ?, seconds = ? "
                        "WHERE id = ?");
    bind_text(&query, summary->name);
    bind_integer(&query, summary->state);
    bind_integer(&query, (int64_t)summary->samples);
    bind_integer(&query, (int64_t)summary->budget);
    bind_real(&query, summary->seconds);
    bind_integer(&query, summary->id);
    return finish(&query, error);
}

static bool run_on_id(Store *store, const char *sql, int64_t id, GError **error) {
    g_auto(Query) query = query_of(store, sql);
    bind_integer(&query, id);
    return finish(&query, error);
}

static bool save_text(Store *store, const char *sql, int64_t id, const char *text, GError **error) {
    g_auto(Query) query = query_of(store, sql);
    bind_integer(&query, id);
    bind_text(&query, text);
    return finish(&query, error);
}

static bool save_result(Store *store, int64_t id, const char *result, GError **error) {
    return result ? save_text(store, "REPLACE INTO results VALUES (?, ?)", id, result, error)
                  : run_on_id(store, "DELETE FROM results WHERE job = ?", id, error);
}

static bool forget_progress(Store *store, int64_t id, GError **error) {
    return run_on_id(store, "DELETE FROM plans WHERE job = ?", id, error) &&
           run_on_id(store, "DELETE FROM segments WHERE job = ?", id, error);
}

static bool save_plan(Store *store, int64_t id, GBytes *plan, GError **error) {
    g_auto(Query) query = query_of(store, "REPLACE INTO plans VALUES (?, ?)");
    bind_integer(&query, id);
    bind_bytes(&query, plan);
    return finish(&query, error);
}

static bool save_segments(Store *store, int64_t id, const GArray *segments, GError **error) {
    for (guint i = 0; i < segments->len; i++) {
        const SavedSegment *segment = &g_array_index(segments, SavedSegment, i);
        g_auto(Query) query = query_of(store, "REPLACE INTO segments VALUES (?, ?, ?)");
        bind_integer(&query, id);
        bind_integer(&query, segment->number);
        bind_bytes(&query, segment->data);
        if (!finish(&query, error)) {
            return false;
        }
    }
    return true;
}

bool store_save_job(Store *store, const JobRecord *record, GError **error) {
    int64_t id = record->summary.id;
    return save_summary(store, &record->summary, error) &&
           (!record->text ||
            save_text(store, "REPLACE INTO texts VALUES (?, ?)", id, record->text, error)) &&
           (!record->afresh || forget_progress(store, id, error)) &&
           (!record->plan || save_plan(store, id, record->plan, error)) &&
           (!record->segments || save_segments(store, id, record->segments, error)) &&
           save_result(store, id, record->result, error);
}

bool store_delete_job(Store *store, int64_t id, GError **error) {
    return run_on_id(store, "DELETE FROM jobs WHERE id = ?", id, error);
}

static void summary_clear(void *summary) {
    g_free(((JobSummary *)summary)->name);
}

GArray *store_list_jobs(Store *store, GError **error) {
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(JobSummary));
    g_array_set_clear_func(jobs, summary_clear);
    g_auto(Query) query =
        query_of(store, "SELECT id, name, state, samples, budget, seconds FROM jobs ORDER BY id");
    while (next_row(&query)) {
        JobSummary summary = {
            .id = integer_at(&query, 0),
            .name = text_at(&query, 1),
            .state = (JobState)CLAMP(integer_at(&query, 2), JOB_QUEUED, JOB_CANCELLED),
            .samples = (uint64_t)integer_at(&query, 3),
            .budget = (uint64_t)integer_at(&query, 4),
            .seconds = sqlite3_column_double(query.statement, 5),
        };
        g_array_append_val(jobs, summary);
    }
    return finish(&query, error) ? g_steal_pointer(&jobs) : nullptr;
}

static bool load_segments(Store *store, JobRecord *record, GError **error) {
    g_auto(Query) query =
        query_of(store, "SELECT number, ifnull(data, x'') FROM segments WHERE job = ?");
    bind_integer(&query, record->summary.id);
    record->segments = saved_segments_new();
    while (next_row(&query)) {
        SavedSegment segment = {(uint32_t)integer_at(&query, 0), bytes_at(&query, 1)};
        g_array_append_val(record->segments, segment);
    }
    return finish(&query, error);
}

bool store_load_job(Store *store, JobRecord *record, GError **error) {
    g_auto(Query) query =
        query_of(store, "SELECT text, plan FROM texts LEFT JOIN plans USING (job) WHERE job = ?");
    bind_integer(&query, record->summary.id);
    if (next_row(&query)) {
        record->text = text_at(&query, 0);
        record->plan = bytes_at(&query, 1);
    }
    if (!finish(&query, error)) {
        return false;
    }
    return record->text ? load_segments(store, record, error)
                        : error_set(error, ERROR_FAILED, "%s has lost the job's text", store->name);
}

bool store_load_result(Store *store, int64_t id, char **result, GError **error) {
    g_auto(Query) query = query_of(store, "SELECT json FROM results WHERE job = ?");
    bind_integer(&query, id);
    *result = next_row(&query) ? text_at(&query, 0) : nullptr;
    return finish(&query, error);
}

bool store_secret_key(Store *store, Key *secret, GError **error) {
    *secret = key_new_secret();
    g_auto(Query) add =
        query_of(store, "INSERT INTO identity SELECT ? WHERE NOT EXISTS (SELECT 1 FROM identity)");
    bind_blob(&add, secret, sizeof *secret);
    if (!finish(&add, error)) {
        return false;
    }
    g_auto(Query) query = query_of(store, "SELECT secret_key FROM identity");
    if (next_row(&query)) {
        memcpy(secret, sqlite3_column_blob(query.statement, 0), sizeof *secret);
    }
    return finish(&query, error);
}

bool store_add_invitation(Store *store, InvitationRecord *record, GError **error) {
    g_auto(Query) query = query_of(store, "INSERT INTO invitations (key, created) VALUES (?, ?)");
    bind_blob(&query, &record->key, sizeof record->key);
    bind_integer(&query, record->created);
    bool added = finish(&query, error);
    record->id = sqlite3_last_insert_rowid(store->database);
    return added;
}

bool store_delete_invitation(Store *store, int64_t id, GError **error) {
    return run_on_id(store, "DELETE FROM invitations WHERE ? IN (0, id)", id, error);
}

GArray *store_list_invitations(Store *store, GError **error) {
    g_autoptr(GArray) invitations = g_array_new(false, false, sizeof(InvitationRecord));
    g_auto(Query) query =
        query_of(store, "SELECT id, key, created FROM invitations WHERE length(key) = 32 "
                        "ORDER BY id");
    while (next_row(&query)) {
        InvitationRecord record = {.id = integer_at(&query, 0), .created = integer_at(&query, 2)};
        memcpy(&record.key, sqlite3_column_blob(query.statement, 1), sizeof record.key);
        g_array_append_val(invitations, record);
    }
    return finish(&query, error) ? g_steal_pointer(&invitations) : nullptr;
}

bool store_copy(Store *store, const char *path, GError **error) {
    g_auto(Query) query = query_of(store, "VACUUM INTO ?");
    bind_text(&query, path);
    return finish(&query, error);
}
