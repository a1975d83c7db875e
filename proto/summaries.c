#include "proto/summaries.h"

#include <math.h>
#include <string.h>

#include "proto/fields.h"
#include "proto/number.h"

enum {
    MOST_LEVELS = 1000,
    MOST_HISTOGRAMS = 1000,
    DEFAULT_BINS = 100,
    MOST_BINS = 100000,
    MOST_ALL_BINS = 1000000,
    DEFAULT_PIXELS = 800,
    MOST_PIXELS = 2048,
    POWER_BITS = 60,
};

static bool read_level(Level *level, const json_t *value, const char *what, GError **error) {
    g_autofree char *place = g_strconcat("each of ", what, nullptr);
    if (!value_read_level(value, place, &level->value, error)) {
        return false;
    }
    const char *written = json_string_value(value);
    level->text = written ? g_strdup(written) : number_text(level->value);
    return true;
}

bool summaries_read_quantiles(Summaries *summaries, const json_t *value, const char *what,
                              GError **error) {
    g_autoptr(json_t) levels = value_as_list(value);
    size_t count = json_array_size(levels);
    if (count > MOST_LEVELS) {
        return error_set(error, ERROR_BAD_INPUT, "%s has more than the limit of %d levels", what,
                         MOST_LEVELS);
    }
    summaries->levels = g_new0(Level, count);
    for (size_t i = 0; i < count; i++) {
        Level *level = &summaries->levels[summaries->level_count++];
        if (!read_level(level, json_array_get(levels, i), what, error)) {
            return false;
        }
    }
    return true;
}

/* Edges enter the program, so this is not left to the host's pow. `share` is from 0 to 1. */
static double geometric_step(double low, double high, double share) {
    for (int i = 0; i < POWER_BITS && share > 0; i++) {
        double middle = sqrt(low) * sqrt(high);
        share *= 2;
        if (share >= 1) {
            low = middle;
            share -= 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* So that an edge meant as 0.3 or 100 is just that. */
static double without_rounding_noise(double edge, double size) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.14g", fabs(edge) < size * 1e-14 ? 0 : edge);
    return g_ascii_strtod(text, nullptr);
}

static bool make_edges(ChosenBins *chosen, double low, double high, uint32_t bins,
                       bool logarithmic) {
    chosen->edge_count = bins + 1;
    chosen->edges = g_new(double, chosen->edge_count);
    chosen->edges[0] = low;
    for (uint32_t i = 1; i <= bins; i++) {
        double share = (double)i / bins;
        double edge = logarithmic
                          ? without_rounding_noise(geometric_step(low, high, share), 0)
                          : without_rounding_noise(low * (1 - share) + high * share, fabs(low));
        chosen->edges[i] = i < bins ? edge : high;
        if (!(chosen->edges[i] > chosen->edges[i - 1])) {
            return false;
        }
    }
    return true;
}

static bool read_chosen(ChosenBins *chosen, const json_t *value, const char *what, GError **error) {
    double low = 0;
    double high = 0;
    uint32_t bins = DEFAULT_BINS;
    bool logarithmic = false;
    const Field fields[] = {
        {"min", .number = &low, .required = true},
        {"max", .number = &high, .required = true},
        {"bins", .count = &bins, .most = MOST_BINS},
        {"log", .flag = &logarithmic},
        {},
    };
    if (!fields_read(value, what, fields, error)) {
        return false;
    }
    if (!(low < high) || (logarithmic && low <= 0)) {
        return error_set(error, ERROR_BAD_INPUT, "%s needs %s\"min\" < \"max\"", what,
                         logarithmic ? "0 < " : "");
    }
    return make_edges(chosen, low, high, bins, logarithmic) ||
           error_set(error, ERROR_BAD_INPUT, "%s has bins too narrow to tell apart", what);
}

bool summaries_read_histogram(Summaries *summaries, const json_t *value, const char *what,
                              GError **error) {
    if (!value_check_entries(value, what, MOST_HISTOGRAMS, error)) {
        return false;
    }
    summaries->chosen = g_new0(ChosenBins, json_object_size(value));
    size_t bins = 0;
    const char *name = nullptr;
    json_t *entry = nullptr;
    json_object_foreach((json_t *)value, name, entry) {
        g_autofree char *quoted = value_quote(name);
        g_autofree char *place = g_strconcat("the histogram of ", quoted, nullptr);
        ChosenBins *chosen = &summaries->chosen[summaries->chosen_count++];
        chosen->output = g_strdup(name);
        if (!read_chosen(chosen, entry, place, error)) {
            return false;
        }
        bins += chosen->edge_count - 1;
        if (bins > MOST_ALL_BINS) {
            return error_set(error, ERROR_BAD_INPUT, "%s has more than the limit of %d bins", what,
                             MOST_ALL_BINS);
        }
    }
    return true;
}

static bool read_range(Axis *axis, const json_t *value, const char *what, GError **error) {
    if (!value) {
        return true;
    }
    bool sound = json_array_size(value) == 2 &&
                 value_as_number(json_array_get(value, 0), &axis->low) &&
                 value_as_number(json_array_get(value, 1), &axis->high) && axis->low < axis->high &&
                 isfinite(axis->high - axis->low);
    return sound || value_refuse(value, what, "two numbers, the lesser first", error);
}

bool summaries_read_image(Summaries *summaries, const json_t *value, const char *what,
                          GError **error) {
    const json_t *x_range = nullptr;
    const json_t *y_range = nullptr;
    summaries->image_x.pixels = summaries->image_y.pixels = DEFAULT_PIXELS;
    const Field fields[] = {
        {"value", .text = &summaries->image_value, .required = true},
        {"x", .text = &summaries->image_x.input, .required = true},
        {"y", .text = &summaries->image_y.input, .required = true},
        {"width", .count = &summaries->image_x.pixels, .most = MOST_PIXELS},
        {"height", .count = &summaries->image_y.pixels, .most = MOST_PIXELS},
        {"x_range", .any = &x_range},
        {"y_range", .any = &y_range},
        {},
    };
    return fields_read(value, what, fields, error) &&
           read_range(&summaries->image_x, x_range, "\"x_range\"", error) &&
           read_range(&summaries->image_y, y_range, "\"y_range\"", error);
}

void summaries_clear(Summaries *summaries) {
    for (size_t i = 0; i < summaries->level_count; i++) {
        g_free(summaries->levels[i].text);
    }
    for (size_t i = 0; i < summaries->chosen_count; i++) {
        g_free(summaries->chosen[i].output);
        g_free(summaries->chosen[i].edges);
    }
    g_free(summaries->levels);
    g_free(summaries->chosen);
    g_free(summaries->image_value);
    g_free(summaries->image_x.input);
    g_free(summaries->image_y.input);
}

bool summaries_need_bins(const Summaries *summaries) {
    return summaries->level_count > 0 || summaries->coverage > 0;
}

bool name_covers_output(const char *name, const Output *output) {
    size_t length = strlen(name);
    return strncmp(name, output->name, length) == 0 &&
           (output->name[length] == '\0' || output->name[length] == '[');
}
