#include "model/pack.h"

#include <inttypes.h>

#include "model/ops.h"
#include "model/packed.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static bool has_wide_immediate(Op op) {
    return op == OP_CONSTANT || op == OP_LOOP;
}

static uint32_t wide_immediates(const Program *program) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < program->code_length; at++) {
        count += has_wide_immediate(program->code[at].op);
    }
    return count;
}

/* As packed_total_bytes(), but also for a program that no header can describe. */
static uint64_t bytes_to_run(const Program *program) {
    uint64_t halves = (uint64_t)program->local_count + program->table_count + program->bank_count;
    uint64_t words = 2 * (uint64_t)program->code_length + program->local_words +
                     program->table_words + wide_immediates(program) + (halves + 1) / 2;
    return sizeof(PackedHeader) + words * sizeof(uint64_t);
}

static void append(GByteArray *image, const void *data, size_t size) {
    g_byte_array_append(image, data, size);
}

static void append_table_data(GByteArray *image, const Program *program) {
    append(image, program->table_data, program->table_words * sizeof(uint64_t));
    for (uint32_t at = 0; at < program->code_length; at++) {
        if (has_wide_immediate(program->code[at].op)) {
            append(image, &program->code[at].immediate, sizeof(uint64_t));
        }
    }
}

static void append_code(GByteArray *image, const Program *program) {
    uint16_t next_wide = program->table_words;
    for (uint32_t at = 0; at < program->code_length; at++) {
        const Instruction *step = &program->code[at];
        PackedInstruction packed = {.op = step->op, .type = step->type, .a = step->a, .b = step->b};
        if (has_wide_immediate(step->op)) {
            packed.immediate = next_wide++;
        } else if (op_info[step->op].has_immediate) {
            packed.immediate = step->immediate;
        } else if (is_arithmetic(step->op)) {
            packed.c = step->c;
        } else {
            packed.partner = step->partner;
        }
        append(image, &packed, sizeof packed);
    }
}

static void append_arrays(GByteArray *image, const Array *arrays, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        append(image, &(PackedArray){arrays[i].length, arrays[i].offset}, sizeof(PackedArray));
    }
}

static GBytes *image_of(const Program *program) {
    PackedHeader header = {
        .stream_length = program->stream_length,
        .code_length = program->code_length,
        .local_count = program->local_count,
        .table_count = program->table_count,
        .bank_count = program->bank_count,
        .local_words = program->local_words,
        .table_words = program->table_words + wide_immediates(program),
    };
    GByteArray *image = g_byte_array_new();
    append(image, &header, sizeof header);
    append_table_data(image, program);
    append_code(image, program);
    append_arrays(image, program->locals, program->local_count);
    append_arrays(image, program->tables, program->table_count);
    for (uint32_t i = 0; i < program->bank_count; i++) {
        append(image, &(PackedBank){program->banks[i].length}, sizeof(PackedBank));
    }
    append(image, &(uint64_t){}, packed_image_bytes(&header) - image->len);
    return g_byte_array_free_to_bytes(image);
}

GBytes *program_pack(const Program *program, uint32_t room, const char *whom, GError **error) {
    if (program->extern_count > 0) {
        error_set(error, ERROR_BAD_INPUT, "the model calls native code, which %s cannot run", whom);
        return nullptr;
    }
    uint64_t needed = bytes_to_run(program);
    if (needed > room) {
        error_set(error, ERROR_BAD_INPUT,
                  "the model does not fit: it needs %" PRIu64 " bytes, and %s has %u for it",
                  needed, whom, room);
        return nullptr;
    }
    return image_of(program);
}
