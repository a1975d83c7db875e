/* The life of a job: load or compile, pilot, compile again, count, save. */
#include <inttypes.h>

#include "coordinator/entry.h"
#include "coordinator/handles.h"

/* All that an errand needs or makes. Off the loop it may touch the entry's run, and nothing else
   of the entry. */
typedef struct {
    Entry *entry;
    JobRecord record;
    Run *restored;
    Diagnostic diagnostic;
    char *explanation;
    json_t *result; /* of an end that is being saved */
} Errand;

static Errand *errand_begin(Entry *entry) {
    Errand *errand = g_new0(Errand, 1);
    errand->entry = entry;
    errand->record.summary.id = entry->summary.id;
    entry->busy = true;
    return errand;
}

void entry_end_errand(Entry *entry) {
    entry->busy = false;
    entry_wake(entry);
}

static void errand_end(Errand *errand) {
    entry_end_errand(errand->entry);
    job_record_clear(&errand->record);
    diagnostic_clear(&errand->diagnostic);
    g_free(errand->explanation);
    json_decref(errand->result);
    g_free(errand);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Errand, errand_end)

void entry_update_summary(Entry *entry) {
    double now = seconds_now();
    if (entry->summary.state == JOB_RUNNING && entry->task) {
        entry->summary.seconds += now - entry->clock_read;
    }
    entry->clock_read = now;
    if (entry->run) {
        entry->summary.samples = run_samples_counted(entry->run);
    }
}

void entry_set_state(Entry *entry, JobState state) {
    entry_update_summary(entry);
    entry->coordinator->unfinished += state_has_ended(entry->summary.state);
    entry->coordinator->unfinished -= state_has_ended(state);
    entry->summary.state = state;
    if (!state_has_ended(state)) {
        entry_announce(entry, NEWS_STATE, nullptr);
    }
}

void entry_drop_task(Entry *entry) {
    entry_update_summary(entry);
    if (entry->task) {
        scheduler_remove_task(entry->coordinator->scheduler, g_steal_pointer(&entry->task));
    }
}

void entry_mark_unsaved(Entry *entry, bool urgent) {
    g_hash_table_add(entry->coordinator->unsaved, entry);
    if (urgent) {
        entry->save_due = true;
        entry_wake(entry);
    }
}

void entry_end(Entry *entry, JobState outcome, const char *error) {
    entry_drop_task(entry);
    entry->run->ended = true;
    entry->run->outcome = outcome;
    entry->run->error = g_strdup(error);
    entry_mark_unsaved(entry, true);
}

static char *why_waiting(const Entry *entry) {
    if (entry->save_error) {
        return g_strconcat("it cannot be saved: ", entry->save_error, nullptr);
    }
    bool wants_workers =
        entry->task && run_needs_workers(entry->run) && entry->summary.state != JOB_PAUSED;
    return wants_workers ? scheduler_why_waiting(entry->coordinator->scheduler, entry->task)
                         : nullptr;
}

json_t *entry_result(Entry *entry) {
    entry_update_summary(entry);
    json_t *result = run_result(entry->run, &entry->summary);
    g_autofree char *why = why_waiting(entry);
    if (why) {
        json_object_set_new(result, "waiting", value_of_text(why));
    }
    return result;
}

static bool read_record(Store *store, void *data, GError **error) {
    return store_load_job(store, &((Errand *)data)->record, error);
}

static bool restore_run(void *data, GError **error) {
    Errand *errand = data;
    errand->restored = run_restore(&errand->record, error);
    return errand->restored != nullptr;
}

static void take_restored(void *data, const GError *error) {
    g_autoptr(Errand) errand = data;
    Entry *entry = errand->entry;
    entry->run = errand->restored;
    entry->unloadable = error != nullptr;
    if (!error) {
        return;
    }
    Answer answer = answer_refusal(ANSWER_FAILED, "job %" PRId64 " cannot be read: %s",
                                   entry->summary.id, error->message);
    g_info("%s", answer_error(&answer));
    const Request *request = g_queue_peek_head(&entry->requests);
    if (request && !(request->kind == REQUEST_ORDER && request->order == ORDER_DELETE)) {
        request_answer(entry, answer);
    } else {
        answer_clear(&answer);
    }
}

static void take_record(void *data, const GError *error) {
    Errand *errand = data;
    if (error) {
        take_restored(errand, error);
    } else {
        clerk_compute(errand->entry->coordinator->clerk, restore_run, take_restored, errand);
    }
}

void entry_load(Entry *entry) {
    clerk_read(entry->coordinator->clerk, read_record, take_record, errand_begin(entry));
}

static bool compile(void *data, GError **error [[maybe_unused]]) {
    Errand *errand = data;
    return run_compile(errand->entry->run, &errand->diagnostic);
}

static void take_compiled(void *data, const GError *error [[maybe_unused]]) {
    g_autoptr(Errand) errand = data;
    if (errand->diagnostic.message) {
        g_autofree char *fault = diagnostic_format(&errand->diagnostic);
        entry_end(errand->entry, JOB_FAILED, fault);
    } else {
        run_next_phase(errand->entry->run);
    }
}

static bool explain(void *data, GError **error [[maybe_unused]]) {
    Errand *errand = data;
    const Run *run = errand->entry->run;
    errand->explanation =
        plan_explain_failure(run->job, run->plan, run->invalid_sample, run->transcript);
    return true;
}

static void take_explanation(void *data, const GError *error [[maybe_unused]]) {
    g_autoptr(Errand) errand = data;
    errand->entry->run->unexplained = false;
    entry_end(errand->entry, JOB_FAILED, errand->explanation);
}

static bool write_record(Store *store, void *data, GError **error) {
    return store_save_job(store, &((const Errand *)data)->record, error);
}

static void publish_end(Entry *entry, json_t *result) {
    const char *error = entry->run->error;
    entry_set_state(entry, entry->run->outcome);
    g_info("job %" PRId64 " %s after %" PRIu64 " samples%s%s", entry->summary.id,
           job_state_name(entry->summary.state), entry->summary.samples, error ? ": " : "",
           error ?: "");
    entry_announce(entry, NEWS_ENDED, result);
    g_clear_pointer(&entry->run, run_free);
}

/* The log has the first failure and the recovery, not each try in between. */
static void note_save(Entry *entry, const GError *error) {
    if (error && !entry->save_error) {
        g_warning("job %" PRId64 " cannot be saved, and will be tried again: %s", entry->summary.id,
                  error->message);
    } else if (!error && entry->save_error) {
        g_message("job %" PRId64 " is saved again", entry->summary.id);
    }
    g_free(entry->save_error);
    entry->save_error = error ? g_strdup(error->message) : nullptr;
}

static void take_saved(void *data, const GError *error) {
    g_autoptr(Errand) errand = data;
    Entry *entry = errand->entry;
    note_save(entry, error);
    if (error) {
        run_mark_unsaved(entry->run);
        entry_mark_unsaved(entry, false);
    } else if (errand->result) {
        publish_end(entry, errand->result);
    }
    const Request *request = g_queue_peek_head(&entry->requests);
    if (!request || !request->carried_out) {
        return;
    }
    if (error) {
        request_answer(entry, answer_refusal(ANSWER_FAILED, "that is done, but not yet saved: %s",
                                             error->message));
    } else {
        request_answer(entry,
                       (Answer){ANSWER_OK, json_incref(errand->result) ?: entry_result(entry)});
    }
}

static void save(Entry *entry) {
    entry->save_due = false;
    g_hash_table_remove(entry->coordinator->unsaved, entry);
    entry_update_summary(entry);

    Errand *errand = errand_begin(entry);
    JobRecord *record = &errand->record;
    record->summary = entry->summary;
    record->summary.name = g_strdup(entry->summary.name);
    run_take_changes(entry->run, record);
    if (entry->run->ended) {
        record->summary.state = entry->run->outcome;
        errand->result = run_result(entry->run, &record->summary);
        record->result = json_dumps(errand->result, JSON_COMPACT);
    }
    clerk_write(entry->coordinator->clerk, write_record, take_saved, errand);
}

static void add_task(Entry *entry) {
    Scheduler *scheduler = entry->coordinator->scheduler;
    TaskSpec spec = run_task_spec(entry->run, &entry->summary);
    spec.paused = entry->summary.state == JOB_PAUSED;
    entry_update_summary(entry);
    entry->task = scheduler_add_task(scheduler, &spec);
    entry_announce(entry, NEWS_STATE, nullptr); /* it may now have a reason to wait */
}

/* What an unfinished job does when nobody asks anything of it. */
static void go_on(Entry *entry) {
    Clerk *clerk = entry->coordinator->clerk;
    const Run *run = entry->run;
    if (!run) {
        entry_load(entry);
    } else if (run->ended || entry->task) {
        return;
    } else if (run->phase == PHASE_UNCOMPILED || run->phase == PHASE_PILOTED) {
        clerk_compute(clerk, compile, take_compiled, errand_begin(entry));
    } else {
        add_task(entry);
    }
}

void entry_step(Entry *entry) {
    Request *request = g_queue_peek_head(&entry->requests);
    if (entry->busy) {
        return;
    }
    if (entry->run && entry->run->unexplained) {
        clerk_compute(entry->coordinator->clerk, explain, take_explanation, errand_begin(entry));
    } else if (entry->save_due) {
        save(entry);
    } else if (request) {
        entry_wake(entry);
        request_carry_out(entry, request);
    } else if (state_has_ended(entry->summary.state)) {
        g_clear_pointer(&entry->run, run_free); /* it was loaded for a request that was refused */
    } else if (!entry->unloadable && !entry->coordinator->finishing) {
        go_on(entry);
    }
}
