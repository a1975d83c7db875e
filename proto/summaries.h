/* What a job asks to know beyond its outputs' means. Each reader takes the value of its key. */
#pragma once

#include "base/outputs.h"
#include "proto/value.h"

typedef struct {
    char *text; /* its key in the result */
    double value;
} Level;

typedef struct {
    char *output;
    double *edges;
    uint32_t edge_count;
} ChosenBins;

/* Start it as zeros, and clear it whether or not a reader succeeds. */
typedef struct {
    Level *levels;
    size_t level_count;
    double coverage; /* 0 if not asked for */
    bool covariance;
    bool sensitivity;
    uint32_t gum_digits; /* 0 if there is no "gum" */
    ChosenBins *chosen;
    size_t chosen_count;
    char *image_value; /* NULL if there is no image */
    Axis image_x;      /* an axis with `low` equal to `high` takes its input's bounds */
    Axis image_y;
} Summaries;

bool summaries_read_quantiles(Summaries *summaries, const json_t *value, const char *what,
                              GError **error);
bool summaries_read_histogram(Summaries *summaries, const json_t *value, const char *what,
                              GError **error);
bool summaries_read_image(Summaries *summaries, const json_t *value, const char *what,
                          GError **error);
void summaries_clear(Summaries *summaries);

/* Whether every output's distribution is to be kept. */
bool summaries_need_bins(const Summaries *summaries);

/* Whether a name in a job stands for this output: it is its own, or that of its array. */
bool name_covers_output(const char *name, const Output *output);
