/* What the compiler, the validator and the back ends need to know of each operation. */
#pragma once

#include "model/ir.h"

typedef struct {
    uint8_t operands;
    bool has_immediate;
    uint8_t accepts; /* for arithmetic: the types of its operands, one bit each */
    uint8_t cost;    /* roughly, in vector instructions */
} OpInfo;

extern const OpInfo op_info[OP_COUNT];

/* Whether evaluate() knows it. */
static inline bool is_arithmetic(Op op) {
    return op >= OP_ADD && op <= OP_BITCAST;
}

static inline bool is_comparison(Op op) {
    return op >= OP_EQ && op <= OP_LE;
}

/* Whether its value depends on its operands alone, so that it may be moved or shared. */
static inline bool is_pure(Op op) {
    return op <= OP_TABLE || op == OP_CALL;
}

static inline bool op_accepts(Op op, Type type) {
    return op_info[op].accepts >> type & 1;
}

static inline uint32_t operand_of(const Instruction *instruction, unsigned which) {
    if (which == 0) {
        return instruction->a;
    }
    return which == 1 ? instruction->b : instruction->c;
}
