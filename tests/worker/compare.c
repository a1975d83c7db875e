#include "tests/worker/compare.h"

#include "model/validate.h"
#include "tests/unit.h"
#include "tests/worker/random_program.h"

Device *must_open(const char *name, unsigned threads) {
    g_autoptr(GError) error = nullptr;
    Device *device = device_open(name, threads, &error);
    if (!device) {
        fail_msg("%s: %s", name, error->message);
    }
    return device;
}

Tally *run_in_pieces(Device *device, const Program *program, Work work, uint32_t split) {
    g_autoptr(GRand) random = g_rand_new_with_seed(split);
    g_autoptr(GError) error = nullptr;
    atomic_bool cancel = false;
    Tally *tally = tally_new(program->banks, program->bank_count);
    Kernel *kernel = device->type->load(device, program, &error);
    while (!error && work.sample_count > 0) {
        uint64_t samples = (uint64_t)g_rand_int_range(random, 1, 90) * program->stream_length;
        Work piece = work;
        piece.sample_count = split ? MIN(samples, work.sample_count) : work.sample_count;
        device->type->run(device, kernel, piece, tally, &cancel, &error);
        work.first_sample += piece.sample_count;
        work.sample_count -= piece.sample_count;
    }
    if (error) {
        fail_msg("%s: %s", device->description, error->message);
    }
    device->type->unload(device, kernel);
    return tally;
}

Work random_work(const Program *program, uint32_t seed, unsigned most_streams) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    uint64_t first_stream = (uint64_t)g_rand_int(random) << g_rand_int_range(random, 0, 8);
    int most_samples = (int)(most_streams * program->stream_length);
    return (Work){
        .seed = UINT64_C(0x9e3779b97f4a7c15) * seed,
        .first_sample = first_stream * program->stream_length,
        .sample_count = (uint64_t)g_rand_int_range(random, most_samples / 4, most_samples) + 1,
        .budget = seed % 2 == 0 ? 0 : (uint64_t)most_samples,
        .tests_device = true,
    };
}

bool assert_same_results(Device *device, const Program *rewritten, const Program *original,
                         Work work, uint32_t split) {
    g_autoptr(Device) interpreter = must_open("interpreter", 1);
    g_autoptr(Tally) expected = run_in_pieces(interpreter, original, work, 0);
    g_autoptr(Tally) actual = run_in_pieces(device, rewritten, work, split);
    g_autofree char *expected_digest = tally_digest(expected);
    g_autofree char *actual_digest = tally_digest(actual);
    if (strcmp(actual_digest, expected_digest) != 0) {
        fail_msg("%s differs from the interpreter in case %u", device->description, split);
    }
    return tally_failed(expected, nullptr);
}

bool assert_matches_interpreter(Device *device, const Program *program, Work work, uint32_t split) {
    return assert_same_results(device, program, program, work, split);
}

static void *cancel_soon(void *cancel) {
    g_usleep(100000);
    *(atomic_bool *)cancel = true;
    return nullptr;
}

void assert_can_be_cancelled(Device *device) {
    Instruction code[] = {
        {.op = OP_STREAM, .type = TYPE_I64},
        {.op = OP_LOOP, .type = TYPE_I32, .immediate = INT32_MAX},
        {.op = OP_LOOP, .type = TYPE_I32, .immediate = INT32_MAX},
        {.op = OP_TALLY, .a = 2, .b = 0},
        {.op = OP_END},
        {.op = OP_END},
    };
    Program endless = {
        .stream_length = 1,
        .code_length = G_N_ELEMENTS(code),
        .code = code,
        .bank_count = 1,
        .banks = &(Bank){CELL_COUNT, 1},
    };
    assert_true(program_validate(&endless, nullptr));
    g_autoptr(Tally) tally = tally_new(endless.banks, endless.bank_count);
    g_autoptr(GError) error = nullptr;
    Kernel *kernel = device->type->load(device, &endless, nullptr);
    atomic_bool cancel = false;
    GThread *canceller = g_thread_new("cancel", cancel_soon, &cancel);
    Work work = {.sample_count = 1000};
    assert_false(device->type->run(device, kernel, work, tally, &cancel, &error));
    assert_int_equal(error->code, ERROR_CANCELLED);
    g_thread_join(canceller);
    device->type->unload(device, kernel);
}

void assert_handles_large_programs(Device *device) {
    static const uint32_t local_factors[] = {1, 1, 1, 10, 100, 1000};
    for (uint32_t i = 0; i < G_N_ELEMENTS(local_factors); i++) {
        g_autoptr(Program) program = random_program(2001 + i, 200);
        enlarge_program(program, 100, local_factors[i]);
        assert_matches_interpreter(device, program, random_work(program, i, 100), 0);
    }
}

bool device_takes(Device *device, const Program *program) {
    Kernel *kernel = device->type->load(device, program, nullptr);
    if (kernel) {
        device->type->unload(device, kernel);
    }
    return kernel != nullptr;
}

void assert_runs_small_programs(Device *device, unsigned size, unsigned count,
                                unsigned most_streams) {
    unsigned sound = 0;
    unsigned failing = 0;
    for (uint32_t seed = 1; sound < count || failing == 0; seed++) {
        assert_true(seed < 100000);
        g_autoptr(Program) program = random_program(seed, size);
        if (device_takes(device, program)) {
            Work work = random_work(program, seed, most_streams);
            bool failed = assert_matches_interpreter(device, program, work, seed);
            failing += failed;
            sound += !failed;
        }
    }
}
