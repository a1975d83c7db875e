#include "model/derivative.h"

#include "model/dependence.h"
#include "model/lexer.h"
#include "model/tangent.h"

enum { MOST_SEEDS = 10000, LONGEST_GRADIENT = 200 };

struct Derivatives {
    GHashTable *params;       /* the names that `derivative` is given */
    LIST(const char *) seeds; /* their names, by `immediate` less one */
    Spans tangents;
};

static Derivatives *derivatives_of(Elaborator *e) {
    if (!e->derivatives) {
        e->derivatives = NEW(e->context, Derivatives, 1);
        e->derivatives->params = new_map(e->context, g_str_hash, g_str_equal);
    }
    return e->derivatives;
}

/* A long sum is a deep tree, so its left side is walked without recursion. */
static void search_expression(Elaborator *e, const Expr *expr) {
    for (; expr && expr->operands.count > 0; expr = expr->operands.items[0]) {
        if (expr->kind == EXPR_CALL && expr->operands.count == 2 &&
            g_str_equal(expr->text, "derivative")) {
            const Expr *param = expr->operands.items[1];
            param = param->kind == EXPR_INDEX ? param->operands.items[0] : param;
            if (param->kind == EXPR_NAME) {
                g_hash_table_add(derivatives_of(e)->params, (void *)param->text);
            }
        }
        for (uint32_t i = 1; i < expr->operands.count; i++) {
            search_expression(e, expr->operands.items[i]);
        }
    }
}

static void search_block(Elaborator *e, Block block) {
    for (uint32_t i = 0; i < block.count; i++) {
        search_expression(e, block.items[i]->value);
        search_expression(e, block.items[i]->given);
        search_block(e, block.items[i]->body);
        search_block(e, block.items[i]->otherwise);
    }
}

static void search_function(void *name [[maybe_unused]], void *function, void *e) {
    search_block(e, ((const Function *)function)->body);
}

void find_derivatives(Elaborator *e, const Module *model) {
    if (!g_hash_table_contains(model->functions, "derivative")) {
        search_block(e, model->main.body);
        g_hash_table_foreach(model->functions, search_function, e);
    }
}

Scalar build_seed(Elaborator *e, const char *name, double value) {
    Derivatives *derivatives = derivatives_of(e);
    if (derivatives->seeds.count == MOST_SEEDS) {
        REJECT(e, "the params that `derivative` names may hold at most %d numbers", MOST_SEEDS);
    }
    APPEND(e->context, derivatives->seeds, name);
    /* Even a whole number has neighbours that are not. */
    Range range = {value, value, .whole = false};
    Node seed = {
        OP_MAX, TYPE_F64, {real(value), real(value)}, derivatives->seeds.count, .range = range};
    return build_node(e->builder, seed);
}

static const char *name_of_seed(const Elaborator *e, Scalar value) {
    bool is_seed = is_op(value, OP_MAX) && value.node->immediate > 0;
    return is_seed ? e->derivatives->seeds.items[value.node->immediate - 1] : nullptr;
}

Value seeded_param(Elaborator *e, const char *name, Value constant) {
    if (!e->derivatives || !g_hash_table_contains(e->derivatives->params, name)) {
        return constant;
    }
    if (!constant.tensor) {
        return scalar_value(build_seed(e, name, number_of(constant.scalar)));
    }
    Scalar *items = constant.tensor->items;
    for (uint32_t i = 0; i < size_of(constant.tensor->shape); i++) {
        items[i] = build_seed(e, name, number_of(items[i]));
    }
    return constant;
}

static bool rises_strictly(Value vector) {
    const Scalar *items = vector.tensor ? vector.tensor->items : nullptr;
    for (uint32_t i = 1; items && i < size_of(shape_of(vector)); i++) {
        if (!(range_of(items[i - 1]).high < range_of(items[i]).low)) {
            return false;
        }
    }
    return items;
}

/* A distribution that can be truncated is continuous; two equal `xs` give `interp` a step. */
static bool is_continuous(const Frame *call) {
    const Function *function = call->function;
    if (function->kind == FUNCTION_DISTRIBUTION) {
        return slot_named(function, "lower");
    }
    return g_strcmp0(function->name, "interp") == 0 &&
           rises_strictly(call->variables[slot_named(function, "xs")].value);
}

Scalar with_seam_marked(Elaborator *e, Scalar value) {
    if (!e->derivatives || !e->frame->in_prelude || is_constant(value)) {
        return value;
    }
    const Frame *call = e->frame;
    while (call->caller && call->caller->in_prelude) {
        call = call->caller;
    }
    return is_continuous(call) ? switch_of_kind(e->builder, value, SWITCH_SEAM) : value;
}

static Value tangent_noted(Elaborator *e, const Dependences *dependences, Value value) {
    NodeSpan span = {.first = e->builder->node_count};
    Value tangent = build_tangent(e, dependences, value);
    span.end = e->builder->node_count;
    APPEND(e->context, e->derivatives->tangents, span);
    return tangent;
}

Value local_derivative(Elaborator *e, Value value, Scalar seed) {
    return tangent_noted(e, dependences_on(e, seed.node, e->derivatives->tangents), value);
}

static G_NORETURN void refuse_jump(Elaborator *e, const Node *cause, const char *param) {
    e->place = cause->place;
    if (cause->op == OP_EXTERN) {
        REJECT(e,
               "`derivative` cannot follow `%s` into an extern; compare the points of a \"sweep\"",
               param);
    }
    if (is_seam(cause)) {
        REJECT(e,
               "`derivative` cannot follow `%s` through this: it jumps in the shape or the bounds "
               "of a draw of the gamma family, and so do the slopes of a function made of pieces",
               param);
    }
    REJECT(e,
           "this jumps as `%s` changes, and `derivative` would miss the jumps; write a kink with "
           "`min`, `max` or `abs`, smooth a step, or compare the points of a \"sweep\"",
           param);
}

static Value derivative_by(Elaborator *e, Value value, Scalar seed) {
    const char *param = name_of_seed(e, seed);
    if (!param) {
        REJECT(e, "the second argument of `derivative` must be one of the job's \"params\", by its "
                  "own name and unchanged, or an element of one");
    }
    const Dependences *dependences = dependences_on(e, seed.node, e->derivatives->tangents);
    const Node *cause = jump_in(dependences, value);
    if (cause) {
        refuse_jump(e, cause, param);
    }
    return tangent_noted(e, dependences, value);
}

static Value gradient(Elaborator *e, Value value, Value param) {
    Shape shape = shape_of(param);
    if (value.tensor || size_of(shape) > LONGEST_GRADIENT) {
        REJECT(e,
               "`derivative` takes an array by a single number, or a single number by an array of "
               "up to %d",
               LONGEST_GRADIENT);
    }
    Tensor *slopes = tensor_new(e->context, shape, true);
    for (uint32_t i = 0; i < size_of(shape); i++) {
        Scalar seed = element_of(e->builder, param, index_at(i));
        slopes->items[i] = derivative_by(e, value, seed).scalar;
    }
    return tensor_value(slopes);
}

Value evaluate_derivative(Elaborator *e, Value value, Value param) {
    if (e->arithmetic == ARITHMETIC_FIXED) {
        REJECT(e, "`derivative` is not available under `fixed`; use `f32` or `mixed`");
    }
    if (e->builder->current != e->builder->root || e->attempts > 0) {
        REJECT(e,
               "`derivative` cannot stand inside a loop or a branch, nor before `given`; take it "
               "on a line of its own, of a whole array if need be");
    }
    common_shape(e, &value, 1); /* refuses what is no number */
    value.scalar = as_number(e->builder, value.scalar);
    return param.tensor ? gradient(e, value, param) : derivative_by(e, value, param.scalar);
}
