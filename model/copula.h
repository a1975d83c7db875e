/* Variables joined by a Gaussian copula. Joining draws them all again, from correlated normal
   scores; nothing has used their first draws, which are dropped. */
#pragma once

#include "model/fit/marginal.h"
#include "model/law.h"

enum { MOST_CORRELATED = 1000 };

/* One number among the variables. */
typedef struct {
    Origin *origin;
    uint32_t position;
} Member;

typedef struct {
    Member a;
    Member b;
    Scalar correlation;
    bool by_rank;
    Place place;
} Link;

/* Members that no link joins are independent. */
struct Copula {
    LIST(Origin *) variables;
    LIST(Link) links;
};

/* As `a` or `u[3]`. */
const char *member_name(Elaborator *e, Member member);

/* Its place among all the numbers of the copula's variables. */
uint32_t member_row(const Copula *copula, Member member);

/* Of a law whose arguments are constants; NULL if its tails are too heavy to have them. */
const Moments *moments_of_law(Elaborator *e, Law law);

void draw_jointly(Elaborator *e, const Copula *copula);
