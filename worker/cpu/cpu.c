/* A program is compiled when it first has enough to do. Until then the interpreter
   is done sooner. Naming an instruction set asks for compiled code whatever the work. */
#include "worker/cpu/cpu.h"

#include "worker/cpu/batches.h"
#include "worker/cpu/jit.h"
#include "worker/interpreter.h"

/* What the interpreter may run for each instruction of the program, in about a tenth of the time
   that compiling it takes. */
enum { FUEL_AN_INSTRUCTION = 1000 };

typedef struct {
    Device device;
    Team *team;
    const Isa *isa;
    bool always_compiles;
} Cpu;

typedef struct {
    const Program *program;
    atomic_int_fast64_t fuel;
    Mapping *mapping;
    Code *code; /* NULL until it is needed */
} CpuKernel;

static Device *open_cpu(const DeviceOptions *options, GError **error) {
    const Isa *isa = isa_choose(options->argument, error);
    Team *team = isa ? team_new(options->threads, error) : NULL;
    if (!team) {
        return NULL;
    }
    unsigned threads = team_size(team);
    Cpu *cpu = g_new(Cpu, 1);
    *cpu = (Cpu){.team = team, .isa = isa, .always_compiles = options->argument != NULL};
    cpu->device = (Device){
        .type = &cpu_device,
        .description =
            g_strdup_printf("%s, %u thread%s", isa->label, threads, threads > 1 ? "s" : ""),
        .granule = threads * MOST_LANES,
    };
    return &cpu->device;
}

static Kernel *load(Device *device, const Program *program, GError **error G_GNUC_UNUSED) {
    const Cpu *cpu = (Cpu *)device;
    CpuKernel *kernel = g_new0(CpuKernel, 1);
    kernel->program = program;
    kernel->mapping = mapping_new(program, cpu->isa);
    if (!cpu->always_compiles) {
        kernel->fuel = (int64_t)FUEL_AN_INSTRUCTION * program->code_length;
    }
    return (Kernel *)kernel;
}

/* Loops may make the work far longer than it looks. The fuel then runs out. */
static bool is_done_by_interpreter(const Cpu *cpu, CpuKernel *kernel, Work work, Tally *tally,
                                   const atomic_bool *cancel) {
    /* The code also seeds the stream, and may take two samples a turn. */
    double guess = (double)work.sample_count * kernel->program->code_length / 4;
    if (kernel->code || work.tests_device || guess >= (double)kernel->fuel) {
        return false;
    }
    kernel->fuel -= POLL_INTERVAL; /* what a run may use unseen */
    return interpret_work(cpu->team, kernel->program, work, tally, cancel, &kernel->fuel, NULL);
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
    if (!kernel->code) {
        kernel->code = jit_compile(kernel->program, kernel->mapping, cpu->isa, error);
    }
    if (!kernel->code) {
        return false;
    }
    Compiled compiled = {kernel->program, kernel->mapping, kernel->code->run_batch};
    return run_batches(cpu->team, compiled, work, tally, cancel, error);
}

static void unload(Device *device G_GNUC_UNUSED, Kernel *loaded) {
    CpuKernel *kernel = (CpuKernel *)loaded;
    code_free(kernel->code);
    mapping_free(kernel->mapping);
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
