#include "tests/worker/random_program.h"

#include <math.h>

#include "model/evaluate.h"
#include "model/ops.h"
#include "model/validate.h"

enum { LOCALS = 14, TABLES = 5, MOST_DEPTH = 4, CHECKSUM = 0, RECENT = 6 };

static const Bank banks[] = {
    {CELL_COUNT, 3}, {CELL_COUNT, 200}, {CELL_SUM, 5}, {CELL_MIN, 70}, {CELL_MAX, 2},
};

typedef struct {
    GRand *random;
    Program *program;
    GArray *code;    /* Instruction */
    GArray *visible; /* positions of the values in scope */
    unsigned statements_left;
    bool may_fail;
} Maker;

static unsigned below(Maker *m, unsigned bound) {
    return (unsigned)g_rand_int_range(m->random, 0, (int)bound);
}

static Type any_type(Maker *m) {
    return TYPE_BOOL + below(m, TYPE_COUNT - TYPE_BOOL);
}

static Type numeric_type(Maker *m) {
    return TYPE_I32 + below(m, TYPE_COUNT - TYPE_I32);
}

static uint64_t awkward_bits(Maker *m, Type type) {
    static const double numbers[] = {
        0,       -0.0,     1,      -1,      0.5,      3,         -7,       31,        32,
        63,      64,       0x1p31, -0x1p31, 0x1p63,   -0x1p63,   0x1p-140, 0x1p-1070, 0x1p31 - 1,
        0x1p127, 0x1p1023, 0.1,    -2.5,    INFINITY, -INFINITY, NAN,
    };
    if (type == TYPE_BOOL) {
        return below(m, 2);
    }
    if (below(m, 2)) {
        return bits_of_number(type, numbers[below(m, G_N_ELEMENTS(numbers))]);
    }
    if (is_float(type)) {
        return bits_of_number(type, g_rand_double_range(m->random, -10, 10));
    }
    uint64_t high = g_rand_int(m->random);
    return below(m, 8) ? (high << 32 | g_rand_int(m->random)) & type_mask(type)
                       : (type_mask(type) >> 1) + below(m, 2);
}

static uint32_t add(Maker *m, Instruction step) {
    uint32_t at = m->code->len;
    g_array_append_val(m->code, step);
    if (step.type != TYPE_NONE) {
        g_array_append_val(m->visible, at);
    }
    return at;
}

static Type type_of(const Maker *m, uint32_t value) {
    return g_array_index(m->code, Instruction, value).type;
}

static uint32_t constant(Maker *m, Type type, uint64_t bits) {
    return add(m, (Instruction){.op = OP_CONSTANT, .type = type, .immediate = bits});
}

static uint32_t unary(Maker *m, Op op, Type type, uint32_t a) {
    return add(m, (Instruction){.op = op, .type = type, .a = a});
}

static uint32_t binary(Maker *m, Op op, uint32_t a, uint32_t b) {
    Type type = is_comparison(op) ? TYPE_BOOL : type_of(m, a);
    return add(m, (Instruction){.op = op, .type = type, .a = a, .b = b});
}

static uint32_t select_of(Maker *m, uint32_t condition, uint32_t a, uint32_t b) {
    return add(m, (Instruction){OP_SELECT, type_of(m, a), .a = condition, .b = a, .c = b});
}

static uint32_t converted(Maker *m, Type type, uint32_t a) {
    return type_of(m, a) == type ? a : unary(m, OP_CONVERT, type, a);
}

/* Mostly a recent value, so that chains grow long. */
static uint32_t pick(Maker *m, Type type) {
    unsigned skip = below(m, 4) ? below(m, RECENT) : below(m, m->visible->len);
    for (unsigned i = m->visible->len; i-- > 0;) {
        uint32_t value = g_array_index(m->visible, uint32_t, i);
        if (type_of(m, value) == type && skip-- == 0) {
            return value;
        }
    }
    return constant(m, type, awkward_bits(m, type));
}

/* The bits of a NaN are not fixed, so no program may look at them. */
static uint32_t bits_of(Maker *m, uint32_t value) {
    Type type = type_of(m, value);
    if (!is_float(type)) {
        return value;
    }
    uint32_t is_number = binary(m, OP_EQ, value, value);
    uint32_t number = select_of(m, is_number, value, constant(m, type, 1));
    return unary(m, OP_BITCAST, type == TYPE_F32 ? TYPE_I32 : TYPE_I64, number);
}

static uint32_t load(Maker *m, unsigned local, uint32_t index) {
    Type type = m->program->locals[local].type;
    return add(m, (Instruction){.op = OP_LOAD, .type = type, .a = index, .immediate = local});
}

static void effect(Maker *m, Op op, unsigned which, uint32_t a, uint32_t b) {
    add(m, (Instruction){.op = op, .a = a, .b = b, .immediate = which});
}

/* Mixes a value into the checksum, which is tallied at the end. Returns the new checksum. */
static uint32_t observe(Maker *m, uint32_t value) {
    uint32_t zero = constant(m, TYPE_I32, 0);
    uint32_t bits = converted(m, TYPE_I64, bits_of(m, value));
    uint32_t sum = binary(m, OP_ADD, load(m, CHECKSUM, zero), bits);
    uint32_t product = binary(m, OP_MUL, sum, constant(m, TYPE_I64, 0x9e3779b97f4a7c15));
    uint32_t mixed = binary(m, OP_ROTL, product, constant(m, TYPE_I64, 29));
    effect(m, OP_STORE, CHECKSUM, zero, mixed);
    return mixed;
}

/* An i32 from 0 to `mask` that differs between streams. */
static uint32_t noise(Maker *m, uint32_t mask) {
    uint32_t word = converted(m, TYPE_I32, observe(m, pick(m, any_type(m))));
    return binary(m, OP_AND, word, constant(m, TYPE_I32, mask));
}

static uint32_t condition(Maker *m) {
    if (below(m, 3) == 0) {
        return pick(m, TYPE_BOOL);
    }
    uint32_t value = below(m, 3) ? noise(m, (2U << below(m, 6)) - 1) : pick(m, TYPE_I32);
    return binary(m, OP_LT, value, constant(m, TYPE_I32, 1 + below(m, 2)));
}

static uint32_t any_index(Maker *m) {
    switch (below(m, 4)) {
    case 0:
        return constant(m, TYPE_I32, below(m, 4));
    case 1:
        return noise(m, (2U << below(m, 8) * (1 + below(m, 2))) - 1);
    default:
        return pick(m, TYPE_I32);
    }
}

/* Half the locals have only constant indices, so that a back end may keep them in registers. */
static uint32_t local_index(Maker *m, unsigned local) {
    return local % 2 ? any_index(m) : constant(m, TYPE_I32, below(m, 4));
}

static uint32_t change_of_type(Maker *m) {
    uint32_t a = pick(m, any_type(m));
    if (is_integer(type_of(m, a)) && below(m, 4) == 0) {
        return unary(m, OP_BITCAST, type_of(m, a) == TYPE_I32 ? TYPE_F32 : TYPE_F64, a);
    }
    return converted(m, numeric_type(m), a);
}

static uint32_t arithmetic(Maker *m) {
    Op op = OP_ADD + below(m, OP_SELECT - OP_ADD + 1);
    Type type = any_type(m);
    while (op != OP_SELECT && !op_accepts(op, type)) {
        type = any_type(m);
    }
    Instruction step = {.op = op, .type = is_comparison(op) ? TYPE_BOOL : type};
    step.a = pick(m, op == OP_SELECT ? TYPE_BOOL : type);
    step.b = op_info[op].operands > 1 ? pick(m, type) : 0;
    step.c = op_info[op].operands > 2 ? pick(m, type) : 0;
    return add(m, step);
}

static uint32_t expression(Maker *m) {
    unsigned local = below(m, LOCALS);
    unsigned table = below(m, TABLES);
    switch (below(m, 10)) {
    case 0:
        return load(m, local, local_index(m, local));
    case 1:
        return add(m, (Instruction){OP_TABLE, m->program->tables[table].type, .a = any_index(m),
                                    .immediate = table});
    case 2:
        return converted(m, numeric_type(m), noise(m, 255));
    case 3:
    case 4:
        return change_of_type(m);
    default:
        return arithmetic(m);
    }
}

static void block(Maker *m, unsigned depth, bool is_loop_body);

static void region(Maker *m, unsigned depth, bool is_loop) {
    if (is_loop) {
        unsigned visible = m->visible->len;
        add(m, (Instruction){.op = OP_LOOP, .type = TYPE_I32, .immediate = 1 + below(m, 6)});
        block(m, depth + 1, true);
        g_array_set_size(m->visible, visible);
    } else {
        unary(m, OP_IF, TYPE_NONE, condition(m));
        block(m, depth + 1, false);
        if (below(m, 2)) {
            add(m, (Instruction){.op = OP_ELSE});
            block(m, depth + 1, false);
        }
    }
    add(m, (Instruction){.op = OP_END});
}

static void store(Maker *m) {
    unsigned local = 1 + below(m, LOCALS - 1);
    uint32_t value = pick(m, m->program->locals[local].type);
    effect(m, OP_STORE, local, local_index(m, local), value);
}

static void tally(Maker *m) {
    unsigned bank = below(m, G_N_ELEMENTS(banks));
    uint32_t value = pick(m, banks[bank].kind == CELL_COUNT ? TYPE_I64 : TYPE_F64);
    if (banks[bank].kind == CELL_SUM && below(m, 8)) { /* one infinity would hide the whole sum */
        uint32_t size = unary(m, OP_ABS, TYPE_F64, value);
        uint32_t finite = binary(m, OP_LT, size, constant(m, TYPE_F64, bits_of_double(INFINITY)));
        value = select_of(m, finite, value, constant(m, TYPE_F64, bits_of_double(-0x1.8p1023)));
    }
    effect(m, OP_TALLY, bank, any_index(m), value);
}

static void fail(Maker *m) {
    uint32_t rarely = noise(m, 255);
    uint32_t failing = binary(m, OP_EQ, rarely, constant(m, TYPE_I32, 0));
    effect(m, OP_FAIL, 0, failing, any_index(m));
}

static void statement(Maker *m, unsigned depth, bool is_loop_body) {
    unsigned kind = below(m, 20);
    if (kind < 3 && depth < MOST_DEPTH) {
        region(m, depth, kind == 0);
    } else if (kind < 6 && is_loop_body) {
        unary(m, OP_EXIT, TYPE_NONE, condition(m));
    } else if (kind < 10) {
        store(m);
    } else if (kind == 10) {
        tally(m);
    } else if (kind == 11 && m->may_fail) {
        fail(m);
    } else {
        expression(m);
        observe(m, expression(m));
    }
}

static void block(Maker *m, unsigned depth, bool is_loop_body) {
    unsigned visible = m->visible->len;
    for (unsigned count = below(m, 8); count > 0 && m->statements_left > 0; count--) {
        m->statements_left--;
        statement(m, depth, is_loop_body);
    }
    g_array_set_size(m->visible, visible);
}

static Array *random_arrays(Maker *m, unsigned count) {
    static const uint32_t lengths[] = {1, 1, 2, 3, 7, 16, 30, 100, 600};
    Array *arrays = g_new0(Array, count);
    for (unsigned i = 0; i < count; i++) {
        arrays[i].type = any_type(m);
        arrays[i].length =
            arrays[i].type == TYPE_BOOL ? 1 : lengths[below(m, G_N_ELEMENTS(lengths))];
    }
    return arrays;
}

static void declare(Maker *m) {
    Program *program = m->program;
    program->stream_length = 1U << below(m, 4);
    program->bank_count = G_N_ELEMENTS(banks);
    program->banks = g_memdup2(banks, sizeof banks);
    program->local_count = LOCALS;
    program->locals = random_arrays(m, LOCALS);
    program->locals[CHECKSUM] = (Array){.type = TYPE_I64, .length = 1};
    program->table_count = TABLES;
    program->tables = random_arrays(m, TABLES);
    GArray *data = g_array_new(false, false, sizeof(uint64_t));
    for (const Array *table = program->tables; table < program->tables + TABLES; table++) {
        for (uint32_t i = 0; i < table->length; i++) {
            uint64_t bits = awkward_bits(m, table->type);
            g_array_append_val(data, bits);
        }
    }
    program->table_words = data->len;
    program->table_data = (uint64_t *)g_array_free(data, false);
}

static void tally_all_state(Maker *m) {
    for (unsigned local = 0; local < LOCALS; local++) {
        observe(m, load(m, local, local_index(m, local)));
    }
    uint32_t zero = constant(m, TYPE_I32, 0);
    effect(m, OP_TALLY, 0, zero, load(m, CHECKSUM, zero));
}

Program *random_program(uint32_t seed, unsigned size) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) visible = g_array_new(false, false, sizeof(uint32_t));
    Maker *m = &(Maker){
        .random = random,
        .program = g_new0(Program, 1),
        .code = g_array_new(false, false, sizeof(Instruction)),
        .visible = visible,
        .statements_left = size,
        .may_fail = seed % 8 == 0,
    };
    declare(m);
    observe(m, add(m, (Instruction){.op = OP_SEED, .type = TYPE_I64}));
    observe(m, add(m, (Instruction){.op = OP_LENGTH, .type = TYPE_I32}));
    observe(m, add(m, (Instruction){.op = OP_STREAM, .type = TYPE_I64}));
    while (m->statements_left > 0) {
        m->statements_left--;
        statement(m, 0, false);
    }
    tally_all_state(m);

    m->program->code_length = m->code->len;
    m->program->code = (Instruction *)g_array_free(m->code, false);
    g_autoptr(GError) error = nullptr;
    if (!program_validate(m->program, &error)) {
        g_error("random program %u: %s", seed, error->message);
    }
    return m->program;
}

void enlarge_program(Program *program, uint32_t bank_factor, uint32_t local_factor) {
    for (uint32_t i = 0; i < program->bank_count; i++) {
        program->banks[i].length *= bank_factor;
    }
    for (uint32_t i = 0; i < program->local_count; i++) {
        program->locals[i].length *= program->locals[i].length > 1 ? local_factor : 1;
    }
    g_assert_true(program_validate(program, nullptr));
}
