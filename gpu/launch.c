/* Launches are sized to last about a hundredth of a second, so that a display's watchdog stays
   calm, and the next is queued while one runs, so that the card never waits. */
#include "gpu/launch.h"

#include "gpu/card_tally.h"
#include "gpu/kernel_source.h"

enum {
    LAUNCH_MICROSECONDS = 10000,
    NAP_MICROSECONDS = 50,
    MOST_WAVES = 1 << 20,
    MOST_SCRATCH_BYTES = 1 << 30,
};

typedef struct {
    Card *card;
    const Program *program;
    Installed *installed;
    CardAddress scratch;
    const atomic_bool *cancel;
    uint64_t launched;
    uint64_t finished;
    int64_t last_finish; /* in microseconds */
} Run;

static size_t tally_bytes(const Program *program) {
    return card_tally_of(program).words * sizeof(uint32_t);
}

/* As many threads as the card holds at once, or as the scratch memory allows. */
static bool choose_grid(Card *card, const Program *program, Installed *installed, GError **error) {
    size_t most_threads = MOST_SCRATCH_BYTES / MAX(kernel_scratch_bytes(program), 1);
    int blocks = 0;
    int threads = 0;
    if (!CARD_CALL(card, "size the kernel", error, cuOccupancyMaxPotentialBlockSize, &blocks,
                   &threads, installed->function, nullptr, 0, BLOCK_THREADS)) {
        return false;
    }
    installed->block_threads = CLAMP((size_t)threads, 1, most_threads);
    installed->blocks = CLAMP((size_t)blocks, 1, most_threads / installed->block_threads);
    installed->waves = 1;
    return true;
}

/* The launches do not wait for other queues, so the copy must be seen to end. */
static bool upload_tables(Card *card, const Program *program, Installed *installed,
                          GError **error) {
    const char *doing = "put the tables on the card";
    size_t bytes = program->table_words * sizeof(uint64_t);
    return bytes == 0 || (CARD_CALL(card, doing, error, cuMemAlloc_v2, &installed->tables, bytes) &&
                          CARD_CALL(card, doing, error, cuMemcpyHtoD_v2, installed->tables,
                                    program->table_data, bytes) &&
                          CARD_CALL(card, doing, error, cuCtxSynchronize));
}

bool install(Card *card, const Program *program, GBytes *image, Installed *installed,
             GError **error) {
    return CARD_CALL(card, "load the kernel", error, cuModuleLoadData, &installed->module,
                     g_bytes_get_data(image, nullptr)) &&
           CARD_CALL(card, "load the kernel", error, cuModuleGetFunction, &installed->function,
                     installed->module, KERNEL_NAME) &&
           CARD_CALL(card, "make room for the tally", error, cuMemAlloc_v2, &installed->tally,
                     tally_bytes(program)) &&
           upload_tables(card, program, installed, error) &&
           choose_grid(card, program, installed, error);
}

static void free_memory(Card *card, CardAddress address) {
    if (address) {
        card->driver.cuMemFree_v2(address);
    }
}

void uninstall(Card *card, Installed *installed) {
    free_memory(card, installed->tally);
    free_memory(card, installed->tables);
    card->driver.cuModuleUnload(installed->module);
    *installed = (Installed){};
}

static uint64_t grid_threads(const Installed *installed) {
    return (uint64_t)installed->blocks * installed->block_threads;
}

/* Takes the launch's samples off `work`. */
static bool launch(Run *run, Work *work, GError **error) {
    Card *card = run->card;
    Installed *installed = run->installed;
    uint64_t samples = installed->waves * grid_threads(installed) * run->program->stream_length;
    Work piece = *work;
    piece.sample_count = MIN(samples, work->sample_count);
    work->first_sample += piece.sample_count;
    work->sample_count -= piece.sample_count;

    void *arguments[] = {&piece.seed,       &piece.first_sample, &piece.sample_count,
                         &installed->tally, &installed->tables,  &run->scratch};
    CardEvent finished = card->finished[run->launched++ % LAUNCHES_IN_FLIGHT];
    const char *doing = "launch the kernel";
    return CARD_CALL(card, doing, error, cuLaunchKernel, installed->function, installed->blocks, 1,
                     1, installed->block_threads, 1, 1, 0, card->launches, arguments, nullptr) &&
           CARD_CALL(card, doing, error, cuEventRecord, finished, card->launches);
}

/* Sleeps rather than spins, since the CPU's cores have work of their own. */
static bool await_launch(Run *run, GError **error) {
    Card *card = run->card;
    CardEvent finished = card->finished[run->finished++ % LAUNCHES_IN_FLIGHT];
    unsigned result = 0;
    while ((result = card->driver.cuEventQuery(finished)) == DRIVER_NOT_READY) {
        if (*run->cancel) {
            card->driver.cuMemsetD8Async(run->installed->tally, 0xff, STOP_WORDS * sizeof(uint32_t),
                                         card->signals);
        }
        g_usleep(NAP_MICROSECONDS);
    }
    return driver_check(&card->driver, result, "run the kernel", error);
}

/* By the time of a full launch that has just ended. */
static void resize_launches(Run *run) {
    int64_t now = g_get_monotonic_time();
    int64_t took = now - run->last_finish;
    uint64_t *waves = &run->installed->waves;
    run->last_finish = now;
    if (took < LAUNCH_MICROSECONDS / 2) {
        *waves = MIN(2 * *waves, MOST_WAVES);
    } else if (took > 2L * LAUNCH_MICROSECONDS) {
        *waves = MAX(*waves / 2, 1);
    }
}

static bool launch_all(Run *run, Work work, GError **error) {
    run->last_finish = g_get_monotonic_time();
    for (;;) {
        bool wants_more = work.sample_count > 0 && !*run->cancel;
        if (wants_more && run->launched - run->finished < LAUNCHES_IN_FLIGHT) {
            if (!launch(run, &work, error)) {
                return false;
            }
        } else if (run->finished == run->launched) {
            return true;
        } else if (!await_launch(run, error)) {
            return false;
        } else if (wants_more) {
            resize_launches(run);
        }
    }
}

static bool collect(const Run *run, Tally *tally, GError **error) {
    Card *card = run->card;
    if (!CARD_CALL(card, "run the kernel", error, cuCtxSynchronize)) {
        return false;
    }
    if (*run->cancel) {
        return error_cancelled(error);
    }
    size_t bytes = tally_bytes(run->program);
    g_autofree uint32_t *words = g_malloc(bytes);
    if (!CARD_CALL(card, "read the tally", error, cuMemcpyDtoH_v2, words, run->installed->tally,
                   bytes)) {
        return false;
    }
    card_tally_read(run->program, words, tally);
    if (tally_failed(tally, nullptr)) {
        run->installed->waves = 1; /* the launches after a failure were no measure of speed */
    }
    return true;
}

bool launch_work(Card *card, const Program *program, Installed *installed, Work work, Tally *tally,
                 const atomic_bool *cancel, GError **error) {
    Run run = {.card = card, .program = program, .installed = installed, .cancel = cancel};
    size_t scratch_bytes = kernel_scratch_bytes(program) * grid_threads(installed);
    bool done = (scratch_bytes == 0 || CARD_CALL(card, "make room for the model's arrays", error,
                                                 cuMemAlloc_v2, &run.scratch, scratch_bytes)) &&
                CARD_CALL(card, "clear the tally", error, cuMemsetD8Async, installed->tally, 0,
                          tally_bytes(program), card->launches) &&
                launch_all(&run, work, error) && collect(&run, tally, error);
    free_memory(card, run.scratch);
    return done;
}
