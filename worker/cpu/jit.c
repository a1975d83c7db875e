#include "worker/cpu/jit.h"

#include <llvm-c/LLJIT.h>
#include <llvm-c/Orc.h>
#include <llvm-c/Support.h>
#include <malloc.h>
#include <pthread.h>

#include "worker/cpu/emit.h"
#include "worker/cpu/schedule.h"
#include "worker/cpu/tidy.h"

/* More than one, so that a new job need not wait for the code of one that was cancelled. */
enum { MOST_COMPILED_AT_ONCE = 4 };

enum { CANCEL_POLL_MICROSECONDS = 10000 };

/* A program in LLVM's own form. */
typedef struct {
    LLVMTargetMachineRef machine;
    LLVMModuleRef module;
    unsigned vector_bytes;
    bool is_huge;
} Draft;

/* Counted, since its owner and its thread may each let go first. */
struct Code {
    Draft draft;
    GAsyncQueue *news; /* gets one item, once the thread has set the fields below */
    bool is_finished;
    atomic_bool is_abandoned;
    BatchFunction *run_batch;
    LLVMOrcLLJITRef owner;
    GError *error;
};

static atomic_uint codes_under_way;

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

static bool make_draft(Draft *draft, const Program *program, const Mapping *mapping, const Isa *isa,
                       GError **error) {
    LLVMCodeGenOptLevel level = mapping->is_huge ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault;
    LLVMTargetMachineRef machine = new_machine(isa, level, error);
    if (!machine) {
        return false;
    }
    LLVMModuleRef module = emit_module(LLVMContextCreate(), program, mapping, isa);
    set_target(module, isa, machine);
    *draft = (Draft){machine, module, isa->vector_bytes, mapping->is_huge};
    return true;
}

static void draft_dispose(Draft draft) {
    LLVMContextDispose(LLVMGetModuleContext(draft.module));
    LLVMDisposeTargetMachine(draft.machine);
}

/* Takes the draft. */
static LLVMMemoryBufferRef object_of(Draft draft, GError **error) {
    LLVMValueRef function = LLVMGetNamedFunction(draft.module, BATCH_FUNCTION_NAME);
    tidy_function(function);
    if (!draft.is_huge) {
        schedule_function(function, draft.vector_bytes);
    }
    LLVMMemoryBufferRef object = generate(draft.module, draft.machine, error);
    draft_dispose(draft);
    return object;
}

LLVMMemoryBufferRef jit_object(const Program *program, const Mapping *mapping, const Isa *isa,
                               GError **error) {
    Draft draft;
    return make_draft(&draft, program, mapping, isa, error) ? object_of(draft, error) : nullptr;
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

static void code_clear(void *data) {
    Code *code = data;
    if (code->owner) {
        LLVMConsumeError(LLVMOrcDisposeLLJIT(code->owner));
    }
    g_async_queue_unref(code->news);
    g_clear_error(&code->error);
}

void code_free(Code *code) {
    if (code) {
        code->is_abandoned = true;
        g_atomic_rc_box_release_full(code, code_clear);
    }
}

static void compile(void *data, void *) {
    Code *code = data;
    if (code->is_abandoned) {
        draft_dispose(code->draft);
    } else {
        LLVMMemoryBufferRef object = object_of(code->draft, &code->error);
        if (object) {
            link_object(code, object, &code->error);
        }
    }
    g_async_queue_push(code->news, code);
    g_atomic_rc_box_release_full(code, code_clear);
    codes_under_way--;
    malloc_trim(0); /* or the megabytes that LLVM has freed would stay with the process */
}

static void *new_compilers(void *) {
    return g_thread_pool_new(compile, nullptr, MOST_COMPILED_AT_ONCE, false, nullptr);
}

Code *jit_begin(const Program *program, const Mapping *mapping, const Isa *isa, GError **error) {
    Draft draft;
    if (!make_draft(&draft, program, mapping, isa, error)) {
        return nullptr;
    }
    Code *code = g_atomic_rc_box_new(Code);
    *code = (Code){.draft = draft, .news = g_async_queue_new()};
    codes_under_way++;
    static GOnce compilers = G_ONCE_INIT;
    g_thread_pool_push(g_once(&compilers, new_compilers, nullptr), g_atomic_rc_box_acquire(code),
                       nullptr);
    return code;
}

bool jit_is_busy(void) {
    return codes_under_way > 0;
}

BatchFunction *code_await(Code *code, const atomic_bool *cancel, GError **error) {
    while (!code->is_finished) {
        if (*cancel) {
            error_cancelled(error);
            return nullptr;
        }
        code->is_finished =
            g_async_queue_timeout_pop(code->news, CANCEL_POLL_MICROSECONDS) != nullptr;
    }
    if (code->error) {
        g_propagate_error(error, g_error_copy(code->error));
    }
    return code->run_batch;
}
