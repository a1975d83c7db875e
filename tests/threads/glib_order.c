/* GLib locks with futexes of its own, which ThreadSanitizer cannot see. The linker sends Ulam's
   calls here instead, where each says what it orders. */
#include <glib.h>

/* The names are not ours to choose, and clang-tidy misreads `typeof`. */
/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage,readability-redundant-*) */
void __tsan_acquire(void *address);
void __tsan_release(void *address);

typeof(g_mutex_lock) __real_g_mutex_lock, __real_g_mutex_unlock;
typeof(g_async_queue_push) __real_g_async_queue_push, __real_g_async_queue_push_front;
typeof(g_async_queue_pop) __real_g_async_queue_pop, __real_g_async_queue_try_pop;
typeof(g_async_queue_timeout_pop) __real_g_async_queue_timeout_pop;
typeof(g_thread_pool_new) __real_g_thread_pool_new;
typeof(g_thread_pool_push) __real_g_thread_pool_push;
typeof(g_once_impl) __real_g_once_impl;

/* A library's own use of the heap is ordered in ways that cannot be seen either. */
const char *__tsan_default_options(void) {
    return "ignore_noninstrumented_modules=1 halt_on_error=1";
}

const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libzmq.so\n";
}

void __wrap_g_mutex_lock(GMutex *mutex) {
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void __wrap_g_mutex_unlock(GMutex *mutex) {
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

static void *given(void *item) {
    __tsan_release(item);
    return item;
}

static void *taken(void *item) {
    __tsan_acquire(item);
    return item;
}

void __wrap_g_async_queue_push(GAsyncQueue *queue, void *item) {
    __real_g_async_queue_push(queue, given(item));
}

void __wrap_g_async_queue_push_front(GAsyncQueue *queue, void *item) {
    __real_g_async_queue_push_front(queue, given(item));
}

void *__wrap_g_async_queue_pop(GAsyncQueue *queue) {
    return taken(__real_g_async_queue_pop(queue));
}

void *__wrap_g_async_queue_try_pop(GAsyncQueue *queue) {
    return taken(__real_g_async_queue_try_pop(queue));
}

void *__wrap_g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 microseconds) {
    return taken(__real_g_async_queue_timeout_pop(queue, microseconds));
}

typedef struct {
    GFunc function;
    void *data;
} Callback;

static void run_pooled(void *item, void *data) {
    taken(item);
    const Callback *callback = data;
    callback->function(item, callback->data);
}

/* The callback is never freed, as nothing tells when the pool's last thread has left it. */
GThreadPool *__wrap_g_thread_pool_new(GFunc function, void *data, int threads, gboolean exclusive,
                                      GError **error) {
    Callback *callback = g_memdup2(&(Callback){function, data}, sizeof(Callback));
    return __real_g_thread_pool_new(run_pooled, callback, threads, exclusive, error);
}

gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *item, GError **error) {
    return __real_g_thread_pool_push(pool, given(item), error);
}

typedef struct {
    GOnce *once;
    GThreadFunc function;
    void *data;
} Initialiser;

static void *run_once(void *data) {
    const Initialiser *initialiser = data;
    void *result = initialiser->function(initialiser->data);
    given((void *)&initialiser->once->status); /* which g_once reads with an acquiring load */
    return result;
}

void *__wrap_g_once_impl(GOnce *once, GThreadFunc function, void *data) {
    void *result = __real_g_once_impl(once, run_once, &(Initialiser){once, function, data});
    taken((void *)&once->status);
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage,readability-redundant-*) */
