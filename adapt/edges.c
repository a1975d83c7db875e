#include "adapt/edges.h"

enum { STEPS_A_BIN = 4 };

/* How much the width of a bin may grow with the distance. */
#define GROWTH 0.7

/* As a share of the place, so that every step moves. */
#define SHORTEST_STEP 0x1p-48
#define NARROWEST 0x1p-70

/* A place, and how many of the wanted widths lie before it. */
typedef struct {
    double place;
    double widths;
} Station;

static double wanted_width(const double *edges, const double *masses, int bin) {
    double width = edges[bin + 1] - edges[bin];
    return width > 0 ? MAX(width / (masses[bin] * MAP_BINS), NARROWEST) : NARROWEST;
}

static void grade_widths(const double *edges, const double *masses, double *at_edges) {
    at_edges[0] = wanted_width(edges, masses, 0);
    for (int bin = 0; bin < MAP_BINS; bin++) {
        double own = wanted_width(edges, masses, bin);
        at_edges[bin] = MIN(at_edges[bin], own);
        at_edges[bin + 1] = MIN(own, at_edges[bin] + GROWTH * (edges[bin + 1] - edges[bin]));
    }
    for (int bin = MAP_BINS - 1; bin >= 0; bin--) {
        double reached = at_edges[bin + 1] + GROWTH * (edges[bin + 1] - edges[bin]);
        at_edges[bin] = MIN(at_edges[bin], reached);
    }
}

/* Of Station, from 0 to 1. */
static GArray *walk_along(const double *edges, const double *masses) {
    double at_edges[MAP_BINS + 1];
    grade_widths(edges, masses, at_edges);
    GArray *stations = g_array_new(false, false, sizeof(Station));
    Station now = {};
    g_array_append_val(stations, now);
    for (int bin = 0; bin < MAP_BINS; bin++) {
        while (now.place < edges[bin + 1]) {
            double graded = MIN(at_edges[bin] + GROWTH * (now.place - edges[bin]),
                                at_edges[bin + 1] + GROWTH * (edges[bin + 1] - now.place));
            double width = MIN(wanted_width(edges, masses, bin), graded);
            double step = MAX(width / STEPS_A_BIN, now.place * SHORTEST_STEP);
            double next = MIN(now.place + step, edges[bin + 1]);
            now = (Station){next, now.widths + (next - now.place) / step};
            g_array_append_val(stations, now);
        }
    }
    return stations;
}

void move_edges(double edges[MAP_BINS + 1], const double masses[MAP_BINS]) {
    g_autoptr(GArray) stations = walk_along(edges, masses);
    const Station *before = &g_array_index(stations, Station, 0);
    double total = before[stations->len - 1].widths;
    for (int edge = 1; edge < MAP_BINS; edge++) {
        double wanted = total * edge / MAP_BINS;
        while (before[1].widths < wanted) {
            before++;
        }
        double part = (wanted - before->widths) / (before[1].widths - before->widths);
        edges[edge] = before->place + part * (before[1].place - before->place);
    }
}
