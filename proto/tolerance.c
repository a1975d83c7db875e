#include "proto/tolerance.h"

#include <math.h>
#include <string.h>

#include "proto/fields.h"
#include "proto/summaries.h"

enum { MOST_DIGITS = 9, MOST_NAMES = 10000 };

static const char *const figures[] = {"mean",     "sd",          "quantiles",
                                      "coverage", "sensitivity", nullptr};

static bool read_figures(Tolerance *tolerance, const json_t *value, GError **error) {
    const char *what = "\"of\" in \"tolerance\"";
    g_autoptr(json_t) words = value_as_list(value);
    for (size_t i = 0; i < json_array_size(words); i++) {
        int figure = 0;
        if (!value_read_choice(json_array_get(words, i), what, figures, &figure, error)) {
            return false;
        }
        tolerance->judges[figure] = true;
        tolerance->narrowed = true;
    }
    return tolerance->narrowed || value_refuse(value, what, "one figure or more", error);
}

static bool read_outputs(Tolerance *tolerance, const json_t *value, GError **error) {
    const char *what = "\"outputs\" in \"tolerance\"";
    g_autoptr(json_t) names = value_as_list(value);
    size_t count = json_array_size(names);
    if (count == 0 || count > MOST_NAMES) {
        return value_refuse(value, what, "from 1 to 10000 names", error);
    }
    tolerance->outputs = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        tolerance->outputs[i] = g_strdup(json_string_value(json_array_get(names, i)));
        if (!tolerance->outputs[i]) {
            return value_refuse(json_array_get(names, i), what, "names", error);
        }
    }
    return true;
}

bool tolerance_read(Tolerance *tolerance, const json_t *value, const char *what, GError **error) {
    const json_t *outputs = nullptr;
    const json_t *of = nullptr;
    const Field fields[] = {
        {"absolute", .positive = &tolerance->absolute},
        {"relative", .positive = &tolerance->relative},
        {"digits", .count = &tolerance->digits, .most = MOST_DIGITS},
        {"outputs", .any = &outputs},
        {"of", .any = &of},
        {},
    };
    if (!fields_read(value, what, fields, error)) {
        return false;
    }
    if (!tolerance_is_given(tolerance)) {
        return error_set(error, ERROR_BAD_INPUT,
                         "%s needs \"absolute\", \"relative\" or \"digits\"", what);
    }
    for (Figure figure = 0; !of && figure < FIGURE_COUNT; figure++) {
        tolerance->judges[figure] =
            figure == FIGURE_SD ? tolerance->digits > 0 : figure != FIGURE_SENSITIVITY;
    }
    return (!of || read_figures(tolerance, of, error)) &&
           (!outputs || read_outputs(tolerance, outputs, error));
}

void tolerance_clear(Tolerance *tolerance) {
    g_strfreev(tolerance->outputs);
}

bool tolerance_is_given(const Tolerance *tolerance) {
    return tolerance->absolute > 0 || tolerance->relative > 0 || tolerance->digits > 0;
}

bool tolerance_covers(const Tolerance *tolerance, const Output *output) {
    for (char **name = tolerance->outputs; name && *name; name++) {
        if (name_covers_output(*name, output)) {
            return true;
        }
    }
    return !tolerance->outputs && tolerance_is_given(tolerance);
}

/* JCGM 101, 7.9.2: half a unit in the last of the sd's digits. Decimal conversion is exact, so
   unlike log10 it is the same on every host. */
static double half_last_digit(double sd, int digits) {
    g_autofree char *rounded = g_strdup_printf("%.*e", digits - 1, sd);
    int leading = (int)g_ascii_strtoll(strchr(rounded, 'e') + 1, nullptr, 10);
    g_autofree char *half = g_strdup_printf("5e%d", leading - digits);
    return g_ascii_strtod(half, nullptr);
}

double tolerance_allowed(const Tolerance *tolerance, double value, double sd) {
    double allowed = fmax(tolerance->absolute, tolerance->relative * fabs(value));
    if (tolerance->digits > 0 && sd > 0 && isfinite(sd)) {
        return fmax(allowed, half_last_digit(sd, (int)tolerance->digits));
    }
    return allowed;
}
