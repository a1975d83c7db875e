#include "base/bytes.h"

#include <string.h>

#include "base/bits.h"

enum { MORE_FOLLOWS = 0x80, DIGIT_MASK = 0x7f, DIGIT_BITS = 7 };

void put_number(GByteArray *out, uint64_t number) {
    uint8_t digits[10];
    guint count = 0;
    for (; number > DIGIT_MASK; number >>= DIGIT_BITS) {
        digits[count++] = (uint8_t)(number | MORE_FOLLOWS);
    }
    digits[count++] = (uint8_t)number;
    g_byte_array_append(out, digits, count);
}

void put_word(GByteArray *out, uint64_t word) {
    uint64_t little = GUINT64_TO_LE(word);
    g_byte_array_append(out, (const uint8_t *)&little, sizeof little);
}

void put_double(GByteArray *out, double value) {
    put_word(out, bits_of_double(value));
}

void put_blob(GByteArray *out, const void *data, size_t size) {
    put_number(out, size);
    g_byte_array_append(out, data, (guint)size);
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
        return NULL;
    }
    const uint8_t *start = in->next;
    in->next += size;
    in->left -= size;
    return start;
}

uint64_t get_number(Reader *in, uint64_t most) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        const uint8_t *byte = take(in, 1);
        if (!byte) {
            break;
        }
        uint64_t digit = *byte & DIGIT_MASK;
        number |= digit << shift;
        if (number > most || number >> shift != digit) {
            break;
        }
        if (!(*byte & MORE_FOLLOWS)) {
            return number;
        }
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

char *get_text(Reader *in) {
    size_t size = 0;
    const char *text = (const char *)get_blob(in, &size);
    if (!g_utf8_validate_len(text, size, NULL)) {
        in->failed = true;
        size = 0;
    }
    return g_strndup(text, size);
}
