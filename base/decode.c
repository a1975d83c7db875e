#include "base/decode.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool starts_as_utf16(const char *data, size_t size) {
    return size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
}

static size_t line_at(const char *text, const char *place) {
    size_t line = 1;
    for (; text < place; text++) {
        line += *text == '\n';
    }
    return line;
}

static char *without_mark(const char *data, size_t size) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = size >= mark && memcmp(data, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    return g_strndup(data + start, size - start);
}

static char *decode_utf8(const char *data, size_t size, GError **error) {
    const char *end = nullptr;
    if (!g_utf8_validate_len(data, size, &end)) {
        error_set(error, ERROR_BAD_INPUT, "line %zu is not UTF-8 text; save the file as UTF-8",
                  line_at(data, end));
        return nullptr;
    }
    return without_mark(data, size);
}

char *text_decode(const char *data, size_t size, const char *otherwise, GError **error) {
    if (g_utf8_validate_len(data, size, nullptr)) {
        return without_mark(data, size);
    }
    const char *charset = starts_as_utf16(data, size) ? "UTF-16" : otherwise;
    size_t converted_size = 0;
    g_autofree char *converted =
        charset ? g_convert(data, (gssize)size, "UTF-8", charset, nullptr, &converted_size, nullptr)
                : nullptr;
    return converted ? decode_utf8(converted, converted_size, error)
                     : decode_utf8(data, size, error);
}
