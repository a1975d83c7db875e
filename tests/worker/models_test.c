/* Compiled code against the interpreter, on random models. */
#include "tests/unit.h"
#include "tests/worker/compare.h"
#include "tests/worker/compiled.h"
#include "worker/cpu/mapping.h"
#include "worker/cpu/refill.h"

enum { MOST_STREAMS = 80 };

/* LLVM is several times slower on the sanitizer's heap, and its code is not checked anyway. */
#ifdef __SANITIZE_ADDRESS__
enum { USUAL_MODELS = 30 };
#else
enum { USUAL_MODELS = 200 };
#endif

static GPtrArray *open_every_width(void) {
    GPtrArray *devices = g_ptr_array_new_with_free_func((GDestroyNotify)device_close);
    for (const Isa *isa = isas; isa->name; isa++) {
        if (isa->is_present()) {
            g_autofree char *name = g_strconcat("cpu:", isa->name, nullptr);
            g_ptr_array_add(devices, must_open(name, 1 + devices->len));
        }
    }
    return devices;
}

/* Whole streams would make the interpreter the slow part. The program takes any length. */
static Program *with_short_streams(Program *program) {
    program->stream_length = MIN(program->stream_length, 8);
    return program;
}

/* Each model takes one width in turn, or all of them in a long test. */
TEST(random_models_have_one_digest) {
    g_autoptr(GPtrArray) devices = open_every_width();
    uint32_t models = long_tests() ? 1500 : USUAL_MODELS;
    unsigned sound_models = 0;
    for (uint32_t seed = 0; seed < models; seed++) {
        g_autoptr(Program) program = with_short_streams(random_model_program(seed));
        Work work = random_work(program, seed, MOST_STREAMS);
        bool failed = false;
        for (unsigned i = 0; i < (long_tests() ? devices->len : 1); i++) {
            Device *device = devices->pdata[(seed + i) % devices->len];
            failed = assert_matches_interpreter(device, program, work, seed);
        }
        sound_models += !failed;
    }
    assert_in_range(sound_models, models * 3 / 4, models - 1);
}

TEST(refilled_models_have_the_same_digest) {
    g_autoptr(GPtrArray) devices = open_every_width();
    unsigned refills = 0;
    for (uint32_t seed = 0; refills < (long_tests() ? 300 : 15); seed++) {
        assert_true(seed < 100 * (refills + 1));
        g_autoptr(Program) program = with_short_streams(random_model_program(seed));
        g_autoptr(Mapping) mapping = mapping_new(program, isa_choose(nullptr, nullptr));
        g_autoptr(Program) refilled = refilled_program(program, mapping->varies, &(Pause){});
        if (refilled) {
            assert_same_results(devices->pdata[refills++ % devices->len], refilled, program,
                                random_work(program, seed, MOST_STREAMS), seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_models_have_one_digest),
        cmocka_unit_test(refilled_models_have_the_same_digest),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
