#include "coordinator/clerk.h"

#include "coordinator/handles.h"

typedef struct {
    Clerk *clerk;
    StoreErrand on_store;
    ComputeErrand compute;
    bool writes;
    ErrandDone done;
    void *data;
    GError *error;
    uv_work_t request;
} Errand;

struct Clerk {
    uv_loop_t *loop;
    Store *store;
    unsigned unreported; /* the loop's own count */
    uv_async_t *bell;
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t changed;
    bool stopping;
    GQueue waiting;
    GQueue finished;
};

static void report(Errand *errand) {
    errand->clerk->unreported--;
    errand->done(errand->data, errand->error);
    g_clear_error(&errand->error);
    g_free(errand);
}

static void report_finished(uv_async_t *bell) {
    Clerk *clerk = bell->data;
    uv_mutex_lock(&clerk->lock);
    GQueue finished = clerk->finished;
    g_queue_init(&clerk->finished);
    uv_mutex_unlock(&clerk->lock);
    for (Errand *errand = nullptr; (errand = g_queue_pop_head(&finished));) {
        report(errand);
    }
}

/* Runs the errands from `first` up to `end` in one transaction. */
static bool transact(Store *store, GList *first, const GList *end, GError **error) {
    bool sound = store_begin(store, error);
    for (GList *link = first; sound && link != end; link = link->next) {
        const Errand *errand = link->data;
        sound = errand->on_store(store, errand->data, error);
    }
    if (sound && store_commit(store, error)) {
        return true;
    }
    store_roll_back(store);
    return false;
}

/* If writes fail together they are tried one by one, so that each has its own fate. */
static void run_batch(Store *store, const GQueue *batch) {
    if (batch->length > 1 && transact(store, batch->head, nullptr, nullptr)) {
        return;
    }
    for (GList *link = batch->head; link; link = link->next) {
        Errand *errand = link->data;
        if (errand->writes) {
            transact(store, link, link->next, &errand->error);
        } else {
            errand->on_store(store, errand->data, &errand->error);
        }
    }
}

static bool starts_with_write(const GQueue *errands) {
    return errands->head && ((const Errand *)errands->head->data)->writes;
}

/* One read, or a run of writes. */
static GQueue take_batch(GQueue *waiting) {
    GQueue batch = G_QUEUE_INIT;
    do {
        g_queue_push_tail_link(&batch, g_queue_pop_head_link(waiting));
    } while (starts_with_write(&batch) && starts_with_write(waiting));
    return batch;
}

static void serve_store(void *data) {
    Clerk *clerk = data;
    uv_mutex_lock(&clerk->lock);
    while (!clerk->stopping) {
        if (g_queue_is_empty(&clerk->waiting)) {
            uv_cond_wait(&clerk->changed, &clerk->lock);
            continue;
        }
        GQueue batch = take_batch(&clerk->waiting);
        uv_mutex_unlock(&clerk->lock);
        run_batch(clerk->store, &batch);
        uv_mutex_lock(&clerk->lock);
        while (batch.head) {
            g_queue_push_tail_link(&clerk->finished, g_queue_pop_head_link(&batch));
        }
        uv_async_send(clerk->bell);
    }
    uv_mutex_unlock(&clerk->lock);
}

Clerk *clerk_new(uv_loop_t *loop, Store *store) {
    Clerk *clerk = g_new0(Clerk, 1);
    clerk->loop = loop;
    clerk->store = store;
    clerk->bell = g_new0(uv_async_t, 1);
    uv_async_init(loop, clerk->bell, report_finished);
    clerk->bell->data = clerk;
    uv_mutex_init(&clerk->lock);
    uv_cond_init(&clerk->changed);
    if (uv_thread_create(&clerk->thread, serve_store, clerk) != 0) {
        g_error("cannot start a thread");
    }
    return clerk;
}

void clerk_free(Clerk *clerk) {
    g_assert(!clerk_is_busy(clerk));
    uv_mutex_lock(&clerk->lock);
    clerk->stopping = true;
    uv_mutex_unlock(&clerk->lock);
    uv_cond_signal(&clerk->changed);
    uv_thread_join(&clerk->thread);
    uv_mutex_destroy(&clerk->lock);
    uv_cond_destroy(&clerk->changed);
    handle_free(clerk->bell);
    g_free(clerk);
}

static Errand *errand_new(Clerk *clerk, ErrandDone done, void *data) {
    Errand *errand = g_new0(Errand, 1);
    errand->clerk = clerk;
    errand->done = done;
    errand->data = data;
    errand->request.data = errand;
    clerk->unreported++;
    return errand;
}

static void queue_for_store(Errand *errand, StoreErrand on_store, bool writes) {
    Clerk *clerk = errand->clerk;
    errand->on_store = on_store;
    errand->writes = writes;
    uv_mutex_lock(&clerk->lock);
    g_queue_push_tail(&clerk->waiting, errand);
    uv_mutex_unlock(&clerk->lock);
    uv_cond_signal(&clerk->changed);
}

void clerk_read(Clerk *clerk, StoreErrand errand, ErrandDone done, void *data) {
    queue_for_store(errand_new(clerk, done, data), errand, false);
}

void clerk_write(Clerk *clerk, StoreErrand errand, ErrandDone done, void *data) {
    queue_for_store(errand_new(clerk, done, data), errand, true);
}

static void compute_in_pool(uv_work_t *request) {
    Errand *errand = request->data;
    errand->compute(errand->data, &errand->error);
}

static void report_computed(uv_work_t *request, int status [[maybe_unused]]) {
    report(request->data);
}

void clerk_compute(Clerk *clerk, ComputeErrand errand, ErrandDone done, void *data) {
    Errand *queued = errand_new(clerk, done, data);
    queued->compute = errand;
    uv_queue_work(clerk->loop, &queued->request, compute_in_pool, report_computed);
}

bool clerk_is_busy(const Clerk *clerk) {
    return clerk->unreported > 0;
}
