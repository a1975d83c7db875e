/* The function and its control flow.

   What is the same in every lane stays scalar and takes real branches. Where lanes disagree, all of
   them run the code, and `active` says for which it counts. Tallies, failures and stores to memory
   obey that mask. Stores to registers do not: instead, at the end of an arm or of a stretch of a
   loop, one select for each changed slot gives the idle lanes their old values back. */
#include <string.h>

#include "model/span.h"
#include "worker/cpu/emitter.h"

enum {
    COSTLY_ARM = 7, /* worth a branch round it */
    RARE = 32,      /* the odds against a branch that is taken to be rare */
    HARDLY_EVER = 1 << 20,
    TIGHT_LOOP = 80, /* the cost of a turn */
    LONGEST_BLOCK = 1024,
};

typedef struct {
    Slot *slot;
    Value value;
} Saved;

typedef enum { ANY_LANES, IDLE_LANES } Lanes;

/* Variables that follow the lanes of a loop: which of them are still in it, and how many. */
typedef struct {
    Value lanes;
    Value count; /* kept only in a tight loop, where it seldom changes */
} Stayers;

static void emit_span(Emitter *e, Span span);

static void branch_rarely(Emitter *e, LLVMValueRef condition, LLVMBasicBlockRef rare,
                          LLVMBasicBlockRef usual, uint32_t odds) {
    LLVMValueRef branch = LLVMBuildCondBr(e->builder, condition, rare, usual);
    const char *name = "branch_weights";
    LLVMMetadataRef fields[] = {LLVMMDStringInContext2(e->context, name, strlen(name)),
                                LLVMValueAsMetadata(constant(e, TYPE_I32, 1)),
                                LLVMValueAsMetadata(constant(e, TYPE_I32, odds))};
    LLVMMetadataRef weights = LLVMMDNodeInContext2(e->context, fields, G_N_ELEMENTS(fields));
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(e->context, "prof", strlen("prof")),
                    LLVMMetadataAsValue(e->context, weights));
}

/* Moves into a block that is entered only on `condition`. Returns the block after it. */
static LLVMBasicBlockRef begin_when(Emitter *e, LLVMValueRef condition, uint32_t odds_against) {
    LLVMBasicBlockRef inside = new_block(e);
    LLVMBasicBlockRef after = new_block(e);
    branch_rarely(e, condition, inside, after, odds_against);
    LLVMPositionBuilderAtEnd(e->builder, inside);
    return after;
}

static void fall_into(Emitter *e, LLVMBasicBlockRef block) {
    LLVMBuildBr(e->builder, block);
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(e->builder));
    LLVMPositionBuilderAtEnd(e->builder, block);
}

static void end_batch(Emitter *e, StreamEnd end) {
    LLVMBuildRet(e->builder, constant(e, TYPE_I32, end));
}

/* Whether the IF or LOOP at `at` gives every idle lane its old values back by itself. */
static bool spares_idle_lanes(const Emitter *e, uint32_t at) {
    const Instruction *step = &e->program->code[at];
    if (step->op == OP_IF) {
        return e->mapping->varies[at] && e->program->code[step->partner].op == OP_END;
    }
    return step->op == OP_LOOP && e->mapping->varies[step->partner];
}

/* The present value of each slot that the span may change, in any lane or only in an idle one. */
static GArray *save_slots(Emitter *e, Span span, Lanes lanes) {
    GArray *saved = g_array_new(false, false, sizeof(Saved));
    e->searches++;
    for (uint32_t at = span.first; at < span.end; at++) {
        if (lanes == IDLE_LANES && spares_idle_lanes(e, at)) {
            at = end_of(e->program, at);
        }
        const Instruction *step = &e->program->code[at];
        Slot *slot = step->op == OP_STORE ? slot_of(e, step) : nullptr;
        if (slot && slot->seen_by != e->searches) {
            slot->seen_by = e->searches;
            Saved entry = {slot, read_variable(e, slot->type, slot->variable)};
            g_array_append_val(saved, entry);
        }
    }
    return saved;
}

static void restore_slots_unless(Emitter *e, const GArray *saved, Value keep) {
    for (unsigned i = 0; i < saved->len; i++) {
        const Saved *old = &g_array_index(saved, Saved, i);
        Value now = read_variable(e, old->slot->type, old->slot->variable);
        write_variable(e, old->slot->variable, emit_select(e, keep, now, old->value));
    }
}

static void exchange_slots(Emitter *e, GArray *saved) {
    for (unsigned i = 0; i < saved->len; i++) {
        Saved *old = &g_array_index(saved, Saved, i);
        Value now = read_variable(e, old->slot->type, old->slot->variable);
        write_variable(e, old->slot->variable, old->value);
        old->value = now;
    }
}

/* Skips the span, if it is costly, when no lane wants it. `restores` is for an IF with one arm,
   which is taken to be rare. */
static void emit_masked_arm(Emitter *e, Span span, Value condition, bool restores) {
    Value outer = e->active;
    e->active = active_where(e, condition);
    LLVMBasicBlockRef after = nullptr;
    if (span_cost(e->program, span, COSTLY_ARM) == COSTLY_ARM) {
        after = begin_when(e, any_lane(e, e->active), restores ? RARE : 1);
    }
    g_autoptr(GArray) saved = save_slots(e, restores ? span : (Span){}, IDLE_LANES);
    emit_span(e, span);
    restore_slots_unless(e, saved, e->active);
    if (after) {
        fall_into(e, after);
    }
    e->active = outer;
}

static void emit_masked_if(Emitter *e, Value condition, Span then, Span otherwise) {
    if (otherwise.first >= otherwise.end) {
        emit_masked_arm(e, then, condition, true);
        return;
    }
    Value opposite = emit_not(e, condition);
    g_autoptr(GArray) saved = save_slots(e, (Span){then.first, otherwise.end}, ANY_LANES);
    emit_masked_arm(e, then, condition, false);
    exchange_slots(e, saved);
    emit_masked_arm(e, otherwise, opposite, false);
    restore_slots_unless(e, saved, opposite);
}

static void emit_if(Emitter *e, uint32_t at) {
    const Instruction *step = &e->program->code[at];
    Value condition = e->values[step->a];
    Span then = {at + 1, step->partner};
    Span otherwise = {step->partner + 1, end_of(e->program, at)};
    if (condition.varies) {
        emit_masked_if(e, condition, then, otherwise);
        return;
    }
    LLVMBasicBlockRef else_block = begin_when(e, condition.parts[0], 1);
    LLVMBasicBlockRef after = new_block(e);
    emit_span(e, then);
    LLVMBuildBr(e->builder, after);
    LLVMPositionBuilderAtEnd(e->builder, else_block);
    emit_span(e, otherwise);
    fall_into(e, after);
}

static void stop_if(Emitter *e, LLVMValueRef condition) {
    LLVMBasicBlockRef after = begin_when(e, condition, HARDLY_EVER);
    end_batch(e, STREAM_STOPPED);
    LLVMPositionBuilderAtEnd(e->builder, after);
}

static void poll_for_cancel(Emitter *e) {
    LLVMValueRef address = FRAME_FIELD(e, pointer_type(e), cancel);
    LLVMValueRef flag = LLVMBuildLoad2(e->builder, LLVMInt8TypeInContext(e->context), address, "");
    LLVMSetOrdering(flag, LLVMAtomicOrderingMonotonic);
    stop_if(e, LLVMBuildIsNotNull(e->builder, flag, ""));
}

/* The first EXIT of the span's own loop, or its end. */
static uint32_t next_exit(const Emitter *e, Span span) {
    uint32_t at = span.first;
    for (; at < span.end && e->program->code[at].op != OP_EXIT; at++) {
        Op op = e->program->code[at].op;
        at = op == OP_IF || op == OP_LOOP ? end_of(e->program, at) : at;
    }
    return at;
}

static void emit_exit(Emitter *e, Value condition, LLVMBasicBlockRef after_loop) {
    LLVMValueRef all_leave = condition.parts[0];
    if (condition.varies) {
        e->active = active_where(e, emit_not(e, condition));
        all_leave = LLVMBuildNot(e->builder, any_lane(e, e->active), "");
    }
    LLVMBasicBlockRef rest = new_block(e);
    branch_rarely(e, all_leave, after_loop, rest, RARE);
    LLVMPositionBuilderAtEnd(e->builder, rest);
}

static void emit_loop_body(Emitter *e, Span body, bool diverges, LLVMBasicBlockRef after_loop) {
    while (body.first < body.end) {
        Span stretch = {body.first, next_exit(e, body)};
        g_autoptr(GArray) saved = save_slots(e, diverges ? stretch : (Span){}, IDLE_LANES);
        emit_span(e, stretch);
        restore_slots_unless(e, saved, e->active);
        if (stretch.end < body.end) {
            emit_exit(e, e->values[e->program->code[stretch.end].a], after_loop);
        }
        body.first = stretch.end + 1;
    }
}

/* In a tight loop, masking every turn would cost more than the turn. So all lanes run on, and the
   few that leave have their values set aside in variables of their own, until the loop ends. */
static GArray *begin_setting_aside(Emitter *e, Span body) {
    GArray *aside = save_slots(e, body, ANY_LANES);
    for (Saved *entry = (Saved *)aside->data; entry < (Saved *)aside->data + aside->len; entry++) {
        Value variable = new_variable(e, entry->slot->type, true);
        write_variable(e, variable, entry->value);
        entry->value = variable;
    }
    return aside;
}

/* The value that the slot has now in these lanes, and the one set aside in the others. */
static Value present_in(Emitter *e, Value lanes, Saved entry) {
    return emit_select(e, lanes, read_variable(e, entry.slot->type, entry.slot->variable),
                       read_variable(e, entry.slot->type, entry.value));
}

static void set_leavers_aside(Emitter *e, const GArray *aside, Value condition, Stayers stayers,
                              LLVMBasicBlockRef after_loop) {
    Value leaving = spread(e, active_where(e, condition), true);
    LLVMBasicBlockRef rest = begin_when(e, any_lane(e, leaving), RARE);
    for (unsigned i = 0; i < aside->len; i++) {
        Saved entry = g_array_index(aside, Saved, i);
        write_variable(e, entry.value, present_in(e, leaving, entry));
    }
    Value staying = active_where(e, emit_not(e, leaving));
    write_variable(e, stayers.lanes, staying);
    write_variable(e, stayers.count, lane_count(e, staying));
    emit_exit(e, leaving, after_loop);
    fall_into(e, rest);
    e->active = read_variable(e, TYPE_BOOL, stayers.lanes);
}

static void emit_tight_body(Emitter *e, Span body, const GArray *aside, Stayers stayers,
                            LLVMBasicBlockRef after_loop) {
    while (body.first < body.end) {
        Span stretch = {body.first, next_exit(e, body)};
        emit_span(e, stretch);
        if (stretch.end < body.end) {
            Value condition = e->values[e->program->code[stretch.end].a];
            set_leavers_aside(e, aside, condition, stayers, after_loop);
        }
        body.first = stretch.end + 1;
    }
}

static void end_setting_aside(Emitter *e, const GArray *aside, Value active) {
    Value stayed = read_variable(e, TYPE_BOOL, active);
    for (unsigned i = 0; i < aside->len; i++) {
        Saved entry = g_array_index(aside, Saved, i);
        write_variable(e, entry.slot->variable, present_in(e, stayed, entry));
    }
}

static void leave_once_too_idle(Emitter *e, Value entered, Value staying, Value idle_turns,
                                LLVMBasicBlockRef after_loop) {
    Value idle = emit_binary(e, OP_SUB, TYPE_I32, entered, staying);
    idle = emit_binary(e, OP_ADD, TYPE_I32, idle, read_variable(e, TYPE_I32, idle_turns));
    write_variable(e, idle_turns, idle);
    double patience = e->mapping->pause.turns * mapping_lanes(e->mapping);
    Value limit = uniform(constant(e, TYPE_I32, (uint32_t)patience));
    emit_exit(e, emit_binary(e, OP_LT, TYPE_I32, limit, idle), after_loop);
}

static Value new_counter(Emitter *e) {
    Value counter = new_variable(e, TYPE_I32, false);
    write_variable(e, counter, uniform(constant(e, TYPE_I32, 0)));
    return counter;
}

/* Goes round again, unless that was the last turn. */
static void end_turn(Emitter *e, uint32_t at, Value turn, LLVMBasicBlockRef head,
                     LLVMBasicBlockRef after) {
    uint64_t turns = e->program->code[at].immediate;
    Value next = emit_binary(e, OP_ADD, TYPE_I32, e->values[at], uniform(constant(e, TYPE_I32, 1)));
    Value last = emit_binary(e, OP_EQ, TYPE_I32, next, uniform(constant(e, TYPE_I32, turns)));
    write_variable(e, turn, next);
    if (turns > 1) {
        branch_rarely(e, last.parts[0], after, head, (uint32_t)MIN(turns, RARE));
    } else {
        LLVMBuildBr(e->builder, after);
    }
    LLVMMoveBasicBlockAfter(after, LLVMGetInsertBlock(e->builder));
    LLVMPositionBuilderAtEnd(e->builder, after);
}

/* All lanes enter together, so the turn is uniform even if they leave apart. */
static void emit_loop(Emitter *e, uint32_t at) {
    Span body = {at + 1, e->program->code[at].partner};
    bool diverges = e->mapping->varies[body.end];
    bool pauses = at > 0 && at == e->mapping->pause.loop;
    bool is_tight = pauses && diverges && span_cost(e->program, body, TIGHT_LOOP) < TIGHT_LOOP;
    Value outer = e->active;
    Value turn = new_counter(e);
    Value idle_turns = pauses ? new_counter(e) : (Value){};
    Value entered = pauses ? lane_count(e, outer) : (Value){};
    Value active = new_variable(e, TYPE_BOOL, diverges || outer.varies);
    write_variable(e, active, outer);
    Stayers stayers = {active, .count = new_variable(e, TYPE_I32, false)};
    if (is_tight) {
        write_variable(e, stayers.count, entered);
    }
    g_autoptr(GArray) aside = begin_setting_aside(e, is_tight ? body : (Span){});
    LLVMBasicBlockRef head = new_block(e);
    LLVMBasicBlockRef after = new_block(e);

    fall_into(e, head);
    e->values[at] = read_variable(e, TYPE_I32, turn);
    e->active = diverges ? read_variable(e, TYPE_BOOL, active) : outer;
    if (is_long_loop(e->program, at)) {
        poll_for_cancel(e);
    }
    if (is_tight) {
        emit_tight_body(e, body, aside, stayers, after);
    } else {
        emit_loop_body(e, body, diverges, after);
    }
    write_variable(e, active, e->active);
    if (pauses) {
        Value staying =
            is_tight ? read_variable(e, TYPE_I32, stayers.count) : lane_count(e, e->active);
        leave_once_too_idle(e, entered, staying, idle_turns, after);
    }
    end_turn(e, at, turn, head, after);
    end_setting_aside(e, aside, active);
    e->active = outer;
}

static void emit_fail(Emitter *e, const Instruction *step) {
    Value failing = active_where(e, e->values[step->a]);
    LLVMBasicBlockRef after = begin_when(e, any_lane(e, failing), HARDLY_EVER);
    LLVMBuildStore(e->builder, lane_bits(e, failing), FRAME_ADDRESS(e, failed_lanes));
    store_lanes(e, FRAME_ADDRESS(e, indices), clamped(e, e->values[step->b], e->length));
    end_batch(e, STREAM_FAILED);
    LLVMPositionBuilderAtEnd(e->builder, after);
}

static Value stream_numbers(Emitter *e) {
    LLVMValueRef count = FRAME_FIELD(e, scalar_type(e, TYPE_I32), batch.stream_count);
    Value first = uniform(FRAME_FIELD(e, scalar_type(e, TYPE_I64), batch.first_stream));
    Value lane = clamped(e, lane_numbers(e, TYPE_I32), count);
    Value offset = emit_operation(e, OP_CONVERT, TYPE_I64, TYPE_I32, lane, lane, lane);
    return emit_binary(e, OP_ADD, TYPE_I64, first, offset);
}

static Value emit_value(Emitter *e, const Instruction *step) {
    switch (step->op) {
    case OP_CONSTANT:
        return uniform(constant(e, step->type, step->immediate));
    case OP_SEED:
        return uniform(FRAME_FIELD(e, scalar_type(e, TYPE_I64), seed));
    case OP_STREAM:
        return stream_numbers(e);
    case OP_LENGTH:
        return uniform(e->length);
    case OP_TABLE:
        return emit_table(e, step);
    case OP_LOAD:
        return emit_load(e, step);
    default:
        return emit_operation(e, step->op, step->type, e->program->code[step->a].type,
                              e->values[step->a], e->values[step->b], e->values[step->c]);
    }
}

static void emit_span(Emitter *e, Span span) {
    for (uint32_t at = span.first; at < span.end; at++) {
        const Instruction *step = &e->program->code[at];
        if (e->mapping->is_huge && at % LONGEST_BLOCK == 0) {
            fall_into(e, new_block(e)); /* LLVM's time grows faster than a block's length */
        }
        switch (step->op) {
        case OP_IF:
            emit_if(e, at);
            at = end_of(e->program, at);
            break;
        case OP_LOOP:
            emit_loop(e, at);
            at = end_of(e->program, at);
            break;
        case OP_STORE:
            emit_store(e, step);
            break;
        case OP_TALLY:
            emit_tally(e, step);
            break;
        case OP_EXTERN:
            stop_if(e, emit_extern_call(e, at));
            break;
        case OP_FAIL:
            emit_fail(e, step);
            break;
        default:
            if (!emit_idiom(e, at, &e->values[at])) {
                e->values[at] = emit_value(e, step);
            }
        }
    }
}

static void add_attribute(Emitter *e, const char *name, uint64_t value) {
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(e->function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(e->context, kind, value));
}

static void declare_function(Emitter *e) {
    LLVMTypeRef frame = pointer_type(e);
    LLVMTypeRef type = LLVMFunctionType(scalar_type(e, TYPE_I32), &frame, 1, false);
    e->function = LLVMAddFunction(e->module, BATCH_FUNCTION_NAME, type);
    add_attribute(e, "nounwind", 0);
    if (e->isa->is_wasm) {
        LLVMAddTargetDependentFunctionAttr(e->function, "wasm-export-name", BATCH_FUNCTION_NAME);
        return;
    }
    add_attribute(e, "alignstack", e->isa->vector_bytes); /* or spills would straddle cache lines */
    /* Left alone, LLVM would use only half of an AVX-512 register. */
    g_autofree char *bits = g_strdup_printf("%u", 8 * e->isa->vector_bytes);
    LLVMAddTargetDependentFunctionAttr(e->function, "prefer-vector-width", bits);
}

LLVMModuleRef emit_module(LLVMContextRef context, const Program *program, const Mapping *mapping,
                          const Isa *isa) {
    g_autofree Value *values = g_new0(Value, program->code_length);
    g_autofree Slot *slots = g_new0(Slot, mapping->slot_count);
    Emitter *e = &(Emitter){
        .program = program,
        .mapping = mapping,
        .isa = isa,
        .context = context,
        .module = LLVMModuleCreateWithNameInContext("program", context),
        .builder = LLVMCreateBuilderInContext(context),
        .prologue = LLVMCreateBuilderInContext(context),
        .values = values,
        .slots = slots,
    };
    declare_function(e);
    LLVMPositionBuilderAtEnd(e->prologue, new_block(e));
    LLVMBasicBlockRef start = new_block(e);
    LLVMPositionBuilderAtEnd(e->builder, start);

    e->tables = FRAME_FIELD(e, pointer_type(e), tables);
    e->scratch = FRAME_FIELD(e, pointer_type(e), scratch);
    e->length = FRAME_FIELD(e, scalar_type(e, TYPE_I32), batch.length);
    e->active = uniform(constant(e, TYPE_BOOL, true));
    emit_span(e, (Span){0, program->code_length});
    end_batch(e, STREAM_DONE);

    LLVMBuildBr(e->prologue, start);
    LLVMDisposeBuilder(e->prologue);
    LLVMDisposeBuilder(e->builder);
    return e->module;
}
