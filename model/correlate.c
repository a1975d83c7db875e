/* `correlate(...)`: reads which numbers are to be joined, and how closely. */
#include <math.h>

#include "model/copula.h"

typedef LIST(Member) Members;

static const char USAGE[] =
    "write `correlate(a, b, 0.9)`, `correlate([a, b, c], matrix)` or `correlate(u, matrix)`, with "
    "`rank=` before the last argument for a rank correlation";

bool is_correlation(const Elaborator *e, const Stmt *stmt) {
    return !e->frame->in_prelude && stmt->kind == STMT_CALL && stmt->value->kind == EXPR_CALL &&
           g_str_equal(stmt->value->text, "correlate") &&
           !g_hash_table_contains(e->model->functions, "correlate");
}

static Origin *untouched_origin(Elaborator *e, uint32_t slot) {
    const Variable *variable = variable_at(e, slot);
    const char *name = name_at(e, slot);
    Origin *origin = variable->origin;
    if (variable->drawn_in_parts) {
        REJECT(e, "`correlate` needs `%s` drawn whole, as in `%s[n] ~ normal(means, sds)`", name,
               name);
    }
    if (!origin || !same_value(origin->value, variable->value)) {
        value_of_name(e, slot);
        REJECT(e, "`correlate` joins variables as they were drawn with `~`, and `%s` is not one",
               name);
    }
    if (origin->region != e->builder->current || origin->loop != e->frame->loops) {
        REJECT(e, "`correlate` must stand in the same block as the draw of `%s`", name);
    }
    if (origin->first_read.source) {
        e->place = origin->first_read;
        REJECT(e, "`%s` is used here, before `correlate` has joined it; correlate it first", name);
    }
    return origin;
}

static bool has_variable(const Copula *copula, const Origin *origin) {
    for (uint32_t i = 0; i < copula->variables.count; i++) {
        if (copula->variables.items[i] == origin) {
            return true;
        }
    }
    return false;
}

/* A variable brings along all that it was joined to before. */
static Origin *enlist(Elaborator *e, Copula *copula, uint32_t slot) {
    Origin *origin = untouched_origin(e, slot);
    const Copula *earlier = origin->copula;
    if (has_variable(copula, origin)) {
        return origin;
    }
    if (!earlier) {
        APPEND(e->context, copula->variables, origin);
        return origin;
    }
    for (uint32_t i = 0; i < earlier->variables.count; i++) {
        Origin *partner = earlier->variables.items[i];
        if (untouched_origin(e, partner->slot) != partner) {
            REJECT(e, "`%s` was correlated with an earlier draw of `%s`", name_at(e, slot),
                   name_at(e, partner->slot));
        }
        APPEND(e->context, copula->variables, partner);
    }
    for (uint32_t i = 0; i < earlier->links.count; i++) {
        APPEND(e->context, copula->links, earlier->links.items[i]);
    }
    return origin;
}

/* From a name, a part such as `u[2]`, or a list of those. */
static void add_members(Elaborator *e, Copula *copula, const Expr *expr, Members *members) {
    if (expr->kind == EXPR_ARRAY) {
        for (uint32_t i = 0; i < expr->operands.count; i++) {
            add_members(e, copula, expr->operands.items[i], members);
        }
        return;
    }
    note_place(e, expr->place);
    const Expr *name = expr->kind == EXPR_INDEX ? expr->operands.items[0] : expr;
    if (name->kind != EXPR_NAME) {
        REJECT(e, "this must be the name of a draw; %s", USAGE);
    }
    Origin *origin = enlist(e, copula, name->slot);
    Selection part = {index_at(0), shape_of(origin->value)};
    if (expr != name) {
        uint32_t count = expr->operands.count - 1;
        part =
            select_part(e, origin->value, evaluate_all(e, expr->operands.items + 1, count), count);
    }
    if (!is_constant(part.position) || (expr != name && draws_path(origin->law))) {
        REJECT(e, "`correlate` takes a whole variable here, or an element with a constant index");
    }
    if (members->count + size_of(part.shape) > MOST_CORRELATED) {
        REJECT(e, "`correlate` can join at most %d numbers", MOST_CORRELATED);
    }
    for (uint32_t i = 0; i < size_of(part.shape); i++) {
        APPEND(e->context, *members, (Member){origin, (uint32_t)part.position.bits + i});
    }
}

static Scalar entry_of(Elaborator *e, Value correlations, uint32_t position) {
    Scalar entry = as_number(e->builder, element_of(e->builder, correlations, index_at(position)));
    if (!is_constant(entry)) {
        return entry;
    }
    double number = number_of(entry);
    if (!(fabs(number) <= 1 + 0x1p-40)) {
        REJECT(e, "a correlation lies between -1 and 1, and %.15g does not", number);
    }
    return real(CLAMP(number, -1, 1));
}

/* `correlate(a, b, r)`: element by element. */
static void link_pairs(Elaborator *e, Copula *copula, const Members sides[2], Value correlations,
                       Link link) {
    uint32_t count = sides[0].count;
    if (sides[1].count != count) {
        REJECT(e, "`correlate` cannot pair %u numbers with %u", count, sides[1].count);
    }
    if (correlations.tensor && size_of(shape_of(correlations)) != count) {
        REJECT(e, "this must be one correlation, or one for each pair; %s", USAGE);
    }
    for (uint32_t i = 0; i < count; i++) {
        link.a = sides[0].items[i];
        link.b = sides[1].items[i];
        link.correlation = entry_of(e, correlations, i);
        APPEND(e->context, copula->links, link);
    }
}

static bool is_near(Scalar a, Scalar b) {
    return fabs(number_of(a) - number_of(b)) <= 1e-9;
}

static void check_matrix(Elaborator *e, Value matrix, uint32_t size) {
    if (!same_shape(shape_of(matrix), (Shape){2, size, size})) {
        REJECT(e, "%u draws need a %u by %u matrix of correlations, but this is %s", size, size,
               size, describe_shape(e->context, shape_of(matrix)));
    }
    if (!is_known(matrix)) {
        REJECT(e, "a correlation matrix must be the same for every sample and every turn");
    }
    const Scalar *entries = matrix.tensor->items;
    for (uint32_t i = 0; i < size; i++) {
        if (!is_near(entries[i * size + i], real(1))) {
            REJECT(e, "a correlation matrix has 1 on its diagonal, but row %u of this has not",
                   i + 1);
        }
        for (uint32_t j = 0; j < i; j++) {
            if (!is_near(entries[i * size + j], entries[j * size + i])) {
                REJECT(e, "a correlation matrix is symmetric, but [%u, %u] differs from [%u, %u]",
                       i + 1, j + 1, j + 1, i + 1);
            }
        }
    }
}

/* `correlate(u, matrix)`: each with each. One number serves for all pairs. */
static void link_all(Elaborator *e, Copula *copula, Members members, Value correlations,
                     Link link) {
    if (members.count < 2) {
        REJECT(e, "there is only one number to correlate; %s", USAGE);
    }
    if (correlations.tensor) {
        check_matrix(e, correlations, members.count);
    }
    for (uint32_t i = 0; i < members.count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            link.a = members.items[j];
            link.b = members.items[i];
            link.correlation = entry_of(e, correlations, i * members.count + j);
            APPEND(e->context, copula->links, link);
        }
    }
}

static void read_call(Elaborator *e, Copula *copula, const Expr *call) {
    note_place(e, call->place);
    uint32_t count = call->operands.count;
    if (count != 2 && count != 3) {
        REJECT(e, "%s", USAGE);
    }
    for (uint32_t i = 0; i < count; i++) {
        const Expr *argument = call->operands.items[i];
        if (argument->label && (i + 1 < count || !g_str_equal(argument->label, "rank"))) {
            note_place(e, argument->label_place);
            REJECT(e, "`correlate` has no argument `%s` here; %s", argument->label, USAGE);
        }
    }
    const Expr *last = call->operands.items[count - 1];
    Value correlations = evaluate_expression(e, last);
    Members sides[2] = {};
    for (uint32_t i = 0; i + 1 < count; i++) {
        add_members(e, copula, call->operands.items[i], &sides[i]);
    }
    note_place(e, last->place);
    common_shape(e, &correlations, 1); /* refuses a string */
    Link link = {.by_rank = last->label != nullptr, .place = last->place};
    if (count == 3) {
        link_pairs(e, copula, sides, correlations, link);
    } else {
        link_all(e, copula, sides[0], correlations, link);
    }
}

uint32_t run_correlations(Elaborator *e, Block block) {
    Copula *copula = NEW(e->context, Copula, 1);
    uint32_t count = 0;
    for (; count < block.count && is_correlation(e, block.items[count]); count++) {
        read_call(e, copula, block.items[count]->value);
    }
    draw_jointly(e, copula);
    return count;
}
