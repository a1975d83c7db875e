/* Tables and locals. Every index is clamped, so an idle lane may read whatever it likes. */
#include "worker/cpu/emitter.h"

Value clamped(Emitter *e, Value index, LLVMValueRef length) {
    LLVMValueRef last = LLVMBuildSub(e->builder, length, constant(e, TYPE_I32, 1), "");
    LLVMValueRef bound = spread(e, uniform(last), index.varies).parts[0];
    for (unsigned p = 0; p < part_count(e, index.varies); p++) {
        LLVMValueRef below = LLVMBuildICmp(e->builder, LLVMIntULT, index.parts[p], bound, "");
        index.parts[p] = LLVMBuildSelect(e->builder, below, index.parts[p], bound, "");
    }
    return index;
}

static Value index_into(Emitter *e, const Instruction *step, const Array *array) {
    if (array->length == 1) {
        return uniform(constant(e, TYPE_I32, 0));
    }
    return clamped(e, e->values[step->a], constant(e, TYPE_I32, array->length));
}

/* Memory holds a boolean as an i32. */
static Type stored_type(Type type) {
    return type == TYPE_BOOL ? TYPE_I32 : type;
}

static Value from_stored(Emitter *e, Type type, Value stored) {
    if (type != TYPE_BOOL) {
        return stored;
    }
    return emit_binary(e, OP_NE, TYPE_I32, stored, uniform(constant(e, TYPE_I32, 0)));
}

static Value to_stored(Emitter *e, Type type, Value value) {
    if (type != TYPE_BOOL) {
        return value;
    }
    return emit_operation(e, OP_CONVERT, TYPE_I32, TYPE_BOOL, value, value, value);
}

static Value addresses_of(Emitter *e, LLVMValueRef base, Type stride, Value index) {
    for (unsigned p = 0; p < part_count(e, index.varies); p++) {
        index.parts[p] =
            LLVMBuildGEP2(e->builder, scalar_type(e, stride), base, &index.parts[p], 1, "");
    }
    return index;
}

static Value gather(Emitter *e, Type type, Value addresses) {
    LLVMTypeRef held = part_type(e, type, addresses.varies);
    if (!addresses.varies) {
        return uniform(LLVMBuildLoad2(e->builder, held, addresses.parts[0], ""));
    }
    LLVMTypeRef truths = LLVMVectorType(scalar_type(e, TYPE_BOOL), e->mapping->part_lanes);
    Value result = {.varies = true};
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        LLVMValueRef arguments[] = {addresses.parts[p], constant(e, TYPE_I32, element_bytes(type)),
                                    LLVMConstAllOnes(truths), LLVMConstNull(held)};
        result.parts[p] = call_intrinsic(e, "llvm.masked.gather", held, LLVMTypeOf(arguments[0]),
                                         arguments, G_N_ELEMENTS(arguments));
    }
    return result;
}

static void scatter(Emitter *e, Type type, Value addresses, Value value) {
    Value active = spread(e, e->active, true);
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        LLVMValueRef arguments[] = {value.parts[p], addresses.parts[p],
                                    constant(e, TYPE_I32, element_bytes(type)),
                                    truths_of_mask(e, active.parts[p])};
        call_intrinsic(e, "llvm.masked.scatter", LLVMTypeOf(arguments[0]), LLVMTypeOf(arguments[1]),
                       arguments, G_N_ELEMENTS(arguments));
    }
}

static LLVMValueRef part_address(Emitter *e, LLVMValueRef row, LLVMTypeRef held, unsigned part) {
    LLVMValueRef index = constant(e, TYPE_I32, part);
    return LLVMBuildGEP2(e->builder, held, row, &index, 1, "");
}

static Value load_lanes(Emitter *e, LLVMValueRef address, Type type) {
    LLVMTypeRef held = part_type(e, type, true);
    Value value = {.varies = true};
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        value.parts[p] = LLVMBuildLoad2(e->builder, held, part_address(e, address, held, p), "");
        LLVMSetAlignment(value.parts[p], element_bytes(type));
    }
    return value;
}

void store_lanes(Emitter *e, LLVMValueRef address, Value value) {
    value = spread(e, value, true);
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        LLVMValueRef part = part_address(e, address, LLVMTypeOf(value.parts[p]), p);
        LLVMSetAlignment(LLVMBuildStore(e->builder, value.parts[p], part), sizeof(uint32_t));
    }
}

/* Without AVX-512, LLVM gathers lane by lane, and takes each whole address out of a vector. Taking
   out the indices two at a time is quicker, and serves every table that shares them. */
static LLVMValueRef gather_by_lane(Emitter *e, Type type, LLVMValueRef start, LLVMValueRef index) {
    LLVMTypeRef word = scalar_type(e, TYPE_I64);
    unsigned lanes = e->mapping->part_lanes;
    LLVMValueRef pairs = LLVMBuildBitCast(e->builder, index, LLVMVectorType(word, lanes / 2), "");
    LLVMValueRef result = LLVMGetPoison(part_type(e, type, true));
    for (unsigned lane = 0; lane < lanes; lane++) {
        LLVMValueRef pair =
            LLVMBuildExtractElement(e->builder, pairs, constant(e, TYPE_I32, lane / 2), "");
        LLVMValueRef own =
            lane % 2 ? LLVMBuildLShr(e->builder, pair, constant(e, TYPE_I64, 32), "")
                     : LLVMBuildAnd(e->builder, pair, constant(e, TYPE_I64, UINT32_MAX), "");
        LLVMValueRef address = LLVMBuildGEP2(e->builder, word, start, &own, 1, "");
        LLVMValueRef entry = LLVMBuildLoad2(e->builder, scalar_type(e, type), address, "");
        result = LLVMBuildInsertElement(e->builder, result, entry, constant(e, TYPE_I32, lane), "");
    }
    return result;
}

/* A table has 64 bits for each element, the low ones first. */
Value emit_table(Emitter *e, const Instruction *step) {
    const Array *table = &e->program->tables[step->immediate];
    LLVMValueRef start = byte_address(e, e->tables, table->offset * sizeof(uint64_t));
    Type type = stored_type(table->type);
    Value index = index_into(e, step, table);
    if (!index.varies || e->isa->vector_bytes != 32 || e->mapping->part_lanes == 1) {
        return from_stored(e, table->type,
                           gather(e, type, addresses_of(e, start, TYPE_I64, index)));
    }
    Value entries = {.varies = true};
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        entries.parts[p] = gather_by_lane(e, type, start, index.parts[p]);
    }
    return from_stored(e, table->type, entries);
}

Slot *slot_of(Emitter *e, const Instruction *step) {
    const Home *home = &e->mapping->homes[step->immediate];
    const Array *local = &e->program->locals[step->immediate];
    if (!home->in_registers) {
        return nullptr;
    }
    uint64_t element = MIN(e->program->code[step->a].immediate, local->length - 1);
    Slot *slot = &e->slots[home->start + element];
    if (slot->type == TYPE_NONE) {
        slot->type = local->type;
        slot->variable = new_variable(e, local->type, home->varies);
    }
    return slot;
}

/* For a uniform index, the address of the element's first lane. */
static Value scratch_addresses(Emitter *e, const Instruction *step) {
    const Home *home = &e->mapping->homes[step->immediate];
    const Array *local = &e->program->locals[step->immediate];
    Value index = index_into(e, step, local);
    if (home->varies) {
        Value lanes = uniform(constant(e, TYPE_I32, mapping_lanes(e->mapping)));
        index = emit_binary(e, OP_MUL, TYPE_I32, index, lanes);
    }
    if (home->varies && index.varies) {
        index = emit_binary(e, OP_ADD, TYPE_I32, index, lane_numbers(e, TYPE_I32));
    }
    LLVMValueRef start = byte_address(e, e->scratch, home->start);
    return addresses_of(e, start, stored_type(local->type), index);
}

Value emit_load(Emitter *e, const Instruction *step) {
    const Slot *slot = slot_of(e, step);
    if (slot) {
        return read_variable(e, slot->type, slot->variable);
    }
    Type type = stored_type(step->type);
    Value addresses = scratch_addresses(e, step);
    bool is_row = e->mapping->homes[step->immediate].varies && !addresses.varies;
    Value stored = is_row ? load_lanes(e, addresses.parts[0], type) : gather(e, type, addresses);
    return from_stored(e, step->type, stored);
}

void emit_store(Emitter *e, const Instruction *step) {
    const Slot *slot = slot_of(e, step);
    if (slot) {
        write_variable(e, slot->variable, e->values[step->b]);
        return;
    }
    Type type = e->program->locals[step->immediate].type;
    Value value = to_stored(e, type, e->values[step->b]);
    Value addresses = scratch_addresses(e, step);
    LLVMValueRef row = addresses.parts[0];
    if (addresses.varies) {
        scatter(e, stored_type(type), addresses, spread(e, value, true));
    } else if (!e->mapping->homes[step->immediate].varies) {
        LLVMBuildStore(e->builder, value.parts[0], row);
    } else if (e->active.varies) {
        Value old = load_lanes(e, row, stored_type(type));
        store_lanes(e, row, emit_select(e, e->active, value, old));
    } else {
        store_lanes(e, row, value);
    }
}
