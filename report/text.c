#include "report/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "proto/number.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    /* Numbers whose leading digit lies between these powers of ten need no exponent. */
    SMALLEST_PLAIN_POWER = -4,
    LARGEST_PLAIN_POWER = 14,
    MOST_DIGITS = 15,
};

/* Controls, and the marks that reorder or break a line. */
static bool is_acted_on(gunichar character) {
    return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static char *spell_out(const char *text, bool keep_layout) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(nullptr);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        bool kept = keep_layout && (character == '\n' || character == '\t');
        if (is_acted_on(character) && !kept) {
            g_string_append_printf(safe, "\\u%04x", character);
        } else {
            g_string_append_unichar(safe, character);
        }
    }
    return g_string_free(safe, FALSE);
}

char *text_safe(const char *text) {
    return spell_out(text, true);
}

char *text_safe_line(const char *text) {
    return spell_out(text, false);
}

char *text_html(const char *text) {
    g_autofree char *safe = text_safe(text);
    return g_markup_escape_text(safe, -1);
}

char *text_of_json(const json_t *value, const char *otherwise) {
    return text_safe_line(json_is_string(value) ? json_string_value(value) : otherwise);
}

size_t text_width(const char *text) {
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (!g_unichar_iszerowidth(character)) {
            width += g_unichar_iswide(character) ? 2 : 1;
        }
    }
    return width;
}

char *text_count(uint64_t count) {
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%" PRIu64, count);
    for (gssize place = (gssize)text->len - 3; place > 0; place -= 3) {
        g_string_insert_c(text, place, ',');
    }
    return g_string_free(text, FALSE);
}

char *text_duration(double seconds) {
    double whole = round(seconds);
    if (whole >= HOUR) {
        return g_strdup_printf("%.0f h %.0f min", floor(whole / HOUR),
                               floor(fmod(whole, HOUR) / MINUTE));
    }
    if (whole >= MINUTE) {
        return g_strdup_printf("%.0f min %.0f s", floor(whole / MINUTE), fmod(whole, MINUTE));
    }
    return g_strdup_printf("%.*f s", seconds < 1 ? 2 : 1, seconds);
}

/* The power of ten of the leading digit, once rounded to `digits` of them. */
static int leading_power(double value, int digits) {
    g_autofree char *text = g_strdup_printf("%.*e", digits - 1, value);
    return (int)strtol(strchr(text, 'e') + 1, nullptr, 10);
}

static char *rounded_plain(double value, int last_power) {
    double unit = pow(10, last_power);
    double rounded = round(value / unit) * unit + 0.0;
    return g_strdup_printf("%.*f", MAX(-last_power, 0), rounded);
}

char *text_rounded(double value, double error) {
    if (!(error > 0) || !isfinite(error) || !isfinite(value)) {
        return number_text(value);
    }
    int last_power = leading_power(error, 2) - 1;
    int first_power = leading_power(MAX(fabs(value), error), 2);
    if (first_power - last_power >= MOST_DIGITS) {
        return number_text(value);
    }
    if (first_power >= SMALLEST_PLAIN_POWER && first_power <= LARGEST_PLAIN_POWER) {
        return rounded_plain(value, last_power);
    }
    int decimals = value == 0 ? -1 : leading_power(value, MOST_DIGITS) - last_power;
    return decimals < 0 ? g_strdup("0") : g_strdup_printf("%.*e", decimals, value);
}

char *text_estimate(const json_t *output) {
    const json_t *mean = json_object_get(output, "mean");
    const json_t *interval = json_object_get(output, "interval");
    if (!json_is_number(mean)) {
        return g_strdup("-");
    }
    double reach = json_number_value(json_array_get(interval, 1)) / 2 -
                   json_number_value(json_array_get(interval, 0)) / 2;
    g_autofree char *middle = text_rounded(json_number_value(mean), reach);
    g_autofree char *error = text_rounded(reach, reach);
    return reach > 0 ? g_strconcat(middle, " +/- ", error, nullptr) : g_steal_pointer(&middle);
}
