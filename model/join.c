#include "model/join.h"

#include "base/bytes.h"
#include "model/ops.h"
#include "model/validate.h"

/* Programs of one shape. A use is an operand that is a constant. */
typedef struct {
    Program *first;
    uint32_t members;
    GArray *uses; /* of uint64_t: every member's, one member after another */
} Family;

struct Joiner {
    GPtrArray *families;
    GHashTable *by_shape;      /* from GBytes to Family */
    GHashTable *table_numbers; /* from a table's type and data, as GBytes */
    GArray *code;
    GArray *locals;
    GArray *tables;
    GArray *table_data;
    GArray *banks;
};

static void family_free(void *data) {
    Family *family = data;
    program_free(family->first);
    g_array_unref(family->uses);
    g_free(family);
}

static GHashTable *new_bytes_map(void) {
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 nullptr);
}

Joiner *joiner_new(void) {
    Joiner *joiner = g_new(Joiner, 1);
    *joiner = (Joiner){
        .families = g_ptr_array_new_with_free_func(family_free),
        .by_shape = new_bytes_map(),
        .table_numbers = new_bytes_map(),
        .code = g_array_new(false, false, sizeof(Instruction)),
        .locals = g_array_new(false, false, sizeof(Array)),
        .tables = g_array_new(false, false, sizeof(Array)),
        .table_data = g_array_new(false, false, sizeof(uint64_t)),
        .banks = g_array_new(false, true, sizeof(Bank)),
    };
    return joiner;
}

void joiner_free(Joiner *joiner) {
    g_ptr_array_unref(joiner->families);
    g_hash_table_unref(joiner->by_shape);
    g_hash_table_unref(joiner->table_numbers);
    g_array_unref(joiner->code);
    g_array_unref(joiner->locals);
    g_array_unref(joiner->tables);
    g_array_unref(joiner->table_data);
    g_array_unref(joiner->banks);
    g_free(joiner);
}

/* The number of a table in the joined program, which keeps one of each. */
static uint32_t share_table(Joiner *joiner, Type type, const uint64_t *data, uint32_t length) {
    GByteArray *key = g_byte_array_new();
    put_number(key, type);
    put_blob(key, data, length * sizeof *data);
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(key);
    void *number = nullptr;
    if (!g_hash_table_lookup_extended(joiner->table_numbers, bytes, nullptr, &number)) {
        number = GUINT_TO_POINTER(joiner->tables->len);
        g_hash_table_insert(joiner->table_numbers, g_bytes_ref(bytes), number);
        g_array_append_vals(joiner->tables, &(Array){.type = type, .length = length}, 1);
        g_array_append_vals(joiner->table_data, data, length);
    }
    return GPOINTER_TO_UINT(number);
}

/* From here on the program's instructions name the joined program's tables. */
static void share_tables(Joiner *joiner, Program *program) {
    g_autofree uint32_t *numbers = g_new(uint32_t, program->table_count);
    for (uint32_t i = 0; i < program->table_count; i++) {
        Array table = program->tables[i];
        numbers[i] =
            share_table(joiner, table.type, program->table_data + table.offset, table.length);
    }
    for (Instruction *step = program->code; step < program->code + program->code_length; step++) {
        if (step->op == OP_TABLE) {
            step->immediate = numbers[step->immediate];
        }
    }
    g_clear_pointer(&program->table_data, g_free);
}

static void widen_banks(Joiner *joiner, const Program *program) {
    g_array_set_size(joiner->banks, program->bank_count);
    for (uint32_t i = 0; i < program->bank_count; i++) {
        Bank *bank = &g_array_index(joiner->banks, Bank, i);
        *bank = (Bank){program->banks[i].kind, MAX(bank->length, program->banks[i].length)};
    }
}

static unsigned operand_count(const Instruction *step) {
    return MIN(op_info[step->op].operands, 3);
}

/* No table holds truth values, so those stay part of the shape. */
static bool is_number_constant(const Instruction *step) {
    return step->op == OP_CONSTANT && step->type != TYPE_BOOL;
}

/* All of a program but the values of its uses, which are appended to `uses`. */
static GBytes *shape_of(const Program *program, GArray *uses) {
    GByteArray *shape = g_byte_array_new();
    put_blob(shape, program->locals, program->local_count * sizeof(Array));
    g_autofree uint32_t *ranks = g_new0(uint32_t, program->code_length);
    uint32_t rank = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        if (is_number_constant(step)) {
            continue;
        }
        ranks[at] = ++rank;
        put_number(shape, step->op);
        put_number(shape, step->type);
        put_number(shape, step->immediate);
        for (unsigned i = 0; i < operand_count(step); i++) {
            const Instruction *operand = &program->code[operand_of(step, i)];
            put_number(shape, ranks[operand_of(step, i)]);
            put_number(shape, operand->type);
            g_array_append_vals(uses, &operand->immediate, is_number_constant(operand));
        }
    }
    return g_byte_array_free_to_bytes(shape);
}

void joiner_add(Joiner *joiner, Program *program) {
    widen_banks(joiner, program);
    share_tables(joiner, program);
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GBytes) shape = shape_of(program, uses);
    Family *family = g_hash_table_lookup(joiner->by_shape, shape);
    if (family) {
        family->members++;
        g_array_append_vals(family->uses, uses->data, uses->len);
        program_free(program);
        return;
    }
    family = g_new(Family, 1);
    *family = (Family){.first = program, .members = 1, .uses = g_array_ref(uses)};
    g_ptr_array_add(joiner->families, family);
    g_hash_table_insert(joiner->by_shape, g_bytes_ref(shape), family);
}

static uint32_t emit(Joiner *joiner, Instruction step) {
    g_array_append_val(joiner->code, step);
    return joiner->code->len - 1;
}

static uint32_t emit_zero(Joiner *joiner, Type type) {
    return emit(joiner, (Instruction){.op = OP_CONSTANT, .type = type});
}

static void emit_clearing(Joiner *joiner, uint32_t local) {
    Array array = g_array_index(joiner->locals, Array, local);
    uint32_t zero = emit_zero(joiner, array.type);
    Instruction loop = {.op = OP_LOOP, .type = TYPE_I32, .immediate = array.length};
    uint32_t index = array.length > 1 ? emit(joiner, loop) : emit_zero(joiner, TYPE_I32);
    emit(joiner, (Instruction){.op = OP_STORE, .a = index, .b = zero, .immediate = local});
    if (array.length > 1) {
        emit(joiner, (Instruction){.op = OP_END});
    }
}

/* A family's code, as it is copied. */
typedef struct {
    const Family *family;
    uint32_t turn; /* of the loop over its members */
    uint32_t first_local;
    uint32_t *positions; /* in the joined program, of each of its instructions */
    GArray *values;      /* of uint32_t: likewise, of each use's value */
} Copy;

static uint64_t *column_of(const Family *family, size_t use, bool *varies) {
    size_t use_count = family->uses->len / family->members;
    uint64_t *column = g_new0(uint64_t, family->members);
    *varies = false;
    for (uint32_t i = 0; i < family->members; i++) {
        column[i] = g_array_index(family->uses, uint64_t, i *use_count + use);
        *varies |= column[i] != column[0];
    }
    return column;
}

/* `loads` gives the position at which each table has been read for this turn. */
static uint32_t emit_value(Joiner *joiner, const Copy *copy, uint32_t constant, GHashTable *loads) {
    bool varies = false;
    g_autofree uint64_t *column = column_of(copy->family, copy->values->len, &varies);
    if (!varies) {
        return copy->positions[constant];
    }
    Type type = copy->family->first->code[constant].type;
    uint32_t table = share_table(joiner, type, column, copy->family->members);
    void *position = g_hash_table_lookup(loads, GUINT_TO_POINTER(table));
    if (!position) {
        Instruction load = {.op = OP_TABLE, .type = type, .a = copy->turn, .immediate = table};
        position = GUINT_TO_POINTER(emit(joiner, load));
        g_hash_table_insert(loads, GUINT_TO_POINTER(table), position);
    }
    return GPOINTER_TO_UINT(position);
}

/* They all come first, outside the member's own loops. */
static void emit_values(Joiner *joiner, Copy *copy) {
    const Program *program = copy->family->first;
    g_autoptr(GHashTable) loads = g_hash_table_new(nullptr, nullptr);
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        if (is_number_constant(step)) {
            copy->positions[at] = emit(joiner, *step);
        }
        for (unsigned i = 0; i < operand_count(step); i++) {
            if (is_number_constant(&program->code[operand_of(step, i)])) {
                uint32_t position = emit_value(joiner, copy, operand_of(step, i), loads);
                g_array_append_val(copy->values, position);
            }
        }
    }
}

static void emit_body(Joiner *joiner, Copy *copy) {
    const Program *program = copy->family->first;
    guint use = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        Instruction step = program->code[at];
        if (is_number_constant(&step)) {
            continue;
        }
        uint32_t *operands[] = {&step.a, &step.b, &step.c};
        for (unsigned i = 0; i < operand_count(&step); i++) {
            *operands[i] = is_number_constant(&program->code[*operands[i]])
                               ? g_array_index(copy->values, uint32_t, use++)
                               : copy->positions[*operands[i]];
        }
        if (step.op == OP_LOAD || step.op == OP_STORE || step.op == OP_EXTERN) {
            step.immediate += copy->first_local;
        }
        copy->positions[at] = emit(joiner, step);
    }
}

static void emit_family(Joiner *joiner, const Family *family) {
    g_autofree uint32_t *positions = g_new0(uint32_t, family->first->code_length);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint32_t));
    Copy copy = {
        .family = family,
        .first_local = joiner->locals->len,
        .positions = positions,
        .values = values,
    };
    g_array_append_vals(joiner->locals, family->first->locals, family->first->local_count);
    if (family->members > 1) {
        copy.turn = emit(
            joiner, (Instruction){.op = OP_LOOP, .type = TYPE_I32, .immediate = family->members});
        for (uint32_t local = copy.first_local; local < joiner->locals->len; local++) {
            emit_clearing(joiner, local);
        }
    }
    emit_values(joiner, &copy);
    emit_body(joiner, &copy);
    if (family->members > 1) {
        emit(joiner, (Instruction){.op = OP_END});
    }
}

GBytes *joiner_encode(Joiner *joiner, GError **error) {
    for (guint i = 0; i < joiner->families->len; i++) {
        emit_family(joiner, joiner->families->pdata[i]);
    }
    const Family *any = joiner->families->pdata[0];
    Program joined = {
        .stream_length = any->first->stream_length,
        .code_length = joiner->code->len,
        .local_count = joiner->locals->len,
        .table_count = joiner->tables->len,
        .bank_count = joiner->banks->len,
        .table_words = joiner->table_data->len,
        .code = (Instruction *)joiner->code->data,
        .locals = (Array *)joiner->locals->data,
        .tables = (Array *)joiner->tables->data,
        .table_data = (uint64_t *)joiner->table_data->data,
        .banks = (Bank *)joiner->banks->data,
        .extern_count = any->first->extern_count,
        .externs = any->first->externs,
    };
    if (!program_validate(&joined, error)) {
        g_prefix_error(error, "the sweep has too many points for this model: ");
        return nullptr;
    }
    return program_encode(&joined);
}
