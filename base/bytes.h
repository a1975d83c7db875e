/* The binary encoding of programs, tallies and messages: LEB128 numbers and little-endian words. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { LONGEST_NUMBER = 10, NUMBER_DIGIT_BITS = 7, MORE_DIGITS = 1 << NUMBER_DIGIT_BITS };

/* For an encoder that gathers many numbers before it appends them. Returns their new end. */
static inline uint8_t *write_number(uint8_t *end, uint64_t number) {
    for (; number >= MORE_DIGITS; number >>= NUMBER_DIGIT_BITS) {
        *end++ = (uint8_t)(number | MORE_DIGITS);
    }
    *end++ = (uint8_t)number;
    return end;
}

/* Makes room for so many more, which saves time when they are very many. */
void reserve_bytes(GByteArray *out, size_t size);

void put_number(GByteArray *out, uint64_t number);
void put_word(GByteArray *out, uint64_t word);
void put_double(GByteArray *out, double value);
void put_blob(GByteArray *out, const void *data, size_t size);
void put_bytes(GByteArray *out, GBytes *bytes); /* as a blob, which is empty for NULL */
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

/* Fails if the number is above `most`, or is longer than it need be. */
uint64_t get_any_number(Reader *in, uint64_t most);

/* The same, and quick for a number of one byte, as most are. */
static inline uint64_t get_number(Reader *in, uint64_t most) {
    if (in->failed || in->left == 0 || *in->next >= MORE_DIGITS || *in->next > most) {
        return get_any_number(in, most);
    }
    in->left--;
    return *in->next++;
}

/* A number of items still to be read. It cannot exceed the bytes left, so is safe to allocate. */
uint32_t get_count(Reader *in);

uint64_t get_word(Reader *in);
double get_double(Reader *in);

/* Points into the input. */
const uint8_t *get_blob(Reader *in, size_t *size);

/* A copy of a blob; never NULL. */
GBytes *get_bytes(Reader *in);

/* Newly allocated, never NULL. Fails unless it is valid UTF-8. */
char *get_text(Reader *in);
