/* Work that shuffles do in fewer instructions than LLVM finds by itself: splitting and swapping
   the halves of words, and looking up in a table so short that registers can hold it. */
#include "worker/cpu/emitter.h"

enum { LONGEST_HELD_TABLE = 16 };

static bool is_constant_32(const Program *program, uint32_t at) {
    return program->code[at].op == OP_CONSTANT && program->code[at].immediate == 32;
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
    bool upper = word->op == OP_SHR && is_constant_32(e->program, word->b);
    return pick_halves(e, e->values[upper ? word->a : word_at], upper, 1, TYPE_I32);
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

static LLVMValueRef half_of_entry(Emitter *e, const Array *table, unsigned shift,
                                  LLVMValueRef index) {
    unsigned lanes = e->mapping->part_lanes;
    LLVMValueRef early = permuted(e, table, 0, shift, index);
    if (table->length <= lanes) {
        return early;
    }
    LLVMValueRef bound = spread(e, uniform(constant(e, TYPE_I32, lanes)), true).parts[0];
    LLVMValueRef is_early = LLVMBuildICmp(e->builder, LLVMIntSLT, index, bound, "");
    return LLVMBuildSelect(e->builder, is_early, early, permuted(e, table, lanes, shift, index),
                           "");
}

static Value held_entry(Emitter *e, const Array *table, Value index) {
    unsigned lanes = e->mapping->part_lanes;
    LLVMValueRef picks[2 * MOST_LANES];
    for (unsigned i = 0; i < 2 * lanes; i++) {
        picks[i] = constant(e, TYPE_I32, i / 2 + i % 2 * lanes);
    }
    index = clamped(e, index, constant(e, TYPE_I32, table->length));
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        LLVMValueRef entry = half_of_entry(e, table, 0, index.parts[p]);
        if (type_width(table->type) == 64) {
            LLVMValueRef upper = half_of_entry(e, table, 32, index.parts[p]);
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
           table->length <= LONGEST_HELD_TABLE && table->type != TYPE_BOOL;
}

bool emit_idiom(Emitter *e, uint32_t at, Value *result) {
    const Instruction *step = &e->program->code[at];
    const Instruction *a = &e->program->code[step->a];
    if (step->op == OP_TABLE && e->values[step->a].varies &&
        can_hold(e, &e->program->tables[step->immediate])) {
        *result = held_entry(e, &e->program->tables[step->immediate], e->values[step->a]);
        return true;
    }
    if (!e->mapping->varies[at] || a->type != TYPE_I64) {
        return false;
    }
    if (step->op == OP_CONVERT && step->type == TYPE_I32) {
        *result = half_of_word(e, step->a);
    } else if (step->op == OP_ROTL && is_constant_32(e->program, step->b)) {
        *result = pick_halves(e, e->values[step->a], true, 2, TYPE_I64);
    } else {
        return false;
    }
    return true;
}
