/* The binary encoding of programs, tallies and messages: LEB128 numbers and little-endian words. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void put_number(GByteArray *out, uint64_t number);
void put_word(GByteArray *out, uint64_t word);
void put_double(GByteArray *out, double value);
void put_blob(GByteArray *out, const void *data, size_t size);
void put_text(GByteArray *out, const char *text);

/* A read that fails yields zero or an empty value and sets `failed` for good, so a decoder
   checks once, at its end. */
typedef struct {
    const uint8_t *next;
    size_t left;
    bool failed;
} Reader;

Reader reader_over(const void *data, size_t size);

/* Whether every read succeeded and nothing is left over. */
bool reader_finished(const Reader *in);

/* Fails if the number is above `most`. */
uint64_t get_number(Reader *in, uint64_t most);

/* A number of items still to be read. It cannot exceed the bytes left, so is safe to allocate. */
uint32_t get_count(Reader *in);

uint64_t get_word(Reader *in);
double get_double(Reader *in);

/* Points into the input. */
const uint8_t *get_blob(Reader *in, size_t *size);

/* Newly allocated, never NULL. Fails unless it is valid UTF-8. */
char *get_text(Reader *in);
