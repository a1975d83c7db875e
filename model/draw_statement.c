/* `x ~ distribution(...)`: picks the distribution by its arguments' names, and draws each element.
 */
#include "model/inputs.h"
#include "model/prelude.h"

static const Function *distributions_named(Elaborator *e, const char *name) {
    const Function *own = e->model ? g_hash_table_lookup(e->model->distributions, name) : nullptr;
    const Function *found = own ?: prelude_distribution(name);
    if (!found) {
        reject_unknown_call(e, name, true);
    }
    return found;
}

typedef LIST(const Function *) Forms;

static bool is_called_by_name(const Function *form, const Expr *call) {
    for (uint32_t i = 0; i < call->operands.count; i++) {
        const char *label = call->operands.items[i]->label;
        uint32_t position = label ? slot_named(form, label) - FIRST_NAMED_SLOT : UINT32_MAX;
        if (position < form->defaults.count && !form->defaults.items[position]) {
            return true;
        }
    }
    return false;
}

/* The rivals that the call could mean. */
static Forms forms_for(Elaborator *e, const Function *rivals, const Expr *call) {
    Forms usual = {};
    Forms named = {};
    for (const Function *rival = rivals; rival; rival = rival->rival) {
        if (!rival->by_name_only) {
            APPEND(e->context, usual, rival);
        } else if (is_called_by_name(rival, call)) {
            APPEND(e->context, named, rival);
        }
    }
    return named.count > 0 ? named : usual;
}

static G_NORETURN void ask_for_names(Elaborator *e, const Function *rivals) {
    const char *forms = signature_of(e, rivals, "=");
    for (const Function *rival = rivals->rival; rival; rival = rival->rival) {
        forms = format_text(e->context, "%s` or `%s", signature_of(e, rival, "="), forms);
    }
    REJECT(e, "`%s` has rival conventions, so name its arguments: `%s`", rivals->name, forms);
}

static Law law_of(Elaborator *e, const Expr *call) {
    note_place(e, call->place);
    const Function *rivals = distributions_named(e, call->text);
    Forms forms = forms_for(e, rivals, call);
    const Function *chosen = nullptr;
    const Expr **arguments = nullptr;
    const char *why_not = nullptr;
    Place where = call->place;
    for (uint32_t i = 0; i < forms.count; i++) {
        const Expr **matched = match_arguments(e, forms.items[i], call->operands, &why_not, &where);
        if (matched && chosen) {
            ask_for_names(e, rivals);
        }
        chosen = matched ? forms.items[i] : chosen;
        arguments = matched ?: arguments;
    }
    if (!chosen && forms.count > 1) {
        ask_for_names(e, rivals);
    }
    if (!chosen) {
        note_place(e, where);
        REJECT(e, "%s", why_not);
    }
    Law law = {chosen, evaluate_arguments(e, chosen, arguments)};
    note_place(e, call->place);
    if (chosen->takes_vector && shape_of(law.arguments[0]).rank != 1) {
        REJECT(e, "`%s` takes a vector, but this is %s", signature_of(e, chosen, ""),
               describe_shape(e->context, shape_of(law.arguments[0])));
    }
    return law;
}

static bool is_set_by(const Stmt *loop, uint32_t slot) {
    for (uint32_t i = 0; i < loop->assigned.count; i++) {
        if (loop->assigned.items[i] == slot) {
            return true;
        }
    }
    return false;
}

/* Asked of the text, because a counter is a constant in each turn of an unrolled loop. */
static bool varies_with_loop(const Elaborator *e, const Expr *expr) {
    for (const LoopLink *link = e->frame->loops; link; link = link->outer) {
        if (expr->kind == EXPR_NAME && is_set_by(link->stmt, expr->slot)) {
            return true;
        }
    }
    bool asks_for_size = expr->kind == EXPR_CALL && g_str_equal(expr->text, "len");
    for (uint32_t i = 0; i < expr->operands.count && !asks_for_size; i++) {
        if (varies_with_loop(e, expr->operands.items[i])) {
            return true;
        }
    }
    return false;
}

/* `x[n] ~` draws a whole array of n, unless x is an array already and n picks one of its parts. */
static bool picks_a_part(Elaborator *e, const Stmt *stmt, const Value *indices) {
    const Variable *variable = variable_at(e, stmt->slot);
    if (!variable->value.tensor || variable->certainty < VARIABLE_SET_UNLESS_JUMPED) {
        return false;
    }
    Shape shape = shape_of(variable->value);
    bool is_its_size = stmt->indices.count == shape.rank;
    for (uint32_t i = 0; i < stmt->indices.count && is_its_size; i++) {
        is_its_size = is_known(indices[i]) && !varies_with_loop(e, stmt->indices.items[i]) &&
                      is_number(indices[i].scalar, i == 0 ? shape.rows : shape.columns);
    }
    if (is_its_size && variable->drawn_in_parts) {
        const char *name = name_at(e, stmt->slot);
        REJECT(e,
               "this could draw all of `%s` or its last element; for that, write `z ~ ...` and "
               "then `%s[...] = z`",
               name, name);
    }
    return !is_its_size;
}

/* Tests of the prelude may end a draw with `score=z`. Takes that argument off the call. */
static Value take_score(Elaborator *e, Expr *call) {
    const Expr *last = call->operands.count ? call->operands.items[call->operands.count - 1] : call;
    if (!e->frame->low_level || g_strcmp0(last->label, "score") != 0) {
        return (Value){};
    }
    call->operands.count--;
    return evaluate_expression(e, last);
}

static void draw_whole(Elaborator *e, const Stmt *stmt, const Value *sizes, Law law, Value scores) {
    uint32_t count = stmt->indices.count;
    for (uint32_t i = 0; i < count; i++) {
        if (varies_with_loop(e, stmt->indices.items[i])) {
            const char *name = name_at(e, stmt->slot);
            REJECT(e, "to draw `%s` element by element, start it with `%s = zeros(n)`", name, name);
        }
    }
    Shape shape = count > 0 ? shape_with_sizes(e, sizes, count) : (Shape){};
    Origin *origin = NEW(e->context, Origin, 1);
    *origin = (Origin){law, stmt->slot, .place = stmt->value->place, .region = e->builder->current,
                       .loop = e->frame->loops};
    draw_variable(e, origin, count > 0 ? &shape : nullptr, scores);
}

void run_draw(Elaborator *e, const Stmt *stmt) {
    uint32_t count = stmt->indices.count;
    const Value *indices = evaluate_all(e, stmt->indices.items, count);
    Expr call = *stmt->value;
    Value scores = take_score(e, &call);
    Law law = law_of(e, &call);
    note_input(e, stmt->slot, law);
    if (!e->frame->in_prelude) {
        e->builder->factor = name_at(e, stmt->slot);
    }
    note_place(e, stmt->place);
    if (count > 0 && picks_a_part(e, stmt, indices)) {
        Selection part = select_part(e, value_of_name(e, stmt->slot), indices, count);
        note_place(e, stmt->value->place);
        write_part(e, stmt->slot, part, draw_shaped(e, law, &part.shape, scores));
        variable_at(e, stmt->slot)->drawn_in_parts = true;
    } else {
        draw_whole(e, stmt, indices, law, scores);
    }
    if (e->frame == e->model_frame) {
        e->was_drawn[stmt->slot] = true;
    }
}
