/* Each call is two blobs: the question, which is the name and the arguments, and the answer, which
   is the fault and the results. */
#include "model/transcript.h"

#include "base/bytes.h"
#include "model/extern_frame.h"

enum { LONGEST_TRANSCRIPT = 4 << 20 };

static GBytes *words_after_text(const char *text, const double *numbers, uint32_t count) {
    GByteArray *out = g_byte_array_new();
    put_text(out, text);
    for (uint32_t i = 0; i < count; i++) {
        put_double(out, numbers[i]);
    }
    return g_byte_array_free_to_bytes(out);
}

void transcript_add(GByteArray *transcript, const Extern *callee, const double *arguments,
                    const double *results, const char *fault) {
    if (transcript->len > LONGEST_TRANSCRIPT) {
        return;
    }
    g_autoptr(GBytes) question = words_after_text(callee->name, arguments, callee->argument_count);
    g_autoptr(GBytes) answer =
        words_after_text(fault ?: "", results, fault ? 0 : callee->result_count);
    put_bytes(transcript, question);
    put_bytes(transcript, answer);
}

static void answer_lane(Playback *playback, const Extern *callee, ExternFrame frame) {
    g_autofree double *arguments = g_new(double, callee->argument_count);
    extern_frame_read(frame, callee, arguments);
    g_autoptr(GBytes) question = words_after_text(callee->name, arguments, callee->argument_count);
    GBytes *answer = g_hash_table_lookup(playback->answers, question);
    if (!answer) {
        return;
    }
    Reader in = reader_over(g_bytes_get_data(answer, nullptr), g_bytes_get_size(answer));
    g_autofree char *fault = get_text(&in);
    g_autofree double *results = g_new(double, callee->result_count);
    for (uint32_t i = 0; i < callee->result_count; i++) {
        results[i] = get_double(&in);
    }
    if (*fault) {
        playback->caller.fault = playback->caller.fault ?: g_steal_pointer(&fault);
    } else if (reader_finished(&in)) {
        extern_frame_answer(frame, callee, results);
    }
}

static bool play(Caller *caller, ExternCall call) {
    for (uint64_t lanes = call.lanes; lanes; lanes &= lanes - 1) {
        answer_lane((Playback *)caller, call.callee, extern_lowest_frame(&call, lanes));
    }
    return true;
}

Playback playback_of(GBytes *transcript) {
    GDestroyNotify unref = (GDestroyNotify)g_bytes_unref;
    GHashTable *answers = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, unref, unref);
    size_t size = 0;
    const void *data = transcript ? g_bytes_get_data(transcript, &size) : nullptr;
    for (Reader in = reader_over(data, size); in.left > 0 && !in.failed;) {
        GBytes *question = get_bytes(&in);
        g_hash_table_insert(answers, question, get_bytes(&in));
    }
    return (Playback){{.call = play}, answers};
}

void playback_clear(Playback *playback) {
    g_free((char *)playback->caller.fault);
    g_hash_table_unref(playback->answers);
}
