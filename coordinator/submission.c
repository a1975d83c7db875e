/* From a job's text to its entry: read and compile it, then write it down, then say so. */
#include <inttypes.h>

#include "coordinator/entry.h"

typedef struct {
    Coordinator *coordinator;
    Reply reply;
    GBytes *text; /* or else the job */
    Job *job;
    Ticket ticket;
    Run *run;
    Diagnostic diagnostic;
    JobRecord record;
    int64_t earlier; /* the job that was added with the same ticket, or 0 */
} Submission;

static void submission_free(Submission *submission) {
    g_bytes_unref(submission->text);
    job_free(submission->job);
    g_free(submission->ticket.key);
    g_free(submission->ticket.hash);
    g_clear_pointer(&submission->run, run_free);
    diagnostic_clear(&submission->diagnostic);
    job_record_clear(&submission->record);
    g_free(submission);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Submission, submission_free)

static Job *parse_text(GBytes *bytes, GError **error) {
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    return job_parse(text ?: "", size, error);
}

static bool prepare(void *data, GError **error) {
    Submission *submission = data;
    Job *job = g_steal_pointer(&submission->job) ?: parse_text(submission->text, error);
    if (!job) {
        return false;
    }
    submission->run = run_new(job);
    if (!run_compile(submission->run, &submission->diagnostic)) {
        return false;
    }
    run_next_phase(submission->run);
    submission->record.summary =
        (JobSummary){.name = g_strdup(job->name), .budget = run_budget(submission->run)};
    run_take_changes(submission->run, &submission->record);
    if (submission->ticket.key) {
        submission->ticket.hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, submission->text);
    }
    return true;
}

static bool write_down(Store *store, void *data, GError **error) {
    Submission *submission = data;
    return store_find_ticket(store, &submission->ticket, &submission->earlier, error) &&
           (submission->earlier ||
            store_add_job(store, &submission->record, &submission->ticket, error));
}

static void admit(Submission *submission) {
    Entry *entry = entry_add(submission->coordinator, &submission->record.summary);
    entry->run = g_steal_pointer(&submission->run);
    g_info("job %" PRId64 " accepted%s%s", entry->summary.id, entry->summary.name ? ": " : "",
           entry->summary.name ?: "");
    entry_announce(entry, NEWS_STATE, nullptr);
    reply_with(submission->reply, (Answer){ANSWER_CREATED, entry_result(entry)});
}

static void take_written(void *data, const GError *error) {
    g_autoptr(Submission) submission = data;
    if (g_error_matches(error, ULAM_ERROR, ERROR_BAD_INPUT)) {
        reply_with(submission->reply, answer_refusal(ANSWER_CONFLICT, "%s", error->message));
    } else if (error) {
        g_info("a job was refused: %s", error->message);
        reply_with(submission->reply,
                   answer_refusal(ANSWER_FAILED, "the job cannot be saved: %s", error->message));
    } else if (submission->earlier) {
        coordinator_order(submission->coordinator, submission->earlier, ORDER_LOOK,
                          submission->reply);
    } else {
        admit(submission);
    }
}

static void take_prepared(void *data, const GError *error) {
    g_autoptr(Submission) submission = data;
    Clerk *clerk = submission->coordinator->clerk;
    if (error) {
        reply_with(submission->reply, answer_of_error(error));
    } else if (submission->diagnostic.message) {
        reply_with(submission->reply, answer_of_diagnostic(&submission->diagnostic));
    } else {
        clerk_write(clerk, write_down, take_written, g_steal_pointer(&submission));
    }
}

static void submit(Submission request) {
    g_autoptr(Submission) submission = g_memdup2(&request, sizeof request);
    Coordinator *coordinator = request.coordinator;
    if (coordinator->unfinished >= MOST_UNFINISHED_JOBS) {
        reply_with(request.reply,
                   answer_refusal(ANSWER_TOO_MANY,
                                  "%d jobs are unfinished, which is the most there may be",
                                  MOST_UNFINISHED_JOBS));
        return;
    }
    clerk_compute(coordinator->clerk, prepare, take_prepared, g_steal_pointer(&submission));
}

void coordinator_submit(Coordinator *coordinator, GBytes *text, const char *key, Reply reply) {
    submit((Submission){coordinator, reply, g_bytes_ref(text), .ticket.key = g_strdup(key)});
}

void coordinator_submit_job(Coordinator *coordinator, Job *job, Reply reply) {
    submit((Submission){coordinator, reply, .job = job});
}
