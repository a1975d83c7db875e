/* `for` and `while`. A loop is first unrolled on trial, which folds it away if it works on
   constants. If that grows long, or its end depends on the sample, the trial is undone and the loop
   is built as a loop, with the variables that it sets carried in locals. */
#include <math.h>

#include "model/elaborator.h"

enum {
    MOST_UNROLLED_COST = 96,
    MOST_UNROLLED_TURNS = 10000,
    LEAVING_JUMPS = 1 << SLOT_BROKE | 1 << SLOT_RETURNED,
};

typedef struct {
    const Stmt *stmt;
    Scalar first; /* of a `for` */
    Scalar count; /* an f64, which may be negative; infinite for a `while` */
    bool entered; /* its first turn is certain */
} Loop;

typedef struct {
    Variable before;
    Storage *local; /* of a single number */
    Tensor *memory; /* of an array */
    Value stored;   /* what is known to be there now */
    bool skipped;   /* it is new, and some way out of the loop does not set it */
} Carried;

struct RolledLoop {
    const Region *body;
    SlotList slots;
    Carried *carried;
};

static void clear_flag(Elaborator *e, uint32_t flag) {
    assign(e, flag, scalar_value(boolean(false)));
}

static void start_turn(Elaborator *e, const Loop *loop, Scalar turn) {
    if (loop->stmt->kind == STMT_FOR) {
        Scalar offset = build_convert(e->builder, loop->first.type, turn);
        Scalar counter = build_binary(e->builder, OP_ADD, offset, loop->first);
        assign(e, loop->stmt->slot, scalar_value(counter));
    }
}

static Scalar goes_on(Elaborator *e, const Loop *loop, uint32_t turn) {
    if (loop->stmt->kind == STMT_WHILE) {
        return evaluate_condition(e, loop->stmt->value);
    }
    return boolean(turn < number_of(loop->count));
}

static uint32_t turn_limit(const Elaborator *e) {
    return e->form ? e->form->loop_limit : LARGEST_LOOP_LIMIT;
}

static void end_unrolled_turn(Elaborator *e, SlotList slots, const Variable *before) {
    clear_flag(e, SLOT_CONTINUED);
    for (uint32_t i = 0; i < slots.count; i++) {
        Variable *variable = variable_at(e, slots.items[i]);
        if (variable->certainty == VARIABLE_SET_UNLESS_JUMPED &&
            before[i].certainty < VARIABLE_SET_UNLESS_JUMPED) {
            variable->certainty = VARIABLE_PARTLY_SET;
        }
    }
}

static bool run_unrolled(Elaborator *e, const Loop *loop, const Variable *before) {
    uint64_t most_cost = e->builder->cost + MOST_UNROLLED_COST;
    bool is_exempt = e->frame->in_prelude && number_of(loop->count) <= ALWAYS_FOLDED;
    uint32_t most_turns =
        e->frame->in_prelude ? MOST_UNROLLED_TURNS : MIN(MOST_UNROLLED_TURNS, turn_limit(e));
    for (uint32_t turn = 0;; turn++) {
        Scalar continues = goes_on(e, loop, turn);
        if (!is_number(continues, true)) {
            return is_constant(continues);
        }
        if (turn == most_turns || e->builder->cost > most_cost ||
            !(is_exempt || can_afford(e, 1))) {
            return false;
        }
        e->steps++;
        start_turn(e, loop, index_at(turn));
        run_block(e, loop->stmt->body);
        end_unrolled_turn(e, loop->stmt->assigned, before);
        Scalar leaves = has_jumped(e, LEAVING_JUMPS);
        if (!is_number(leaves, false)) {
            return is_constant(leaves);
        }
    }
}

static bool may_leave(const Stmt *loop) {
    return loop->body_jumps & LEAVING_JUMPS;
}

static bool try_unrolling(Elaborator *e, const Loop *loop) {
    const Stmt *stmt = loop->stmt;
    void *frame = GUINT_TO_POINTER(e->frame->serial);
    bool has_known_end = stmt->kind == STMT_FOR && !may_leave(stmt);
    if (!is_constant(loop->count) ||
        (has_known_end && number_of(loop->count) > MOST_UNROLLED_TURNS)) {
        return false;
    }
    if (g_hash_table_lookup(e->too_long, stmt) == frame) {
        return false;
    }
    Mark mark = builder_mark(e->builder);
    double most_turns = e->form ? e->form->most_turns : 0;
    const Variable *before = save_variables(e, stmt->assigned);
    e->attempts++;
    bool unrolled = run_unrolled(e, loop, before);
    e->attempts--;
    if (!unrolled) {
        builder_undo(e->builder, mark);
        restore_variables(e, stmt->assigned, before);
        clear_flag(e, SLOT_BROKE);
        g_hash_table_insert(e->too_long, (void *)stmt, frame);
    }
    if (!unrolled && e->form) {
        e->form->most_turns = most_turns;
    }
    return unrolled;
}

static bool is_usable(const Variable *variable) {
    return variable->certainty >= VARIABLE_SET_UNLESS_JUMPED;
}

static void carry_in(Elaborator *e, uint32_t slot, Carried *carried) {
    Variable *variable = variable_at(e, slot);
    carried->before = *variable;
    if (!is_usable(variable)) {
        return;
    }
    if (variable->value.tensor) {
        move_to_memory(e, variable);
        carried->memory = variable->value.tensor;
        carry_local(carried->memory->storage);
        return;
    }
    Scalar value = variable->value.scalar;
    value = slot == SLOT_RETURNED ? value : single_number(e, variable->value, "a loop's variable");
    value = build_convert(e->builder, stored_type(e->builder, value.type), value);
    carried->local = new_local(e->builder, value.type, 1);
    build_store(e->builder, carried->local, index_at(0), value);
    carry_local(carried->local);
}

static Value carried_value(Builder *builder, const Carried *carried) {
    if (carried->memory) {
        return tensor_value(carried->memory);
    }
    return scalar_value(build_load(builder, carried->local, index_at(0)));
}

/* For a variable that is first set inside the loop, and may be wanted after it. */
static void make_room_for(Elaborator *e, const Variable *variable, Carried *carried) {
    if (variable->value.tensor) {
        carried->memory = memory_for(e->builder, variable->value);
        carried->memory->owner = variable;
    } else {
        Scalar value = single_number(e, variable->value, "a loop's variable");
        carried->local =
            local_before_region(e->builder, value.type, placeholder_for(e->builder, value));
    }
}

static void store_carried(Elaborator *e, uint32_t slot, Carried *carried) {
    Value value = variable_at(e, slot)->value;
    Shape shape = carried->memory ? carried->memory->shape : SINGLE_NUMBER;
    if (!same_shape(shape, shape_of(value)) || !is_usable(variable_at(e, slot))) {
        REJECT(e, "`%s` is %s, and cannot change its shape inside a loop%s", name_at(e, slot),
               describe_shape(e->context, shape),
               is_complex(shape_of(value)) ? "; start it as `complex(0, 0)`" : "");
    }
    if (carried->memory) {
        copy_into(e->builder, carried->memory, value);
    } else if (!same_value(value, carried->stored)) {
        Type type = carried->local->type;
        Scalar scalar = type == TYPE_BOOL ? value.scalar : as_number(e->builder, value.scalar);
        if (!can_become(scalar, type)) {
            REJECT(e, "`%s` cannot change its type inside a loop", name_at(e, slot));
        }
        build_store(e->builder, carried->local, index_at(0),
                    build_convert(e->builder, type, scalar));
        carried->stored = value;
    }
}

/* Stores every carried variable, and lets the samples that have jumped out leave. */
static void offer_exit(Elaborator *e, RolledLoop *rolled) {
    note_place(e, e->frame->loops->stmt->place);
    for (uint32_t i = 0; i < rolled->slots.count; i++) {
        uint32_t slot = rolled->slots.items[i];
        const Variable *variable = variable_at(e, slot);
        Carried *carried = &rolled->carried[i];
        if (!is_usable(&carried->before) && variable->certainty != VARIABLE_SET) {
            carried->skipped |= slot != SLOT_RESULT;
            continue;
        }
        if (!carried->local && !carried->memory) {
            make_room_for(e, variable, carried);
        }
        store_carried(e, slot, carried);
    }
    build_exit(e->builder, has_jumped(e, LEAVING_JUMPS));
    clear_flag(e, SLOT_BROKE);
    clear_flag(e, SLOT_RETURNED);
}

bool leave_loop_here(Elaborator *e) {
    RolledLoop *rolled = e->frame->loops ? e->frame->loops->rolled : nullptr;
    if (!rolled || rolled->body != e->builder->current ||
        !is_number(has_jumped(e, 1 << SLOT_CONTINUED), false)) {
        return false;
    }
    offer_exit(e, rolled);
    for (uint32_t i = 0; i < rolled->slots.count; i++) {
        Variable *variable = variable_at(e, rolled->slots.items[i]);
        if (variable->certainty == VARIABLE_SET_UNLESS_JUMPED) {
            variable->certainty = VARIABLE_SET;
        }
    }
    return true;
}

static void carry_out(Elaborator *e, const Loop *loop, uint32_t slot, const Carried *carried) {
    Variable *variable = variable_at(e, slot);
    bool has_room = carried->local || carried->memory;
    if (is_usable(&carried->before)) {
        *variable =
            (Variable){carried_value(e->builder, carried), .certainty = carried->before.certainty};
    } else if (has_room && !carried->skipped && (loop->entered || slot == SLOT_RESULT)) {
        *variable = (Variable){carried_value(e->builder, carried), .certainty = VARIABLE_SET};
    } else {
        *variable = (Variable){.certainty = variable->certainty ? VARIABLE_PARTLY_SET : 0};
    }
}

static void charge(Elaborator *e, const Loop *loop, Scalar turns) {
    Builder *builder = e->builder;
    Scalar left = build_load(builder, e->form->turns_left, index_at(0));
    left = build_binary(builder, OP_SUB, left, turns);
    build_store(builder, e->form->turns_left, index_at(0), left);
    note_place(e, loop->stmt->place);
    const char *message = format_text(
        e->context,
        "this loop takes its sample past %u turns; end it sooner or raise \"loop_limit\"",
        turn_limit(e));
    require_turns(e, build_binary(builder, OP_LE, index_at(0), left), message);
}

static void build_turn(Elaborator *e, const Loop *loop, RolledLoop *rolled, Scalar turn,
                       Scalar count, Storage *turns_taken) {
    Builder *builder = e->builder;
    for (uint32_t i = 0; i < rolled->slots.count; i++) {
        Carried *carried = &rolled->carried[i];
        if (is_usable(&carried->before)) {
            carried->stored = carried_value(builder, carried);
            variable_at(e, rolled->slots.items[i])->value = carried->stored;
        }
    }
    clear_flag(e, SLOT_RETURNED);
    if (loop->stmt->kind == STMT_WHILE) {
        build_exit(builder, build_not(builder, evaluate_condition(e, loop->stmt->value)));
    } else if (!is_constant(count)) {
        build_exit(builder, build_binary(builder, OP_LE, count, turn));
    }
    if (turns_taken) {
        build_store(builder, turns_taken, index_at(0),
                    build_binary(builder, OP_ADD, turn, index_at(1)));
    }
    start_turn(e, loop, turn);
    run_block(e, loop->stmt->body);
    clear_flag(e, SLOT_CONTINUED);
    offer_exit(e, rolled);
}

static void run_rolled(Elaborator *e, const Loop *loop, Scalar count, Storage *turns_taken) {
    SlotList slots = loop->stmt->assigned;
    RolledLoop rolled = {.slots = slots, .carried = NEW(e->context, Carried, slots.count)};
    for (uint32_t i = 0; i < slots.count; i++) {
        carry_in(e, slots.items[i], &rolled.carried[i]);
    }
    uint32_t most_turns = (uint32_t)MAX(range_of(count).high, 1);
    double enclosing_turns = e->enclosing_turns;
    e->enclosing_turns *= most_turns;
    Scalar turn = begin_loop(e->builder, most_turns);
    rolled.body = e->builder->current;
    LoopLink *link = e->frame->loops;
    link->rolled = &rolled;
    build_turn(e, loop, &rolled, turn, count, turns_taken);
    link->rolled = nullptr;
    end_region(e->builder);
    e->enclosing_turns = enclosing_turns;
    for (uint32_t i = 0; i < slots.count; i++) {
        carry_out(e, loop, slots.items[i], &rolled.carried[i]);
    }
}

/* A loop that can end early is charged afterwards, and stops by itself one turn past the limit. */
static void run_within_budget(Elaborator *e, const Loop *loop) {
    Builder *builder = e->builder;
    bool is_free = !e->form || (e->frame->in_prelude && range_of(loop->count).high < INT32_MAX);
    double most = is_free ? INT32_MAX - 1 : turn_limit(e) + 1.0;
    Scalar count = build_binary(builder, OP_MAX, loop->count, real(0));
    count = build_convert(builder, TYPE_I32, build_binary(builder, OP_MIN, count, real(most)));
    if (is_free) {
        run_rolled(e, loop, count, nullptr);
        return;
    }
    e->form->most_turns += e->enclosing_turns * range_of(count).high;
    if (loop->stmt->kind == STMT_FOR && !may_leave(loop->stmt)) {
        charge(e, loop, count);
        run_rolled(e, loop, count, nullptr);
        return;
    }
    Storage *turns_taken = new_local(builder, TYPE_I32, 1);
    build_store(builder, turns_taken, index_at(0), index_at(0));
    run_rolled(e, loop, count, turns_taken);
    charge(e, loop, build_load(builder, turns_taken, index_at(0)));
}

static Scalar bound_of(Elaborator *e, const Expr *expr) {
    Value value = evaluate_expression(e, expr);
    note_place(e, expr->place);
    Scalar bound = single_number(e, value, "a loop's bound");
    require_whole(e, bound, "a loop's bound must be a whole number; use `floor` or `round`");
    return bound;
}

static Loop loop_with_bounds(Elaborator *e, const Stmt *stmt) {
    Builder *builder = e->builder;
    Scalar first = bound_of(e, stmt->indices.items[0]);
    Scalar last = build_convert(builder, TYPE_F64, bound_of(e, stmt->indices.items[1]));
    Scalar before = build_binary(builder, OP_SUB, build_convert(builder, TYPE_F64, first), real(1));
    Scalar count = build_binary(builder, OP_SUB, last, before);
    note_place(e, stmt->place);
    if (!e->frame->in_prelude && is_constant(count) && !may_leave(stmt) &&
        number_of(count) > turn_limit(e)) {
        REJECT(e, "this loop has %.15g turns, but a sample may take %u; raise \"loop_limit\"",
               number_of(count), turn_limit(e));
    }
    Range turns = range_of(count);
    return (Loop){stmt, first, count, .entered = turns.low >= 1 && !turns.nan};
}

static bool starts_true(Elaborator *e, const Stmt *stmt) {
    Mark mark = builder_mark(e->builder);
    bool holds = is_number(evaluate_condition(e, stmt->value), true);
    builder_undo(e->builder, mark);
    return holds;
}

void run_loop(Elaborator *e, const Stmt *stmt) {
    Loop loop = stmt->kind == STMT_FOR
                    ? loop_with_bounds(e, stmt)
                    : (Loop){stmt, .count = real(INFINITY), .entered = starts_true(e, stmt)};
    LoopLink link = {stmt, .outer = e->frame->loops};
    e->frame->loops = &link;
    if (!is_number(build_binary(e->builder, OP_LT, real(0), loop.count), false) &&
        !try_unrolling(e, &loop)) {
        run_within_budget(e, &loop);
    }
    clear_flag(e, SLOT_BROKE);
    e->frame->loops = link.outer;
}
