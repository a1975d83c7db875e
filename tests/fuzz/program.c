/* Any bytes as a program. What the validator passes goes to every back end, none of which may
   crash, and the JIT must give the interpreter's bits. */
#include <string.h>

#include "fpga_bridge/circuit/circuit.h"
#include "gpu/kernel_source.h"
#include "model/ops.h"
#include "model/pack.h"
#include "model/validate.h"
#include "proto/self_test.h"
#include "tests/fuzz/briefly.h"
#include "tests/fuzz/fuzz.h"
#include "tests/worker/random_program.h"
#include "worker/browser/shader.h"
#include "worker/browser/wasm.h"

enum { STREAMS = 3, TRIES_FOR_A_VALID_CHANGE = 30, MOST_CHEAP_WORDS = 1 << 14 };

GPtrArray *fuzz_seeds(void) {
    GPtrArray *seeds = fuzz_seeds_new();
    for (uint32_t seed = 0; seed < 24; seed++) {
        g_autoptr(Program) program = random_program(seed, 2 + seed / 2);
        g_ptr_array_add(seeds, program_encode(program));
    }
    g_autoptr(Job) job = small_self_test_job();
    g_autoptr(Plan) plan = self_test_plan(job, nullptr);
    g_ptr_array_add(seeds, g_bytes_ref(plan_program(plan, STAGE_MAIN)));
    return seeds;
}

static uint32_t below(GRand *dice, uint32_t bound) {
    return (uint32_t)g_rand_int_range(dice, 0, (gint32)MAX(bound, 1));
}

/* Near a power of two, where the edge cases are. */
static uint64_t awkward_number(GRand *dice, unsigned bits) {
    return (UINT64_C(1) << below(dice, bits)) + below(dice, 3) - 1;
}

static void change_program(Program *program, GRand *dice) {
    uint32_t at = below(dice, program->code_length);
    Instruction *step = &program->code[at];
    switch (below(dice, 8)) {
    case 0:
    case 1:
        step->op = (uint8_t)below(dice, OP_PROGRAM_COUNT);
        break;
    case 2:
        step->type = (uint8_t)below(dice, TYPE_COUNT);
        break;
    case 3:
        step->immediate ^= awkward_number(dice, 64);
        break;
    case 4:
        *step = program->code[below(dice, program->code_length)];
        break;
    case 5:
        if (program->local_count > 0) {
            program->locals[below(dice, program->local_count)].length = awkward_number(dice, 23);
        }
        break;
    default:
        *(uint32_t *[]){&step->a, &step->b, &step->c}[below(dice, 3)] = below(dice, at);
    }
}

/* NULL if the change left it invalid. */
static GBytes *changed_program(const uint8_t *data, size_t size, GRand *dice) {
    g_autoptr(Program) program = program_decode(data, size, nullptr);
    if (!program) {
        return nullptr;
    }
    change_program(program, dice);
    g_autoptr(GBytes) bytes = program_encode(program);
    g_autoptr(Program) valid =
        program_decode(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes), nullptr);
    return valid ? g_steal_pointer(&bytes) : nullptr;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    for (int tries = seed % 4 == 0 ? TRIES_FOR_A_VALID_CHANGE : 0; tries > 0; tries--) {
        g_autoptr(GBytes) bytes = changed_program(data, size, dice);
        if (bytes && g_bytes_get_size(bytes) <= room) {
            memcpy(data, g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes));
            return g_bytes_get_size(bytes);
        }
    }
    return LLVMFuzzerMutate(data, size, room);
}

static void *cancel_when_due(void *cancel) {
    g_usleep(G_USEC_PER_SEC / 20);
    *(atomic_bool *)cancel = true;
    return nullptr;
}

/* With no digest to match, the program is a long one, and must heed a cancel. */
static void run_on_cpu(const Program *program, Work work, const char *expected) {
    static Device *cpu;
    cpu = cpu ?: device_open("cpu", 1, nullptr);
    atomic_bool cancel = false;
    GThread *timer = expected ? nullptr : g_thread_new("cancel", cancel_when_due, &cancel);
    Kernel *kernel = cpu->type->load(cpu, program, nullptr);
    g_autoptr(Tally) tally = tally_new(program->banks, program->bank_count);
    g_autoptr(GError) error = nullptr;
    cpu->type->run(cpu, kernel, work, tally, &cancel, &error);
    cpu->type->unload(cpu, kernel);
    g_clear_pointer(&timer, g_thread_join);
    if (expected) {
        g_assert_no_error(error);
        g_autofree char *digest = tally_digest(tally);
        g_assert_cmpstr(digest, ==, expected);
    }
}

static void make_circuit(const Program *program) {
    g_autoptr(Circuit) circuit = circuit_trace(program, nullptr);
    if (circuit) {
        circuit_bound(circuit);
        circuit_free(circuit_map(circuit, 2));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Program) program = program_decode(data, size, nullptr);
    if (!program) {
        return 0;
    }
    g_free(kernel_source(program));
    json_decref(shader_package(program));
    g_bytes_unref(program_pack(program, 1 << 15, "a core", nullptr));
    make_circuit(program);

    /* LLVM takes a hundred times as long as all the rest, so it sees a share. */
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    guint share = g_bytes_hash(bytes) % 8;
    uint64_t streams = program->local_words > MOST_CHEAP_WORDS ? 1 : STREAMS;
    Work work = {.seed = 1, .sample_count = streams * program->stream_length, .tests_device = true};
    g_autoptr(Tally) tally = interpret_briefly(program, work);
    g_autofree char *digest = tally ? tally_digest(tally) : nullptr;
    if (share < 3) {
        run_on_cpu(program, work, digest);
    } else if (share == 3) {
        json_decref(wasm_package(program, false, nullptr));
    } else if (digest) {
        work.budget = work.sample_count; /* so small a job is run in lockstep */
        work.tests_device = false;
        run_on_cpu(program, work, digest);
    }
    return 0;
}
