#include "report/plot.h"

#include <math.h>

#include "proto/number.h"
#include "report/text.h"

enum {
    WIDTH = 560,
    HEIGHT = 300,
    LEFT = 84,
    RIGHT = WIDTH - 24,
    TOP = 26,
    BOTTOM = HEIGHT - 42,
    MOST_TICKS = 6,
    LINE_HEIGHT = 15,
};

Interval plot_widen(Interval range, double value) {
    return isfinite(value) ? (Interval){fmin(range.low, value), fmax(range.high, value)} : range;
}

/* Halves keep the span of any two doubles finite. */
static double half_span(Interval range) {
    return range.high / 2 - range.low / 2;
}

static Interval with_margin(Interval range) {
    if (isnan(range.low)) {
        return (Interval){0, 1};
    }
    double size = MAX(fabs(range.low), fabs(range.high));
    double margin = MAX(half_span(range) / 12, size > 0 ? MAX(size * 1e-14, 1e-300) : 1);
    return (Interval){range.low == 0 ? 0 : MAX(range.low - margin, -G_MAXDOUBLE),
                      MIN(range.high + margin, G_MAXDOUBLE)};
}

static double share_of(Interval range, double value) {
    double share = (value / 2 - range.low / 2) / half_span(range);
    return CLAMP(share, 0, 1);
}

static double across(const Plot *plot, double x) {
    return LEFT + (RIGHT - LEFT) * share_of(plot->x, plot->logarithmic ? log10(x) : x);
}

static double down(const Plot *plot, double y) {
    return BOTTOM - (BOTTOM - TOP) * share_of(plot->y, y);
}

static void add_line(const Plot *plot, const char *class, double x1, double y1, double x2,
                     double y2) {
    if (isfinite(x1 + y1 + x2 + y2)) {
        g_string_append_printf(plot->page, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", class,
                               x1, y1, x2, y2);
    }
}

static void add_text(const Plot *plot, const char *class, double x, double y, const char *text) {
    g_autofree char *safe = text_html(text);
    g_string_append_printf(plot->page, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>", class,
                           x, y, safe);
}

static void add_x_tick(const Plot *plot, double value) {
    g_autofree char *label =
        plot->logarithmic ? g_strdup_printf("1e%.0f", value) : number_text(value);
    double x = LEFT + (RIGHT - LEFT) * share_of(plot->x, value);
    add_line(plot, "grid", x, TOP, x, BOTTOM);
    add_text(plot, "middle", x, BOTTOM + LINE_HEIGHT, label);
}

static void add_y_tick(const Plot *plot, double value) {
    g_autofree char *label = number_text(value);
    add_line(plot, "grid", LEFT, down(plot, value), RIGHT, down(plot, value));
    add_text(plot, "end", LEFT - 6, down(plot, value) + 4, label);
}

static void add_ticks(const Plot *plot, Interval range, double least_step,
                      void (*add_tick)(const Plot *plot, double value)) {
    RoundStep step = round_step_from(MAX(half_span(range) / MOST_TICKS * 2, least_step));
    double first = ceil(range.low / round_step_times(step, 1));
    for (int i = 0; i <= MOST_TICKS && round_step_times(step, first + i) <= range.high; i++) {
        add_tick(plot, round_step_times(step, first + i));
    }
}

void plot_begin(Plot *plot, const char *x_label, const char *y_label) {
    Interval x = plot->x;
    plot->x = with_margin(plot->logarithmic ? (Interval){log10(x.low), log10(x.high)} : x);
    plot->y = with_margin(plot->y);
    g_string_append_printf(plot->page, "<figure><svg viewBox=\"0 0 %d %d\" role=\"img\">", WIDTH,
                           HEIGHT);
    add_ticks(plot, plot->x, plot->logarithmic ? 1 : 0, add_x_tick);
    add_ticks(plot, plot->y, 0, add_y_tick);
    add_line(plot, "axis", LEFT, BOTTOM, RIGHT, BOTTOM);
    add_text(plot, "middle", (LEFT + RIGHT) / 2.0, HEIGHT - 6, x_label);
    add_text(plot, "start", LEFT, TOP - 10, y_label);
}

void plot_end(const Plot *plot, const char *caption) {
    g_autofree char *safe = text_html(caption);
    g_string_append_printf(plot->page, "</svg><figcaption>%s</figcaption></figure>\n", safe);
}

void plot_bar(const Plot *plot, Interval x, double height) {
    if (isfinite(x.low) && isfinite(x.high) && height > 0) {
        g_string_append_printf(plot->page, "<path class=\"bar\" d=\"M%.1f %dV%.1fH%.1fV%dz\"/>",
                               across(plot, x.low), BOTTOM, down(plot, height),
                               across(plot, x.high), BOTTOM);
    }
}

void plot_rule(const Plot *plot, double x) {
    if (x >= plot->x.low && x <= plot->x.high) {
        add_line(plot, "rule", across(plot, x), TOP, across(plot, x), BOTTOM);
    }
}

void plot_level(const Plot *plot, double y) {
    add_line(plot, "rule", LEFT, down(plot, y), RIGHT, down(plot, y));
}

void plot_series(const Plot *plot, const GArray *points, unsigned colour) {
    g_string_append_printf(plot->page, "<g class=\"colour%u\">", colour % PLOT_COLOURS);
    for (guint i = 0; i < points->len; i++) {
        const PlotPoint *point = &g_array_index(points, PlotPoint, i);
        double x = across(plot, point->x);
        double y = down(plot, point->y);
        add_line(plot, "error", x, down(plot, point->interval.low), x,
                 down(plot, point->interval.high));
        add_line(plot, "dot", x, y, x, y);
        if (i > 0) {
            add_line(plot, "curve", across(plot, point[-1].x), down(plot, point[-1].y), x, y);
        }
    }
    g_string_append(plot->page, "</g>");
}

void plot_key(const Plot *plot, const char *text, unsigned colour) {
    g_autofree char *class = g_strdup_printf("end colour%u", colour % PLOT_COLOURS);
    add_text(plot, class, RIGHT - 4, TOP + LINE_HEIGHT * (colour + 1), text);
}
