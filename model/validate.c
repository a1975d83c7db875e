#include "model/validate.h"

#include "model/capacity.h"
#include "model/evaluate.h"
#include "model/ops.h"

typedef struct {
    Program *program;
    uint32_t at;
    bool *in_scope;
    uint32_t *visible; /* the instructions in scope, oldest first */
    uint32_t visible_count;
    uint32_t depth;
    struct {
        uint32_t start;  /* the IF or LOOP */
        uint32_t latest; /* the same, or its ELSE */
    } open[MOST_REGION_DEPTH];
} Validator;

static bool is_numeric(Type type) {
    return is_float(type) || is_integer(type);
}

static bool is_value(Type type) {
    return type == TYPE_BOOL || is_numeric(type);
}

static bool lay_out(Array *arrays, uint32_t count, uint32_t most_words, uint32_t *words) {
    *words = 0;
    for (Array *array = arrays; array < arrays + count; array++) {
        bool typed = is_numeric(array->type) || (array->type == TYPE_BOOL && array->length == 1);
        if (!typed || array->length == 0 || array->length > most_words - *words) {
            return false;
        }
        array->offset = *words;
        *words += array->length;
    }
    return true;
}

static bool tables_are_sound(Program *program) {
    uint32_t words = 0;
    if (!lay_out(program->tables, program->table_count, MOST_TABLE_WORDS, &words) ||
        words != program->table_words) {
        return false;
    }
    for (uint32_t t = 0; t < program->table_count; t++) {
        const Array *table = &program->tables[t];
        for (uint32_t i = 0; i < table->length; i++) {
            if (program->table_data[table->offset + i] > type_mask(table->type)) {
                return false;
            }
        }
    }
    return true;
}

static bool banks_are_sound(const Program *program) {
    uint64_t cells = 0;
    for (uint32_t i = 0; i < program->bank_count; i++) {
        if (program->banks[i].kind >= CELL_KIND_COUNT) {
            return false;
        }
        cells += program->banks[i].length;
    }
    return program->bank_count <= MOST_BANKS && cells <= MOST_CELLS;
}

static bool is_count_of_numbers(uint32_t count) {
    return count >= 1 && count <= MOST_EXTERN_NUMBERS;
}

static bool externs_are_sound(const Program *program) {
    for (uint32_t i = 0; i < program->extern_count; i++) {
        const Extern *callee = &program->externs[i];
        if (!is_extern_name(callee->name) || !is_count_of_numbers(callee->argument_count) ||
            !is_count_of_numbers(callee->result_count) || !(callee->seconds > 0)) {
            return false;
        }
    }
    return program->extern_count <= MOST_EXTERNS;
}

static bool operands_are_in_scope(const Validator *v, const Instruction *step) {
    for (unsigned i = 0; i < 3; i++) {
        uint32_t operand = operand_of(step, i);
        bool used = i < op_info[step->op].operands;
        if (used ? operand >= v->at || !v->in_scope[operand] : operand != 0) {
            return false;
        }
    }
    return true;
}

static Type element_type(const Array *arrays, uint32_t count, uint64_t which) {
    return which < count ? arrays[which].type : TYPE_COUNT;
}

static Type cell_type(const Program *program, uint64_t bank) {
    if (bank >= program->bank_count || program->banks[bank].length == 0) {
        return TYPE_COUNT;
    }
    return program->banks[bank].kind == CELL_COUNT ? TYPE_I64 : TYPE_F64;
}

static bool frame_fits_extern(const Program *program, uint64_t immediate) {
    uint32_t number = extern_number_in(immediate);
    uint32_t local = extern_local_in(immediate);
    return number < program->extern_count &&
           element_type(program->locals, program->local_count, local) == TYPE_F64 &&
           program->locals[local].length == extern_frame_words(&program->externs[number]);
}

static bool arithmetic_is_well_typed(const Instruction *step, Type a, Type b, Type c) {
    Type type = step->type;
    switch (step->op) {
    case OP_SELECT:
        return a == TYPE_BOOL && b == type && c == type;
    case OP_CONVERT:
        return is_numeric(type) && a != type;
    case OP_BITCAST:
        return is_numeric(type) && a != type && type_width(a) == type_width(type);
    default: {
        unsigned operands = op_info[step->op].operands;
        return op_accepts(step->op, a) && (operands < 2 || b == a) && (operands < 3 || c == a) &&
               type == (is_comparison(step->op) ? TYPE_BOOL : a);
    }
    }
}

static bool is_well_typed(const Program *program, const Instruction *step) {
    Type type = step->type;
    Type a = program->code[step->a].type;
    Type b = program->code[step->b].type;
    uint64_t which = step->immediate;
    switch (step->op) {
    case OP_CONSTANT:
        return is_value(type) && step->immediate <= type_mask(type);
    case OP_SEED:
    case OP_STREAM:
        return type == TYPE_I64;
    case OP_LENGTH:
        return type == TYPE_I32;
    case OP_TABLE:
        return a == TYPE_I32 && type == element_type(program->tables, program->table_count, which);
    case OP_LOAD:
        return a == TYPE_I32 && type == element_type(program->locals, program->local_count, which);
    case OP_STORE:
        return type == TYPE_NONE && a == TYPE_I32 &&
               b == element_type(program->locals, program->local_count, which);
    case OP_TALLY:
        return type == TYPE_NONE && a == TYPE_I32 && b == cell_type(program, which);
    case OP_IF:
    case OP_EXIT:
        return type == TYPE_NONE && a == TYPE_BOOL;
    case OP_ELSE:
    case OP_END:
        return type == TYPE_NONE;
    case OP_LOOP:
        return type == TYPE_I32 && step->immediate >= 1 && step->immediate <= INT32_MAX;
    case OP_FAIL:
        return type == TYPE_NONE && a == TYPE_BOOL && b == TYPE_I32;
    case OP_EXTERN:
        return type == TYPE_NONE && frame_fits_extern(program, which);
    default:
        return arithmetic_is_well_typed(step, a, b, program->code[step->c].type);
    }
}

/* Hides the values of the innermost region, and points its latest marker here. */
static void close_scope(Validator *v) {
    uint32_t latest = v->open[v->depth - 1].latest;
    while (v->visible_count > 0 && v->visible[v->visible_count - 1] >= latest) {
        v->in_scope[v->visible[--v->visible_count]] = false;
    }
    v->program->code[latest].partner = v->at;
}

static bool innermost_is(const Validator *v, Op op) {
    return v->depth > 0 && v->program->code[v->open[v->depth - 1].latest].op == op;
}

static bool is_well_nested(Validator *v, Instruction *step) {
    switch (step->op) {
    case OP_IF:
    case OP_LOOP:
        if (v->depth == MOST_REGION_DEPTH) {
            return false;
        }
        v->open[v->depth].start = v->open[v->depth].latest = v->at;
        v->depth++;
        return true;
    case OP_ELSE:
        if (!innermost_is(v, OP_IF)) {
            return false;
        }
        close_scope(v);
        v->open[v->depth - 1].latest = v->at;
        return true;
    case OP_EXIT:
        if (!innermost_is(v, OP_LOOP)) {
            return false;
        }
        step->partner = v->open[v->depth - 1].start;
        return true;
    case OP_END:
        if (v->depth == 0) {
            return false;
        }
        close_scope(v);
        step->partner = v->open[--v->depth].start;
        return true;
    default:
        return true;
    }
}

/* Returns what is wrong with the current instruction, or NULL. */
static const char *check_instruction(Validator *v) {
    Instruction *step = &v->program->code[v->at];
    if (step->op >= OP_PROGRAM_COUNT || step->type >= TYPE_COUNT) {
        return "is unknown";
    }
    if (!operands_are_in_scope(v, step)) {
        return "uses a value that is not in scope";
    }
    if (!is_well_typed(v->program, step)) {
        return "has the wrong types";
    }
    if (!is_well_nested(v, step)) {
        return "is wrongly nested";
    }
    if (step->type != TYPE_NONE) {
        v->in_scope[v->at] = true;
        v->visible[v->visible_count++] = v->at;
    }
    return nullptr;
}

static bool check_code(Program *program, GError **error) {
    g_autofree bool *in_scope = g_new0(bool, program->code_length);
    g_autofree uint32_t *visible = g_new(uint32_t, program->code_length);
    Validator v = {.program = program, .in_scope = in_scope, .visible = visible};
    for (; v.at < program->code_length; v.at++) {
        const char *fault = check_instruction(&v);
        if (fault) {
            return error_set(error, ERROR_BAD_INPUT, "instruction %u of the program %s", v.at,
                             fault);
        }
    }
    if (v.depth > 0) {
        return error_set(error, ERROR_BAD_INPUT, "the program ends inside an `if` or a loop");
    }
    for (Instruction *step = program->code; step < program->code + program->code_length; step++) {
        if (step->op == OP_EXIT) {
            step->partner = program->code[step->partner].partner;
        }
    }
    return true;
}

bool program_validate(Program *program, GError **error) {
    uint32_t length = program->stream_length;
    if (length == 0 || length > MOST_STREAM_LENGTH || (length & (length - 1))) {
        return error_set(error, ERROR_BAD_INPUT, "the program's stream length is not valid");
    }
    if (program->code_length == 0 || program->code_length > MOST_INSTRUCTIONS) {
        return error_set(error, ERROR_BAD_INPUT, "a program must have 1 to %d instructions",
                         MOST_INSTRUCTIONS);
    }
    if (!lay_out(program->locals, program->local_count, MOST_LOCAL_WORDS, &program->local_words)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "the arrays of one sample must be well typed and hold at most %d numbers",
                         MOST_LOCAL_WORDS);
    }
    if (!tables_are_sound(program)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "the constant arrays must be well typed and hold at most %d numbers",
                         MOST_TABLE_WORDS);
    }
    if (!banks_are_sound(program)) {
        return error_set(error, ERROR_BAD_INPUT, "the program's tally is too large or not valid");
    }
    if (!externs_are_sound(program)) {
        return error_set(error, ERROR_BAD_INPUT, "the program's externs are not valid");
    }
    return check_code(program, error);
}
