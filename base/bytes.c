#include "base/bytes.h"

#include <string.h>

#include "base/bits.h"
#include "base/huge_pages.h"

void put_number(GByteArray *out, uint64_t number) {
    uint8_t digits[LONGEST_NUMBER];
    g_byte_array_append(out, digits, (guint)(write_number(digits, number) - digits));
}

void put_word(GByteArray *out, uint64_t word) {
    uint64_t little = GUINT64_TO_LE(word);
    g_byte_array_append(out, (const uint8_t *)&little, sizeof little);
}

void put_double(GByteArray *out, double value) {
    put_word(out, bits_of_double(value));
}

void reserve_bytes(GByteArray *out, size_t size) {
    guint length = out->len;
    g_byte_array_set_size(out, length + (guint)size);
    prefer_huge_pages(out->data + length, size);
    g_byte_array_set_size(out, length);
}

void put_blob(GByteArray *out, const void *data, size_t size) {
    put_number(out, size);
    reserve_bytes(out, size);
    g_byte_array_append(out, data, (guint)size);
}

void put_bytes(GByteArray *out, GBytes *bytes) {
    size_t size = 0;
    const void *data = bytes ? g_bytes_get_data(bytes, &size) : "";
    put_blob(out, data, size);
}

void put_text(GByteArray *out, const char *text) {
    put_blob(out, text, strlen(text));
}

Reader reader_over(const void *data, size_t size) {
    return (Reader){.next = data, .left = size};
}

bool reader_finished(const Reader *in) {
    return !in->failed && in->left == 0;
}

static const uint8_t *take(Reader *in, size_t size) {
    if (in->failed || size > in->left) {
        in->failed = true;
        return nullptr;
    }
    const uint8_t *start = in->next;
    in->next += size;
    in->left -= size;
    return start;
}

uint64_t get_any_number(Reader *in, uint64_t most) {
    size_t longest = in->failed ? 0 : MIN(in->left, LONGEST_NUMBER);
    const uint8_t *digits = in->next;
    uint64_t number = 0;
#pragma GCC unroll LONGEST_NUMBER
    for (size_t i = 0; i < LONGEST_NUMBER; i++) {
        if (i == longest) {
            break;
        }
        uint64_t digit = digits[i] % MORE_DIGITS;
        size_t shift = i * NUMBER_DIGIT_BITS;
        number |= digit << shift;
        if (digits[i] >= MORE_DIGITS) {
            continue;
        }
        if (number > most || number >> shift != digit || (digit == 0 && i > 0)) {
            break;
        }
        take(in, i + 1);
        return number;
    }
    in->failed = true;
    return 0;
}

uint32_t get_count(Reader *in) {
    return (uint32_t)get_number(in, MIN(in->left, UINT32_MAX));
}

uint64_t get_word(Reader *in) {
    uint64_t little = 0;
    const uint8_t *bytes = take(in, sizeof little);
    if (bytes) {
        memcpy(&little, bytes, sizeof little);
    }
    return GUINT64_FROM_LE(little);
}

double get_double(Reader *in) {
    return double_of_bits(get_word(in));
}

const uint8_t *get_blob(Reader *in, size_t *size) {
    *size = get_count(in);
    const uint8_t *data = take(in, *size);
    if (!data) {
        *size = 0;
        return (const uint8_t *)"";
    }
    return data;
}

GBytes *get_bytes(Reader *in) {
    size_t size = 0;
    const uint8_t *data = get_blob(in, &size);
    void *copy = g_malloc(size);
    prefer_huge_pages(copy, size);
    return g_bytes_new_take(size > 0 ? memcpy(copy, data, size) : nullptr, size);
}

char *get_text(Reader *in) {
    size_t size = 0;
    const char *text = (const char *)get_blob(in, &size);
    if (!g_utf8_validate_len(text, size, nullptr)) {
        in->failed = true;
        size = 0;
    }
    return g_strndup(text, size);
}
