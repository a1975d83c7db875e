/* Plots as SVG, to stand within a page that styles their classes. Text stays text. */
#pragma once

#include <glib.h>

#include "tally/interval.h"

enum { PLOT_COLOURS = 6 };

typedef struct {
    GString *page;
    Interval x;
    Interval y;
    bool logarithmic; /* in x, which is then positive */
} Plot;

#define NO_RANGE ((Interval){NAN, NAN})

/* The range widened to hold the value, unless that is not finite. */
Interval plot_widen(Interval range, double value);

/* Opens a figure and draws its axes. The ranges get a margin. */
void plot_begin(Plot *plot, const char *x_label, const char *y_label);
void plot_end(const Plot *plot, const char *caption);

/* Each skips what is not finite. A colour counts from 0. */
void plot_bar(const Plot *plot, Interval x, double height);
void plot_rule(const Plot *plot, double x);
void plot_level(const Plot *plot, double y);

typedef struct {
    double x;
    double y;
    Interval interval;
} PlotPoint;

/* Of PlotPoint: a line through them, each with its error bar. */
void plot_series(const Plot *plot, const GArray *points, unsigned colour);

/* A line of the key, in the plot's corner. */
void plot_key(const Plot *plot, const char *text, unsigned colour);
