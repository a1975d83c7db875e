#include "proto/number.h"

#include <glib.h>
#include <math.h>
#include <stdckdint.h>
#include <string.h>

#define DIGITS "0123456789"

enum { LARGEST_EXPONENT = 100 };

/* Trimmed, with an ASCII minus. NULL if it holds more than a decimal number can, which rules out
   the hexadecimal, "inf" and "nan" that strtod would take. */
static char *plain_decimal(const char *text) {
    GString *plain = g_string_new(text);
    g_string_replace(plain, "\u2212", "-", 0);
    g_string_replace(plain, "\u00a0", " ", 0);
    g_autofree char *trimmed = g_strstrip(g_string_free(plain, FALSE));
    bool decimal = *trimmed && strspn(trimmed, DIGITS "+-.eE") == strlen(trimmed);
    return decimal ? g_steal_pointer(&trimmed) : nullptr;
}

static bool read_finite(const char *plain, double *number) {
    char *end = nullptr;
    *number = g_ascii_strtod(plain, &end);
    return *end == '\0' && isfinite(*number);
}

bool number_parse(const char *text, double *number) {
    g_autofree char *plain = plain_decimal(text);
    return plain && read_finite(plain, number);
}

/* Works on the digits, since a double holds only 53 of a count's bits. */
bool number_parse_whole(const char *text, uint64_t *number) {
    g_autofree char *plain = plain_decimal(text);
    double rounded = 0;
    if (!plain || !read_finite(plain, &rounded) || *plain == '-') {
        return false;
    }
    const char *next = plain + (*plain == '+');
    const char *mark = next + strcspn(next, "eE");
    int64_t exponent = *mark ? g_ascii_strtoll(mark + 1, nullptr, 10) : 0;
    exponent = CLAMP(exponent, -LARGEST_EXPONENT, LARGEST_EXPONENT);

    *number = 0;
    for (int64_t left = (int64_t)strspn(next, DIGITS) + exponent; left > 0; left--) {
        next += *next == '.';
        int digit = next < mark ? *next++ - '0' : 0;
        if (ckd_mul(number, *number, 10) || ckd_add(number, *number, digit)) {
            return false;
        }
    }
    return next + strspn(next, ".0") == mark;
}

char *number_text(double number) {
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(text, sizeof text, formats[i], number);
        if (g_ascii_strtod(text, nullptr) == number) {
            break;
        }
    }
    return g_strdup(isnan(number) ? "NaN" : text);
}

RoundStep round_step_from(double least) {
    RoundStep step = {.digit = 1, .power = (int)floor(log10(least))};
    while (round_step_times(step, 1) < least) {
        step = step.digit == 5 ? (RoundStep){1, step.power + 1}
                               : (RoundStep){step.digit == 1 ? 2 : 5, step.power};
    }
    return step;
}

double round_step_times(RoundStep step, double multiple) {
    g_autofree char *text = g_strdup_printf("%.0fe%d", multiple * step.digit, step.power);
    return g_ascii_strtod(text, nullptr) + 0.0;
}
