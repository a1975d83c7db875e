/* Work that takes fewer instructions than LLVM finds by itself: splitting and swapping the halves
   of words, making floats of words, counting, and looking up in a table that registers can hold. */
#include "worker/cpu/emitter.h"

enum { MOST_HELD_BYTES = 128 };

static bool is_constant_of(const Program *program, uint32_t at, uint64_t bits) {
    return program->code[at].op == OP_CONSTANT && program->code[at].immediate == bits;
}

/* Of the 32-bit halves of each i64 lane, takes `count`, starting with the upper one if asked. */
static Value pick_halves(Emitter *e, Value words, bool upper, unsigned count, Type type) {
    unsigned lanes = e->mapping->part_lanes;
    LLVMValueRef picks[2 * MOST_LANES];
    for (unsigned i = 0; i < lanes * count; i++) {
        picks[i] = constant(e, TYPE_I32, i / count * 2 + (i % count ^ upper));
    }
    LLVMValueRef order = LLVMConstVector(picks, lanes * count);
    LLVMTypeRef halves_type = LLVMVectorType(scalar_type(e, TYPE_I32), 2 * lanes);
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        LLVMValueRef halves = LLVMBuildBitCast(e->builder, words.parts[p], halves_type, "");
        LLVMValueRef picked = LLVMBuildShuffleVector(e->builder, halves, halves, order, "");
        words.parts[p] = LLVMBuildBitCast(e->builder, picked, part_type(e, type, true), "");
    }
    return words;
}

static Value half_of_word(Emitter *e, uint32_t word_at) {
    const Instruction *word = &e->program->code[word_at];
    bool upper = word->op == OP_SHR && is_constant_of(e->program, word->b, 32);
    return pick_halves(e, e->values[upper ? word->a : word_at], upper, 1, TYPE_I32);
}

static Value as_float(Emitter *e, Value bits) {
    return emit_operation(e, OP_BITCAST, TYPE_F64, TYPE_I64, bits, bits, bits);
}

/* AVX2 would convert lane by lane. Each half is exact as the mantissa of a large float, so only
   their sum rounds. The upper one is signed, and so is first raised by 2^31. */
static Value float_of_word(Emitter *e, Value word) {
    Value lower = with_constant(e, OP_AND, TYPE_I64, word, UINT32_MAX);
    lower = as_float(e, with_constant(e, OP_OR, TYPE_I64, lower, bits_of_double(0x1p52)));
    Value upper = with_constant(e, OP_SHR, TYPE_I64, word, 32);
    upper = as_float(e, with_constant(e, OP_XOR, TYPE_I64, upper, bits_of_double(0x1p84 + 0x1p63)));
    upper = with_constant(e, OP_SUB, TYPE_F64, upper, bits_of_double(0x1p84 + 0x1p63 + 0x1p52));
    return emit_binary(e, OP_ADD, TYPE_F64, upper, lower);
}

/* The 32 bits from `shift` on of the entry at each index, among a vector's worth from `first`. */
static LLVMValueRef permuted(Emitter *e, const Array *table, uint32_t first, unsigned shift,
                             LLVMValueRef index) {
    unsigned lanes = e->mapping->part_lanes;
    LLVMValueRef entries[MOST_LANES];
    for (unsigned i = 0; i < lanes; i++) {
        uint64_t entry = e->program->table_data[table->offset + MIN(first + i, table->length - 1)];
        entries[i] = constant(e, TYPE_I32, (uint32_t)(entry >> shift));
    }
    const char *name = lanes == 16 ? "llvm.x86.avx512.permvar.si.512" : "llvm.x86.avx2.permd";
    LLVMValueRef arguments[] = {LLVMConstVector(entries, lanes), index};
    return call_intrinsic(e, name, nullptr, nullptr, arguments, 2);
}

/* The same among all from `first` on. */
static LLVMValueRef half_of_entry(Emitter *e, const Array *table, uint32_t first, unsigned shift,
                                  LLVMValueRef index) {
    uint32_t next = first + e->mapping->part_lanes;
    LLVMValueRef early = permuted(e, table, first, shift, index);
    if (table->length <= next) {
        return early;
    }
    LLVMValueRef bound = spread(e, uniform(constant(e, TYPE_I32, next)), true).parts[0];
    LLVMValueRef is_early = LLVMBuildICmp(e->builder, LLVMIntSLT, index, bound, "");
    LLVMValueRef later = half_of_entry(e, table, next, shift, index);
    return LLVMBuildSelect(e->builder, is_early, early, later, "");
}

static Value held_entry(Emitter *e, const Array *table, Value index) {
    unsigned lanes = e->mapping->part_lanes;
    LLVMValueRef picks[2 * MOST_LANES];
    for (unsigned i = 0; i < 2 * lanes; i++) {
        picks[i] = constant(e, TYPE_I32, i / 2 + i % 2 * lanes);
    }
    index = clamped(e, index, constant(e, TYPE_I32, table->length));
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        LLVMValueRef entry = half_of_entry(e, table, 0, 0, index.parts[p]);
        if (type_width(table->type) == 64) {
            LLVMValueRef upper = half_of_entry(e, table, 0, 32, index.parts[p]);
            entry = LLVMBuildShuffleVector(e->builder, entry, upper,
                                           LLVMConstVector(picks, 2 * lanes), "");
        }
        index.parts[p] = LLVMBuildBitCast(e->builder, entry, part_type(e, table->type, true), "");
    }
    return index;
}

/* Vectors of 32 bytes and more are x86's, which has these permutes. */
static bool can_hold(const Emitter *e, const Array *table) {
    return e->isa->vector_bytes >= 32 && e->mapping->part_lanes == e->isa->vector_bytes / 4 &&
           table->length * element_bytes(table->type) <= MOST_HELD_BYTES &&
           table->type != TYPE_BOOL;
}

/* Whether it is `a ? c + 1 : c`. */
static bool is_count(const Program *program, const Instruction *step) {
    const Instruction *more = &program->code[step->b];
    return step->op == OP_SELECT && is_integer(step->type) && more->op == OP_ADD &&
           more->a == step->c && is_constant_of(program, more->b, 1);
}

/* A mask is -1 where it holds, so a count can subtract it. */
static Value counted(Emitter *e, const Instruction *step) {
    Value masks = e->values[step->a];
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        masks.parts[p] =
            LLVMBuildIntCast2(e->builder, masks.parts[p], part_type(e, step->type, true), true, "");
    }
    return emit_binary(e, OP_SUB, step->type, e->values[step->c], masks);
}

bool emit_idiom(Emitter *e, uint32_t at, Value *result) {
    const Instruction *step = &e->program->code[at];
    const Instruction *a = &e->program->code[step->a];
    if (step->op == OP_TABLE && e->values[step->a].varies &&
        can_hold(e, &e->program->tables[step->immediate])) {
        *result = held_entry(e, &e->program->tables[step->immediate], e->values[step->a]);
        return true;
    }
    if (is_count(e->program, step) && e->values[step->a].varies && e->isa->vector_bytes < 64) {
        *result = counted(e, step);
        return true;
    }
    if (!e->mapping->varies[at] || a->type != TYPE_I64) {
        return false;
    }
    if (step->op == OP_CONVERT && step->type == TYPE_I32) {
        *result = half_of_word(e, step->a);
    } else if (step->op == OP_CONVERT && step->type == TYPE_F64 && e->isa->vector_bytes == 32) {
        *result = float_of_word(e, e->values[step->a]);
    } else if (step->op == OP_ROTL && is_constant_of(e->program, step->b, 32)) {
        *result = pick_halves(e, e->values[step->a], true, 2, TYPE_I64);
    } else {
        return false;
    }
    return true;
}
