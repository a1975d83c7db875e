#include "coordinator/http/feed.h"

#include <inttypes.h>
#include <math.h>

#include "coordinator/handles.h"
#include "coordinator/http/views.h"

#define ROUND_SECONDS 0.2
#define WORKERS_SECONDS 0.95
#define KEEP_ALIVE_SECONDS 10.0

/* Rounds come less often if they would take more than this share of the loop's time. */
#define LARGEST_SHARE_OF_TIME 0.05

enum { ALL_JOBS = 0 };

typedef struct {
    Feed *feed;
    Exchange *exchange;
    int64_t job;
    bool wants_workers;
} Follower;

typedef struct {
    int64_t job;
    GQueue followers;
} Audience;

struct Feed {
    Coordinator *coordinator;
    uv_timer_t *timer;
    GHashTable *audiences; /* by job, or ALL_JOBS; none is empty */
    GHashTable *changed;   /* a set: ids of jobs, since the last round */
    GString *round;        /* the events so far for those who follow all jobs */
    GBytes *snapshot;      /* the list of jobs, if it is up to date */
    uint64_t events;
    double next_keep_alive;
    double next_workers;
};

static GBytes *event_new(Feed *feed, const char *name, const json_t *data) {
    g_autofree char *json = json_dumps(data, JSON_COMPACT);
    GString *event = g_string_new(nullptr);
    g_string_printf(event, "id: %" PRIu64 "\nevent: %s\ndata: ", ++feed->events, name);
    g_string_append(g_string_append(event, json), "\n\n");
    return g_string_free_to_bytes(event);
}

static const Audience *audience_of(const Feed *feed, int64_t job) {
    return g_hash_table_lookup(feed->audiences, &job);
}

static bool is_followed(const Feed *feed, int64_t job) {
    return audience_of(feed, job) || audience_of(feed, ALL_JOBS);
}

static void tell(const Audience *audience, GBytes *events, bool last) {
    for (GList *link = audience ? audience->followers.head : nullptr; link; link = link->next) {
        const Follower *follower = link->data;
        stream_write(follower->exchange, events);
        if (last) {
            stream_end(follower->exchange);
        }
    }
}

static void publish(Feed *feed, int64_t job, const char *name, const json_t *data, bool last) {
    g_autoptr(GBytes) event = event_new(feed, name, data);
    tell(audience_of(feed, job), event, last);
    if (audience_of(feed, ALL_JOBS)) {
        g_string_append_len(feed->round, g_bytes_get_data(event, nullptr),
                            (gssize)g_bytes_get_size(event));
    }
}

static void send_round(Feed *feed) {
    g_autoptr(GBytes) events = g_string_free_to_bytes(feed->round);
    feed->round = g_string_new(nullptr);
    tell(audience_of(feed, ALL_JOBS), events, false);
}

static void publish_changes(Feed *feed) {
    GHashTableIter changed;
    g_hash_table_iter_init(&changed, feed->changed);
    for (void *key = nullptr; g_hash_table_iter_next(&changed, &key, nullptr);) {
        int64_t job = (int64_t)GPOINTER_TO_SIZE(key);
        g_autoptr(json_t) result = coordinator_peek(feed->coordinator, job);
        if (result) {
            publish(feed, job, "job", result, false);
        }
    }
    g_hash_table_remove_all(feed->changed);
}

static void publish_workers(Feed *feed) {
    const Audience *audience = audience_of(feed, ALL_JOBS);
    g_autoptr(GBytes) event = nullptr;
    for (GList *link = audience ? audience->followers.head : nullptr; link; link = link->next) {
        const Follower *follower = link->data;
        if (follower->wants_workers) {
            g_autoptr(json_t) workers = event ? nullptr : view_workers(feed->coordinator);
            event = event ?: event_new(feed, "workers", workers);
            stream_write(follower->exchange, event);
        }
    }
}

static void keep_alive(const Feed *feed) {
    g_autoptr(GBytes) comment = g_bytes_new_static(":\n\n", 3);
    g_autoptr(GList) audiences = g_hash_table_get_values(feed->audiences);
    for (GList *link = audiences; link; link = link->next) {
        tell(link->data, comment, false);
    }
}

static void run_round(uv_timer_t *timer) {
    Feed *feed = timer->data;
    double start = seconds_now();
    publish_changes(feed);
    send_round(feed);
    if (start >= feed->next_workers) {
        publish_workers(feed);
        feed->next_workers = start + WORKERS_SECONDS;
    }
    if (start >= feed->next_keep_alive) {
        keep_alive(feed);
        feed->next_keep_alive = start + KEEP_ALIVE_SECONDS;
    }
    double pause = fmax(ROUND_SECONDS, (seconds_now() - start) / LARGEST_SHARE_OF_TIME);
    uv_timer_start(timer, run_round, (uint64_t)(pause * 1000), 0);
}

static void take_news(void *data, const News *news) {
    Feed *feed = data;
    g_clear_pointer(&feed->snapshot, g_bytes_unref);
    if (!is_followed(feed, news->job)) {
        return;
    }
    if (news->kind == NEWS_ENDED) {
        publish(feed, news->job, "job", news->result, true);
    } else if (news->kind == NEWS_DELETED) {
        g_autoptr(json_t) id = json_pack("{sI}", "id", (json_int_t)news->job);
        publish(feed, news->job, "deleted", id, true);
    } else {
        g_hash_table_add(feed->changed, GSIZE_TO_POINTER(news->job));
    }
}

static void leave(void *data) {
    g_autofree Follower *follower = data;
    Audience *audience = g_hash_table_lookup(follower->feed->audiences, &follower->job);
    g_queue_remove(&audience->followers, follower);
    if (audience->followers.length == 0) {
        g_hash_table_remove(follower->feed->audiences, &follower->job);
    }
}

/* Takes the follower. */
static void join(Follower *follower, GBytes *first_event, bool last) {
    Audience *audience = g_hash_table_lookup(follower->feed->audiences, &follower->job);
    if (!audience) {
        audience = g_new0(Audience, 1);
        audience->job = follower->job;
        g_hash_table_insert(follower->feed->audiences, &audience->job, audience);
    }
    g_queue_push_tail(&audience->followers, follower);
    Exchange *exchange = follower->exchange;
    if (exchange_stream(exchange, leave, follower)) {
        stream_write(exchange, first_event);
        if (last) {
            stream_end(exchange);
        }
    }
}

static Follower *follower_new(Feed *feed, Exchange *exchange, int64_t job) {
    return g_memdup2(&(Follower){feed, exchange, .job = job}, sizeof(Follower));
}

void feed_follow_all(Feed *feed, Exchange *exchange, bool with_workers) {
    send_round(feed); /* it is older than the list */
    if (!feed->snapshot) {
        g_autoptr(json_t) jobs = view_jobs(feed->coordinator, &(JobFilter){});
        feed->snapshot = event_new(feed, "jobs", jobs);
    }
    Follower *follower = follower_new(feed, exchange, ALL_JOBS);
    follower->wants_workers = with_workers;
    join(follower, feed->snapshot, false);
}

static void take_first_look(void *data, Answer answer) {
    Follower *follower = data;
    if (answer_is_refusal(&answer)) {
        exchange_answer(follower->exchange, answer);
        g_free(follower);
        return;
    }
    g_autoptr(GBytes) event = event_new(follower->feed, "job", answer.body);
    join(follower, event, result_has_ended(answer.body));
    answer_clear(&answer);
}

void feed_follow_job(Feed *feed, Exchange *exchange, int64_t job) {
    Reply reply = {take_first_look, follower_new(feed, exchange, job)};
    coordinator_order(feed->coordinator, job, ORDER_LOOK, reply);
}

Feed *feed_new(uv_loop_t *loop, Coordinator *coordinator) {
    Feed *feed = g_new0(Feed, 1);
    feed->coordinator = coordinator;
    feed->audiences = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, g_free);
    feed->changed = g_hash_table_new(nullptr, nullptr);
    feed->round = g_string_new(nullptr);
    feed->timer = timer_new(loop, feed);
    coordinator_listen(coordinator, take_news, feed);
    run_round(feed->timer);
    return feed;
}

void feed_free(Feed *feed) {
    coordinator_stop_listening(feed->coordinator, feed);
    handle_free(feed->timer);
    g_hash_table_unref(feed->audiences);
    g_hash_table_unref(feed->changed);
    g_string_free(feed->round, true);
    g_bytes_unref(feed->snapshot);
    g_free(feed);
}
