/* Blocks, assignments and outputs. */
#include <math.h>
#include <string.h>

#include "model/extern_call.h"

static void run_assignment(Elaborator *e, const Stmt *stmt) {
    const Value *indices = evaluate_all(e, stmt->indices.items, stmt->indices.count);
    Value value = evaluate_expression(e, stmt->value);
    note_place(e, stmt->place);
    if (stmt->indices.count == 0 && stmt->update == TOKEN_END) {
        assign(e, stmt->slot, value);
        return;
    }
    const char *name = name_at(e, stmt->slot);
    if (variable_at(e, stmt->slot)->certainty == VARIABLE_UNSET) {
        if (e->frame != e->model_frame) {
            REJECT(e, "`%s` is not set in this function, which can change only its own variables",
                   name);
        }
        REJECT(e, "`%s` is not set yet; start it with `%s = %s`", name, name,
               stmt->indices.count ? "zeros(n)" : "0");
    }
    Value old = value_of_name(e, stmt->slot);
    if (stmt->indices.count == 0) {
        assign(e, stmt->slot, operate(e, stmt->update, old, value));
        return;
    }
    Selection part = select_part(e, old, indices, stmt->indices.count);
    if (stmt->update != TOKEN_END) {
        value = operate(e, stmt->update, read_part(e, old, part), value);
    }
    write_part(e, stmt->slot, part, value);
}

static Scalar require_finite(Elaborator *e, const Scalar *operands, int slot) {
    Builder *builder = e->builder;
    Scalar number = build_convert(builder, TYPE_F64, operands[0]);
    if (!range_is_finite(range_of(number))) {
        Scalar size = build_unary(builder, OP_ABS, number);
        require(e, build_binary(builder, OP_LT, size, real(INFINITY)),
                format_text(e->context, "the output `%s` is NaN or infinite", name_at(e, slot)));
    }
    return number;
}

static void run_output(Elaborator *e, const Stmt *stmt) {
    Value value = evaluate_expression(e, stmt->value);
    note_place(e, stmt->place);
    const char *name = name_at(e, stmt->slot);
    uint32_t count = size_of(shape_of(value));
    for (uint32_t i = 0; i < e->form->declared.count; i++) {
        const Named *earlier = &e->form->declared.items[i];
        if (strcmp(earlier->name, name) == 0) {
            REJECT(e, "`%s` is already an output", name);
        }
        count += size_of(shape_of(earlier->value));
    }
    if (count > MOST_OUTPUTS) {
        REJECT(e, "a model may have at most %d outputs, counting each element", MOST_OUTPUTS);
    }
    /* This also copies an array, which later lines may change. */
    Value kept = map_in_f64(e, (Mapping){require_finite, (int)stmt->slot, .arity = 1}, &value);
    APPEND(e->context, e->form->declared, (Named){name, ROLE_OUTPUT, kept});
    assign(e, stmt->slot, value);
}

static void run_call(Elaborator *e, const Stmt *stmt) {
    if (stmt->value->kind != EXPR_CALL || has_value(evaluate_call(e, stmt->value))) {
        note_place(e, stmt->place);
        REJECT(e, "this value is not used; keep it, as in `y = ...`");
    }
}

static void run_jump(Elaborator *e, const Stmt *stmt) {
    if (stmt->value) {
        Value result = evaluate_expression(e, stmt->value);
        if (e->builder->current == e->frame->region) {
            /* The function ends here, so nothing can change an array that it shares. */
            *variable_at(e, SLOT_RESULT) = (Variable){result, .certainty = VARIABLE_SET};
        } else {
            assign(e, SLOT_RESULT, result);
        }
    }
    assign(e, stmt->slot, scalar_value(boolean(true)));
}

static void (*const runners[])(Elaborator *, const Stmt *) = {
    [STMT_ASSIGN] = run_assignment, [STMT_DRAW] = run_draw, [STMT_OUTPUT] = run_output,
    [STMT_CALL] = run_call,         [STMT_IF] = run_if,     [STMT_FOR] = run_loop,
    [STMT_WHILE] = run_loop,        [STMT_JUMP] = run_jump, [STMT_UNPACK] = run_unpacking,
};

/* Returns whether the rest of the block is dealt with. */
static bool follow_jumps(Elaborator *e, unsigned jumps, Block rest) {
    Scalar jumped = has_jumped(e, jumps);
    if (is_constant(jumped) || rest.count == 0) {
        return !is_number(jumped, false);
    }
    if (leave_loop_here(e)) {
        return false;
    }
    run_unless_jumped(e, jumps, rest);
    return true;
}

void run_block(Elaborator *e, Block block) {
    bool finished = false;
    for (uint32_t i = 0; i < block.count && !finished; i++) {
        const Stmt *stmt = block.items[i];
        descend(e, stmt->place);
        if (is_correlation(e, stmt)) {
            i += run_correlations(e, (Block){block.items + i, block.count - i}) - 1;
        } else {
            runners[stmt->kind](e, stmt);
        }
        Block rest = {block.items + i + 1, block.count - i - 1};
        finished = stmt->jumps && follow_jumps(e, stmt->jumps, rest);
        e->depth--;
    }
}
