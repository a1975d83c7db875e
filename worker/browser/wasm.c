/* The module is an object file that needs no linker, since it has no data. It takes a Frame as the
   host lays one out: on either, the low half of each pointer comes first. */
#include "worker/browser/wasm.h"

#include <string.h>

#include "worker/cpu/dense.h"
#include "worker/cpu/jit.h"

enum { STACK_BYTES = 1 << 20, LARGEST_MEMORY_BYTES = 256 << 20 };

#define WASM .triple = "wasm32-unknown-unknown", .cpu = "mvp", .vector_bytes = 16, .is_wasm = true
#define WITH_SIMD "+simd128,+sign-ext,+nontrapping-fptoint"

static const Isa fusing = {WASM, .features = WITH_SIMD ",+relaxed-simd"};
static const Isa plain = {WASM, .features = WITH_SIMD, .lacks_fma = true};

/* Addresses. The memory has the frame, the tables, the scratch, the tally and the stack, in turn.
 */
typedef struct {
    size_t tables;
    size_t scratch;
    size_t tally;
    size_t stack;
} Memory;

static size_t aligned(size_t address) {
    return (address + VECTOR_ALIGNMENT - 1) & -(size_t)VECTOR_ALIGNMENT;
}

static Memory lay_out(const Program *program, const Mapping *mapping, Frame *frame) {
    Memory memory = {.tables = sizeof *frame};
    memory.scratch = aligned(memory.tables + program->table_words * sizeof(uint64_t));
    memory.tally = memory.stack = aligned(memory.scratch + mapping->scratch_bytes);
    for (uint32_t bank = 0; bank < program->bank_count; bank++) {
        frame->counts[bank] = (uint64_t *)memory.stack;
        memory.stack += dense_bank_words(&program->banks[bank]) * sizeof(uint64_t);
    }
    frame->tables = (const uint64_t *)memory.tables;
    frame->scratch = (void *)memory.scratch;
    frame->cancel = (const atomic_bool *)offsetof(Frame, tally); /* it stays zero */
    return memory;
}

static void set_base64(json_t *object, const char *key, const void *data, size_t size) {
    g_autofree char *text = g_base64_encode(data, size);
    json_object_set_new(object, key, json_string(text));
}

static json_t *addresses_of(Memory memory) {
    const struct {
        const char *name;
        size_t address;
    } places[] = {
        {"seed", offsetof(Frame, seed)},
        {"first_stream", offsetof(Frame, batch.first_stream)},
        {"stream_count", offsetof(Frame, batch.stream_count)},
        {"length", offsetof(Frame, batch.length)},
        {"failed_lanes", offsetof(Frame, failed_lanes)},
        {"failed_samples", offsetof(Frame, indices)},
        {"scratch", memory.scratch},
        {"tally", memory.tally},
        {"tally_end", memory.stack},
        {"end", aligned(memory.stack + STACK_BYTES)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        json_object_set_new(object, places[i].name, json_integer((json_int_t)places[i].address));
    }
    return object;
}

json_t *wasm_package(const Program *program, bool fused, GError **error) {
    const Isa *isa = fused ? &fusing : &plain;
    g_autoptr(Mapping) mapping = mapping_new(program, isa);
    Frame frame = {};
    Memory memory = lay_out(program, mapping, &frame);
    if (memory.stack > LARGEST_MEMORY_BYTES) {
        error_set(error, ERROR_FAILED, "it needs over %d MiB for each thread of a browser",
                  LARGEST_MEMORY_BYTES >> 20);
        return nullptr;
    }
    LLVMMemoryBufferRef object = jit_object(program, mapping, isa, error);
    if (!object) {
        return nullptr;
    }
    json_t *package =
        json_pack("{si so}", "lanes", (int)mapping_lanes(mapping), "at", addresses_of(memory));
    set_base64(package, "module", LLVMGetBufferStart(object), LLVMGetBufferSize(object));
    LLVMDisposeMemoryBuffer(object);

    g_autoptr(GByteArray) start = g_byte_array_new();
    g_byte_array_append(start, (const uint8_t *)&frame, sizeof frame);
    g_byte_array_append(start, (const uint8_t *)program->table_data,
                        program->table_words * sizeof(uint64_t));
    set_base64(package, "memory", start->data, start->len);
    return package;
}
