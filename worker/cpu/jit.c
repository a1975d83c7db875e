#include "worker/cpu/jit.h"

#include <llvm-c/LLJIT.h>
#include <llvm-c/Support.h>
#include <pthread.h>

#include "worker/cpu/emit.h"
#include "worker/cpu/schedule.h"
#include "worker/cpu/tidy.h"

static void initialise_llvm(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeWebAssemblyTargetInfo();
    LLVMInitializeWebAssemblyTarget();
    LLVMInitializeWebAssemblyTargetMC();
    LLVMInitializeWebAssemblyAsmPrinter();
    /* LLVM's own scheduling and sinking would undo ours. */
    const char *arguments[] = {"ulam", "-enable-misched=false", "-disable-machine-sink"};
    LLVMParseCommandLineOptions(G_N_ELEMENTS(arguments), arguments, "");
}

static bool succeeded(LLVMErrorRef outcome, GError **error) {
    if (!outcome) {
        return true;
    }
    char *message = LLVMGetErrorMessage(outcome);
    error_set(error, ERROR_FAILED, "LLVM cannot compile the program: %s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

/* For the calls that report a failure as text. */
static void fail_with(char *message, GError **error) {
    succeeded(LLVMCreateStringError(message), error);
    LLVMDisposeMessage(message);
}

static LLVMTargetMachineRef new_machine(const Isa *isa, LLVMCodeGenOptLevel level, GError **error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise_llvm);
    LLVMTargetRef target = nullptr;
    char *message = nullptr;
    if (LLVMGetTargetFromTriple(isa->triple, &target, &message)) {
        fail_with(message, error);
        return nullptr;
    }
    return LLVMCreateTargetMachine(target, isa->triple, isa->cpu, isa_extras(isa), level,
                                   isa->is_wasm ? LLVMRelocStatic : LLVMRelocPIC,
                                   LLVMCodeModelSmall);
}

static void set_target(LLVMModuleRef module, const Isa *isa, LLVMTargetMachineRef machine) {
    LLVMSetTarget(module, isa->triple);
    LLVMTargetDataRef data_layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetModuleDataLayout(module, data_layout);
    LLVMDisposeTargetData(data_layout);
}

static LLVMMemoryBufferRef generate(LLVMModuleRef module, LLVMTargetMachineRef machine,
                                    GError **error) {
    LLVMMemoryBufferRef object = nullptr;
    char *message = nullptr;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object)) {
        fail_with(message, error);
    }
    return object;
}

LLVMMemoryBufferRef jit_object(const Program *program, const Mapping *mapping, const Isa *isa,
                               GError **error) {
    LLVMCodeGenOptLevel level = mapping->is_huge ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault;
    LLVMTargetMachineRef machine = new_machine(isa, level, error);
    if (!machine) {
        return nullptr;
    }
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = emit_module(context, program, mapping, isa);
    set_target(module, isa, machine);
    LLVMValueRef function = LLVMGetNamedFunction(module, BATCH_FUNCTION_NAME);
    tidy_function(function);
    if (!mapping->is_huge) {
        schedule_function(function, isa->vector_bytes);
    }
    LLVMMemoryBufferRef object = generate(module, machine, error);
    LLVMContextDispose(context);
    LLVMDisposeTargetMachine(machine);
    return object;
}

/* Takes the object. */
static bool link_object(Code *code, LLVMMemoryBufferRef object, GError **error) {
    if (!succeeded(LLVMOrcCreateLLJIT(&code->owner, nullptr), error)) {
        LLVMDisposeMemoryBuffer(object);
        return false;
    }
    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(code->owner);
    LLVMOrcExecutorAddress address = 0;
    bool linked = succeeded(LLVMOrcLLJITAddObjectFile(code->owner, library, object), error) &&
                  succeeded(LLVMOrcLLJITLookup(code->owner, &address, BATCH_FUNCTION_NAME), error);
    code->run_batch = (BatchFunction *)address;
    return linked;
}

Code *jit_compile(const Program *program, const Mapping *mapping, const Isa *isa, GError **error) {
    LLVMMemoryBufferRef object = jit_object(program, mapping, isa, error);
    Code *code = g_new0(Code, 1);
    if (!object || !link_object(code, object, error)) {
        g_clear_pointer(&code, code_free);
    }
    return code;
}

void code_free(Code *code) {
    if (code && code->owner) {
        LLVMConsumeError(LLVMOrcDisposeLLJIT(code->owner));
    }
    g_free(code);
}
