/* A program in a quarter of the space, for processors with a few kilobytes. The host packs it into
   an image, which the interpreter, built with INTERPRET_PACKED, runs where it lies. Freestanding.

   An image is little-endian and has no pointers or padding, so it means the same to an 8-bit and a
   64-bit processor: the header, then `table_data`, `code`, `locals`, `tables` and `banks`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As an Instruction, none of which needs two of the last three. Where `immediate` would be a
   constant or a loop's turns, it is the place of that number in `table_data`. */
typedef struct {
    uint8_t op;
    uint8_t type;
    uint16_t a;
    uint16_t b;
    union {
        uint16_t c;
        uint16_t partner;
        uint16_t immediate;
    };
} PackedInstruction;

typedef struct {
    uint16_t length;
    uint16_t offset;
} PackedArray;

typedef struct {
    uint32_t length;
} PackedBank;

typedef struct {
    uint32_t stream_length;
    uint16_t code_length;
    uint16_t local_count;
    uint16_t table_count;
    uint16_t bank_count;
    uint16_t local_words;
    uint16_t table_words;
} PackedHeader;

/* Where the parts of an image lie. */
typedef struct {
    uint32_t stream_length;
    uint16_t code_length;
    uint16_t local_words;
    const uint64_t *table_data;
    const PackedInstruction *code;
    const PackedArray *locals;
    const PackedArray *tables;
    const PackedBank *banks;
} PackedProgram;

/* A whole number of 64-bit words. */
static inline uint32_t packed_image_bytes(const PackedHeader *header) {
    uint32_t words = (uint32_t)header->table_words + header->code_length;
    uint32_t halves = (uint32_t)header->local_count + header->table_count + header->bank_count;
    return sizeof *header + (words + (halves + 1) / 2) * sizeof(uint64_t);
}

/* All that running it takes: the image, and after that the interpreter's memory. */
static inline uint32_t packed_total_bytes(const PackedHeader *header) {
    uint32_t words = (uint32_t)header->code_length + header->local_words;
    return packed_image_bytes(header) + words * sizeof(uint64_t);
}

/* The image is aligned as a uint64_t. */
static inline PackedProgram packed_program(const void *image) {
    const PackedHeader *header = image;
    PackedProgram program = {
        .stream_length = header->stream_length,
        .code_length = header->code_length,
        .local_words = header->local_words,
        .table_data = (const void *)(header + 1),
    };
    program.code = (const void *)(program.table_data + header->table_words);
    program.locals = (const void *)(program.code + header->code_length);
    program.tables = program.locals + header->local_count;
    program.banks = (const void *)(program.tables + header->table_count);
    return program;
}

static inline uint64_t *packed_memory(void *image) {
    return (uint64_t *)image + packed_image_bytes(image) / sizeof(uint64_t);
}
