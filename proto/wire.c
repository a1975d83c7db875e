/* A message is its type, then the fields that the table below gives that type, in one order. */
#include "proto/wire.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

#include "base/bytes.h"

enum { TYPE_FEATURE_BITS = 8 };
static_assert(TYPE_FEATURE_BITS - TYPE_COUNT >= 0 && TYPE_FEATURE_BITS + OP_PROGRAM_COUNT < 64,
              "every type and operation needs a bit");

enum {
    HAS_GREETING = 1 << 0,
    HAS_LEASE = 1 << 1,
    HAS_TERMS = 1 << 2,
    HAS_SECONDS = 1 << 3,
    HAS_DATA = 1 << 4,
    HAS_TEXT = 1 << 5,
    HAS_HELD = 1 << 6,
    HAS_TRANSCRIPT = 1 << 7,
};

static const unsigned fields_of[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_HELLO] = HAS_GREETING,
    [MESSAGE_DISMISS] = HAS_TEXT,
    [MESSAGE_HEARTBEAT] = HAS_HELD,
    [MESSAGE_LEASE] = HAS_LEASE | HAS_TERMS,
    [MESSAGE_REVOKE] = HAS_LEASE,
    [MESSAGE_WANT_PROGRAM] = HAS_LEASE,
    [MESSAGE_PROGRAM] = HAS_DATA,
    [MESSAGE_RESULT] = HAS_LEASE | HAS_SECONDS | HAS_DATA | HAS_TRANSCRIPT,
    [MESSAGE_DECLINE] = HAS_LEASE | HAS_TEXT,
};

static Features feature_of_type(unsigned type) {
    return UINT64_C(1) << type;
}

static Features feature_of_op(unsigned op) {
    return UINT64_C(1) << (TYPE_FEATURE_BITS + op);
}

Features features_needed(const Program *program) {
    Features features = 0;
    for (uint32_t i = 0; i < program->code_length; i++) {
        features |= feature_of_type(program->code[i].type) | feature_of_op(program->code[i].op);
    }
    return features;
}

Features features_of_this_release(void) {
    return (feature_of_type(TYPE_COUNT) - 1) | (feature_of_op(OP_PROGRAM_COUNT) - feature_of_op(0));
}

ProgramHash program_hash(GBytes *encoded) {
    ProgramHash hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, g_bytes_get_data(encoded, nullptr),
                       g_bytes_get_size(encoded), nullptr, 0);
    return hash;
}

static void put_externs(GByteArray *out, const ExternVersions *externs) {
    uint32_t count = externs ? externs->count : 0;
    put_number(out, count);
    for (uint32_t i = 0; i < count; i++) {
        put_text(out, externs->items[i].name);
        put_text(out, externs->items[i].version);
    }
}

static void put_greeting(GByteArray *out, const Message *message) {
    const Introduction *worker = &message->introduction;
    put_number(out, message->version);
    put_word(out, worker->instance);
    put_text(out, worker->name);
    put_text(out, worker->kind);
    put_text(out, worker->device);
    put_number(out, worker->granule);
    put_word(out, worker->features);
    put_number(out, worker->slots);
    put_externs(out, worker->externs);
}

static void put_terms(GByteArray *out, const Terms *terms) {
    put_blob(out, terms->program.bytes, sizeof terms->program.bytes);
    put_number(out, terms->seed);
    put_number(out, terms->first_sample);
    put_number(out, terms->sample_count);
    put_number(out, terms->budget);
    put_number(out, terms->may_stop_early);
    put_number(out, terms->brief);
    put_number(out, terms->tests_device);
}

static void put_held(GByteArray *out, const GArray *held) {
    guint count = held ? held->len : 0;
    put_number(out, count);
    for (guint i = 0; i < count; i++) {
        put_word(out, g_array_index(held, uint64_t, i));
    }
}

GBytes *message_encode(const Message *message) {
    GByteArray *out = g_byte_array_sized_new(128);
    unsigned fields = fields_of[message->type];
    put_number(out, message->type);
    if (fields & HAS_GREETING) {
        put_greeting(out, message);
    }
    if (fields & HAS_LEASE) {
        put_word(out, message->lease);
    }
    if (fields & HAS_TERMS) {
        put_terms(out, &message->terms);
    }
    if (fields & HAS_SECONDS) {
        put_double(out, message->seconds);
    }
    if (fields & HAS_DATA) {
        put_bytes(out, message->data);
    }
    if (fields & HAS_TRANSCRIPT) {
        put_bytes(out, message->transcript);
    }
    if (fields & HAS_TEXT) {
        put_text(out, message->text);
    }
    if (fields & HAS_HELD) {
        put_held(out, message->held);
    }
    return g_byte_array_free_to_bytes(out);
}

static char *get_label(Reader *in) {
    char *label = get_text(in);
    in->failed |= strlen(label) > LONGEST_LABEL_BYTES;
    return label;
}

static ExternVersions *get_externs(Reader *in) {
    uint64_t count = get_number(in, MOST_EXTERNS);
    ExternVersions *externs = count > 0 ? g_new0(ExternVersions, 1) : nullptr;
    for (; count > 0; count--) {
        g_autofree char *name = get_text(in);
        g_autofree char *version = get_text(in);
        in->failed |= !*version || !extern_versions_add(externs, name, version);
    }
    return externs;
}

static void get_greeting(Reader *in, Message *message) {
    message->version = (uint32_t)get_number(in, UINT32_MAX);
    if (message->version != WIRE_VERSION) {
        in->left = 0; /* the rest is in a form that this release does not know */
        return;
    }
    Introduction *worker = &message->introduction;
    worker->instance = get_word(in);
    worker->name = get_label(in);
    worker->kind = get_label(in);
    worker->device = get_label(in);
    worker->granule = (uint32_t)get_number(in, UINT32_MAX);
    worker->features = get_word(in);
    worker->slots = (uint32_t)get_number(in, MOST_SLOTS);
    worker->externs = get_externs(in);
    in->failed |= worker->granule == 0;
}

static void get_terms(Reader *in, Terms *terms) {
    size_t size = 0;
    const uint8_t *hash = get_blob(in, &size);
    if (size != sizeof terms->program.bytes) {
        in->failed = true;
        return;
    }
    memcpy(terms->program.bytes, hash, size);
    terms->seed = get_number(in, UINT64_MAX);
    terms->first_sample = get_number(in, INT64_MAX);
    terms->sample_count = get_number(in, INT64_MAX);
    terms->budget = get_number(in, INT64_MAX);
    terms->may_stop_early = get_number(in, 1);
    terms->brief = get_number(in, 1);
    terms->tests_device = get_number(in, 1);
}

static GArray *get_held(Reader *in) {
    GArray *held = g_array_new(false, false, sizeof(uint64_t));
    for (uint32_t left = get_count(in); left > 0 && !in->failed; left--) {
        uint64_t lease = get_word(in);
        g_array_append_val(held, lease);
    }
    return held;
}

static GBytes *get_transcript(Reader *in) {
    g_autoptr(GBytes) transcript = get_bytes(in);
    return g_bytes_get_size(transcript) > 0 ? g_steal_pointer(&transcript) : nullptr;
}

bool message_decode(const void *data, size_t size, Message *message) {
    Reader in = reader_over(data, size);
    *message = (Message){.type = (MessageType)get_number(&in, MESSAGE_TYPE_COUNT - 1)};
    unsigned fields = fields_of[message->type];
    if (fields & HAS_GREETING) {
        get_greeting(&in, message);
    }
    if (fields & HAS_LEASE) {
        message->lease = get_word(&in);
    }
    if (fields & HAS_TERMS) {
        get_terms(&in, &message->terms);
    }
    if (fields & HAS_SECONDS) {
        message->seconds = get_double(&in);
        in.failed |= !isfinite(message->seconds) || message->seconds < 0;
    }
    if (fields & HAS_DATA) {
        message->data = get_bytes(&in);
    }
    if (fields & HAS_TRANSCRIPT) {
        message->transcript = get_transcript(&in);
    }
    if (fields & HAS_TEXT) {
        message->text = get_text(&in);
    }
    if (fields & HAS_HELD) {
        message->held = get_held(&in);
    }
    return reader_finished(&in);
}

void message_clear(Message *message) {
    g_free(message->introduction.name);
    g_free(message->introduction.kind);
    g_free(message->introduction.device);
    g_free(message->introduction.externs);
    g_free(message->text);
    g_bytes_unref(message->data);
    g_bytes_unref(message->transcript);
    g_clear_pointer(&message->held, g_array_unref);
    *message = (Message){};
}

bool message_holds(const Message *heartbeat, uint64_t lease) {
    for (guint i = 0; heartbeat->held && i < heartbeat->held->len; i++) {
        if (g_array_index(heartbeat->held, uint64_t, i) == lease) {
            return true;
        }
    }
    return false;
}
