/* What users ask of a job. Requests are carried out in the order they came, and one that changes
   the job is answered once the change is saved. Asking for what is already so is no error. */
#include <inttypes.h>

#include "coordinator/entry.h"

static void request_free(Request *request) {
    job_free(request->job);
    g_free(request);
}

/* Answers the oldest. */
void request_answer(Entry *entry, Answer answer) {
    Request *request = g_queue_pop_head(&entry->requests);
    reply_with(request->reply, answer);
    request_free(request);
}

static Answer no_such_job(int64_t id) {
    return answer_refusal(ANSWER_NOT_FOUND, "there is no job %" PRId64, id);
}

static void refuse_in_state(Entry *entry, const char *what) {
    request_answer(entry, answer_refusal(ANSWER_CONFLICT, "job %" PRId64 " cannot be %s: it %s%s",
                                         entry->summary.id, what,
                                         entry->summary.state == JOB_FAILED ? "has " : "is ",
                                         job_state_name(entry->summary.state)));
}

typedef struct {
    Entry *entry;
    int64_t id;
    json_t *result;
} Lookup;

static Lookup *lookup_begin(Entry *entry) {
    entry->busy = true;
    return g_memdup2(&(Lookup){.entry = entry, .id = entry->summary.id}, sizeof(Lookup));
}

static bool read_result(Store *store, void *data, GError **error) {
    Lookup *lookup = data;
    g_autofree char *text = nullptr;
    if (!store_load_result(store, lookup->id, &text, error)) {
        return false;
    }
    lookup->result = text ? json_loads(text, 0, nullptr) : nullptr;
    return lookup->result || error_set(error, ERROR_FAILED, "the job's stored result is damaged");
}

static void take_result(void *data, const GError *error) {
    g_autofree Lookup *lookup = data;
    entry_end_errand(lookup->entry);
    request_answer(lookup->entry,
                   error ? answer_of_error(error) : (Answer){ANSWER_OK, lookup->result});
}

static bool erase_job(Store *store, void *data, GError **error) {
    return store_delete_job(store, ((const Lookup *)data)->id, error);
}

static void take_erasure(void *data, const GError *error) {
    g_autofree Lookup *lookup = data;
    Entry *entry = lookup->entry;
    entry_end_errand(entry);
    if (error) {
        request_answer(entry, answer_of_error(error));
        return;
    }
    g_info("job %" PRId64 " deleted", lookup->id);
    entry_announce(entry, NEWS_DELETED, nullptr);
    request_answer(entry, (Answer){ANSWER_OK, json_pack("{sI}", "id", (json_int_t)lookup->id)});
    while (entry->requests.length > 0) {
        request_answer(entry, no_such_job(lookup->id));
    }
    entry_remove(entry);
}

static void await_save(Entry *entry, Request *request, const char *what) {
    if (what) {
        g_info("job %" PRId64 " %s", entry->summary.id, what);
    }
    request->carried_out = true;
    entry_mark_unsaved(entry, true);
}

static void set_paused(Entry *entry, bool paused) {
    entry_set_state(entry, paused ? JOB_PAUSED : JOB_QUEUED);
    if (entry->task) {
        scheduler_pause_task(entry->coordinator->scheduler, entry->task, paused);
    }
}

static void order_ended_job(Entry *entry, Order order) {
    static const char *const participles[] = {
        [ORDER_CANCEL] = "cancelled",
        [ORDER_PAUSE] = "paused",
        [ORDER_RESUME] = "resumed",
    };
    if (order == ORDER_LOOK || (order == ORDER_CANCEL && entry->summary.state == JOB_CANCELLED)) {
        clerk_read(entry->coordinator->clerk, read_result, take_result, lookup_begin(entry));
    } else {
        refuse_in_state(entry, participles[order]);
    }
}

static void order_live_job(Entry *entry, Request *request) {
    bool paused = entry->summary.state == JOB_PAUSED;
    if (request->order == ORDER_CANCEL) {
        entry_end(entry, JOB_CANCELLED, nullptr);
        await_save(entry, request, nullptr);
    } else if (request->order == (paused ? ORDER_RESUME : ORDER_PAUSE)) {
        set_paused(entry, !paused);
        await_save(entry, request, paused ? "resumed" : "paused");
    } else {
        request_answer(entry, (Answer){ANSWER_OK, entry_result(entry)});
    }
}

static void replace_job(Entry *entry, Request *request, bool resumes) {
    g_autoptr(GError) error = nullptr;
    entry_drop_task(entry);
    if (!run_replace_job(entry->run, request->job, &error)) {
        request_answer(entry, answer_of_error(error));
        return;
    }
    const Job *job = g_steal_pointer(&request->job);
    g_free(entry->summary.name);
    entry->summary.name = g_strdup(job->name);
    entry->summary.budget = run_budget(entry->run);
    set_paused(entry, entry->summary.state == JOB_PAUSED && !resumes);
    g_autofree char *what = g_strdup_printf("extended to %" PRIu64 " samples", job->samples);
    await_save(entry, request, what);
}

/* A stop that has ended the job would only end it again, so it goes. */
static Job *extended_job(const Entry *entry, uint64_t samples, GError **error) {
    g_autoptr(json_t) keys = job_to_json(entry->run->job);
    json_object_set_new(keys, "samples", value_of_whole(samples));
    if (entry->summary.state == JOB_DONE && entry->summary.samples < entry->run->job->samples) {
        json_object_del(keys, "tolerance");
        json_object_del(keys, "seconds");
    }
    return job_from_json(keys, error);
}

static void extend(Entry *entry, Request *request) {
    const JobSummary *summary = &entry->summary;
    g_autoptr(GError) error = nullptr;
    if (entry->run->job->sampler == SAMPLER_GRID) {
        request_answer(entry,
                       answer_refusal(ANSWER_BAD_INPUT,
                                      "a finer grid has other points; submit it as a new job"));
    } else if (request->samples < summary->budget && !state_has_ended(summary->state)) {
        request_answer(entry, answer_refusal(ANSWER_BAD_INPUT,
                                             "the job's budget is already %" PRIu64
                                             " samples; give the new total",
                                             summary->budget));
    } else if ((request->job = extended_job(entry, request->samples, &error))) {
        replace_job(entry, request, false);
    } else {
        request_answer(entry, answer_of_error(error));
    }
}

static void revise(Entry *entry, Request *request) {
    const char *key = job_conflict(entry->run->job, request->job);
    if (key) {
        request_answer(entry,
                       answer_refusal(ANSWER_BAD_INPUT, "the stored job has another \"%s\"", key));
        return;
    }
    request->job->seed = entry->run->job->seed;
    replace_job(entry, request, true);
}

void request_carry_out(Entry *entry, Request *request) {
    bool is_order = request->kind == REQUEST_ORDER;
    if (is_order && request->order == ORDER_DELETE) {
        entry_drop_task(entry);
        clerk_write(entry->coordinator->clerk, erase_job, take_erasure, lookup_begin(entry));
    } else if (is_order && state_has_ended(entry->summary.state)) {
        order_ended_job(entry, request->order);
    } else if (!entry->run) {
        entry_load(entry);
    } else if (entry->run->ended && !(is_order && request->order == ORDER_LOOK)) {
        request_answer(entry,
                       answer_refusal(ANSWER_FAILED, "the job has ended, but is not saved: %s",
                                      entry->save_error));
    } else if (is_order) {
        order_live_job(entry, request);
    } else if (request->kind == REQUEST_EXTEND) {
        extend(entry, request);
    } else {
        revise(entry, request);
    }
}

static void ask(Coordinator *coordinator, int64_t id, Request draft) {
    Request *request = g_memdup2(&draft, sizeof draft);
    Entry *entry = entry_find(coordinator, id);
    if (entry) {
        g_queue_push_tail(&entry->requests, request);
        entry_wake(entry);
    } else {
        reply_with(request->reply, no_such_job(id));
        request_free(request);
    }
}

json_t *coordinator_peek(const Coordinator *coordinator, int64_t id) {
    Entry *entry = entry_find(coordinator, id);
    bool under_way = entry && entry->run && !state_has_ended(entry->summary.state);
    return under_way ? entry_result(entry) : nullptr;
}

void coordinator_order(Coordinator *coordinator, int64_t id, Order order, Reply reply) {
    json_t *result = order == ORDER_LOOK ? coordinator_peek(coordinator, id) : nullptr;
    if (result) {
        reply_with(reply, (Answer){ANSWER_OK, result});
    } else {
        ask(coordinator, id, (Request){.kind = REQUEST_ORDER, .order = order, .reply = reply});
    }
}

void coordinator_extend(Coordinator *coordinator, int64_t id, uint64_t samples, Reply reply) {
    ask(coordinator, id, (Request){.kind = REQUEST_EXTEND, .samples = samples, .reply = reply});
}

void coordinator_revise(Coordinator *coordinator, int64_t id, Job *job, Reply reply) {
    ask(coordinator, id, (Request){.kind = REQUEST_REVISE, .job = job, .reply = reply});
}
