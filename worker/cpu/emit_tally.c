/* Tallies go to the caller's hooks. A call costs every vector register, so counts whose cell
   differs by lane, as in a histogram, may be added in place; see `Counting`. WebAssembly has no
   hooks, and keeps every cell in place, as dense.h lays them out. */
#include "worker/cpu/dense.h"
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

static void combine_lane(Emitter *e, Op op, LLVMValueRef counts, LLVMValueRef lane) {
    LLVMValueRef cell = load_element(e, TYPE_I32, FRAME_ADDRESS(e, indices), lane);
    LLVMValueRef pair[] = {load_element(e, TYPE_I64, counts, cell),
                           load_element(e, TYPE_I64, FRAME_ADDRESS(e, values), lane)};
    LLVMValueRef word = op == OP_ADD
                            ? LLVMBuildAdd(e->builder, pair[0], pair[1], "")
                            : call_intrinsic(e, "llvm.umax", LLVMTypeOf(pair[0]), nullptr, pair, 2);
    LLVMBuildStore(e->builder, word, element_address(e, TYPE_I64, counts, cell));
}

/* Takes the sum or the unsigned greatest, as `op` says. One lane goes after another, since several
   may name the same word. */
static void combine_in_place(Emitter *e, Op op, uint32_t bank, Value word, Value value,
                             Value taking) {
    store_lanes(e, FRAME_ADDRESS(e, indices), word);
    Value zero = uniform(constant(e, TYPE_I64, 0));
    store_lanes(e, FRAME_ADDRESS(e, values), emit_select(e, taking, value, zero));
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
        combine_lane(e, op, counts, lane);
        lane = LLVMBuildAdd(e->builder, lane, constant(e, TYPE_I64, 1), "");
    }
    write_variable(e, next_lane, uniform(lane));
    LLVMValueRef more =
        LLVMBuildICmp(e->builder, LLVMIntULT, lane, constant(e, TYPE_I64, lanes), "");
    LLVMBuildCondBr(e->builder, more, turn, after);
    LLVMPositionBuilderAtEnd(e->builder, after);
}

static Value converted(Emitter *e, Op op, Type to, Type from, Value a) {
    return emit_operation(e, op, to, from, a, a, a);
}

static void keep_extreme(Emitter *e, uint32_t bank, Value cell, Value value, Value lanes) {
    Value bits = converted(e, OP_BITCAST, TYPE_I64, TYPE_F64, value);
    Value signs = with_constant(e, OP_SAR, TYPE_I64, bits, 63);
    Value flips = with_constant(e, OP_OR, TYPE_I64, signs, DENSE_SIGN);
    Value key = emit_binary(e, OP_XOR, TYPE_I64, bits, flips);
    if (e->program->banks[bank].kind == CELL_MIN) {
        key = with_constant(e, OP_XOR, TYPE_I64, key, UINT64_MAX);
    }
    Value is_number = emit_binary(e, OP_EQ, TYPE_F64, value, value);
    combine_in_place(e, OP_MAX, bank, cell, key,
                     emit_binary(e, OP_AND, TYPE_BOOL, lanes, is_number));
}

/* The signed mantissa spans three digits, which never need a carry within one run. */
static void add_exactly(Emitter *e, uint32_t bank, Value cell, Value value, Value lanes) {
    Value bits = converted(e, OP_BITCAST, TYPE_I64, TYPE_F64, value);
    Value magnitude = with_constant(e, OP_AND, TYPE_I64, bits, ~DENSE_SIGN);
    Value exponent = with_constant(e, OP_SHR, TYPE_I64, magnitude, 52);
    Value position =
        with_constant(e, OP_MAX, TYPE_I64, with_constant(e, OP_SUB, TYPE_I64, exponent, 1), 0);
    Value mantissa = emit_binary(e, OP_SUB, TYPE_I64, magnitude,
                                 with_constant(e, OP_SHL, TYPE_I64, position, 52));
    Value signs = with_constant(e, OP_SAR, TYPE_I64, bits, 63);
    mantissa =
        emit_binary(e, OP_SUB, TYPE_I64, emit_binary(e, OP_XOR, TYPE_I64, mantissa, signs), signs);

    Value shift = with_constant(e, OP_AND, TYPE_I64, position, 31);
    Value back = emit_binary(e, OP_SUB, TYPE_I64, uniform(constant(e, TYPE_I64, 32)), shift);
    Value low = emit_binary(e, OP_SHL, TYPE_I64, mantissa, shift);
    Value high = emit_binary(e, OP_SAR, TYPE_I64, mantissa, back);
    Value digits[] = {with_constant(e, OP_AND, TYPE_I64, low, UINT32_MAX),
                      with_constant(e, OP_AND, TYPE_I64, high, UINT32_MAX),
                      with_constant(e, OP_SAR, TYPE_I64, high, 32)};

    Value start = with_constant(e, OP_MUL, TYPE_I32, cell, DENSE_SUM_WORDS);
    Value place = converted(e, OP_CONVERT, TYPE_I32, TYPE_I64,
                            with_constant(e, OP_SHR, TYPE_I64, position, 5));
    Value first = emit_binary(e, OP_ADD, TYPE_I32, start, place);
    for (unsigned i = 0; i < G_N_ELEMENTS(digits); i++) {
        combine_in_place(e, OP_ADD, bank, with_constant(e, OP_ADD, TYPE_I32, first, i), digits[i],
                         lanes);
    }
    Value not_finite = with_constant(e, OP_EQ, TYPE_I64, exponent, 0x7ff);
    combine_in_place(e, OP_ADD, bank, with_constant(e, OP_ADD, TYPE_I32, start, EXACT_SUM_DIGITS),
                     converted(e, OP_CONVERT, TYPE_I64, TYPE_BOOL, not_finite), lanes);
}

static LLVMValueRef call_hook(Emitter *e, LLVMTypeRef result, LLVMValueRef hook, uint32_t number) {
    LLVMValueRef arguments[] = {LLVMGetParam(e->function, 0), constant(e, TYPE_I32, number),
                                lane_bits(e, e->active)};
    LLVMTypeRef types[] = {pointer_type(e), scalar_type(e, TYPE_I32), scalar_type(e, TYPE_I64)};
    LLVMTypeRef type = LLVMFunctionType(result, types, G_N_ELEMENTS(types), false);
    return LLVMBuildCall2(e->builder, type, hook, arguments, G_N_ELEMENTS(arguments), "");
}

LLVMValueRef emit_extern_call(Emitter *e, uint32_t at) {
    LLVMValueRef hook = FRAME_FIELD(e, pointer_type(e), call_extern);
    LLVMValueRef goes_on = call_hook(e, scalar_type(e, TYPE_I32), hook, at);
    return LLVMBuildIsNull(e->builder, goes_on, "");
}

void emit_tally(Emitter *e, const Instruction *step) {
    uint32_t bank = (uint32_t)step->immediate;
    LLVMValueRef length = constant(e, TYPE_I32, e->program->banks[bank].length);
    Value cell = clamped(e, e->values[step->a], length);
    Value value = e->values[step->b];
    CellKind kind = e->program->banks[bank].kind;
    bool in_place =
        e->isa->is_wasm || (cell.varies && e->mapping->counting[bank] == COUNTING_IN_PLACE);
    LLVMTypeRef nothing = LLVMVoidTypeInContext(e->context);
    if (in_place && kind == CELL_COUNT) {
        combine_in_place(e, OP_ADD, bank, cell, value, tallying_lanes(e));
    } else if (in_place) {
        (kind == CELL_SUM ? add_exactly : keep_extreme)(e, bank, cell, value, tallying_lanes(e));
    } else if (cell.varies) {
        store_lanes(e, FRAME_ADDRESS(e, indices), cell);
        store_lanes(e, FRAME_ADDRESS(e, values), value);
        call_hook(e, nothing, FRAME_FIELD(e, pointer_type(e), tally_each_cell), bank);
    } else {
        LLVMBuildStore(e->builder, cell.parts[0], FRAME_ADDRESS(e, indices));
        store_lanes(e, FRAME_ADDRESS(e, values), value);
        call_hook(e, nothing, FRAME_FIELD(e, pointer_type(e), tally_one_cell), bank);
    }
}
