/* Server-sent events about jobs. News is gathered and written out a few times a second, once for
   all readers, so that neither many readers nor a stalled one slows the coordinator. */
#pragma once

#include "coordinator/coordinator.h"
#include "coordinator/http/server.h"

typedef struct Feed Feed;

Feed *feed_new(uv_loop_t *loop, Coordinator *coordinator);

/* Once the server is gone. */
void feed_free(Feed *feed);

/* The list of jobs, and from then on each result that changes. If it is asked for, the list of
   workers too, about once a second. */
void feed_follow_all(Feed *feed, Exchange *exchange, bool with_workers);

/* One job's result, now and as it changes. The stream ends with the job. */
void feed_follow_job(Feed *feed, Exchange *exchange, int64_t job);
