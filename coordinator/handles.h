/* libuv handles on the heap, so that their owner can be freed at once and need not wait for the
   loop to close them. */
#pragma once

#include <glib.h>
#include <uv.h>

static inline void handle_free_closed(uv_handle_t *handle) {
    g_free(handle);
}

/* Takes any kind of handle from g_new, or NULL. */
static inline void handle_free(void *handle) {
    if (handle) {
        uv_close(handle, handle_free_closed);
    }
}

static inline uv_timer_t *timer_new(uv_loop_t *loop, void *data) {
    uv_timer_t *timer = g_new0(uv_timer_t, 1);
    uv_timer_init(loop, timer);
    timer->data = data;
    return timer;
}

static inline uv_timer_t *ticker_new(uv_loop_t *loop, double seconds, uv_timer_cb tick,
                                     void *data) {
    uv_timer_t *timer = timer_new(loop, data);
    uint64_t milliseconds = (uint64_t)(seconds * 1000);
    uv_timer_start(timer, tick, milliseconds, milliseconds);
    return timer;
}

/* Until uv_stop. `caught` gets the first SIGINT or SIGTERM; a repeat ends the process. */
static inline void loop_run_until_stopped(uv_loop_t *loop, uv_signal_cb caught, void *data) {
    static const int numbers[] = {SIGINT, SIGTERM};
    uv_signal_t *watches[G_N_ELEMENTS(numbers)];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        watches[i] = g_new0(uv_signal_t, 1);
        uv_signal_init(loop, watches[i]);
        watches[i]->data = data;
        uv_signal_start_oneshot(watches[i], caught, numbers[i]);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        handle_free(watches[i]);
    }
}

static inline double seconds_now(void) {
    return 1e-9 * (double)uv_hrtime();
}
