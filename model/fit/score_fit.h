/* A distribution as a polynomial of its normal score: the z that has as much probability below it.

   Seen so, the quantile function of a log-concave density is nearly a straight line. One polynomial
   then turns all but the rarest normal draws into draws of that distribution, with no loop and no
   table. Short polynomials, piece by piece, serve the rest. */
#pragma once

#include "model/fit/least_squares.h"
#include "model/fit/quantiles.h"

enum { CENTRE_REACH = 4, PIECE_TERMS = 13, PIECE_COLUMNS = 2 + PIECE_TERMS };

typedef struct {
    Density density; /* of y */
    Curve value;     /* what is drawn, as a rising function of y */
    Curve normal_cdf;
    double tolerance; /* of the error in z, near 0 and as far as f64 can tell values apart */
} FitSpec;

/* In powers of z, for |z| up to CENTRE_REACH. It has no terms if no polynomial will do. */
typedef struct {
    int count;
    double powers[MOST_FIT_TERMS];
} Centre;

typedef struct {
    Centre of_value;
    Centre of_y;

    /* Of y, as far as SCORE_REACH. A row holds the z at which the piece starts, 2 / its width, and
       the polynomial in a variable that goes from -1 to 1 across it. */
    GArray *pieces;
} ScoreFit;

/* Returns false if the tolerance cannot be met. Either way, the caller frees the pieces. */
bool score_fit_init(ScoreFit *fit, const FitSpec *spec);
