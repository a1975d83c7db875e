#include "worker/interpreter.h"

#include "model/interpreter.h"
#include "worker/team.h"

typedef struct {
    Device device;
    Team *team;
} InterpreterDevice;

static void add_to_tally(void *context, uint32_t bank, uint32_t cell, uint64_t value) {
    const Shift *shift = context;
    tally_add(shift->tally, bank, cell, &value, 1);
}

static bool should_stop(void *context) {
    const Shift *shift = context;
    return *shift->task->cancel;
}

static bool compute(Shift *shift) {
    const Task *task = shift->task;
    Interpreter interpreter = {
        .program = task->program,
        .memory = g_new(uint64_t, interpreter_words(task->program)),
        .seed = task->work.seed,
        .tally = add_to_tally,
        .should_stop = should_stop,
        .context = shift,
        .caller = task->work.caller,
    };
    StreamEnd end = STREAM_DONE;
    for (Batch batch; end == STREAM_DONE && shift_next(shift, &batch);) {
        end = interpret_stream(&interpreter, batch.first_stream, batch.length);
        if (end == STREAM_FAILED) {
            shift_fail(shift, batch.first_stream, interpreter.failed_sample);
        }
    }
    g_free(interpreter.memory);
    return end != STREAM_STOPPED;
}

static Device *open_interpreter(const DeviceOptions *options, GError **error) {
    if (options->argument) {
        error_set(error, ERROR_BAD_INPUT, "the interpreter takes nothing after a colon");
        return nullptr;
    }
    Team *team = team_new(options->threads, error);
    if (!team) {
        return nullptr;
    }
    unsigned threads = team_size(team);
    InterpreterDevice *self = g_new(InterpreterDevice, 1);
    self->team = team;
    self->device = (Device){
        .type = &interpreter_device,
        .description = g_strdup_printf("interpreter, %u thread%s", threads, threads > 1 ? "s" : ""),
        .granule = threads,
    };
    return &self->device;
}

/* The program is its own kernel. */
static Kernel *load(Device *device [[maybe_unused]], const Program *program,
                    GError **error [[maybe_unused]]) {
    return (Kernel *)program;
}

static bool run(Device *device, Kernel *kernel, Work work, Tally *tally, const atomic_bool *cancel,
                GError **error) {
    const InterpreterDevice *self = (InterpreterDevice *)device;
    Task task = {
        .program = (const Program *)kernel,
        .work = work,
        .cancel = cancel,
        .batch_streams = 1,
        .compute = compute,
    };
    return team_run(self->team, &task, tally, error);
}

static void unload(Device *device [[maybe_unused]], Kernel *kernel [[maybe_unused]]) {
}

static void close_interpreter(Device *device) {
    InterpreterDevice *self = (InterpreterDevice *)device;
    team_free(self->team);
    g_free(device->description);
    g_free(self);
}

const DeviceType interpreter_device = {
    .kind = "interpreter",
    .open = open_interpreter,
    .load = load,
    .run = run,
    .unload = unload,
    .close = close_interpreter,
};
