/* The coordinator: jobs from submission to result, around the scheduler, the store and the gate.
   It lives on one libuv loop, which it never holds up: compiling and the disk are the clerk's.

   An accepted job and a finished result are durable before anyone is told. What has been counted
   is saved about once a second, and a restart goes on from there. */
#pragma once

#include "coordinator/clerk.h"
#include "coordinator/gate.h"
#include "proto/answer.h"

enum { MOST_UNFINISHED_JOBS = 100000 };

typedef struct Coordinator Coordinator;

/* Takes up the store's unfinished jobs. The store outlives it. */
Coordinator *coordinator_new(uv_loop_t *loop, Store *store, GError **error);

/* Runs the loop until all is saved and every request has its answer. It takes no work after. */
void coordinator_finish(Coordinator *coordinator);

/* After coordinator_finish, once the workers in this process are gone. */
void coordinator_free(Coordinator *coordinator);

/* No worker is to come, so a job that none here can run fails, and does not wait. */
void coordinator_expect_nobody(Coordinator *coordinator);

/* Slow. From now on a remote worker must pass the self-test before it is given any job. */
bool coordinator_require_self_test(Coordinator *coordinator, GError **error);

Gate *coordinator_gate(const Coordinator *coordinator);
Clerk *coordinator_clerk(const Coordinator *coordinator);
Scheduler *coordinator_scheduler(const Coordinator *coordinator);

/* Called once for each request, perhaps before the request returns. It takes the answer. */
typedef struct {
    void (*call)(void *data, Answer answer);
    void *data;
} Reply;

static inline void reply_with(Reply reply, Answer answer) {
    reply.call(reply.data, answer);
}

/* Each of these answers with the job's result so far. */

/* `key` may be NULL. The same key and text give the same job again, and add none. */
void coordinator_submit(Coordinator *coordinator, GBytes *text, const char *key, Reply reply);

/* For a job that is already read, which it takes. */
void coordinator_submit_job(Coordinator *coordinator, Job *job, Reply reply);

typedef enum { ORDER_LOOK, ORDER_CANCEL, ORDER_PAUSE, ORDER_RESUME, ORDER_DELETE } Order;

/* A deleted job's answer has only its id. */
void coordinator_order(Coordinator *coordinator, int64_t id, Order order, Reply reply);

/* Raises the budget to `samples` in all, and keeps what is counted. */
void coordinator_extend(Coordinator *coordinator, int64_t id, uint64_t samples, Reply reply);

/* Goes on with a job as `job`, which it takes, now puts it. Refuses if they draw other samples. */
void coordinator_revise(Coordinator *coordinator, int64_t id, Job *job, Reply reply);

/* The result so far of a job that is under way, and else NULL. */
json_t *coordinator_peek(const Coordinator *coordinator, int64_t id);

/* Of JobSummary, the oldest first. Good until the loop runs again. */
GPtrArray *coordinator_jobs(const Coordinator *coordinator);

typedef enum { NEWS_PROGRESS, NEWS_STATE, NEWS_ENDED, NEWS_DELETED } NewsKind;

typedef struct {
    NewsKind kind;
    int64_t job;
    json_t *result; /* only with NEWS_ENDED, and borrowed */
} News;

typedef void (*Listener)(void *data, const News *news);

/* `data` names the listener, to remove it by. */
void coordinator_listen(Coordinator *coordinator, Listener listener, void *data);
void coordinator_stop_listening(Coordinator *coordinator, void *data);
