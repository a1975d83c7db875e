/* What the parts of the emitter share. */
#pragma once

#include "model/evaluate.h"
#include "model/ops.h"
#include "worker/cpu/emit.h"

/* One scalar if it is the same in every lane, else a vector for each part. */
typedef struct {
    bool varies;
    LLVMValueRef parts[MOST_PARTS];
} Value;

/* An element of a local that lives in registers. */
typedef struct {
    Type type;
    Value variable;   /* allocas, made on first use */
    uint32_t seen_by; /* the latest search that found a store to it */
} Slot;

typedef struct {
    const Program *program;
    const Mapping *mapping;
    const Isa *isa;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMValueRef function;
    LLVMBuilderRef builder;
    LLVMBuilderRef prologue; /* adds to the entry block */

    LLVMValueRef tables;
    LLVMValueRef scratch;
    LLVMValueRef length;

    Value *values; /* by instruction */
    Slot *slots;
    uint32_t searches;
    Value active; /* the lanes whose streams are at this point; uniform when that is all */
} Emitter;

/* emit_values.c */

LLVMTypeRef scalar_type(const Emitter *e, Type type);
LLVMTypeRef part_type(const Emitter *e, Type type, bool varies);
LLVMTypeRef pointer_type(const Emitter *e);
LLVMValueRef constant(const Emitter *e, Type type, uint64_t bits);

static inline Value uniform(LLVMValueRef scalar) {
    return (Value){.parts = {scalar}};
}

static inline unsigned part_count(const Emitter *e, bool varies) {
    return varies ? e->mapping->parts : 1;
}

/* Copies a uniform value to every lane, if it must vary. */
Value spread(Emitter *e, Value value, bool varies);

/* 0, 1, 2 and so on. */
Value lane_numbers(const Emitter *e, Type type);

/* Of one overloaded type, or of two if `second` is not NULL. */
LLVMValueRef call_intrinsic(Emitter *e, const char *name, LLVMTypeRef first, LLVMTypeRef second,
                            LLVMValueRef *arguments, unsigned count);

Value new_variable(Emitter *e, Type type, bool varies);
Value read_variable(Emitter *e, Type type, Value variable);
void write_variable(Emitter *e, Value variable, Value value);

LLVMValueRef byte_address(Emitter *e, LLVMValueRef base, size_t offset);
LLVMValueRef frame_address(Emitter *e, size_t offset);
#define FRAME_ADDRESS(e, field) frame_address(e, offsetof(Frame, field))
#define FRAME_FIELD(e, type, field) LLVMBuildLoad2((e)->builder, type, FRAME_ADDRESS(e, field), "")

LLVMBasicBlockRef new_block(Emitter *e);

/* emit_masks.c. Truths are i1 in each lane, as LLVM compares and selects. A mask is one part of a
   truth value, as a Value holds it. */

LLVMValueRef mask_of_truths(Emitter *e, LLVMValueRef truths, LLVMTypeRef compared);
LLVMValueRef truths_of_mask(Emitter *e, LLVMValueRef mask);
LLVMValueRef mask_as_wide_as(Emitter *e, LLVMValueRef mask, LLVMTypeRef other);
LLVMValueRef select_by_mask(Emitter *e, LLVMValueRef mask, LLVMValueRef a, LLVMValueRef b);

/* Two operands of one type can differ only if they are masks. Gives those one width. */
void match_masks(Emitter *e, LLVMValueRef *a, LLVMValueRef *b);

/* An i1. */
LLVMValueRef any_lane(Emitter *e, Value mask);

/* An i64 with a bit for each lane. */
LLVMValueRef lane_bits(Emitter *e, Value mask);

/* A uniform i32. */
Value lane_count(Emitter *e, Value mask);

/* emit_arithmetic.c */

/* Does what evaluate() does. Unused operands are ignored. */
Value emit_operation(Emitter *e, Op op, Type type, Type a_type, Value a, Value b, Value c);
Value emit_binary(Emitter *e, Op op, Type type, Value a, Value b);
Value with_constant(Emitter *e, Op op, Type type, Value a, uint64_t bits);
Value emit_select(Emitter *e, Value condition, Value a, Value b);
Value emit_not(Emitter *e, Value mask);

/* The active lanes in which the condition holds. */
Value active_where(Emitter *e, Value condition);

/* emit_idioms.c */

/* Returns false if it knows no better way than the plain one. */
bool emit_idiom(Emitter *e, uint32_t at, Value *result);

/* emit_memory.c */

/* The slot that a LOAD or STORE names, or NULL if its local is in the scratch memory. */
Slot *slot_of(Emitter *e, const Instruction *step);

Value emit_table(Emitter *e, const Instruction *step);
Value emit_load(Emitter *e, const Instruction *step);

/* Writes a slot in every lane: whoever narrowed the active lanes puts the others back. */
void emit_store(Emitter *e, const Instruction *step);

/* Reads an i32 as unsigned, and keeps it below `length`. */
Value clamped(Emitter *e, Value index, LLVMValueRef length);

/* Writes the lanes of a value side by side. */
void store_lanes(Emitter *e, LLVMValueRef address, Value value);

/* emit_tally.c */

void emit_tally(Emitter *e, const Instruction *step);

/* Gives an i1 that says whether the batch is to stop. */
LLVMValueRef emit_extern_call(Emitter *e, uint32_t at);

/* emit_fma.c */

/* A fused multiply-add of floats or vectors of them, for WebAssembly, which has none. */
LLVMValueRef emit_wasm_fma(Emitter *e, Type type, bool varies, LLVMValueRef *operands);
