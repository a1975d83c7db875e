/* The interpreter, with a short time to work in. */
#pragma once

#include "model/interpreter.h"
#include "worker/device.h"

enum { BRIEF_POLLS = 25 };

typedef struct {
    Tally *tally;
    int polls;
} BriefRun;

static inline void tally_briefly(void *context, uint32_t bank, uint32_t cell, uint64_t value) {
    tally_add(((BriefRun *)context)->tally, bank, cell, &value, 1);
}

static inline bool has_run_long(void *context) {
    return ++((BriefRun *)context)->polls > BRIEF_POLLS;
}

/* Takes work that starts at the first sample. NULL if it would take too long. */
static inline Tally *interpret_briefly(const Program *program, Work work) {
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    g_autofree uint64_t *memory = g_new(uint64_t, interpreter_words(program));
    Interpreter interpreter = {program,       memory,       work.seed,
                               tally_briefly, has_run_long, .context = &(BriefRun){.tally = tally}};
    uint32_t length = program->stream_length;
    for (uint64_t first = 0; first < work.sample_count; first += length) {
        uint32_t samples = (uint32_t)MIN(length, work.sample_count - first);
        StreamEnd end = interpret_stream(&interpreter, first / length, samples);
        if (end == STREAM_STOPPED) {
            return nullptr;
        }
        if (end == STREAM_FAILED) {
            tally_fail(tally, first + interpreter.failed_sample);
            break;
        }
    }
    return g_steal_pointer(&tally);
}
