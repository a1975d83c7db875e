#include "model/copula.h"

#include <math.h>

#include "base/cholesky.h"
#include "model/factors.h"
#include "model/linear.h"
#include "model/routine.h"

/* A factor with more entries than this is applied by a loop. */
enum { MOST_WRITTEN_PRODUCTS = 2500 };

const char *member_name(Elaborator *e, Member member) {
    return element_name(e->context, name_at(e, member.origin->slot), shape_of(member.origin->value),
                        member.position);
}

static Value value_of_score(Elaborator *e, Value score, const void *law) {
    return draw_shaped(e, *(const Law *)law, nullptr, score);
}

static Value the_score(Elaborator *e [[maybe_unused]], Value score,
                       const void *law [[maybe_unused]]) {
    return score;
}

static bool is_normal(Law law) {
    const Value *bounds = law.arguments + 2;
    return g_str_equal(law.distribution->name, "normal") &&
           is_number(bounds[0].scalar, -INFINITY) && is_number(bounds[1].scalar, INFINITY);
}

static Marginal *expand(Elaborator *e, RoutineBody value, const Law *law, bool by_rank) {
    MarginalSpec spec = {curve_of(e, value, law), curve_named(e, "exp"),
                         curve_named(e, "normal_cdf"), by_rank};
    Marginal *marginal = marginal_new(&spec);
    return marginal ? adopt(e->context, marginal, (GDestroyNotify)marginal_free) : nullptr;
}

/* Of a normal draw, or the ranks of any draw that has no ties. */
static const Marginal *standard_marginal(Elaborator *e, bool by_rank) {
    void **memo = memo_for(e, by_rank ? "ranks" : "normal", nullptr, 0);
    if (!*memo) {
        *memo = by_rank ? expand(e, the_score, nullptr, true)
                        : adopt(e->context, marginal_of_normal(), (GDestroyNotify)marginal_free);
    }
    return *memo;
}

static const Marginal *marginal_of_law(Elaborator *e, Law law, bool by_rank) {
    uint32_t count = law.distribution->defaults.count;
    void **memo = memo_for(e, (const char *)law.distribution + by_rank, law.arguments, count);
    *memo = *memo ?: expand(e, value_of_score, &law, by_rank);
    return *memo;
}

const Moments *moments_of_law(Elaborator *e, Law law) {
    const Marginal *marginal = marginal_of_law(e, law, false);
    return marginal ? marginal_moments(marginal) : nullptr;
}

static const Marginal *marginal_of(Elaborator *e, Member member, bool by_rank) {
    Law law = law_at(e, member.origin->law, index_at(member.position));
    bool is_settled = are_known(law.arguments, law.distribution->defaults.count);
    if (is_normal(law) || draws_path(law) || (by_rank && !is_settled)) {
        return standard_marginal(e, by_rank);
    }
    if (!is_settled) {
        REJECT(e, "the arguments of `%s` vary, so its correlation can be set only with `rank=`",
               member_name(e, member));
    }
    const Marginal *marginal = marginal_of_law(e, law, by_rank);
    if (!marginal) {
        REJECT(e, "the tails of `%s` are too heavy for a Pearson correlation; use `rank=`",
               member_name(e, member));
    }
    return marginal;
}

/* The scores of a path are those of its bridge, so only like paths line up. */
static void check_paths(Elaborator *e, const Link *link) {
    Law a = link->a.origin->law;
    Law b = link->b.origin->law;
    if (!draws_path(a) && !draws_path(b)) {
        return;
    }
    bool line_up = draws_path(a) && draws_path(b) && link->a.position == link->b.position &&
                   is_known(a.arguments[0]) && is_known(b.arguments[0]) &&
                   memo_for(e, "times", a.arguments, 1) == memo_for(e, "times", b.arguments, 1);
    if (!line_up) {
        REJECT(e, "a `brownian` path can be correlated only with another at the same constant "
                  "times, as in `correlate(v, w, 0.5)`");
    }
}

/* The correlations of a copula, as they were asked for and as the scores need them. */
typedef struct {
    const Copula *copula;
    uint32_t size;
    double *asked; /* NaN where none is yet */
    double *of_scores;
    const Marginal **marginals; /* two for each member: of its values, and of its ranks */
    struct {
        const Marginal *a;
        const Marginal *b;
        double asked;
        double of_scores;
    } latest;
} Matrices;

uint32_t member_row(const Copula *copula, Member member) {
    uint32_t row = member.position;
    for (Origin **origin = copula->variables.items; *origin != member.origin; origin++) {
        row += size_of(shape_of((*origin)->value));
    }
    return row;
}

static const Marginal *marginal_in(Elaborator *e, Matrices *m, Member member, bool by_rank) {
    const Marginal **marginal = &m->marginals[2 * member_row(m->copula, member) + by_rank];
    *marginal = *marginal ?: marginal_of(e, member, by_rank);
    return *marginal;
}

static double matched_correlation(Elaborator *e, Matrices *m, const Link *link) {
    const Marginal *a = marginal_in(e, m, link->a, link->by_rank);
    const Marginal *b = marginal_in(e, m, link->b, link->by_rank);
    double asked = number_of(link->correlation);
    if (a != m->latest.a || b != m->latest.b || asked != m->latest.asked) {
        m->latest = (typeof(m->latest)){a, b, asked, score_correlation(a, b, asked)};
    }
    if (isnan(m->latest.of_scores)) {
        REJECT(e,
               "`%s` and `%s` cannot have a %scorrelation of %g: their distributions allow from "
               "%.4g to %.4g",
               member_name(e, link->a), member_name(e, link->b), link->by_rank ? "rank " : "",
               asked, correlation_limit(a, b, -1), correlation_limit(a, b, 1));
    }
    return m->latest.of_scores;
}

static void enter_link(Elaborator *e, Matrices *m, const Link *link) {
    note_place(e, link->place);
    size_t i = member_row(m->copula, link->a);
    size_t j = member_row(m->copula, link->b);
    if (i == j) {
        REJECT(e, "`%s` cannot be correlated with itself", member_name(e, link->a));
    }
    size_t entry = MAX(i, j) * m->size + MIN(i, j);
    if (!isnan(m->asked[entry])) {
        REJECT(e, "the correlation of `%s` and `%s` is given twice", member_name(e, link->a),
               member_name(e, link->b));
    }
    check_paths(e, link);
    if (!is_constant(link->correlation)) {
        REJECT(e, "a correlation may vary only between two draws that are joined to nothing else; "
                  "and unless both are plain normals, it needs `rank=`");
    }
    m->asked[entry] = number_of(link->correlation);
    m->of_scores[entry] = m->asked[entry] == 0 ? 0 : matched_correlation(e, m, link);
}

/* Only the lower triangles are filled. */
static Matrices matrices_of(Elaborator *e, const Copula *copula, uint32_t size) {
    size_t entries = (size_t)size * size;
    Matrices m = {copula, size, NEW(e->context, double, entries), NEW(e->context, double, entries),
                  .marginals = NEW(e->context, const Marginal *, 2 * (size_t)size)};
    for (size_t i = 0; i < entries; i++) {
        m.asked[i] = NAN;
    }
    for (uint32_t i = 0; i < copula->links.count; i++) {
        enter_link(e, &m, &copula->links.items[i]);
    }
    for (size_t i = 0; i < entries; i++) {
        m.asked[i] = isnan(m.asked[i]) ? 0 : m.asked[i];
    }
    for (size_t i = 0; i < entries; i += size + 1) {
        m.asked[i] = m.of_scores[i] = 1;
    }
    return m;
}

static const double *factor_of(Elaborator *e, const Matrices *m) {
    double *factor = NEW(e->context, double, (size_t)m->size * m->size);
    if (cholesky(m->of_scores, m->size, factor)) {
        return factor;
    }
    if (cholesky(m->asked, m->size, factor)) {
        REJECT(e,
               "these correlations are impossible for a Gaussian copula on these distributions: "
               "the matrix that it would need has the eigenvalue %.3g",
               smallest_eigenvalue(m->of_scores, m->size));
    }
    bool has_gaps = m->copula->links.count < m->size * (m->size - 1) / 2;
    REJECT(e, "this correlation matrix is impossible: its smallest eigenvalue is %.4g%s",
           smallest_eigenvalue(m->asked, m->size),
           has_gaps ? "; a pair that no `correlate` names has correlation 0" : "");
}

static Value correlated_scores(Elaborator *e, const double *factor, const char **groups,
                               uint32_t size) {
    Builder *builder = e->builder;
    bool is_one_group = true;
    for (size_t i = 0; i < size; i++) {
        is_one_group &= groups[i] == groups[0];
    }
    size_t products = 0;
    for (size_t i = 0; i < (size_t)size * size; i++) {
        products += factor[i] != 0;
    }
    if (products > MOST_WRITTEN_PRODUCTS && is_one_group) {
        return CALL_PRELUDE(e, "correlated_normals",
                            constant_array(e, (Shape){2, size, size}, factor));
    }
    Scalar *normals = NEW(e->context, Scalar, size);
    Tensor *scores = tensor_new(e->context, vector_shape(size), true);
    for (size_t i = 0; i < size; i++) {
        builder->factor = groups[i];
        normals[i] = call_prelude(e, "fresh_normal", nullptr, 0).scalar;
        scores->items[i] = real(0);
        for (size_t j = 0; j <= i; j++) {
            scores->items[i] =
                build_fma(builder, normals[j], real(factor[i * size + j]), scores->items[i]);
        }
    }
    return tensor_value(scores);
}

/* Such a pair needs no matching, so its correlation may be worked out as the sample runs. */
static bool is_simple_pair(const Copula *copula, uint32_t size) {
    const Link *link = copula->links.items;
    if (size != 2 || copula->links.count != 1 ||
        member_row(copula, link->a) == member_row(copula, link->b)) {
        return false;
    }
    Law a = link->a.origin->law;
    Law b = link->b.origin->law;
    return link->by_rank ? !draws_path(a) && !draws_path(b) : is_normal(a) && is_normal(b);
}

static Value scores_of(Elaborator *e, const Copula *copula, uint32_t size) {
    const Link *link = copula->links.items;
    const char **groups = factors_of_copula(e, copula, size);
    e->builder->factor = groups[0];
    if (is_simple_pair(copula, size) && !is_constant(link->correlation)) {
        return CALL_PRELUDE(e, "paired_normals", scalar_value(link->correlation),
                            scalar_value(boolean(link->by_rank)));
    }
    Matrices matrices = matrices_of(e, copula, size);
    return correlated_scores(e, factor_of(e, &matrices), groups, size);
}

void draw_jointly(Elaborator *e, const Copula *copula) {
    if (is_linear(e)) {
        note_correlations(e, copula);
        return;
    }
    Origin **variables = copula->variables.items;
    uint32_t size = 0;
    for (uint32_t i = 0; i < copula->variables.count; i++) {
        size += size_of(shape_of(variables[i]->value));
    }
    if (size > MOST_CORRELATED) {
        REJECT(e, "these variables hold %u numbers, but `correlate` can join at most %d", size,
               MOST_CORRELATED);
    }
    NodeSpan normals = {.first = e->builder->node_count};
    Value scores = scores_of(e, copula, size);
    normals.end = e->builder->node_count;
    uint32_t first = 0;
    for (uint32_t i = 0; i < copula->variables.count; i++) {
        Origin *origin = variables[i];
        Shape shape = shape_of(origin->value);
        retract_draws(e, origin->nodes);
        Value own = read_part(e, scores, (Selection){index_at(first), shape});
        draw_variable(e, origin, &shape, own);
        origin->nodes = normals;
        origin->copula = copula;
        first += size_of(shape);
    }
}
