/* The program: what every device runs, once for each stream.

   It is a list of typed instructions whose results IEEE 754 or two's complement fix exactly.
   An operand is the position of an earlier instruction in the same or an enclosing region, so
   values leave an `if` or a loop only through locals. interpreter.c defines the meaning.
   Freestanding. */
#pragma once

#include <stdint.h>

#include "base/cells.h"
#include "model/extern.h"

/* A value travels as 64 bits, zero-extended when its type is narrower. Integers are signed. */
typedef enum { TYPE_NONE, TYPE_BOOL, TYPE_I32, TYPE_I64, TYPE_F32, TYPE_F64, TYPE_COUNT } Type;

/* The numbers are stored in programs: add new ones just before OP_PROGRAM_COUNT. */
typedef enum {
    OP_CONSTANT, /* the bits in `immediate` */
    OP_SEED,     /* i64 */
    OP_STREAM,   /* i64: the stream's number */
    OP_LENGTH,   /* i32: how many samples this stream has */

    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV, /* floats only, like the four below */
    OP_SQRT,
    OP_FMA,
    OP_ABS,
    OP_FLOOR,
    OP_MIN, /* a < b ? a : b */
    OP_MAX, /* a > b ? a : b */

    OP_AND, /* integers and booleans */
    OP_OR,
    OP_XOR,
    OP_SHL, /* the count is taken modulo the width */
    OP_SHR,
    OP_SAR,
    OP_ROTL,
    OP_REVERSE, /* the order of a's bits */

    OP_EQ,
    OP_NE, /* the only comparison that a NaN makes true */
    OP_LT,
    OP_LE,
    OP_SELECT,  /* a ? b : c */
    OP_CONVERT, /* to a number; float to integer truncates, and gives 0 if it does not fit */
    OP_BITCAST,

    /* `immediate` names a table, local or bank. The i32 index a is read as unsigned and clamped. */
    OP_TABLE,
    OP_LOAD,  /* locals start each stream as zeros */
    OP_STORE, /* b */
    OP_TALLY, /* b goes into the cell: an i64 for a count, else an f64 */

    OP_IF,
    OP_ELSE,
    OP_LOOP, /* at most `immediate` turns; its value is the i32 number of the turn, from 0 */
    OP_EXIT, /* leaves the loop if a; stands directly in that loop's body */
    OP_END,
    OP_FAIL, /* if a, the stream ends, and its sample number b (an i32) fails the job */

    OP_EXTERN, /* a call, on a local that is its frame; see extern.h */

    OP_PROGRAM_COUNT,

    /* The model form has these too. Lowering removes them. */
    OP_DRAW = OP_PROGRAM_COUNT, /* the standard draw `immediate` */
    OP_CALL,                    /* the maths function `immediate` of a, or of a and b */
    OP_CHECK,                   /* the sample is invalid unless a; `immediate` names the site */
    OP_COUNT,
} Op;

typedef struct {
    uint8_t op;
    uint8_t type; /* of the result */
    uint32_t a;
    uint32_t b;
    uint32_t c;
    /* Set by the validator. From an IF to its ELSE or END; from an ELSE, LOOP or EXIT to the END;
       from an END to its IF or LOOP. */
    uint32_t partner;
    uint64_t immediate;
} Instruction;

/* A local or a table. A scalar has length 1. */
typedef struct {
    Type type;
    uint32_t length;
    uint32_t offset; /* of its first element, among all locals or in `table_data` */
} Array;

typedef struct Program {
    uint32_t stream_length; /* samples in a full stream: a power of two */
    uint32_t code_length;
    uint32_t local_count;
    uint32_t table_count;
    uint32_t bank_count;
    uint32_t local_words; /* the lengths of all locals, added up */
    uint32_t table_words;
    Instruction *code;
    Array *locals;
    Array *tables;
    uint64_t *table_data;
    Bank *banks;
    uint32_t extern_count;
    Extern *externs;
} Program;
