/* What the scheduler promises beyond the right digest. All times here are simulated. */
#include "tests/coordinator/simulation.h"
#include "tests/unit.h"

#ifdef __SANITIZE_ADDRESS__
enum { LARGE_CLUSTER = 300 };
#else
enum { LARGE_CLUSTER = 10000 };
#endif

#define RATE 1e9
#define ENDLESS 1e6

static const SimWorkerSpec usual_worker = {
    .rate = RATE,
    .granule = 128,
    .latency = 0.001,
    .compile_seconds = 0.03,
};

static Simulation *cluster_of(unsigned workers) {
    Simulation *simulation = simulation_new(workers, (Faults){});
    for (unsigned i = 0; i < workers; i++) {
        simulation_add_worker(simulation, usual_worker);
    }
    return simulation;
}

/* It would keep one usual worker busy for so long. */
static SimJobSpec job_of(double seconds) {
    return (SimJobSpec){.samples = (uint64_t)(seconds * RATE), .stream_length = 1024};
}

static void assert_done(SimJob *job) {
    assert_true(job->ended);
    assert_int_equal(job->outcome, ACTION_DONE);
    assert_true(sim_job_is_right(job, job->spec.samples));
}

TEST(a_large_cluster_of_unequal_workers_is_kept_busy) {
    g_autoptr(Simulation) simulation = cluster_of(0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double rate = 0;
    for (int i = 0; i < LARGE_CLUSTER; i++) {
        SimWorkerSpec spec = usual_worker;
        spec.rate = pow(10, g_rand_double_range(random, 8, 11));
        spec.latency = g_rand_double_range(random, 0.0005, 0.03);
        simulation_add_worker(simulation, spec);
        rate += spec.rate;
    }
    SimJobSpec spec = job_of(60 * rate / RATE);
    spec.arrives = 1;
    SimJob *job = simulation_add_job(simulation, spec);
    simulation_run(simulation, 120);
    assert_done(job);
    double efficiency = 60 / (job->ended_at - spec.arrives);
    print_message("%d workers, a one-minute job: %.1f%% efficient, %" G_GUINT64_FORMAT " leases\n",
                  LARGE_CLUSTER, 100 * efficiency,
                  scheduler_totals(simulation_scheduler(simulation))->leases_returned);
    assert_true(efficiency >= 0.95);
}

TEST(jobs_share_workers_by_priority) {
    g_autoptr(Simulation) simulation = cluster_of(4);
    SimJobSpec spec = job_of(ENDLESS);
    const SimJob *humble = simulation_add_job(simulation, spec);
    spec.priority = 3;
    const SimJob *urgent = simulation_add_job(simulation, spec);
    simulation_run(simulation, 60);
    double ratio = (double)ledger_samples_counted(urgent->ledger) /
                   (double)ledger_samples_counted(humble->ledger);
    assert_near(ratio, 3, 0.25);
}

TEST(a_short_job_does_not_wait_for_a_long_one) {
    g_autoptr(Simulation) simulation = cluster_of(4);
    SimJobSpec spec = job_of(ENDLESS);
    spec.priority = HIGHEST_PRIORITY;
    simulation_add_job(simulation, spec);
    spec = job_of(0.001);
    spec.arrives = 10;
    SimJob *job = simulation_add_job(simulation, spec);
    simulation_run(simulation, 12);
    assert_done(job);
}

TEST(a_short_job_does_not_wait_for_a_thousand_long_ones_to_have_their_turns) {
    g_autoptr(Simulation) simulation = cluster_of(1);
    for (int i = 0; i < 1000; i++) {
        simulation_add_job(simulation, job_of(ENDLESS));
    }
    SimJobSpec spec = job_of(0.001);
    spec.arrives = 10;
    SimJob *job = simulation_add_job(simulation, spec);
    simulation_run(simulation, 13);
    assert_done(job);
}

TEST(a_flood_of_short_jobs_does_not_starve_a_long_one) {
    g_autoptr(Simulation) simulation = cluster_of(1);
    const SimJob *job = simulation_add_job(simulation, job_of(1));
    SimJobSpec spec = job_of(0.01);
    for (int i = 0; i < 1000; i++) {
        spec.arrives = 0.035 * i;
        simulation_add_job(simulation, spec);
    }
    simulation_run(simulation, 30);
    /* They come faster than they can be done, so its fair share keeps shrinking. */
    assert_true(ledger_samples_counted(job->ledger) > job->spec.samples / 2);
}

TEST(a_slow_worker_does_not_hold_up_the_end) {
    g_autoptr(Simulation) simulation = cluster_of(1);
    simulation_add_worker(simulation, (SimWorkerSpec){.rate = 1e4, .granule = 128});
    SimJob *job = simulation_add_job(simulation, job_of(2));
    simulation_run(simulation, 2.7);
    assert_done(job);
}

TEST(nobody_waits_for_a_device_that_is_still_compiling) {
    g_autoptr(Simulation) simulation = cluster_of(0);
    SimWorkerSpec cpu = {.rate = RATE, .granule = 128, .compile_seconds = 0.02, .local = true};
    SimWorkerSpec gpu = {.rate = 1e12, .granule = 100000, .compile_seconds = 2, .local = true};
    simulation_add_worker(simulation, cpu);
    simulation_add_worker(simulation, gpu);
    SimJob *job = simulation_add_job(simulation, job_of(0.01));
    simulation_run(simulation, 0.04);
    assert_done(job);
}

TEST(a_time_limit_is_kept_closely) {
    g_autoptr(Simulation) simulation = cluster_of(8);
    SimJobSpec spec = job_of(ENDLESS);
    spec.time_limit = 5;
    SimJob *job = simulation_add_job(simulation, spec);
    assert_true(simulation_run(simulation, 10));
    assert_int_equal(job->stop, STOP_SECONDS);
    assert_near(job->ended_at, 5.15, 0.15);
    assert_true(sim_job_is_right(job, ledger_samples_counted(job->ledger)));
}

TEST(a_deadly_lease_fails_its_job_and_spares_the_cluster) {
    g_autoptr(Simulation) simulation = cluster_of(20);
    SimJobSpec spec = job_of(100);
    SimJob *sound = simulation_add_job(simulation, spec);
    spec.deadly_sample = spec.samples / 3;
    const SimJob *deadly = simulation_add_job(simulation, spec);
    assert_true(simulation_run(simulation, 60));
    assert_int_equal(deadly->outcome, ACTION_FAILED);
    assert_int_equal(deadly->crashes, 3);
    assert_done(sound);
}

TEST(a_worker_that_turns_wrong_is_caught_and_its_work_redone) {
    for (unsigned honest = 1; honest < 20; honest++) {
        g_autoptr(Simulation) simulation = cluster_of(honest);
        SimWorkerSpec spec = usual_worker;
        spec.conduct = WRONG_AFTER_PROBES;
        simulation_add_worker(simulation, spec);
        SimJob *job = simulation_add_job(simulation, job_of(3.0 * honest));
        simulation_run(simulation, 60);
        assert_done(job);
        assert_int_equal(scheduler_totals(simulation_scheduler(simulation))->workers_convicted, 1);
    }
}

static void assert_waits_because(Simulation *simulation, const SimJob *job, const char *reason) {
    g_autofree char *why = scheduler_why_waiting(simulation_scheduler(simulation), job->task);
    assert_contains(why, reason);
}

TEST(a_job_that_nobody_can_run_says_why_it_waits) {
    g_autoptr(Simulation) simulation = cluster_of(0);
    SimJobSpec spec = job_of(1);
    spec.needs = 1;
    SimJob *job = simulation_add_job(simulation, spec);
    SimWorkerSpec worker = usual_worker;
    const char *reasons[] = {"no worker is connected", "lacks a type", "says: too large"};
    for (int i = 0; i < 3; i++) {
        simulation_run(simulation, i + 1);
        assert_waits_because(simulation, job, reasons[i]);
        worker.joins = i + 1.5;
        worker.features = i > 0;
        worker.conduct = i == 1 ? DECLINES : HONEST;
        simulation_add_worker(simulation, worker);
    }
    simulation_run(simulation, 6);
    assert_done(job);
}

TEST(a_worker_of_another_protocol_is_told_so) {
    Scheduler *scheduler = scheduler_new(1);
    Message hello = {.type = MESSAGE_HELLO, .version = WIRE_VERSION + 1};
    scheduler_receive(scheduler, (Sender){.peer = 7}, &hello);
    g_autoptr(Action) note = scheduler_next_action(scheduler);
    g_autoptr(Action) answer = scheduler_next_action(scheduler);
    assert_contains(note->text, "refused");
    assert_int_equal(answer->message.type, MESSAGE_DISMISS);
    assert_contains(answer->message.text, "protocol");
    scheduler_free(scheduler);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_share_workers_by_priority),
        cmocka_unit_test(a_short_job_does_not_wait_for_a_long_one),
        cmocka_unit_test(a_short_job_does_not_wait_for_a_thousand_long_ones_to_have_their_turns),
        cmocka_unit_test(a_flood_of_short_jobs_does_not_starve_a_long_one),
        cmocka_unit_test(a_slow_worker_does_not_hold_up_the_end),
        cmocka_unit_test(nobody_waits_for_a_device_that_is_still_compiling),
        cmocka_unit_test(a_time_limit_is_kept_closely),
        cmocka_unit_test(a_deadly_lease_fails_its_job_and_spares_the_cluster),
        cmocka_unit_test(a_worker_that_turns_wrong_is_caught_and_its_work_redone),
        cmocka_unit_test(a_job_that_nobody_can_run_says_why_it_waits),
        cmocka_unit_test(a_worker_of_another_protocol_is_told_so),
        cmocka_unit_test(a_large_cluster_of_unequal_workers_is_kept_busy),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
