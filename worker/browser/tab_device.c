#include "worker/browser/tab_device.h"

#include <inttypes.h>

#include "worker/browser/shader.h"
#include "worker/browser/wasm.h"
#include "worker/cpu/dense.h"

/* Each run costs a round trip, so a lease should be one run. */
#define SLICE_SECONDS 0.5

enum {
    CANCEL_POLL_MICROSECONDS = 10000,
    STREAMS_A_THREAD = 16,
    STREAMS_A_GPU = 1024,
    LONGEST_COMPLAINT = 200
};

/* The second word of a reply. The first is its run's number. */
typedef enum { REPLY_WORDS, REPLY_FAILED_SAMPLE, REPLY_ERROR } ReplyKind;

typedef struct {
    Device device;
    TabSpec spec;
    json_int_t last_number; /* of a program or a run */
} Tab;

typedef struct {
    const Program *program;
    json_int_t number;
} TabKernel;

static void tell(const Tab *tab, json_t *message) {
    tab->spec.send(tab->spec.data, json_dumps(message, JSON_COMPACT));
    json_decref(message);
}

static Kernel *load(Device *device, const Program *program, GError **error) {
    Tab *tab = (Tab *)device;
    json_t *wasm = wasm_package(program, tab->spec.fused, error);
    if (!wasm) {
        return nullptr;
    }
    TabKernel kernel = {program, ++tab->last_number};
    tell(tab, json_pack("{ss sI si so so*}", "type", "load", "program", kernel.number,
                        "stream_length", (int)program->stream_length, "wasm", wasm, "shader",
                        tab->spec.has_gpu ? shader_package(program) : nullptr));
    return g_memdup2(&kernel, sizeof kernel);
}

/* Any word can be one of a sum's digits: its halves go to two of them. */
static void add_digit(Tally *tally, uint32_t bank, uint32_t cell, uint32_t place, uint64_t word) {
    ExactSum sum = {.overflowed = place == EXACT_SUM_DIGITS};
    if (place + 1 < EXACT_SUM_DIGITS) {
        sum.digits[place] = (uint32_t)word;
        sum.digits[place + 1] = (int64_t)word >> 32;
    }
    tally_add_sum(tally, bank, cell, &sum);
}

static uint64_t bits_of_key(uint64_t key) {
    return key & DENSE_SIGN ? key ^ DENSE_SIGN : ~key;
}

/* Returns false if the dense tally has no such word. */
static bool add_word(Tally *tally, const Program *program, uint64_t index, uint64_t word) {
    uint32_t bank = 0;
    while (bank < program->bank_count && index >= dense_bank_words(&program->banks[bank])) {
        index -= dense_bank_words(&program->banks[bank++]);
    }
    if (bank == program->bank_count) {
        return false;
    }
    CellKind kind = program->banks[bank].kind;
    uint32_t cell = (uint32_t)(index / dense_cell_words(kind));
    if (kind == CELL_SUM) {
        add_digit(tally, bank, cell, (uint32_t)(index % DENSE_SUM_WORDS), word);
    } else {
        uint64_t value = kind == CELL_COUNT ? word : bits_of_key(kind == CELL_MAX ? word : ~word);
        tally_add(tally, bank, cell, &value, 1);
    }
    return true;
}

static bool take_reply(Reader *in, const Program *program, Tally *tally, GError **error) {
    uint64_t kind = get_word(in);
    if (kind == REPLY_ERROR) {
        g_autofree char *text = g_strndup((const char *)in->next, MIN(in->left, LONGEST_COMPLAINT));
        return error_set(error, ERROR_FAILED, "the browser failed: %s", text);
    }
    if (kind == REPLY_FAILED_SAMPLE) {
        tally_fail(tally, get_word(in));
    }
    while (kind == REPLY_WORDS && in->left > 0 && !in->failed) {
        uint64_t index = get_word(in);
        uint64_t word = get_word(in);
        in->failed |= !add_word(tally, program, index, word);
    }
    return (kind < REPLY_ERROR && reader_finished(in)) ||
           error_set(error, ERROR_FAILED, "the browser's reply is malformed");
}

/* JavaScript's numbers end at 2^53. */
static json_t *decimal(uint64_t number) {
    return json_sprintf("%" PRIu64, number);
}

static bool run(Device *device, Kernel *loaded, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error) {
    Tab *tab = (Tab *)device;
    const TabKernel *kernel = (TabKernel *)loaded;
    json_int_t number = ++tab->last_number;
    tell(tab, json_pack("{ss sI sI so so so}", "type", "run", "run", number, "program",
                        kernel->number, "seed", decimal(work.seed), "first_sample",
                        decimal(work.first_sample), "sample_count", decimal(work.sample_count)));
    while (!*cancel) {
        g_autoptr(GBytes) reply =
            g_async_queue_timeout_pop(tab->spec.replies, CANCEL_POLL_MICROSECONDS);
        if (!reply) {
            continue;
        }
        Reader in = reader_over(g_bytes_get_data(reply, nullptr), g_bytes_get_size(reply));
        if (get_word(&in) == (uint64_t)number) {
            return take_reply(&in, kernel->program, tally, error);
        }
    }
    tell(tab, json_pack("{ss}", "type", "cancel"));
    return error_cancelled(error);
}

static void unload(Device *device, Kernel *loaded) {
    g_autofree TabKernel *kernel = (TabKernel *)loaded;
    tell((Tab *)device, json_pack("{ss sI}", "type", "unload", "program", kernel->number));
}

static void close_tab(Device *device) {
    g_free(device->description);
    g_free(device);
}

static const DeviceType tab_device = {
    .kind = "browser",
    .load = load,
    .run = run,
    .unload = unload,
    .close = close_tab,
};

Device *tab_device_new(const TabSpec *spec) {
    Tab *tab = g_new(Tab, 1);
    *tab = (Tab){.spec = *spec};
    tab->device = (Device){
        .type = &tab_device,
        .description = g_strdup(spec->description),
        .granule = spec->has_gpu ? STREAMS_A_GPU : spec->threads * STREAMS_A_THREAD,
        .slice_seconds = SLICE_SECONDS,
    };
    return &tab->device;
}
