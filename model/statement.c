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
        Scalar is_finite = build_binary(builder, OP_LT, size, real(INFINITY));
        if (operands[1].type != TYPE_NONE) {
            Scalar is_left_out = truth_of(e, scalar_value(operands[1]), true).scalar;
            is_finite = build_binary(builder, OP_OR, is_left_out, is_finite);
        }
        require(e, is_finite,
                format_text(e->context, "the output `%s` is NaN or infinite", name_at(e, slot)));
    }
    return number;
}

static Value evaluate_given(Elaborator *e, const Expr *given) {
    Value condition = evaluate_expression(e, given);
    note_place(e, given->place);
    if (e->form->studies_sensitivity) {
        REJECT(e, "\"sensitivity\" needs independent inputs, and a condition ties them together");
    }
    return truth_of(e, condition, false);
}

/* As with `?:`, a single condition keeps the samples that fail it from running the expression. */
static Value evaluate_output(Elaborator *e, const Stmt *stmt, Value given) {
    if (!has_value(given) || given.tensor) {
        return evaluate_expression(e, stmt->value);
    }
    begin_if(e->builder, given.scalar);
    Merge merge = {.value = evaluate_expression(e, stmt->value)};
    close_branch(e, &merge, 1);
    return merge.value;
}

/* The variable is NaN where the condition fails, so that no later line can use it there unseen. */
static void assign_where_given(Elaborator *e, const Stmt *stmt, Value value, Value given) {
    if (stmt->value->kind == EXPR_NAME && stmt->value->slot == stmt->slot) {
        return;
    }
    if (e->arithmetic == ARITHMETIC_FIXED) {
        *variable_at(e, stmt->slot) = (Variable){.certainty = VARIABLE_PARTLY_SET};
    } else {
        assign(e, stmt->slot, select_values(e, given, value, scalar_value(real(NAN))));
    }
}

static void run_output(Elaborator *e, const Stmt *stmt) {
    Value given = stmt->given ? evaluate_given(e, stmt->given) : (Value){};
    Value value = evaluate_output(e, stmt, given);
    note_place(e, stmt->place);
    const char *name = name_at(e, stmt->slot);
    Value operands[] = {value, given};
    uint32_t arity = stmt->given ? 2 : 1;
    uint32_t count = size_of(common_shape(e, operands, arity));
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
    Value kept =
        map_in_f64(e, (Mapping){require_finite, (int)stmt->slot, .arity = arity}, operands);
    APPEND(e->context, e->form->declared, (Named){name, ROLE_OUTPUT, kept, given});
    if (stmt->given) {
        assign_where_given(e, stmt, value, given);
    } else {
        assign(e, stmt->slot, value);
    }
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
