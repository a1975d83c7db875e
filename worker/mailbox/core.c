#include "worker/mailbox/core.h"

#include "model/interpreter.h"

typedef struct {
    volatile Mailbox *mailbox;
    const Bell *bell;
    uint32_t jobs_completed;
    uint32_t records_written;
    uint32_t beats;
    uint16_t era; /* of the job in hand */
} Core;

/* Not atomic loads and stores, which would be library calls on a core with no atomic instructions.
   An aligned word is written whole. */
static uint32_t acquire(const volatile uint32_t *word) {
    uint32_t value = *word;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return value;
}

static void release(volatile uint32_t *word, uint32_t value) {
    __atomic_thread_fence(__ATOMIC_RELEASE);
    *word = value;
}

/* The slot is not reused before the job is complete. */
static const CoreJob *await_job(const Core *core) {
    while (acquire(&core->mailbox->jobs_posted) == core->jobs_completed) {
        core->bell->wait(core->bell->context);
    }
    return (const CoreJob *)&core->mailbox->jobs[core->jobs_completed % JOB_SLOTS];
}

/* The host is called to a half-full ring, and empties it while the core fills the other half. */
static void write_record(void *context, uint32_t bank, uint32_t cell, uint64_t value) {
    Core *core = context;
    while (core->records_written - acquire(&core->mailbox->records_taken) == RECORD_SLOTS) {
        core->bell->wait(core->bell->context);
    }
    volatile Record *record = &core->mailbox->records[core->records_written % RECORD_SLOTS];
    record->bank = bank;
    record->cell = cell;
    record->value = value;
    release(&core->mailbox->status.records_written, ++core->records_written);
    if (bank >= RECORD_DONE || core->records_written % (RECORD_SLOTS / 2) == 0) {
        core->bell->ring(core->bell->context);
    }
}

static void complete_job(Core *core, StreamEnd end, uint32_t failed_sample) {
    static const uint16_t endings[] = {[STREAM_DONE] = RECORD_DONE,
                                       [STREAM_FAILED] = RECORD_FAILED,
                                       [STREAM_STOPPED] = RECORD_DROPPED};
    core->jobs_completed++;
    write_record(core, endings[end], failed_sample, 0);
}

static bool beat_and_check_era(void *context) {
    Core *core = context;
    core->mailbox->status.beats = ++core->beats;
    return core->mailbox->era != core->era;
}

static void run_job(Core *core, const CoreJob *job) {
    void *image = (char *)core->mailbox - job->program_bytes;
    PackedProgram program = packed_program(image);
    Interpreter interpreter = {
        .program = &program,
        .memory = packed_memory(image),
        .seed = job->seed,
        .tally = write_record,
        .should_stop = beat_and_check_era,
        .context = core,
    };
    core->era = job->era;
    StreamEnd end = beat_and_check_era(core)
                        ? STREAM_STOPPED
                        : interpret_stream(&interpreter, job->stream, job->length);
    complete_job(core, end, interpreter.failed_sample);
}

void core_serve(Mailbox *mailbox, uint32_t room, const Bell *bell) {
    Core core = {.mailbox = mailbox, .bell = bell};
    core.mailbox->status.room = room;
    release(&core.mailbox->status.greeting, CORE_GREETING);
    bell->ring(bell->context);
    for (const CoreJob *job = await_job(&core); job->length > 0; job = await_job(&core)) {
        run_job(&core, job);
    }
}
