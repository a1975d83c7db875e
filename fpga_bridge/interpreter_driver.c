/* For a board that is sent a program's image, and interprets it. */
#include "fpga_bridge/driver.h"
#include "fpga_bridge/frame.h"
#include "fpga_bridge/image.h"

typedef struct {
    const Program *program;
    GBytes *image;
    uint32_t tag;
} Loaded;

static Kernel *load(const Board *board, const Program *program, GError **error) {
    Gauge gauge = {.worth = 1, .label = "P(yes)"};
    g_autoptr(GBytes) image = image_of_program(program, gauge, board_greeting(board)->room, error);
    if (!image) {
        return nullptr;
    }
    size_t size = 0;
    const void *bytes = g_bytes_get_data(image, &size);
    Loaded loaded = {program, g_bytes_ref(image), checksum(0, bytes, (uint16_t)size)};
    return g_memdup2(&loaded, sizeof loaded);
}

static bool add_records(const Program *program, const uint8_t *bytes, size_t size, Tally *tally) {
    for (; size >= sizeof(TallyRecord); bytes += sizeof(TallyRecord), size -= sizeof(TallyRecord)) {
        const TallyRecord *record = (const TallyRecord *)bytes;
        if (record->bank >= program->bank_count ||
            record->cell >= program->banks[record->bank].length) {
            return false;
        }
        tally_add(tally, record->bank, record->cell, &(uint64_t){record->value}, 1);
    }
    return size == 0;
}

/* Gives how many streams the results settle, or 0 if they make no sense. */
static uint64_t add_results(const Program *program, Streams streams, GBytes *results,
                            Tally *tally) {
    size_t size = 0;
    const RunReport *report = g_bytes_get_data(results, &size);
    if (size < sizeof *report || report->streams_done > streams.count) {
        return 0;
    }
    if (report->failed_sample != NO_FAILED_SAMPLE) {
        uint64_t stream = streams.first + report->streams_done;
        tally_fail(tally, stream * program->stream_length + report->failed_sample);
        return streams.count;
    }
    bool sound = add_records(program, (const uint8_t *)(report + 1), size - sizeof *report, tally);
    return sound ? report->streams_done : 0;
}

static uint64_t run(Board *board, Kernel *kernel, Streams streams, Tally *tally,
                    const atomic_bool *cancel, GError **error) {
    const Loaded *loaded = (Loaded *)kernel;
    streams.count = MIN(streams.count, UINT32_MAX);
    BoardRun request = {
        .order = {loaded->tag, streams.seed, streams.first, streams.count, streams.length},
        .image = loaded->image,
    };
    g_autoptr(GBytes) results = board_run(board, &request, cancel, error);
    uint64_t done = results ? add_results(loaded->program, streams, results, tally) : 0;
    if (results && done == 0) {
        error_set(error, ERROR_FAILED, "the board has no room for the sums of even one stream");
    }
    return done;
}

static void unload(Kernel *kernel) {
    g_bytes_unref(((Loaded *)kernel)->image);
    g_free(kernel);
}

const Driver interpreter_driver = {.load = load, .run = run, .unload = unload};
