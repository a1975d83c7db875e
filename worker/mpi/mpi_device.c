#include "worker/mpi/mpi_device.h"

/* Every run ends with all ranks waiting for the last, so runs should be few. */
#define SLICE_SECONDS 0.4

/* Where one of the dealer's hands is. */
typedef struct {
    int rank;
    uint32_t device;
} Seat;

typedef struct {
    Device device;
    Station *station;
    GArray *seats;    /* Seat */
    GArray *granules; /* uint32_t, for each seat */
    uint32_t programs_loaded;
} Mpi;

typedef struct {
    uint32_t program;
    Dealer *dealer;
} MpiKernel;

/* One try at a run. It is spoilt by a cancel, or by a device's error. */
typedef struct {
    Mpi *mpi;
    MpiKernel *kernel;
    bool is_spoilt;
    GError *error; /* set if there is to be no further try */
} Attempt;

static void tell_others(Note note) {
    for (int rank = 1; rank < world_size(); rank++) {
        world_send(rank, &note);
    }
}

static void tell_all(const Mpi *mpi, Note note) {
    tell_others(note);
    station_obey(mpi->station, &note);
}

static Kernel *load(Device *device, const Program *program, GError **error [[maybe_unused]]) {
    Mpi *mpi = (Mpi *)device;
    MpiKernel *kernel = g_new(MpiKernel, 1);
    kernel->program = ++mpi->programs_loaded;
    kernel->dealer = dealer_new((const uint32_t *)mpi->granules->data, mpi->granules->len,
                                program->stream_length);
    g_autoptr(GBytes) encoded = program_encode(program);
    tell_others((Note){.type = NOTE_LOAD, .program = kernel->program});
    station_load(mpi->station, kernel->program, encoded);
    return (Kernel *)kernel;
}

static void deal(const Attempt *attempt) {
    Note note = {.type = NOTE_PIECE, .program = attempt->kernel->program};
    while (dealer_deal(attempt->kernel->dealer, &note.piece)) {
        Seat seat = g_array_index(attempt->mpi->seats, Seat, note.piece.hand);
        note.device = seat.device;
        if (seat.rank == 0) {
            station_obey(attempt->mpi->station, &note);
        } else {
            world_send(seat.rank, &note);
        }
    }
}

static void spoil(Attempt *attempt) {
    attempt->is_spoilt = true;
    dealer_stop(attempt->kernel->dealer);
    tell_all(attempt->mpi, (Note){.type = NOTE_CANCEL});
}

static void take_report(Attempt *attempt, const Note *report) {
    Dealer *dealer = attempt->kernel->dealer;
    dealer_take_back(dealer, &report->piece, report->seconds);
    if (report->met_invalid_sample) {
        dealer_stop(dealer); /* every earlier sample is already out */
    }
    if (!*report->trouble.text || attempt->is_spoilt) {
        return;
    }
    spoil(attempt);
    int rank = g_array_index(attempt->mpi->seats, Seat, report->piece.hand).rank;
    if (dealer_bar(dealer, report->piece.hand)) {
        g_message("a job is going on without a device of rank %d: %s", rank, report->trouble.text);
    } else {
        error_set(&attempt->error, ERROR_FAILED, "rank %d: %s", rank, report->trouble.text);
    }
}

static void try_run(Attempt *attempt, Work work, const atomic_bool *cancel) {
    Dealer *dealer = attempt->kernel->dealer;
    dealer_begin(dealer, work);
    for (deal(attempt); dealer_is_waiting(dealer); deal(attempt)) {
        Note report;
        if (station_await(attempt->mpi->station, attempt->is_spoilt ? nullptr : cancel, &report)) {
            take_report(attempt, &report);
        } else {
            spoil(attempt);
            error_cancelled(&attempt->error);
        }
    }
}

static bool run(Device *device, Kernel *loaded, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error) {
    Mpi *mpi = (Mpi *)device;
    MpiKernel *kernel = (MpiKernel *)loaded;
    for (;;) {
        Attempt attempt = {.mpi = mpi, .kernel = kernel};
        try_run(&attempt, work, cancel);
        if (!attempt.is_spoilt) {
            tell_others((Note){.type = NOTE_MERGE, .program = kernel->program});
            station_merge(mpi->station, tally);
            return true;
        }
        tell_all(mpi, (Note){.type = NOTE_DISCARD});
        if (attempt.error) {
            g_propagate_error(error, attempt.error);
            return false;
        }
    }
}

static void unload(Device *device, Kernel *loaded) {
    MpiKernel *kernel = (MpiKernel *)loaded;
    tell_all((Mpi *)device, (Note){.type = NOTE_UNLOAD, .program = kernel->program});
    dealer_free(kernel->dealer);
    g_free(kernel);
}

static void close_mpi(Device *device) {
    Mpi *mpi = (Mpi *)device;
    g_array_unref(mpi->seats);
    g_array_unref(mpi->granules);
    g_free(device->description);
    g_free(mpi);
}

static const DeviceType mpi_device = {
    .kind = "mpi",
    .load = load,
    .run = run,
    .unload = unload,
    .close = close_mpi,
};

static bool check_rolls(const Roll *rolls, GError **error) {
    uint32_t devices = 0;
    for (int rank = 0; rank < world_size(); rank++) {
        const Trouble *trouble = &rolls[rank].trouble;
        if (*trouble->text) {
            return error_set(error, trouble->code, "rank %d: %s", rank, trouble->text);
        }
        devices += rolls[rank].device_count;
    }
    return devices > 0 || error_set(error, ERROR_FAILED, "no rank could open a device");
}

/* Gives the sums of their counts. */
static Roll seat_all(Mpi *mpi, const Roll *rolls) {
    Roll sums = {};
    uint64_t granule = 0;
    for (int rank = 0; rank < world_size(); rank++) {
        const Roll *roll = &rolls[rank];
        for (uint32_t i = 0; i < roll->device_count; i++) {
            g_array_append_vals(mpi->seats, &(Seat){rank, i}, 1);
            g_array_append_val(mpi->granules, roll->granules[i]);
            granule += roll->granules[i];
        }
        sums.threads += roll->threads;
        sums.cards += roll->cards;
        sums.nodes += roll->nodes;
        sums.cores_off += roll->cores_off;
    }
    mpi->device.granule = (uint32_t)MIN(granule, UINT32_MAX);
    return sums;
}

static const char *plural(unsigned count) {
    return count == 1 ? "" : "s";
}

static char *describe(const Roll *sums) {
    unsigned ranks = (unsigned)world_size();
    return g_strdup_printf("%u rank%s on %u node%s: %u thread%s, %u GPU%s", ranks, plural(ranks),
                           sums->nodes, plural(sums->nodes), sums->threads, plural(sums->threads),
                           sums->cards, plural(sums->cards));
}

Device *mpi_device_open(Station *station, GError **error) {
    tell_others((Note){.type = NOTE_OPEN});
    g_autofree Roll *rolls = station_open(station);
    if (!check_rolls(rolls, error)) {
        return nullptr;
    }
    Mpi *mpi = g_new(Mpi, 1);
    *mpi = (Mpi){
        .device = {.type = &mpi_device, .slice_seconds = SLICE_SECONDS},
        .station = station,
        .seats = g_array_new(false, false, sizeof(Seat)),
        .granules = g_array_new(false, false, sizeof(uint32_t)),
    };
    Roll sums = seat_all(mpi, rolls);
    mpi->device.description = describe(&sums);
    if (sums.cores_off > 0) {
        g_message("the launcher's binding leaves %u core%s unused; give mpirun `--bind-to none`, "
                  "or srun `--cpu-bind=none`",
                  sums.cores_off, plural(sums.cores_off));
    }
    return &mpi->device;
}

void mpi_dismiss_ranks(void) {
    tell_others((Note){.type = NOTE_QUIT});
}

void mpi_serve(Station *station) {
    for (Note note; station_await(station, nullptr, &note) && note.type != NOTE_QUIT;) {
        station_obey(station, &note);
    }
}
