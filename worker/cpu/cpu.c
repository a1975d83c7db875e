/* How much compiling a job is worth. All the ways to run it give the same bits.

   A tiny job is done sooner by the interpreter, and a short one by half the lanes, which compile in
   half the time, or if the program is long by LLVM's quick back end. Whether refilling lanes pays
   depends on what the samples do, so a job that lasts tries both and goes on with the faster.
   Naming an instruction set asks for compiled code whatever the work. */
#include "worker/cpu/cpu.h"

#include "worker/cpu/batches.h"
#include "worker/cpu/jit.h"
#include "worker/cpu/refill.h"
#include "worker/interpreter.h"

/* What the interpreter may run for each instruction of the program, in about a tenth of the time
   that compiling it takes. */
enum { FUEL_AN_INSTRUCTION = 1000 };

enum {
    SHORT_JOB_STREAMS = 50000, /* for each thread */
    SHORT_JOB_MICROSECONDS = 200000,
    TRIAL_MICROSECONDS = 50000,
    PAYBACK_FACTOR = 10, /* how much longer than compiling a job must still last, to do it again */
};

/* What the optimising back end takes, and how many streams of quick code lose as much. */
enum { LONG_PROGRAM = 1500, MICROSECONDS_AN_INSTRUCTION = 50, STREAMS_AN_INSTRUCTION = 5 };

typedef struct {
    Device device;
    Team *team;
    const Isa *isa;
    bool always_compiles;
} Cpu;

typedef struct {
    const Program *program;
    Mapping *mapping;
    Code *code; /* NULL until it is needed */
    double samples;
    double microseconds;
    double compiling_microseconds;
} Version;

typedef struct {
    atomic_int_fast64_t fuel;
    Version quick;
    Version narrow;
    Version plain;
    Version refilled;
    Program *refilled_program; /* NULL if there is no loop to refill */
} CpuKernel;

static Device *open_cpu(const DeviceOptions *options, GError **error) {
    const Isa *isa = isa_choose(options->argument, error);
    Team *team = isa ? team_new(options->threads, error) : nullptr;
    if (!team) {
        return nullptr;
    }
    unsigned threads = team_size(team);
    Cpu *cpu = g_new(Cpu, 1);
    *cpu = (Cpu){.team = team, .isa = isa, .always_compiles = options->argument != nullptr};
    cpu->device = (Device){
        .type = &cpu_device,
        .description =
            g_strdup_printf("%s, %u thread%s", isa->label, threads, threads > 1 ? "s" : ""),
        .granule = threads * MOST_LANES,
    };
    return &cpu->device;
}

static Kernel *load(Device *device, const Program *program, GError **error [[maybe_unused]]) {
    const Cpu *cpu = (Cpu *)device;
    CpuKernel *kernel = g_new0(CpuKernel, 1);
    kernel->plain = (Version){.program = program, .mapping = mapping_new(program, cpu->isa)};
    kernel->narrow = (Version){.program = program, .mapping = mapping_new(program, cpu->isa)};
    mapping_halve(kernel->narrow.mapping, program);
    kernel->quick = (Version){.program = program, .mapping = mapping_new(program, cpu->isa)};
    kernel->quick.mapping->is_huge = true;
    Pause pause = {};
    kernel->refilled_program = refilled_program(program, kernel->plain.mapping->varies, &pause);
    if (kernel->refilled_program) {
        kernel->refilled.program = kernel->refilled_program;
        kernel->refilled.mapping = mapping_new(kernel->refilled_program, cpu->isa);
        kernel->refilled.mapping->pause = pause;
    }
    /* When the fuel runs out the work is done again, and an extern's is too dear for that. */
    if (!cpu->always_compiles && program->extern_count == 0) {
        kernel->fuel = (int64_t)FUEL_AN_INSTRUCTION * program->code_length;
    }
    return (Kernel *)kernel;
}

/* Loops may make the work far longer than it looks. The fuel then runs out. */
static bool is_done_by_interpreter(const Cpu *cpu, CpuKernel *kernel, Work work, Tally *tally,
                                   const atomic_bool *cancel) {
    const Program *program = kernel->plain.program;
    /* The code also seeds the stream, and may take two samples a turn. */
    double guess = (double)MAX(work.budget, work.sample_count) * program->code_length / 4;
    if (kernel->quick.code || kernel->narrow.code || kernel->plain.code || work.tests_device ||
        guess >= (double)kernel->fuel) {
        return false;
    }
    kernel->fuel -= POLL_INTERVAL; /* what a run may use unseen */
    return interpret_work(cpu->team, program, work, tally, cancel, &kernel->fuel, nullptr);
}

static bool has_fewer_streams(const Cpu *cpu, const CpuKernel *kernel, Work work, uint64_t each) {
    uint64_t streams = work.budget / kernel->plain.program->stream_length;
    return work.budget > 0 && streams / team_size(cpu->team) < each;
}

static bool is_done_before_optimised(const Cpu *cpu, const CpuKernel *kernel, Work work) {
    uint64_t length = kernel->plain.program->code_length;
    return length > LONG_PROGRAM && !kernel->plain.mapping->is_huge &&
           has_fewer_streams(cpu, kernel, work, STREAMS_AN_INSTRUCTION * length) &&
           kernel->quick.microseconds < (double)(MICROSECONDS_AN_INSTRUCTION * length);
}

static double rate_of(const Version *version) {
    return version->samples / version->microseconds;
}

static bool is_short(const Cpu *cpu, const CpuKernel *kernel, Work work) {
    const Version *narrow = &kernel->narrow;
    if (!has_fewer_streams(cpu, kernel, work, SHORT_JOB_STREAMS)) {
        return false;
    }
    double samples_left = (double)work.budget - (double)work.first_sample;
    return narrow->microseconds < SHORT_JOB_MICROSECONDS ||
           samples_left / rate_of(narrow) < PAYBACK_FACTOR * narrow->compiling_microseconds;
}

static Version *choose_version(const Cpu *cpu, CpuKernel *kernel, Work work) {
    Version *plain = &kernel->plain;
    Version *refilled = &kernel->refilled;
    if (!plain->code && !kernel->narrow.code && is_done_before_optimised(cpu, kernel, work)) {
        return &kernel->quick;
    }
    bool can_narrow = kernel->narrow.mapping->parts < plain->mapping->parts;
    if (can_narrow && !plain->code && is_short(cpu, kernel, work)) {
        return &kernel->narrow;
    }
    if (!refilled->program || plain->microseconds < SHORT_JOB_MICROSECONDS) {
        return plain;
    }
    bool is_on_trial = refilled->microseconds < TRIAL_MICROSECONDS;
    return is_on_trial || rate_of(refilled) > rate_of(plain) ? refilled : plain;
}

static bool run_version(const Cpu *cpu, Version *version, Work work, Tally *tally,
                        const atomic_bool *cancel, GError **error) {
    if (!version->code) {
        int64_t start = g_get_monotonic_time();
        version->code = jit_compile(version->program, version->mapping, cpu->isa, error);
        version->compiling_microseconds = (double)(g_get_monotonic_time() - start);
    }
    if (!version->code) {
        return false;
    }
    int64_t start = g_get_monotonic_time();
    Compiled compiled = {version->program, version->mapping, version->code->run_batch};
    if (!run_batches(cpu->team, compiled, work, tally, cancel, error)) {
        return false;
    }
    version->samples += (double)work.sample_count;
    version->microseconds += (double)(g_get_monotonic_time() - start);
    return true;
}

static bool run(Device *device, Kernel *loaded, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error) {
    const Cpu *cpu = (Cpu *)device;
    CpuKernel *kernel = (CpuKernel *)loaded;
    if (is_done_by_interpreter(cpu, kernel, work, tally, cancel)) {
        return true;
    }
    if (*cancel) {
        return error_set(error, ERROR_CANCELLED, "the run was cancelled");
    }
    return run_version(cpu, choose_version(cpu, kernel, work), work, tally, cancel, error);
}

static void version_clear(Version *version) {
    code_free(version->code);
    mapping_free(version->mapping);
}

static void unload(Device *device [[maybe_unused]], Kernel *loaded) {
    CpuKernel *kernel = (CpuKernel *)loaded;
    version_clear(&kernel->quick);
    version_clear(&kernel->narrow);
    version_clear(&kernel->plain);
    version_clear(&kernel->refilled);
    program_free(kernel->refilled_program);
    g_free(kernel);
}

static void close_cpu(Device *device) {
    Cpu *cpu = (Cpu *)device;
    team_free(cpu->team);
    g_free(device->description);
    g_free(cpu);
}

const DeviceType cpu_device = {
    .kind = "cpu",
    .open = open_cpu,
    .load = load,
    .run = run,
    .unload = unload,
    .close = close_cpu,
};
