/* How much compiling a job is worth. All the ways to run it give the same bits.

   A small job is done sooner in lockstep, and a short one by half the lanes, which compile in half
   the time. Whether refilling lanes pays depends on what the samples do, so a job that lasts tries
   both and goes on with the faster. Naming an instruction set asks for compiled code whatever the
   work. */
#include "worker/cpu/cpu.h"

#include <stdio.h>
#include <unistd.h>

#include "worker/cpu/batches.h"
#include "worker/cpu/jit.h"
#include "worker/cpu/lockstep/lockstep.h"
#include "worker/cpu/refill.h"

/* Rough times in seconds. Only their ratios matter, and those differ little among machines. */
#define COMPILING_ANY_PROGRAM 0.01
#define COMPILING_AN_INSTRUCTION 60e-6

/* Of the time that compiling would take, what lockstep may use on a job whose end is not known. */
#define SHARE_ON_TRUST 0.5

/* How far a run in lockstep may outlast its allowance before it is given up. */
#define OVERRUN 2

enum {
    SHORT_JOB_STREAMS = 50000, /* for each thread */
    SHORT_JOB_MICROSECONDS = 200000,
    TRIAL_MICROSECONDS = 50000,
    PAYBACK_FACTOR = 10, /* how much longer than compiling a job must still last, to do it again */
};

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
    Seating *seating; /* NULL once lockstep is ruled out */
    double lockstep_seconds;
    double lockstep_guess; /* at those seconds */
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
    Pause pause = {};
    kernel->refilled_program = refilled_program(program, kernel->plain.mapping->varies, &pause);
    if (kernel->refilled_program) {
        kernel->refilled.program = kernel->refilled_program;
        kernel->refilled.mapping = mapping_new(kernel->refilled_program, cpu->isa);
        kernel->refilled.mapping->pause = pause;
    }
    if (!cpu->always_compiles && lockstep_suits(cpu->isa)) {
        kernel->seating = seating_new(program, kernel->plain.mapping);
    }
    return (Kernel *)kernel;
}

static double rate_of(const Version *version) {
    return version->samples / version->microseconds;
}

static double expected_in_lockstep(const Cpu *cpu, const CpuKernel *kernel, uint64_t samples) {
    double guess = lockstep_guess_seconds(cpu->team, kernel->seating, samples);
    return kernel->lockstep_guess > 0 ? guess * kernel->lockstep_seconds / kernel->lockstep_guess
                                      : guess;
}

/* The seconds that lockstep may take over this work; none if compiling would be sooner. */
static double lockstep_allowance(const Cpu *cpu, const CpuKernel *kernel, Work work) {
    const Program *program = kernel->plain.program;
    double compiling = COMPILING_ANY_PROGRAM + COMPILING_AN_INSTRUCTION * program->code_length;
    uint64_t end = MAX(work.budget, work.first_sample + work.sample_count);
    if (work.budget > 0 && expected_in_lockstep(cpu, kernel, end - work.first_sample) < compiling) {
        return OVERRUN * compiling - kernel->lockstep_seconds;
    }
    double trusted = SHARE_ON_TRUST * compiling - kernel->lockstep_seconds;
    bool fits = expected_in_lockstep(cpu, kernel, work.sample_count) < trusted;
    return work.may_stop_early && fits ? OVERRUN * trusted : 0;
}

/* Loops may make the work far longer than it looks. The time then runs out. */
static bool is_done_in_lockstep(const Cpu *cpu, CpuKernel *kernel, Work work, Tally *tally,
                                const atomic_bool *cancel) {
    if (!kernel->seating || work.tests_device) {
        return false;
    }
    double allowed = lockstep_allowance(cpu, kernel, work);
    double left = allowed;
    if (allowed <= 0 ||
        !lockstep_run(cpu->team, kernel->seating, work, &left, tally, cancel, nullptr)) {
        return false;
    }
    kernel->lockstep_seconds += allowed - left;
    kernel->lockstep_guess += lockstep_guess_seconds(cpu->team, kernel->seating, work.sample_count);
    return true;
}

static bool is_short(const Cpu *cpu, const CpuKernel *kernel, Work work) {
    const Version *narrow = &kernel->narrow;
    uint64_t streams = work.budget / narrow->program->stream_length;
    bool is_long = work.budget == 0 || streams / team_size(cpu->team) >= SHORT_JOB_STREAMS;
    if (is_long && !work.may_stop_early) {
        return false;
    }
    double samples_left = (double)work.budget - (double)work.first_sample;
    return narrow->microseconds < SHORT_JOB_MICROSECONDS ||
           samples_left / rate_of(narrow) < PAYBACK_FACTOR * narrow->compiling_microseconds;
}

static Version *choose_version(const Cpu *cpu, CpuKernel *kernel, Work work) {
    Version *plain = &kernel->plain;
    Version *refilled = &kernel->refilled;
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
    int64_t asked = g_get_monotonic_time();
    version->code = version->code ?: jit_begin(version->program, version->mapping, cpu->isa, error);
    BatchFunction *run_batch = version->code ? code_await(version->code, cancel, error) : nullptr;
    int64_t start = g_get_monotonic_time();
    version->compiling_microseconds += (double)(start - asked);
    if (!run_batch) {
        return false;
    }
    Compiled compiled = {version->program, version->mapping, run_batch};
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
    if (is_done_in_lockstep(cpu, kernel, work, tally, cancel)) {
        return true;
    }
    if (*cancel) {
        return error_cancelled(error);
    }
    g_clear_pointer(&kernel->seating, seating_free);
    return run_version(cpu, choose_version(cpu, kernel, work), work, tally, cancel, error);
}

static void version_clear(Version *version) {
    code_free(version->code);
    mapping_free(version->mapping);
}

static void unload(Device *device [[maybe_unused]], Kernel *loaded) {
    CpuKernel *kernel = (CpuKernel *)loaded;
    seating_free(kernel->seating);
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

void cpu_exit_if_compiling(int status) {
    if (jit_is_busy()) {
        fflush(nullptr);
        _exit(status);
    }
}

const DeviceType cpu_device = {
    .kind = "cpu",
    .open = open_cpu,
    .load = load,
    .run = run,
    .unload = unload,
    .close = close_cpu,
};
