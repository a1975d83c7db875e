#include "worker/mailbox/postbox.h"

#include "model/packed.h"

#define AT(field) (MAILBOX_AT + offsetof(Mailbox, field))

static bool read_core(const Postbox *box, uint32_t offset, void *data, uint32_t size) {
    return box->transport->type->read(box->transport, box->core, offset, data, size);
}

static void write_core(const Postbox *box, uint32_t offset, const void *data, uint32_t size) {
    box->transport->type->write(box->transport, box->core, offset, data, size);
}

static void publish(const Postbox *box, uint32_t offset, uint32_t word) {
    write_core(box, offset, &word, sizeof word);
    box->transport->type->ring(box->transport, box->core);
}

/* Until the zeros have landed, a read could still show the counts of the core's last life. */
static void empty_mailbox(const Postbox *box) {
    write_core(box, MAILBOX_AT, &(Mailbox){}, offsetof(Mailbox, jobs));
    CoreStatus status = {};
    while (read_core(box, AT(status), &status, sizeof status) &&
           memcmp(&status, &box->status, sizeof status) != 0) {
    }
}

bool postbox_start(Postbox *box, GError **error) {
    *box = (Postbox){.transport = box->transport, .core = box->core};
    if (!box->transport->type->load(box->transport, box->core, error)) {
        return false;
    }
    empty_mailbox(box);
    return box->transport->type->start(box->transport, box->core, error);
}

unsigned postbox_depth(const Postbox *box) {
    return box->jobs_posted - box->jobs_ended;
}

Errand *postbox_errand(Postbox *box, unsigned index) {
    return &box->errands[(box->jobs_ended + index) % JOB_SLOTS];
}

void postbox_install(Postbox *box, uint64_t number, GBytes *image) {
    if (box->program == number) {
        return;
    }
    const PackedHeader *header = g_bytes_get_data(image, nullptr);
    box->program = number;
    box->program_bytes = packed_total_bytes(header);
    write_core(box, MAILBOX_AT - box->program_bytes, header, packed_image_bytes(header));
}

Errand *postbox_reserve(Postbox *box) {
    unsigned depth = postbox_depth(box);
    return depth < JOB_SLOTS ? postbox_errand(box, depth) : nullptr;
}

void postbox_post(Postbox *box, uint64_t seed) {
    unsigned slot = box->jobs_posted % JOB_SLOTS;
    const Errand *errand = &box->errands[slot];
    CoreJob job = {seed, errand->stream, errand->length, box->program_bytes, box->era};
    write_core(box, AT(jobs) + slot * sizeof job, &job, sizeof job);
    publish(box, AT(jobs_posted), ++box->jobs_posted);
}

void postbox_recall(Postbox *box) {
    publish(box, AT(era), ++box->era);
}

static bool take_record(Postbox *box, const Record *record, RecordReader reader, void *context) {
    if (postbox_depth(box) == 0) {
        return false;
    }
    Errand *errand = postbox_errand(box, 0);
    bool ends = record->bank >= RECORD_DONE;
    if (!ends && box->records_of_job++ < errand->records_counted) {
        return true;
    }
    if (!reader(context, errand, record)) {
        return false;
    }
    errand->records_counted++;
    if (ends) {
        box->jobs_ended++;
        box->records_of_job = 0;
    }
    return true;
}

static bool take_records(Postbox *box, RecordReader reader, void *context) {
    while (box->records_taken != box->status.records_written) {
        Record records[RECORD_SLOTS];
        uint32_t first = box->records_taken % RECORD_SLOTS;
        uint32_t count =
            MIN(box->status.records_written - box->records_taken, RECORD_SLOTS - first);
        if (!read_core(box, AT(records) + first * sizeof(Record), records,
                       count * sizeof(Record))) {
            return false;
        }
        box->records_taken += count;
        publish(box, AT(records_taken), box->records_taken);
        for (uint32_t i = 0; i < count; i++) {
            if (!take_record(box, &records[i], reader, context)) {
                return false;
            }
        }
    }
    return true;
}

CoreNews postbox_collect(Postbox *box, RecordReader reader, void *context) {
    CoreStatus before = box->status;
    if (!read_core(box, AT(status), &box->status, sizeof box->status) ||
        box->status.records_written - box->records_taken > RECORD_SLOTS ||
        !take_records(box, reader, context)) {
        return CORE_BROKEN;
    }
    return memcmp(&before, &box->status, sizeof before) == 0 ? CORE_SILENT : CORE_ALIVE;
}
