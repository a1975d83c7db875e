/* Draws split and swap the halves of words. As shuffles these take fewer instructions than LLVM
   finds by itself, and keep off the units that the multiplies need. */
#include "worker/cpu/emitter.h"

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

bool emit_idiom(Emitter *e, uint32_t at, Value *result) {
    const Instruction *step = &e->program->code[at];
    const Instruction *a = &e->program->code[step->a];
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
