/* Values that lie side by side in memory, and evaluate() on many of them at once. Every loop here
   is written for the C compiler to turn into vector instructions. */
#pragma once

#include <string.h>

#include "model/evaluate.h"

enum { CHUNK_LANES = 16 };

typedef union {
    alignas(64) uint64_t wide[CHUNK_LANES];
    uint32_t narrow[CHUNK_LANES];
} Chunk;

/* A value in every lane. One that is the same in all has a single chunk, and a stride of 0. */
typedef struct {
    Chunk *chunks;
    size_t stride;
} Lanes;

ALWAYS_INLINE uint64_t chunk_get(const Chunk *chunk, Type type, unsigned lane) {
    return type_width(type) == 64 ? chunk->wide[lane] : chunk->narrow[lane];
}

ALWAYS_INLINE void chunk_put(Chunk *chunk, Type type, unsigned lane, uint64_t bits) {
    if (type_width(type) == 64) {
        chunk->wide[lane] = bits;
    } else {
        chunk->narrow[lane] = (uint32_t)bits;
    }
}

ALWAYS_INLINE Chunk *chunk_of(Lanes lanes, size_t number) {
    return &lanes.chunks[number * lanes.stride];
}

ALWAYS_INLINE uint64_t lane_get(Lanes lanes, Type type, unsigned lane) {
    return chunk_get(chunk_of(lanes, lane / CHUNK_LANES), type, lane % CHUNK_LANES);
}

ALWAYS_INLINE void lane_put(Lanes lanes, Type type, unsigned lane, uint64_t bits) {
    chunk_put(chunk_of(lanes, lane / CHUNK_LANES), type, lane % CHUNK_LANES, bits);
}

ALWAYS_INLINE void chunk_fill(Chunk *chunk, Type type, uint64_t bits) {
    if (type_width(type) == 64) {
        for (unsigned lane = 0; lane < CHUNK_LANES; lane++) {
            chunk->wide[lane] = bits;
        }
    } else {
        for (unsigned lane = 0; lane < CHUNK_LANES; lane++) {
            chunk->narrow[lane] = (uint32_t)bits;
        }
    }
}

/* A bit for each lane in which the truth value holds. */
ALWAYS_INLINE uint64_t lanes_where(Lanes truths, size_t chunks) {
    uint64_t all = 0;
    for (size_t number = 0; number < chunks; number++) {
        uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
        for (unsigned lane = 0; lane < CHUNK_LANES; lane++) {
            bits |= (chunk_of(truths, number)->narrow[lane] & 1) << lane;
        }
        all |= (uint64_t)bits << (number * CHUNK_LANES);
    }
    return all;
}

ALWAYS_INLINE void chunk_copy_some(Chunk *to, const Chunk *from, Type type, uint64_t wanted) {
#pragma omp simd simdlen(CHUNK_LANES)
    for (unsigned lane = 0; lane < CHUNK_LANES; lane++) {
        uint64_t mask = -(wanted >> lane & 1);
        uint64_t kept = chunk_get(to, type, lane) & ~mask;
        chunk_put(to, type, lane, kept | (chunk_get(from, type, lane) & mask));
    }
}

ALWAYS_INLINE void lanes_copy(Lanes to, Lanes from, Type type, size_t chunks) {
    for (size_t number = 0; number < chunks; number++) {
        if (type_width(type) == 64) {
            *chunk_of(to, number) = *chunk_of(from, number);
        } else {
            memcpy(chunk_of(to, number), chunk_of(from, number), sizeof from.chunks->narrow);
        }
    }
}

/* Copies the lanes that have a bit in `wanted`. */
ALWAYS_INLINE void lanes_copy_some(Lanes to, Lanes from, Type type, size_t chunks,
                                   uint64_t wanted) {
    for (size_t number = 0; number < chunks; number++, wanted >>= CHUNK_LANES) {
        if (type_width(type) == 64) {
            chunk_copy_some(chunk_of(to, number), chunk_of(from, number), TYPE_I64, wanted);
        } else {
            chunk_copy_some(chunk_of(to, number), chunk_of(from, number), TYPE_I32, wanted);
        }
    }
}

/* The result shares no memory with an operand. */
typedef struct {
    Lanes result;
    Lanes operands[3];
    size_t chunks;
} Operation;

ALWAYS_INLINE void evaluate_chunk(Op op, Type type, Type a_type, Chunk *result, const Chunk *a,
                                  const Chunk *b, const Chunk *c) {
    Type b_type = op == OP_SELECT ? type : a_type;
#pragma omp simd simdlen(CHUNK_LANES)
    for (unsigned lane = 0; lane < CHUNK_LANES; lane++) {
        uint64_t bits = evaluate(op, type, a_type, chunk_get(a, a_type, lane),
                                 chunk_get(b, b_type, lane), chunk_get(c, b_type, lane));
        chunk_put(result, type, lane, bits);
    }
}

ALWAYS_INLINE void evaluate_chunks(Op op, Type type, Type a_type, Operation on) {
    for (size_t i = 0; i < on.chunks; i++) {
        evaluate_chunk(op, type, a_type, chunk_of(on.result, i), chunk_of(on.operands[0], i),
                       chunk_of(on.operands[1], i), chunk_of(on.operands[2], i));
    }
}

/* An operation with the types of its result and first operand, as one small number for a switch.
   The operand's type implies the result's, but for a selection, whose operand is always a truth,
   and for a conversion, which has a row for each result. */
#define FORM(op, type, a_type)                                                                     \
    (((op) == OP_CONVERT ? OP_COUNT + (type) : (op)) * TYPE_COUNT + (a_type) +                     \
     ((op) == OP_SELECT ? (type) - TYPE_BOOL : 0))

#define TO(type, op, a_type)                                                                       \
    case FORM(op, type, a_type):                                                                   \
        evaluate_chunks(op, type, a_type, on);                                                     \
        break
#define ON(type, op) TO((op) >= OP_EQ && (op) <= OP_LE ? TYPE_BOOL : (type), op, type)
#define ON_FLOATS(op)                                                                              \
    ON(TYPE_F32, op);                                                                              \
    ON(TYPE_F64, op)
#define ON_INTEGERS(op)                                                                            \
    ON(TYPE_I32, op);                                                                              \
    ON(TYPE_I64, op)
#define ON_NUMBERS(op)                                                                             \
    ON_FLOATS(op);                                                                                 \
    ON_INTEGERS(op)
#define TO_NUMBERS(op, a_type)                                                                     \
    TO(TYPE_I32, op, a_type);                                                                      \
    TO(TYPE_I64, op, a_type);                                                                      \
    TO(TYPE_F32, op, a_type);                                                                      \
    TO(TYPE_F64, op, a_type)

/* Each form has a loop of its own, in which evaluate() has nothing left to decide. Returns false
   if the operation is not arithmetic. */
ALWAYS_INLINE bool lanes_evaluate(unsigned form, Operation on) {
    switch (form) {
        ON_NUMBERS(OP_ADD);
        ON_NUMBERS(OP_SUB);
        ON_NUMBERS(OP_MUL);
        ON_FLOATS(OP_DIV);
        ON_FLOATS(OP_SQRT);
        ON_FLOATS(OP_FMA);
        ON_FLOATS(OP_ABS);
        ON_FLOATS(OP_FLOOR);
        ON_NUMBERS(OP_MIN);
        ON_NUMBERS(OP_MAX);
        ON_INTEGERS(OP_AND);
        ON_INTEGERS(OP_OR);
        ON_INTEGERS(OP_XOR);
        ON(TYPE_BOOL, OP_AND);
        ON(TYPE_BOOL, OP_OR);
        ON(TYPE_BOOL, OP_XOR);
        ON(TYPE_BOOL, OP_EQ);
        ON(TYPE_BOOL, OP_NE);
        ON_INTEGERS(OP_SHL);
        ON_INTEGERS(OP_SHR);
        ON_INTEGERS(OP_SAR);
        ON_INTEGERS(OP_ROTL);
        ON_INTEGERS(OP_REVERSE);
        ON_NUMBERS(OP_EQ);
        ON_NUMBERS(OP_NE);
        ON_NUMBERS(OP_LT);
        ON_NUMBERS(OP_LE);
        TO_NUMBERS(OP_SELECT, TYPE_BOOL);
        TO(TYPE_BOOL, OP_SELECT, TYPE_BOOL);
        TO_NUMBERS(OP_CONVERT, TYPE_BOOL);
        TO_NUMBERS(OP_CONVERT, TYPE_I32);
        TO_NUMBERS(OP_CONVERT, TYPE_I64);
        TO_NUMBERS(OP_CONVERT, TYPE_F32);
        TO_NUMBERS(OP_CONVERT, TYPE_F64);
        TO(TYPE_I32, OP_BITCAST, TYPE_F32);
        TO(TYPE_F32, OP_BITCAST, TYPE_I32);
        TO(TYPE_I64, OP_BITCAST, TYPE_F64);
        TO(TYPE_F64, OP_BITCAST, TYPE_I64);
    default:
        return false;
    }
    return true;
}

#undef TO
#undef ON
#undef ON_FLOATS
#undef ON_INTEGERS
#undef ON_NUMBERS
#undef TO_NUMBERS
