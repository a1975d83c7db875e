/* A build without LLVM has no JIT, so asking for the CPU gives the interpreter. */
#include "worker/cpu/cpu.h"
#include "worker/interpreter.h"

static Device *open_cpu(const DeviceOptions *options, GError **error) {
    if (options->argument) {
        error_set(error, ERROR_BAD_INPUT, "`cpu:%s` needs the JIT, and this build has no LLVM",
                  options->argument);
        return nullptr;
    }
    return interpreter_device.open(options, error);
}

void cpu_exit_if_compiling(int) {
}

const DeviceType cpu_device = {.kind = "cpu", .open = open_cpu};
