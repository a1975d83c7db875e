/* Branches that depend on the sample. Each arm is an `if` of its own. A cheap one is flattened, and
   its results chosen by a select; those of a costly one come out through locals. */
#include "model/elaborator.h"

Scalar placeholder_for(const Builder *builder, Scalar value) {
    Range range = range_of(value);
    /* A bound may be too small or too large for `fixed`. */
    return constant_of(value.type, builder->keeps_order ? 0 : CLAMP(0, range.low, range.high));
}

Storage *local_before_region(Builder *builder, Type type, Scalar initial) {
    Region *inner = builder->current;
    inner->open = false; /* or a node inside might be shared */
    builder->current = inner->parent;
    Storage *local = new_local(builder, type, 1);
    build_store(builder, local, index_at(0), build_convert(builder, type, initial));
    builder->current = inner;
    inner->open = true;
    return local;
}

typedef struct {
    Scalar *destination;
    Storage *local;
} Export;

typedef LIST(Export) Exports;

static bool is_inner(const Builder *builder, Scalar value) {
    return value.node && value.node->scope == builder->current;
}

static void export_scalar(Builder *builder, Exports *exports, Scalar *value, Scalar otherwise) {
    Type type = common_type(builder->context, *value, otherwise);
    Storage *local = local_before_region(builder, type, otherwise);
    build_store(builder, local, index_at(0), build_convert(builder, type, *value));
    APPEND(builder->context, *exports, (Export){value, local});
}

static void export_value(Builder *builder, Exports *exports, Merge *merge) {
    Value *value = &merge->value;
    if (is_inner(builder, value->scalar)) {
        Scalar otherwise = placeholder_for(builder, value->scalar);
        if (merge->otherwise.scalar.type != TYPE_NONE) {
            otherwise = merge->otherwise.scalar;
            merge->otherwise = (Value){};
        }
        export_scalar(builder, exports, &value->scalar, otherwise);
    }
    if (!value->tensor || !value->tensor->items || is_known(*value)) {
        return;
    }
    value->tensor = listed_copy(builder->context, value->tensor);
    for (uint32_t i = 0; i < size_of(value->tensor->shape); i++) {
        Scalar *item = &value->tensor->items[i];
        if (is_inner(builder, *item)) {
            export_scalar(builder, exports, item, placeholder_for(builder, *item));
        }
    }
}

void close_branch(Elaborator *e, Merge *merges, uint32_t count) {
    Builder *builder = e->builder;
    Value condition = scalar_value(builder->current->control->operands[0]);
    if (!end_if_by_flattening(builder)) {
        Exports exports = {};
        for (uint32_t i = 0; i < count; i++) {
            export_value(builder, &exports, &merges[i]);
        }
        end_region(builder);
        for (uint32_t i = 0; i < exports.count; i++) {
            *exports.items[i].destination =
                build_load(builder, exports.items[i].local, index_at(0));
        }
    }
    for (Merge *merge = merges; merge < merges + count; merge++) {
        if (has_value(merge->value) && has_value(merge->otherwise)) {
            merge->value = select_values(e, condition, merge->value, merge->otherwise);
        }
    }
}

/* The variables that either arm may set. */
typedef struct {
    SlotList slots;
    const Variable *before;
    Variable *merged;
    bool *shaped; /* whether an arm has fixed the shape of the merged value */
} Fork;

static Fork fork_over(Elaborator *e, SlotList slots) {
    Fork fork = {slots, save_variables(e, slots), save_variables(e, slots),
                 NEW(e->context, bool, slots.count)};
    for (uint32_t i = 0; i < slots.count; i++) {
        fork.merged[i].certainty = VARIABLE_SET;
    }
    return fork;
}

static bool is_set_flag(const Elaborator *e, uint32_t flag) {
    return is_number(variable_at(e, flag)->value.scalar, true);
}

/* A path that has jumped does not reach the code that follows, so it need not set anything. */
static Certainty excuse_for(unsigned jumps) {
    if (jumps == 0) {
        return VARIABLE_UNSET;
    }
    return jumps == 1U << SLOT_RETURNED ? VARIABLE_SET : VARIABLE_SET_UNLESS_JUMPED;
}

static unsigned certain_jumps(const Elaborator *e) {
    unsigned jumps = 0;
    for (uint32_t flag = 0; flag < SLOT_RESULT; flag++) {
        jumps |= (unsigned)is_set_flag(e, flag) << flag;
    }
    return jumps;
}

static const Merge no_merge;

/* Notes how one variable stands at the end of an arm, and says what to merge for it. */
static Merge note_outcome(const Elaborator *e, Fork *fork, uint32_t i, unsigned jumps) {
    uint32_t slot = fork->slots.items[i];
    Variable now = *variable_at(e, slot);
    Variable *merged = &fork->merged[i];
    bool is_dead = slot >= FIRST_NAMED_SLOT && jumps == 1U << SLOT_RETURNED;
    bool is_clear_flag = slot < SLOT_RESULT && is_number(now.value.scalar, false);
    if (is_dead || is_clear_flag || (slot == SLOT_RESULT && !has_value(now.value))) {
        return no_merge;
    }
    bool is_usable = now.certainty >= VARIABLE_SET_UNLESS_JUMPED;
    bool fits = same_shape(shape_of(now.value), shape_of(merged->value));
    Certainty certainty = MAX(now.certainty ?: VARIABLE_PARTLY_SET, excuse_for(jumps));
    if (is_usable && fork->shaped[i] && !fits) {
        certainty = VARIABLE_MISSHAPEN;
    }
    merged->certainty = MIN(merged->certainty, certainty);
    fork->shaped[i] |= is_usable;
    if (!is_usable || same_value(now.value, fork->before[i].value)) {
        return no_merge;
    }
    /* An array that either arm may change in place must stay where it is. */
    Tensor *home = fork->before[i].value.tensor;
    if (home && home->owner == variable_at(e, slot) && !home->items &&
        same_shape(home->shape, shape_of(now.value))) {
        copy_into(e->builder, home, now.value);
        return no_merge;
    }
    return fits ? (Merge){now.value, merged->value} : (Merge){.value = now.value};
}

/* Ends the open `if`, whose samples have all taken one of the `jumps`, if there are any. */
static void close_arm(Elaborator *e, Fork *fork, unsigned jumps) {
    Merge *merges = NEW(e->context, Merge, fork->slots.count);
    for (uint32_t i = 0; i < fork->slots.count; i++) {
        merges[i] = note_outcome(e, fork, i, jumps);
    }
    close_branch(e, merges, fork->slots.count);
    for (uint32_t i = 0; i < fork->slots.count; i++) {
        if (has_value(merges[i].value)) {
            fork->merged[i].value = merges[i].value;
        }
    }
    restore_variables(e, fork->slots, fork->before);
}

static void join(Elaborator *e, const Fork *fork) {
    for (uint32_t i = 0; i < fork->slots.count; i++) {
        Variable *variable = variable_at(e, fork->slots.items[i]);
        Variable merged = fork->merged[i];
        bool is_hidden = fork->slots.items[i] < FIRST_NAMED_SLOT;
        if (!fork->shaped[i] && (!is_hidden || !has_value(merged.value))) {
            continue;
        }
        if (is_in_memory(merged.value) && !merged.value.tensor->owner) {
            merged.value.tensor->owner = variable;
        }
        *variable = merged;
    }
}

static void run_arm(Elaborator *e, Fork *fork, Scalar condition, Block block) {
    begin_if(e->builder, condition);
    run_block(e, block);
    close_arm(e, fork, certain_jumps(e));
}

void run_if(Elaborator *e, const Stmt *stmt) {
    Scalar condition = evaluate_condition(e, stmt->value);
    if (is_constant(condition)) {
        run_block(e, condition.bits ? stmt->body : stmt->otherwise);
        return;
    }
    /* Changed in place, a long array needs no merging. */
    for (uint32_t i = 0; i < stmt->assigned.count; i++) {
        Variable *variable = variable_at(e, stmt->assigned.items[i]);
        if (variable->certainty == VARIABLE_SET &&
            size_of(shape_of(variable->value)) > SHORT_ARRAY) {
            move_to_memory(e, variable);
        }
    }
    Fork fork = fork_over(e, stmt->assigned);
    run_arm(e, &fork, condition, stmt->body);
    run_arm(e, &fork, build_not(e->builder, condition), stmt->otherwise);
    join(e, &fork);
}

Scalar has_jumped(Elaborator *e, unsigned jumps) {
    Scalar any = boolean(false);
    for (uint32_t flag = 0; flag < SLOT_RESULT; flag++) {
        if (jumps >> flag & 1) {
            any = build_binary(e->builder, OP_OR, any, variable_at(e, flag)->value.scalar);
        }
    }
    return any;
}

/* Whatever the rest of the loop's body, or of the function, may set. */
static SlotList slots_in_reach(Elaborator *e) {
    const Stmt *loop = e->frame->loops ? e->frame->loops->stmt : nullptr;
    SlotList slots = {};
    uint32_t first_count = loop ? FIRST_NAMED_SLOT : e->frame->function->names.count;
    for (uint32_t slot = 0; slot < first_count; slot++) {
        APPEND(e->context, slots, slot);
    }
    for (uint32_t i = 0; loop && i < loop->assigned.count; i++) {
        if (loop->assigned.items[i] >= FIRST_NAMED_SLOT) {
            APPEND(e->context, slots, loop->assigned.items[i]);
        }
    }
    return slots;
}

void run_unless_jumped(Elaborator *e, unsigned jumps, Block block) {
    Scalar jumped = has_jumped(e, jumps);
    Fork fork = fork_over(e, slots_in_reach(e));
    begin_if(e->builder, jumped);
    close_arm(e, &fork, jumps);
    for (uint32_t flag = 0; flag < SLOT_RESULT; flag++) {
        assign(e, flag, scalar_value(boolean(false)));
    }
    run_arm(e, &fork, build_not(e->builder, jumped), block);
    join(e, &fork);
}
