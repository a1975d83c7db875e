/* Random clusters, jobs and misfortunes. Whatever happens, each job ends as it must. */
#include "tests/coordinator/simulation.h"
#include "tests/unit.h"

#ifdef __SANITIZE_ADDRESS__
enum { HISTORIES = 500 };
#else
enum { HISTORIES = 10000 };
#endif

enum { MOST_JOBS = 3, MOST_WORKERS = 5, SPECIAL_FEATURE = 1 };

#define LONGEST_HISTORY_SECONDS 3600

static double log_uniform(GRand *random, double least, double most) {
    return exp(g_rand_double_range(random, log(least), log(most)));
}

static bool one_in(GRand *random, int count) {
    return g_rand_int_range(random, 0, count) == 0;
}

static double perhaps(GRand *random, double least, double most) {
    return one_in(random, 2) ? log_uniform(random, least, most) : 0;
}

static Faults draw_faults(GRand *random) {
    return (Faults){
        .until = g_rand_double_range(random, 0, 8),
        .loss = perhaps(random, 1e-3, 0.1),
        .repeat = perhaps(random, 1e-3, 0.3),
        .delay = perhaps(random, 1e-3, 0.3),
        .worker_crash = perhaps(random, 1e-3, 0.02),
        .coordinator_crash = perhaps(random, 1e-3, 0.01),
        .outage = perhaps(random, 1e-3, 0.01),
    };
}

/* The first is honest and can run anything. Gives its rate. */
static double add_workers(Simulation *simulation, GRand *random) {
    static const Conduct conducts[] = {HONEST, HONEST, HONEST, HONEST, ALWAYS_WRONG, DECLINES};
    double first_rate = 0;
    for (int i = g_rand_int_range(random, 0, MOST_WORKERS); i >= 0; i--) {
        SimWorkerSpec spec = {.rate = log_uniform(random, 1e3, 1e12)};
        spec.granule = (uint32_t)log_uniform(random, 1, fmax(spec.rate / 1e7, 1.5));
        spec.latency = log_uniform(random, 1e-4, 0.05);
        spec.compile_seconds = log_uniform(random, 1e-3, 0.5);
        spec.joins = perhaps(random, 0.01, 3);
        spec.conduct = first_rate ? conducts[g_rand_int_range(random, 0, 6)] : HONEST;
        spec.features = !first_rate || one_in(random, 2) ? SPECIAL_FEATURE : 0;
        spec.local = spec.conduct == HONEST && one_in(random, 6);
        first_rate = first_rate ?: spec.rate;
        simulation_add_worker(simulation, spec);
    }
    return first_rate;
}

static uint64_t draw_sample(GRand *random, uint64_t samples) {
    return 1 + (uint64_t)(g_rand_double(random) * 1.2 * (double)samples);
}

static SimJobSpec draw_job(GRand *random, double rate) {
    SimJobSpec spec = {.samples = 1 + (uint64_t)(rate * log_uniform(random, 1e-4, 4))};
    spec.stream_length = 1U << g_rand_int_range(random, 0, 13);
    spec.checkpoints = one_in(random, 8) ? USUAL_CHECKPOINTS : (Checkpoints){.unit = 32};
    spec.priority = (uint32_t)g_rand_int_range(random, 1, 4);
    spec.arrives = perhaps(random, 0.01, 3);
    spec.needs = one_in(random, 3) ? SPECIAL_FEATURE : 0;
    spec.late_sample = one_in(random, 4) ? (uint64_t)spec.stream_length << 10 : 0;
    spec.enough_samples = one_in(random, 4) ? draw_sample(random, spec.samples) : 0;
    spec.invalid_every = one_in(random, 6) ? draw_sample(random, spec.samples) / 3 : 0;
    spec.time_limit = one_in(random, 6) ? log_uniform(random, 0.01, 2) : 0;
    return spec;
}

/* The samples that it would take with no time limit. */
static uint64_t samples_due(const SimJobSpec *spec, Stop *stop) {
    *stop = STOP_SAMPLES;
    if (!spec->enough_samples) {
        return spec->samples;
    }
    uint64_t stream = (spec->enough_samples - 1) / spec->stream_length;
    uint64_t checkpoint = checkpoint_after(spec->checkpoints, stream) * spec->stream_length;
    *stop = checkpoint <= spec->samples ? STOP_TOLERANCE : STOP_SAMPLES;
    return MIN(checkpoint, spec->samples);
}

static bool ended_as_it_must(SimJob *job) {
    const SimJobSpec *spec = &job->spec;
    Stop stop = STOP_SAMPLES;
    uint64_t due = samples_due(spec, &stop);
    uint64_t first_invalid = spec->invalid_every ?: UINT64_MAX;
    if (job->outcome == ACTION_INVALID) {
        return job->invalid_sample == first_invalid && first_invalid < due;
    }
    uint64_t counted = ledger_samples_counted(job->ledger);
    bool stopped_rightly = job->stop == STOP_SECONDS
                               ? spec->time_limit > 0 && counted > 0 && counted < due
                               : job->stop == stop && counted == due;
    return stopped_rightly && counted <= first_invalid && sim_job_is_right(job, counted);
}

typedef struct {
    unsigned jobs;
    unsigned retries;
    unsigned by_outcome[ACTION_FAILED + 1];
    unsigned by_stop[STOP_SECONDS + 1];
    uint64_t convictions;
    uint64_t leases_lost;
} Census;

static void live_through(uint32_t seed, Census *census) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Simulation) simulation = simulation_new(~seed, draw_faults(random));
    double rate = add_workers(simulation, random);
    SimJob *jobs[MOST_JOBS];
    int job_count = g_rand_int_range(random, 1, MOST_JOBS + 1);
    for (int i = 0; i < job_count; i++) {
        jobs[i] = simulation_add_job(simulation, draw_job(random, rate));
    }
    if (!simulation_run(simulation, LONGEST_HISTORY_SECONDS)) {
        fail_msg("history %u does not end", seed);
    }
    for (int i = 0; i < job_count; i++) {
        if (!ended_as_it_must(jobs[i])) {
            fail_msg("in history %u, job %d ends wrongly", seed, i + 1);
        }
        census->jobs++;
        census->retries += jobs[i]->retries;
        census->by_outcome[jobs[i]->outcome]++;
        census->by_stop[jobs[i]->stop] += jobs[i]->outcome == ACTION_DONE;
    }
    const SchedulerTotals *totals = scheduler_totals(simulation_scheduler(simulation));
    census->convictions += totals->workers_convicted;
    census->leases_lost += totals->leases_lost;
}

TEST(every_job_of_every_history_ends_with_the_right_digest) {
    Census census = {};
    uint32_t histories = long_tests() ? 20 * HISTORIES : HISTORIES;
    for (uint32_t seed = 0; seed < histories; seed++) {
        live_through(seed, &census);
    }
    print_message(
        "%u histories, %u jobs: %u to their budget, %u to a tolerance, %u to a time "
        "limit, %u to an invalid sample; %u retried after three crashes, %" G_GUINT64_FORMAT
        " leases lost, %" G_GUINT64_FORMAT " workers convicted\n",
        histories, census.jobs, census.by_stop[STOP_SAMPLES], census.by_stop[STOP_TOLERANCE],
        census.by_stop[STOP_SECONDS], census.by_outcome[ACTION_INVALID], census.retries,
        census.leases_lost, census.convictions);
    assert_true(census.by_stop[STOP_TOLERANCE] > 0 && census.by_stop[STOP_SECONDS] > 0);
    assert_true(census.by_outcome[ACTION_INVALID] > 0 && census.convictions > 0);
    assert_true(census.leases_lost > histories / 2);
    /* Three crashes in turn on the same streams cannot be told from a deadly lease. */
    assert_true(census.retries <= census.jobs / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_job_of_every_history_ends_with_the_right_digest),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
