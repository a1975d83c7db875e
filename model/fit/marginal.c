/* Any distribution is taken as a staircase, whose series is known exactly. The steps of a discrete
   one are its own; those of a continuous one are too small to matter. */
#include "model/fit/marginal.h"

#include <math.h>

enum {
    CELLS_PER_UNIT = 256,
    STEP_HALVINGS = 24,
    MOST_TERMS = 1 << 14,
    MOST_WORK = 1 << 23, /* terms times steps */
};

#define ALLOWED_ERROR 1e-5

struct Marginal {
    GArray *terms; /* of the distribution scaled to variance 1, from the linear one on */
    double rest;   /* the variance of the terms left out */
    Moments moments;
};

typedef struct {
    double score;
    double rise;
    double level; /* after the step */
    double share; /* of the probability, up to the next step */
    double wave;  /* the normal density times the latest Hermite polynomial */
    double last_wave;
} Step;

/* The first step has no rise, and stands at minus infinity. */
typedef struct {
    Step *steps;
    size_t count;
} Stairs;

/* Follows the rise for as long as one half of the cell holds all of it. */
static double place_of_step(Curve value, double low, double high, double before, double after) {
    for (int turn = 0; turn < STEP_HALVINGS; turn++) {
        double middle = (low + high) / 2;
        double level = curve_at(value, middle);
        if (level != before && level != after) {
            break;
        }
        *(level == before ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

static Stairs find_steps(Curve value) {
    int cells = 2 * SCORE_REACH * CELLS_PER_UNIT;
    Stairs stairs = {g_new(Step, cells + 1), 1};
    stairs.steps[0] = (Step){.score = -INFINITY, .level = curve_at(value, -SCORE_REACH)};
    for (int cell = 1; cell <= cells; cell++) {
        double high = (double)cell / CELLS_PER_UNIT - SCORE_REACH;
        double before = stairs.steps[stairs.count - 1].level;
        double after = curve_at(value, high);
        if (after != before) {
            double score = place_of_step(value, high - 1.0 / CELLS_PER_UNIT, high, before, after);
            stairs.steps[stairs.count++] = (Step){.score = score, .level = after};
        }
    }
    return stairs;
}

/* Each tail is measured from its own end, where it is small. */
static void measure_shares(Stairs stairs, const MarginalSpec *spec) {
    double tail = 0;
    double below = 0;
    for (size_t i = 0; i < stairs.count; i++) {
        Step *step = &stairs.steps[i];
        double end = i + 1 < stairs.count ? step[1].score : INFINITY;
        double next_tail = curve_at(spec->normal_cdf, -fabs(end));
        step->share = step->score < 0 && end >= 0 ? 1 - tail - next_tail : fabs(next_tail - tail);
        tail = next_tail;
        if (spec->by_rank) {
            step->level = below + step->share / 2;
            below += step->share;
        }
    }
}

/* Sets the rises, for a variance of 1. Returns false if much of it lies in the farthest tails. */
static bool standardise(Stairs stairs, Moments *moments) {
    Step *steps = stairs.steps;
    double span = steps[stairs.count - 1].level - steps[0].level;
    double mean = 0;
    for (size_t i = 0; i < stairs.count; i++) {
        mean += steps[i].share * steps[i].level;
    }
    double variance = 0;
    double farthest = 0;
    for (size_t i = 0; i < stairs.count; i++) {
        double deviation = (steps[i].level - mean) / span;
        double part = steps[i].share * deviation * deviation;
        variance += part;
        farthest += fabs(steps[MAX(i, 1)].score) > SCORE_REACH - 0.5 ? part : 0;
    }
    for (size_t i = 1; i < stairs.count; i++) {
        steps[i].rise = (steps[i].level - steps[i - 1].level) / span / sqrt(variance);
    }
    *moments = (Moments){mean, fabs(span) * sqrt(variance)};
    return farthest < ALLOWED_ERROR * variance;
}

/* Term k, from 1. Moves every wave on to the next polynomial. */
static double next_term(Stairs stairs, size_t k) {
    double lower_root = sqrt((double)k - 1);
    double inverse_root = 1 / sqrt((double)k);
    double sum = 0;
    for (Step *step = stairs.steps + 1; step < stairs.steps + stairs.count; step++) {
        double wave = step->wave;
        sum += step->rise * wave;
        step->wave = (step->score * wave - lower_root * step->last_wave) * inverse_root;
        step->last_wave = wave;
    }
    return sum * inverse_root;
}

static Marginal *series_of(Stairs stairs, Curve exp) {
    for (Step *step = stairs.steps + 1; step < stairs.steps + stairs.count; step++) {
        step->wave = curve_at(exp, -step->score * step->score / 2) / sqrt(2 * G_PI);
    }
    Marginal *marginal = g_new(Marginal, 1);
    *marginal = (Marginal){g_array_new(false, false, sizeof(double)), .rest = 1};
    double recent = 1;
    size_t most_terms = MIN(MOST_TERMS, MOST_WORK / stairs.count);
    for (size_t k = 1; k <= most_terms && (recent > 1e-11 || marginal->rest > 1e-4); k++) {
        double term = next_term(stairs, k);
        g_array_append_val(marginal->terms, term);
        marginal->rest -= term * term;
        recent = recent / 2 + term * term;
    }
    return marginal;
}

/* So small a rest is only the roughness of the staircase. */
static void smooth(Marginal *marginal) {
    if (marginal->rest < ALLOWED_ERROR / 2) {
        for (guint k = 0; k < marginal->terms->len; k++) {
            g_array_index(marginal->terms, double, k) /= sqrt(1 - marginal->rest);
        }
        marginal->rest = 0;
    }
}

Marginal *marginal_of_normal(void) {
    Marginal *marginal = g_new0(Marginal, 1);
    marginal->terms =
        g_array_append_vals(g_array_new(false, false, sizeof(double)), &(double){1}, 1);
    return marginal;
}

Marginal *marginal_new(const MarginalSpec *spec) {
    Stairs stairs = find_steps(spec->value);
    measure_shares(stairs, spec);
    Marginal *marginal = nullptr;
    Moments moments = {.mean = stairs.steps[0].level};
    if (stairs.count == 1) {
        marginal = marginal_of_normal(); /* a constant, which no copula can change */
    } else if (standardise(stairs, &moments)) {
        marginal = series_of(stairs, spec->exp);
        smooth(marginal);
    }
    if (marginal) {
        marginal->moments = moments;
    }
    g_free(stairs.steps);
    return marginal;
}

const Moments *marginal_moments(const Marginal *marginal) {
    return &marginal->moments;
}

void marginal_free(Marginal *marginal) {
    g_array_unref(marginal->terms);
    g_free(marginal);
}

typedef struct {
    double value;
    double doubt; /* bounds the terms left out */
} Estimate;

static double rest_after(const Marginal *marginal, guint count) {
    double rest = marginal->rest;
    for (guint k = count; k < marginal->terms->len; k++) {
        rest +=
            g_array_index(marginal->terms, double, k) * g_array_index(marginal->terms, double, k);
    }
    return rest;
}

static Estimate correlation_at(const Marginal *a, const Marginal *b, double r) {
    guint count = MIN(a->terms->len, b->terms->len);
    double sum = 0;
    double power = r;
    for (guint k = 0; k < count; k++, power *= r) {
        if (fabs(power) < 0x1p-40) {
            return (Estimate){sum, 0};
        }
        sum += g_array_index(a->terms, double, k) * g_array_index(b->terms, double, k) * power;
    }
    return (Estimate){sum, fabs(power) * sqrt(rest_after(a, count) * rest_after(b, count))};
}

/* Goes from 0 towards that side until the correlation is the size wanted, or is in doubt. */
static double search(const Marginal *a, const Marginal *b, int side, double size) {
    double near = 0;
    double far = side;
    for (int turn = 0; turn < 32; turn++) {
        double middle = (near + far) / 2;
        Estimate estimate = correlation_at(a, b, middle);
        bool is_short = fabs(estimate.value) <= size && estimate.doubt <= ALLOWED_ERROR;
        *(is_short ? &near : &far) = middle;
    }
    return near;
}

double correlation_limit(const Marginal *a, const Marginal *b, int side) {
    return correlation_at(a, b, search(a, b, side, INFINITY)).value;
}

double score_correlation(const Marginal *a, const Marginal *b, double wanted) {
    int side = wanted < 0 ? -1 : 1;
    if (wanted == 0 || (a->terms->len == 1 && b->terms->len == 1)) {
        return wanted;
    }
    if (fabs(wanted) == 1) {
        Estimate extreme = correlation_at(a, b, wanted);
        return fabs(extreme.value) + extreme.doubt >= 1 - ALLOWED_ERROR ? wanted : NAN;
    }
    double r = search(a, b, side, fabs(wanted));
    return fabs(correlation_at(a, b, r).value - wanted) <= ALLOWED_ERROR ? r : NAN;
}
