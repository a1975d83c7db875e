#include "sheet/numeral.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NUMERAL = 400, ROOM_FOR_EXPONENT = 16, LARGEST_EXPONENT = 99999 };

enum { MINUS_SIGN = 0x2212, EN_DASH = 0x2013, CURLY_APOSTROPHE = 0x2019 };

typedef struct {
    const char *next;
    char digits[LONGEST_NUMERAL + ROOM_FOR_EXPONENT]; /* with no mark: the exponent places it */
    size_t length;
    int exponent;
    int signs;
    int open_brackets;
    bool is_negative;
} Numeral;

static gunichar peek(const Numeral *n) {
    return *n->next & 0x80 ? g_utf8_get_char(n->next) : (gunichar)*n->next;
}

static void advance(Numeral *n) {
    n->next = g_utf8_next_char(n->next);
}

static bool is_minus(gunichar c) {
    return c == '-' || c == MINUS_SIGN || c == EN_DASH;
}

/* A leading apostrophe and `="..."` are how a spreadsheet is told to leave a number alone. */
static bool is_ornament(gunichar c) {
    GUnicodeType type = g_unichar_type(c);
    return type == G_UNICODE_SPACE_SEPARATOR || type == G_UNICODE_CURRENCY_SYMBOL ||
           type == G_UNICODE_FORMAT || c == '\t' || c == '\'' || c == '=' || c == '"';
}

static void read_prefix(Numeral *n) {
    for (gunichar c = peek(n); c && !g_ascii_isdigit(*n->next); advance(n), c = peek(n)) {
        if (is_minus(c) || c == '+' || c == '(') {
            n->signs++;
            n->is_negative = c != '+';
            n->open_brackets += c == '(';
        } else if (!is_ornament(c)) {
            return;
        }
    }
}

static size_t read_digits(Numeral *n) {
    size_t start = n->length;
    while (g_ascii_isdigit(*n->next)) {
        n->digits[n->length++] = *n->next++;
    }
    return n->length - start;
}

static bool is_at_group(const Numeral *n, DecimalMark mark) {
    gunichar c = peek(n);
    if (!c) {
        return false;
    }
    bool can_group = c == (mark == MARK_POINT ? ',' : '.') || c == '\'' || c == CURLY_APOSTROPHE ||
                     g_unichar_type(c) == G_UNICODE_SPACE_SEPARATOR;
    return can_group && g_ascii_isdigit(*g_utf8_next_char(n->next));
}

/* Groups are of three, though in India all but the last are of two. */
static bool read_whole_part(Numeral *n, DecimalMark mark) {
    size_t first = read_digits(n);
    if (!is_at_group(n, mark)) {
        return true;
    }
    gunichar separator = peek(n);
    size_t last = 3;
    while (peek(n) == separator && is_at_group(n, mark)) {
        if (last != 3 && (last != 2 || separator != ',')) {
            return false;
        }
        advance(n);
        last = read_digits(n);
    }
    return first >= 1 && first <= 3 && n->digits[0] != '0' && last == 3;
}

static bool read_exponent(Numeral *n) {
    if (g_ascii_tolower(*n->next) != 'e') {
        return true;
    }
    advance(n);
    int sign = is_minus(peek(n)) ? -1 : 1;
    if (sign < 0 || *n->next == '+') {
        advance(n);
    }
    const char *start = n->next;
    int size = 0;
    for (; g_ascii_isdigit(*n->next); n->next++) {
        size = MIN(10 * size + g_ascii_digit_value(*n->next), LARGEST_EXPONENT);
    }
    n->exponent += sign * size;
    return n->next > start;
}

/* Ledgers write a minus sign last, or brackets in its place. */
static bool read_suffix(Numeral *n) {
    int percents = 0;
    for (gunichar c = peek(n); c; advance(n), c = peek(n)) {
        if (is_minus(c)) {
            n->signs++;
            n->is_negative = true;
        } else if (c == ')') {
            n->open_brackets--;
        } else if (c == '%') {
            percents++;
        } else if (!is_ornament(c)) {
            return false;
        }
    }
    n->exponent -= 2 * percents;
    return n->signs <= 1 && n->open_brackets == 0 && percents <= 1;
}

static bool parse(Numeral *n, const char *text, DecimalMark mark) {
    n->next = text;
    n->length = 0;
    n->exponent = n->signs = n->open_brackets = 0;
    n->is_negative = false;
    if (strnlen(text, LONGEST_NUMERAL) == LONGEST_NUMERAL) {
        return false;
    }
    read_prefix(n);
    if (!read_whole_part(n, mark)) {
        return false;
    }
    if (*n->next == (mark == MARK_POINT ? '.' : ',')) {
        advance(n);
        n->exponent = -(int)read_digits(n);
    }
    return n->length > 0 && read_exponent(n) && read_suffix(n);
}

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (g_ascii_isdigit(text[count])) {
        count++;
    }
    return count;
}

/* The commonest cases first, at a tenth of the cost. Only three decimals could be thousands. */
DecimalMark numeral_marks(const char *text) {
    size_t whole = count_digits(text);
    if (whole > 0 && !text[whole]) {
        return MARK_EITHER;
    }
    size_t decimals = text[whole] == '.' ? count_digits(text + whole + 1) : 0;
    if (decimals > 0 && decimals != 3 && !text[whole + 1 + decimals]) {
        return MARK_POINT;
    }
    Numeral n;
    return (parse(&n, text, MARK_POINT) ? MARK_POINT : 0) |
           (parse(&n, text, MARK_COMMA) ? MARK_COMMA : 0);
}

/* Where the digits and the power of ten are both exact, one operation rounds as strtod would. */
static double size_of(Numeral *n) {
    if (n->length > DBL_DIG || n->exponent > 0 || n->exponent < -DBL_DIG) {
        snprintf(n->digits + n->length, ROOM_FOR_EXPONENT, "e%d", n->exponent);
        return g_ascii_strtod(n->digits, nullptr);
    }
    uint64_t digits = 0;
    uint64_t divisor = 1;
    for (size_t i = 0; i < n->length; i++) {
        digits = 10 * digits + (uint64_t)(n->digits[i] - '0');
    }
    for (int i = n->exponent; i < 0; i++) {
        divisor *= 10;
    }
    return (double)digits / (double)divisor;
}

bool numeral_read(const char *text, DecimalMark mark, double *number) {
    Numeral n;
    if (!parse(&n, text, mark)) {
        return false;
    }
    double size = size_of(&n);
    *number = n.is_negative ? 0 - size : size;
    return isfinite(size);
}

static bool says_missing(const char *text) {
    static const char *const words[] = {
        "na",  "n/a", "n.a.", "n.d.", "nan",      "null",    "none",
        "nil", "inf", "-inf", "tbd",  "infinity", "missing", nullptr,
    };
    g_autofree char *word = g_ascii_strdown(text, -1);
    bool is_formula_error = *text == '#' && g_ascii_isupper(text[1]) && strpbrk(text, "!?/");
    return is_formula_error || g_strv_contains(words, word);
}

bool numeral_is_spoilt(const char *text) {
    size_t digits = 0;
    size_t letters = 0;
    for (const char *next = text; *next; next = g_utf8_next_char(next)) {
        digits += g_unichar_isdigit(g_utf8_get_char(next));
        letters += g_unichar_isalpha(g_utf8_get_char(next));
    }
    bool is_mostly_digits = digits > letters && !g_unichar_isalpha(g_utf8_get_char(text));
    bool is_dash = g_utf8_strlen(text, -1) == 1 && letters == 0 && !strchr("#%$", *text) &&
                   !is_ornament(g_utf8_get_char(text));
    return is_mostly_digits || is_dash || says_missing(text);
}

bool numeral_is_mentioned(const char *text) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    bool is_mentioned = false;
    for (char **word = words; *word; word++) {
        is_mentioned |= numeral_marks(*word) != MARK_UNKNOWN;
    }
    return is_mentioned;
}
