#include "model/pack.h"
#include "model/packed.h"
#include "tests/model/samples.h"
#include "tests/unit.h"
#include "tests/worker/compare.h"
#include "tests/worker/compiled.h"
#include "tests/worker/mailbox/simulated_chip.h"
#include "tests/worker/random_program.h"
#include "worker/mailbox/mailbox_device.h"

#define RISCV_CORES "mailbox:2:qemu:" FIRMWARE_FOLDER "/riscv-core.bin"

/* Most random programs of this size fit a core. */
enum { STATEMENTS = 30 };

static Device *open_chip(Chip *chip, unsigned cores) {
    Device *device = mailbox_device_new(simulated_chip_open(chip, cores), simulated_time, nullptr);
    assert_non_null(device);
    return device;
}

static void assert_runs_the_examples(Device *device, unsigned streams) {
    g_autoptr(GPtrArray) programs = programs_of_jobs("examples");
    unsigned fitting = 0;
    for (unsigned i = 0; i < programs->len; i++) {
        const Program *program = programs->pdata[i];
        if (device_takes(device, program)) {
            assert_matches_interpreter(device, program, random_work(program, i, streams), i);
            fitting++;
        }
    }
    assert_true(fitting >= 6);
}

TEST(processes_give_the_interpreters_bits) {
    g_autoptr(Device) device = must_open("mailbox:3", 0);
    assert_can_be_cancelled(device);
    assert_runs_small_programs(device, STATEMENTS, long_tests() ? 3000 : 100, 40);
    assert_runs_the_examples(device, 8);
}

TEST(riscv_cores_give_the_interpreters_bits) {
    g_autoptr(Device) device = must_open(RISCV_CORES, 0);
    assert_can_be_cancelled(device);
    assert_runs_small_programs(device, STATEMENTS, long_tests() ? 3000 : 50, 8);
    assert_runs_the_examples(device, long_tests() ? 20 : 1);
}

TEST(late_writes_and_mishaps_change_no_bit) {
    unsigned mishaps[MISHAP_KIND_COUNT] = {};
    for (uint32_t seed = 1; seed <= (long_tests() ? 200U : 4U); seed++) {
        Chip chip = {.seed = seed, .mishap_chance = 0.005};
        g_autoptr(Device) device = open_chip(&chip, 2 + seed % 7);
        assert_runs_small_programs(device, STATEMENTS, 25, 40);
        for (int kind = 0; kind < MISHAP_KIND_COUNT; kind++) {
            mishaps[kind] += chip.mishaps[kind];
        }
    }
    for (int kind = 0; kind < MISHAP_KIND_COUNT; kind++) {
        assert_true(mishaps[kind] > 0);
    }
}

static Program *mandelbrot_grid(uint32_t side) {
    g_autoptr(Model) model = must_compile((ModelSpec){
        .source = "cy ~ uniform(-1, 1); cx ~ uniform(-1.5, 0.5); x = 0; y = 0; turns = 0\n"
                  "while turns < 256 and x^2 + y^2 <= 4 {\n"
                  "    next = x^2 - y^2 + cx; y = 2 * x * y + cy; x = next; turns = turns + 1\n"
                  "}\n"
                  "output depth = turns",
        .arithmetic = ARITHMETIC_F64,
        .sampler = SAMPLER_GRID,
        .grid = (uint32_t[]){side, side},
        .grid_count = 2,
    });
    return main_program(model);
}

TEST(uneven_rows_keep_sixteen_cores_busy) {
    uint32_t side = long_tests() ? 800 : 256;
    g_autoptr(Program) program = mandelbrot_grid(side);
    Chip chip = {};
    g_autoptr(Device) device = open_chip(&chip, 16);
    int64_t start = simulated_time();
    tally_free(run_in_pieces(device, program, (Work){.sample_count = (uint64_t)side * side}, 0));
    double busy = (double)chip.busy_time / 16 / (double)(simulated_time() - start);
    print_message("the cores were busy for %.1f%% of the time\n", 100 * busy);
    assert_true(busy > 0.95 && busy <= 1);
}

TEST(a_broken_core_is_given_up_and_the_rest_obey_null_jobs) {
    Chip chip = {.doomed = 1 << 1};
    Device *device = open_chip(&chip, 3);
    assert_runs_small_programs(device, STATEMENTS, 25, 400);
    device_close(device);
    assert_int_equal(chip.mishaps[0] + chip.mishaps[1] + chip.mishaps[2], 3);
    assert_int_equal(chip.cores_stopped, 2);
}

static void note_loss(void *lost) {
    *(bool *)lost = true;
}

TEST(a_run_fails_once_every_core_is_given_up) {
    Chip chip = {.doomed = 3};
    g_autoptr(Device) device = open_chip(&chip, 2);
    bool lost = false;
    device->when_lost = note_loss;
    device->owner = &lost;
    g_autoptr(Program) program = mandelbrot_grid(16);
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    g_autoptr(GError) error = nullptr;
    atomic_bool cancel = false;
    Kernel *kernel = device->type->load(device, program, nullptr);
    assert_false(
        device->type->run(device, kernel, (Work){.sample_count = 256}, tally, &cancel, &error));
    device->type->unload(device, kernel);
    assert_contains(error->message, "every mailbox core has failed");
    assert_true(lost);
}

TEST(a_program_fits_in_exactly_its_size) {
    for (uint32_t seed = 1; seed <= 50; seed++) {
        g_autoptr(Program) program = random_program(seed, STATEMENTS);
        g_autoptr(GBytes) image = program_pack(program, UINT16_MAX, "it", nullptr);
        const PackedHeader *header = g_bytes_get_data(image, nullptr);
        assert_int_equal(packed_image_bytes(header), g_bytes_get_size(image));
        g_autoptr(GBytes) snug = program_pack(program, packed_total_bytes(header), "it", nullptr);
        assert_non_null(snug);
        assert_null(program_pack(program, packed_total_bytes(header) - 1, "it", nullptr));
    }
}

static void ignore(const char *domain [[maybe_unused]], GLogLevelFlags level [[maybe_unused]],
                   const char *message [[maybe_unused]], void *data [[maybe_unused]]) {
}

int main(void) {
    g_log_set_handler(nullptr, G_LOG_LEVEL_MESSAGE, ignore, nullptr);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processes_give_the_interpreters_bits),
        cmocka_unit_test(riscv_cores_give_the_interpreters_bits),
        cmocka_unit_test(late_writes_and_mishaps_change_no_bit),
        cmocka_unit_test(uneven_rows_keep_sixteen_cores_busy),
        cmocka_unit_test(a_broken_core_is_given_up_and_the_rest_obey_null_jobs),
        cmocka_unit_test(a_run_fails_once_every_core_is_given_up),
        cmocka_unit_test(a_program_fits_in_exactly_its_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
