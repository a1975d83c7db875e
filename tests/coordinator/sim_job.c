/* A simulated job: its tallies by formula, and what is saved of it. */
#include <string.h>

#include "tests/coordinator/sim_state.h"

static const Bank banks[] = {{CELL_COUNT, 2}};

SimJob *sim_job_new(Simulation *simulation, SimJobSpec spec) {
    SimJob *job = g_new0(SimJob, 1);
    job->spec = spec;
    job->spec.priority = MAX(spec.priority, 1);
    job->spec.checkpoints = spec.checkpoints.unit ? spec.checkpoints : USUAL_CHECKPOINTS;
    job->id = simulation->jobs->len;
    job->saved = g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_bytes_unref);
    for (int late = 0; late < 2; late++) {
        int64_t code[] = {job->id, late};
        job->programs[late] = g_bytes_new(code, sizeof code);
        job->hashes[late] = program_hash(job->programs[late]);
    }
    g_ptr_array_add(simulation->jobs, job);
    return job;
}

void sim_job_free(void *data) {
    SimJob *job = data;
    g_clear_pointer(&job->ledger, ledger_free);
    g_bytes_unref(job->programs[0]);
    g_bytes_unref(job->programs[1]);
    g_hash_table_unref(job->saved);
    g_free(job);
}

static uint64_t hash_of(uint64_t seed, uint64_t sample) {
    uint64_t x = (sample + seed * 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
    return (x ^ x >> 31) * 0x94d049bb133111eb;
}

static void add_samples(Tally *tally, uint64_t seed, bool late, uint64_t first, uint64_t end) {
    uint64_t count = end - first;
    uint64_t mark = hash_of(2 * seed + late, end) - hash_of(2 * seed + late, first);
    tally_add(tally, 0, 0, &count, 1);
    tally_add(tally, 0, 1, &mark, 1);
}

bool is_late(const SimJob *job, const ProgramHash *hash) {
    return memcmp(hash, &job->hashes[1], sizeof *hash) == 0;
}

Tally *tally_of_lease(const SimJob *job, const Terms *terms) {
    Tally *tally = tally_new(banks, G_N_ELEMENTS(banks));
    add_samples(tally, terms->seed, is_late(job, &terms->program), terms->first_sample,
                terms->first_sample + terms->sample_count);
    return tally;
}

bool sim_job_is_right(SimJob *job, uint64_t samples) {
    uint64_t turn = job->spec.late_sample ? MIN(job->spec.late_sample, samples) : samples;
    g_autoptr(Tally) whole = tally_new(banks, G_N_ELEMENTS(banks));
    add_samples(whole, (uint64_t)job->id, false, 0, turn);
    add_samples(whole, (uint64_t)job->id, true, turn, samples);
    g_autofree char *expected = tally_digest(whole);
    g_autofree char *found = tally_digest(ledger_total(job->ledger));
    return strcmp(expected, found) == 0 && ledger_samples_counted(job->ledger) == samples;
}

static bool has_enough(void *context, const Tally *prefix) {
    return tally_count(prefix, 0, 0) >= ((const SimJob *)context)->spec.enough_samples;
}

/* From what was last saved. */
TaskSpec open_job(SimJob *job) {
    const SimJobSpec *spec = &job->spec;
    g_clear_pointer(&job->ledger, ledger_free);
    job->ledger = ledger_new(tally_new(banks, G_N_ELEMENTS(banks)), spec->checkpoints,
                             spec->stream_length, spec->samples);
    g_autoptr(GArray) segments = saved_segments_new();
    GHashTableIter saved;
    g_hash_table_iter_init(&saved, job->saved);
    for (void *number = nullptr, *data = nullptr; g_hash_table_iter_next(&saved, &number, &data);) {
        SavedSegment segment = {GPOINTER_TO_UINT(number), g_bytes_ref(data)};
        g_array_append_val(segments, segment);
    }
    if (!ledger_restore(job->ledger, segments, nullptr)) {
        g_error("job %d cannot be restored", (int)job->id);
    }
    return (TaskSpec){
        .job = job->id,
        .priority = spec->priority,
        .seed = (uint64_t)job->id,
        .ledger = job->ledger,
        .needs = spec->needs,
        .program = job->programs[0],
        .late_program = spec->late_sample ? job->programs[1] : nullptr,
        .late_sample = spec->late_sample,
        .suffices = spec->enough_samples ? has_enough : nullptr,
        .context = job,
        .time_limit = spec->time_limit,
    };
}

void save_job(SimJob *job) {
    g_autoptr(GArray) changes = ledger_take_changes(job->ledger);
    for (guint i = 0; i < changes->len; i++) {
        const SavedSegment *segment = &g_array_index(changes, SavedSegment, i);
        g_hash_table_insert(job->saved, GUINT_TO_POINTER(segment->number),
                            g_bytes_ref(segment->data));
    }
}
