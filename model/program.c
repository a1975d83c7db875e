/* The stored form of a program. Jobs resume from it after an upgrade, so a change to it needs a
   new FORMAT, and a decoder that still reads the old one. */
#include "model/program.h"

#include <sys/mman.h>

#include "base/bytes.h"
#include "model/capacity.h"
#include "model/ops.h"
#include "model/validate.h"

enum { FORMAT = 1 };

static void put_arrays(GByteArray *out, const Array *arrays, uint32_t count) {
    put_number(out, count);
    for (uint32_t i = 0; i < count; i++) {
        put_number(out, arrays[i].type);
        put_number(out, arrays[i].length);
    }
}

static void put_instruction(GByteArray *out, const Instruction *step) {
    put_number(out, step->op);
    put_number(out, step->type);
    for (unsigned i = 0; i < op_info[step->op].operands; i++) {
        put_number(out, operand_of(step, i));
    }
    if (op_info[step->op].has_immediate) {
        put_number(out, step->immediate);
    }
}

/* They come last, and a program without any has nothing there. */
static void put_externs(GByteArray *out, const Program *program) {
    for (uint32_t i = 0; i < program->extern_count; i++) {
        const Extern *callee = &program->externs[i];
        put_text(out, callee->name);
        put_number(out, callee->argument_count);
        put_number(out, callee->result_count);
        put_double(out, callee->seconds);
    }
}

GBytes *program_encode(const Program *program) {
    GByteArray *out = g_byte_array_new();
    put_number(out, FORMAT);
    put_number(out, program->stream_length);
    put_number(out, program->bank_count);
    for (uint32_t i = 0; i < program->bank_count; i++) {
        put_number(out, program->banks[i].kind);
        put_number(out, program->banks[i].length);
    }
    put_arrays(out, program->locals, program->local_count);
    put_arrays(out, program->tables, program->table_count);
    put_number(out, program->table_words);
    for (uint32_t i = 0; i < program->table_words; i++) {
        put_word(out, program->table_data[i]);
    }
    put_number(out, program->code_length);
    for (uint32_t i = 0; i < program->code_length; i++) {
        put_instruction(out, &program->code[i]);
    }
    put_externs(out, program);
    return g_byte_array_free_to_bytes(out);
}

static uint32_t get_u32(Reader *in) {
    return (uint32_t)get_number(in, UINT32_MAX);
}

static uint32_t get_length(Reader *in, uint32_t most) {
    return (uint32_t)get_number(in, MIN(most, in->left));
}

/* Draws from a long table land anywhere in it. On small pages, nearly each would miss the TLB. */
static uint64_t *new_table_data(uint32_t words) {
    constexpr size_t HUGE_PAGE = 2 << 20;
    size_t size = words * sizeof(uint64_t);
    if (size < HUGE_PAGE / 2) {
        return g_malloc(size);
    }
    size_t pages = (size + HUGE_PAGE - 1) / HUGE_PAGE;
    uint64_t *data = g_aligned_alloc(pages, HUGE_PAGE, HUGE_PAGE);
    madvise(data, pages * HUGE_PAGE, MADV_HUGEPAGE);
    return data;
}

static Array *get_arrays(Reader *in, uint32_t *count) {
    *count = get_length(in, MOST_INSTRUCTIONS);
    Array *arrays = g_new0(Array, *count);
    for (uint32_t i = 0; i < *count; i++) {
        arrays[i].type = (Type)get_number(in, TYPE_COUNT - 1);
        arrays[i].length = get_u32(in);
    }
    return arrays;
}

static Instruction get_instruction(Reader *in) {
    Instruction step = {};
    step.op = (uint8_t)get_number(in, OP_PROGRAM_COUNT - 1);
    step.type = (uint8_t)get_number(in, TYPE_COUNT - 1);
    const OpInfo *info = &op_info[step.op];
    step.a = info->operands > 0 ? get_u32(in) : 0;
    step.b = info->operands > 1 ? get_u32(in) : 0;
    step.c = info->operands > 2 ? get_u32(in) : 0;
    step.immediate = info->has_immediate ? get_number(in, UINT64_MAX) : 0;
    return step;
}

static void get_externs(Reader *in, Program *program) {
    while (in->left > 0 && !in->failed && program->extern_count < MOST_EXTERNS) {
        Extern callee = {};
        g_autofree char *name = get_text(in);
        in->failed |= g_strlcpy(callee.name, name, sizeof callee.name) > LONGEST_EXTERN_NAME;
        callee.argument_count = get_u32(in);
        callee.result_count = get_u32(in);
        callee.seconds = get_double(in);
        program->externs = g_renew(Extern, program->externs, program->extern_count + 1);
        program->externs[program->extern_count++] = callee;
    }
}

static Program *get_program(Reader *in) {
    Program *program = g_new0(Program, 1);
    program->stream_length = get_u32(in);
    program->bank_count = get_length(in, MOST_BANKS);
    program->banks = g_new(Bank, program->bank_count);
    for (uint32_t i = 0; i < program->bank_count; i++) {
        program->banks[i].kind = (CellKind)get_number(in, CELL_KIND_COUNT - 1);
        program->banks[i].length = get_u32(in);
    }
    program->locals = get_arrays(in, &program->local_count);
    program->tables = get_arrays(in, &program->table_count);
    program->table_words = get_length(in, MOST_TABLE_WORDS);
    program->table_data = new_table_data(program->table_words);
    for (uint32_t i = 0; i < program->table_words; i++) {
        program->table_data[i] = get_word(in);
    }
    program->code_length = get_length(in, MOST_INSTRUCTIONS);
    program->code = g_new(Instruction, program->code_length);
    for (uint32_t i = 0; i < program->code_length; i++) {
        program->code[i] = get_instruction(in);
    }
    get_externs(in, program);
    return program;
}

Program *program_decode(const void *data, size_t size, GError **error) {
    Reader in = reader_over(data, size);
    uint32_t format = get_u32(&in);
    if (format != FORMAT) {
        error_set(error, ERROR_BAD_INPUT, "the program has format %u, but this version reads %d",
                  format, FORMAT);
        return nullptr;
    }
    g_autoptr(Program) program = get_program(&in);
    if (!reader_finished(&in)) {
        error_set(error, ERROR_BAD_INPUT, "the program is damaged, or from a newer version");
        return nullptr;
    }
    return program_validate(program, error) ? g_steal_pointer(&program) : nullptr;
}

void program_free(Program *program) {
    if (!program) {
        return;
    }
    g_free(program->code);
    g_free(program->locals);
    g_free(program->tables);
    g_free(program->table_data);
    g_free(program->banks);
    g_free(program->externs);
    g_free(program);
}
