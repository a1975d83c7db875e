/* Tallies go to the caller's hooks. A call costs every vector register, so counts whose cell
   differs by lane, as in a histogram, are added in place. */
#include "worker/cpu/emitter.h"

enum { LANES_A_TURN = 8 };

static Value tallying_lanes(Emitter *e) {
    LLVMValueRef count = FRAME_FIELD(e, scalar_type(e, TYPE_I32), batch.stream_count);
    Value real = emit_binary(e, OP_LT, TYPE_I32, lane_numbers(e, TYPE_I32), uniform(count));
    return active_where(e, real);
}

static LLVMValueRef element_address(Emitter *e, Type type, LLVMValueRef array, LLVMValueRef index) {
    return LLVMBuildGEP2(e->builder, scalar_type(e, type), array, &index, 1, "");
}

static LLVMValueRef load_element(Emitter *e, Type type, LLVMValueRef array, LLVMValueRef index) {
    LLVMValueRef address = element_address(e, type, array, index);
    return LLVMBuildLoad2(e->builder, scalar_type(e, type), address, "");
}

static void count_lane(Emitter *e, LLVMValueRef counts, LLVMValueRef lane) {
    LLVMValueRef cell = load_element(e, TYPE_I32, FRAME_ADDRESS(e, indices), lane);
    LLVMValueRef addend = load_element(e, TYPE_I64, FRAME_ADDRESS(e, values), lane);
    LLVMValueRef sum =
        LLVMBuildAdd(e->builder, load_element(e, TYPE_I64, counts, cell), addend, "");
    LLVMBuildStore(e->builder, sum, element_address(e, TYPE_I64, counts, cell));
}

/* One lane after another, since several may name the same cell. */
static void count_in_place(Emitter *e, uint32_t bank) {
    unsigned lanes = mapping_lanes(e->mapping);
    LLVMValueRef field = frame_address(e, offsetof(Frame, counts) + bank * sizeof(uint64_t *));
    LLVMValueRef counts = LLVMBuildLoad2(e->builder, pointer_type(e), field, "");
    Value next_lane = new_variable(e, TYPE_I64, false);
    write_variable(e, next_lane, uniform(constant(e, TYPE_I64, 0)));
    LLVMBasicBlockRef turn = new_block(e);
    LLVMBasicBlockRef after = new_block(e);
    LLVMBuildBr(e->builder, turn);

    LLVMPositionBuilderAtEnd(e->builder, turn);
    LLVMValueRef lane = read_variable(e, TYPE_I64, next_lane).parts[0];
    for (unsigned i = 0; i < MIN(lanes, LANES_A_TURN); i++) {
        count_lane(e, counts, lane);
        lane = LLVMBuildAdd(e->builder, lane, constant(e, TYPE_I64, 1), "");
    }
    write_variable(e, next_lane, uniform(lane));
    LLVMValueRef more =
        LLVMBuildICmp(e->builder, LLVMIntULT, lane, constant(e, TYPE_I64, lanes), "");
    LLVMBuildCondBr(e->builder, more, turn, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
}

static void call_hook(Emitter *e, LLVMValueRef hook, uint32_t bank, Value lanes) {
    LLVMValueRef arguments[] = {LLVMGetParam(e->function, 0), constant(e, TYPE_I32, bank),
                                lane_bits(e, lanes)};
    LLVMTypeRef types[] = {pointer_type(e), scalar_type(e, TYPE_I32), scalar_type(e, TYPE_I64)};
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(e->context), types, G_N_ELEMENTS(types), false);
    LLVMBuildCall2(e->builder, type, hook, arguments, G_N_ELEMENTS(arguments), "");
}

void emit_tally(Emitter *e, const Instruction *step) {
    uint32_t bank = (uint32_t)step->immediate;
    LLVMValueRef length = constant(e, TYPE_I32, e->program->banks[bank].length);
    Value cell = clamped(e, e->values[step->a], length);
    Value value = e->values[step->b];
    Value lanes = tallying_lanes(e);
    if (!cell.varies) {
        LLVMBuildStore(e->builder, cell.parts[0], FRAME_ADDRESS(e, indices));
        store_lanes(e, FRAME_ADDRESS(e, values), value);
        call_hook(e, FRAME_FIELD(e, pointer_type(e), tally_one_cell), bank, lanes);
        return;
    }
    store_lanes(e, FRAME_ADDRESS(e, indices), cell);
    if (e->mapping->counts_in_place[bank]) {
        Value zero = uniform(constant(e, TYPE_I64, 0));
        store_lanes(e, FRAME_ADDRESS(e, values), emit_select(e, lanes, value, zero));
        count_in_place(e, bank);
    } else {
        store_lanes(e, FRAME_ADDRESS(e, values), value);
        call_hook(e, FRAME_FIELD(e, pointer_type(e), tally_each_cell), bank, lanes);
    }
}
