/* The loop. Whatever wakes it, the work is done in one place, just before it would sleep again. */
#include <inttypes.h>
#include <sodium.h>

#include "coordinator/entry.h"
#include "coordinator/handles.h"

#define SAVE_SECONDS 1.0

/* How much is done before the loop's other users get a turn. */
enum { MESSAGES_A_PASS = 256, STEPS_A_PASS = 64 };

static int by_id(const void *left, const void *right, void *unused [[maybe_unused]]) {
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

Entry *entry_find(const Coordinator *coordinator, int64_t id) {
    return g_tree_lookup(coordinator->entries, &id);
}

/* While an idle handle is active, the loop does not sleep. */
static void keep_turning(uv_idle_t *handle [[maybe_unused]]) {
}

void entry_wake(Entry *entry) {
    if (!entry->awake) {
        entry->awake = true;
        g_queue_push_tail(&entry->coordinator->awake, entry);
        uv_idle_start(entry->coordinator->stay_awake, keep_turning);
    }
}

Entry *entry_add(Coordinator *coordinator, const JobSummary *summary) {
    Entry *entry = g_new0(Entry, 1);
    entry->coordinator = coordinator;
    entry->summary = *summary;
    entry->summary.name = g_strdup(summary->name);
    entry->summary.state = summary->state == JOB_RUNNING ? JOB_QUEUED : summary->state;
    g_tree_insert(coordinator->entries, &entry->summary.id, entry);
    if (!state_has_ended(summary->state)) {
        coordinator->unfinished++;
        entry_wake(entry);
    }
    return entry;
}

static void entry_free(void *data) {
    Entry *entry = data;
    g_clear_pointer(&entry->run, run_free);
    g_free(entry->summary.name);
    g_free(entry->save_error);
    g_free(entry);
}

/* It has no task, errand or request. */
void entry_remove(Entry *entry) {
    Coordinator *coordinator = entry->coordinator;
    coordinator->unfinished -= !state_has_ended(entry->summary.state);
    g_queue_remove(&coordinator->awake, entry);
    g_hash_table_remove(coordinator->unsaved, entry);
    g_tree_remove(coordinator->entries, &entry->summary.id);
}

void entry_announce(const Entry *entry, NewsKind kind, json_t *result) {
    News news = {kind, entry->summary.id, result};
    GHashTableIter listeners;
    g_hash_table_iter_init(&listeners, entry->coordinator->listeners);
    for (void *data = nullptr, *listener = nullptr;
         g_hash_table_iter_next(&listeners, &data, &listener);) {
        ((Listener)listener)(data, &news);
    }
}

static void take_refusal(Entry *entry, const char *reason) {
    Coordinator *coordinator = entry->coordinator;
    g_autofree char *stuck = coordinator->expects_nobody && run_needs_workers(entry->run)
                                 ? scheduler_why_waiting(coordinator->scheduler, entry->task)
                                 : nullptr;
    if (stuck) {
        entry_end(entry, JOB_FAILED, stuck);
    } else {
        g_message("job %" PRId64 " goes on without a device: %s", entry->summary.id, reason);
        entry_announce(entry, NEWS_STATE, nullptr);
    }
}

static void take_completion(Entry *entry, Stop stop) {
    if (entry->run->phase == PHASE_MAIN) {
        entry->run->stop = stop;
        entry_end(entry, JOB_DONE, nullptr);
    } else {
        entry_drop_task(entry);
        entry->run->phase = PHASE_PILOTED;
        entry_wake(entry);
    }
}

static void take_job_action(Entry *entry, const Action *action) {
    bool piloting = entry->run->phase != PHASE_MAIN;
    switch (action->type) {
    case ACTION_STARTED:
        if (!piloting) {
            entry_set_state(entry, JOB_RUNNING);
        }
        break;
    case ACTION_PROGRESS:
    case ACTION_SETBACK:
        if (!piloting) {
            entry_mark_unsaved(entry, action->type == ACTION_SETBACK);
            entry_announce(entry, NEWS_PROGRESS, nullptr);
        }
        break;
    case ACTION_DECLINED:
        take_refusal(entry, action->text);
        break;
    case ACTION_DONE:
        take_completion(entry, action->stop);
        break;
    case ACTION_INVALID:
        entry_drop_task(entry);
        entry->run->unexplained = true;
        entry->run->invalid_sample = action->sample;
        entry->run->transcript = action->transcript ? g_bytes_ref(action->transcript) : nullptr;
        entry_wake(entry);
        break;
    default:
        entry_end(entry, JOB_FAILED, action->text);
    }
}

static void take_action(Coordinator *coordinator, const Action *action) {
    if (action->type == ACTION_SEND) {
        gate_send(coordinator->gate, action->peer, &action->message);
    } else if (action->type == ACTION_NOTE) {
        g_info("%s", action->text);
    } else {
        Entry *entry = entry_find(coordinator, action->job);
        if (entry && entry->task) {
            take_job_action(entry, action);
        }
    }
}

static void take_actions(Coordinator *coordinator) {
    for (Action *action = nullptr; (action = scheduler_next_action(coordinator->scheduler));) {
        take_action(coordinator, action);
        action_free(action);
    }
}

static void take_mail(Coordinator *coordinator) {
    Arrival arrival;
    for (int i = 0; i < MESSAGES_A_PASS && gate_receive(coordinator->gate, &arrival); i++) {
        if (arrival.closed) {
            scheduler_disconnect(coordinator->scheduler, arrival.sender.peer);
        } else {
            scheduler_receive(coordinator->scheduler, arrival.sender, &arrival.message);
        }
        message_clear(&arrival.message);
        take_actions(coordinator);
    }
}

static void step_entries(Coordinator *coordinator) {
    for (int i = 0; i < STEPS_A_PASS && coordinator->awake.length > 0; i++) {
        Entry *entry = g_queue_pop_head(&coordinator->awake);
        entry->awake = false;
        entry_step(entry);
        take_actions(coordinator);
    }
}

static void work(uv_prepare_t *handle) {
    Coordinator *coordinator = handle->data;
    scheduler_set_time(coordinator->scheduler, seconds_now());
    take_actions(coordinator);
    if (!coordinator->finishing) {
        take_mail(coordinator);
    }
    step_entries(coordinator);
    if (coordinator->awake.length > 0 ||
        (!coordinator->finishing && gate_has_mail(coordinator->gate))) {
        uv_idle_start(coordinator->stay_awake, keep_turning);
    } else {
        uv_idle_stop(coordinator->stay_awake);
    }
}

static void save_all(Coordinator *coordinator) {
    g_autoptr(GList) entries = g_hash_table_get_keys(coordinator->unsaved);
    for (GList *link = entries; link; link = link->next) {
        entry_mark_unsaved(link->data, true);
    }
    coordinator->next_save = seconds_now() + SAVE_SECONDS;
}

static void tick(uv_timer_t *timer) {
    Coordinator *coordinator = timer->data;
    scheduler_set_time(coordinator->scheduler, seconds_now());
    scheduler_tick(coordinator->scheduler);
    if (seconds_now() >= coordinator->next_save) {
        save_all(coordinator);
    }
}

static void join_loop(Coordinator *coordinator, uv_loop_t *loop) {
    coordinator->before_sleep = g_new0(uv_prepare_t, 1);
    uv_prepare_init(loop, coordinator->before_sleep);
    coordinator->before_sleep->data = coordinator;
    uv_prepare_start(coordinator->before_sleep, work);
    coordinator->stay_awake = g_new0(uv_idle_t, 1);
    uv_idle_init(loop, coordinator->stay_awake);
    coordinator->ticker = ticker_new(loop, TICK_SECONDS, tick, coordinator);
    coordinator->next_save = seconds_now() + SAVE_SECONDS;
}

Coordinator *coordinator_new(uv_loop_t *loop, Store *store, GError **error) {
    g_autoptr(GArray) jobs = store_list_jobs(store, error);
    Gate *gate = jobs ? gate_new(loop, error) : nullptr;
    if (!gate) {
        return nullptr;
    }
    uint64_t seed = 0;
    randombytes_buf(&seed, sizeof seed);
    Coordinator *coordinator = g_new0(Coordinator, 1);
    coordinator->gate = gate;
    coordinator->clerk = clerk_new(loop, store);
    coordinator->scheduler = scheduler_new(seed);
    coordinator->entries = g_tree_new_full(by_id, nullptr, nullptr, entry_free);
    coordinator->listeners = g_hash_table_new(nullptr, nullptr);
    coordinator->unsaved = g_hash_table_new(nullptr, nullptr);
    join_loop(coordinator, loop);
    for (guint i = 0; i < jobs->len; i++) {
        entry_add(coordinator, &g_array_index(jobs, JobSummary, i));
    }
    return coordinator;
}

void coordinator_finish(Coordinator *coordinator) {
    coordinator->finishing = true;
    save_all(coordinator);
    while (clerk_is_busy(coordinator->clerk) || coordinator->awake.length > 0) {
        bool can_wait = coordinator->awake.length == 0;
        uv_run(coordinator->ticker->loop, can_wait ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    }
}

void coordinator_free(Coordinator *coordinator) {
    handle_free(coordinator->before_sleep);
    handle_free(coordinator->stay_awake);
    handle_free(coordinator->ticker);
    scheduler_free(coordinator->scheduler);
    g_clear_pointer(&coordinator->self_test, run_free);
    g_tree_unref(coordinator->entries);
    g_hash_table_unref(coordinator->listeners);
    g_hash_table_unref(coordinator->unsaved);
    clerk_free(coordinator->clerk);
    gate_free(coordinator->gate);
    g_free(coordinator);
}

void coordinator_expect_nobody(Coordinator *coordinator) {
    coordinator->expects_nobody = true;
}

bool coordinator_require_self_test(Coordinator *coordinator, GError **error) {
    coordinator->self_test = run_of_self_test(error);
    if (coordinator->self_test) {
        TaskSpec spec = run_task_spec(coordinator->self_test, &(JobSummary){});
        scheduler_set_entrance(coordinator->scheduler, &spec);
    }
    return coordinator->self_test != nullptr;
}

Gate *coordinator_gate(const Coordinator *coordinator) {
    return coordinator->gate;
}

Clerk *coordinator_clerk(const Coordinator *coordinator) {
    return coordinator->clerk;
}

Scheduler *coordinator_scheduler(const Coordinator *coordinator) {
    return coordinator->scheduler;
}

GPtrArray *coordinator_jobs(const Coordinator *coordinator) {
    GPtrArray *jobs = g_ptr_array_sized_new((guint)g_tree_nnodes(coordinator->entries));
    GTreeNode *node = g_tree_node_first(coordinator->entries);
    for (; node; node = g_tree_node_next(node)) {
        Entry *entry = g_tree_node_value(node);
        if (entry->summary.state == JOB_RUNNING) {
            entry_update_summary(entry);
        }
        g_ptr_array_add(jobs, &entry->summary);
    }
    return jobs;
}

void coordinator_listen(Coordinator *coordinator, Listener listener, void *data) {
    g_hash_table_insert(coordinator->listeners, data, (void *)listener);
}

void coordinator_stop_listening(Coordinator *coordinator, void *data) {
    g_hash_table_remove(coordinator->listeners, data);
}
