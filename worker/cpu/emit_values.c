/* Types, constants, variables, and values across lanes. */
#include <string.h>

#include "worker/cpu/emitter.h"

LLVMTypeRef scalar_type(const Emitter *e, Type type) {
    if (type == TYPE_F32) {
        return LLVMFloatTypeInContext(e->context);
    }
    if (type == TYPE_F64) {
        return LLVMDoubleTypeInContext(e->context);
    }
    return LLVMIntTypeInContext(e->context, type_width(type));
}

LLVMTypeRef part_type(const Emitter *e, Type type, bool varies) {
    LLVMTypeRef scalar = scalar_type(e, varies && type == TYPE_BOOL ? e->mapping->mask_type : type);
    return varies ? LLVMVectorType(scalar, e->mapping->part_lanes) : scalar;
}

LLVMTypeRef pointer_type(const Emitter *e) {
    return LLVMPointerTypeInContext(e->context, 0);
}

LLVMValueRef constant(const Emitter *e, Type type, uint64_t bits) {
    LLVMTypeRef integer = LLVMIntTypeInContext(e->context, type_width(type));
    return LLVMConstBitCast(LLVMConstInt(integer, bits, false), scalar_type(e, type));
}

Value spread(Emitter *e, Value value, bool varies) {
    if (value.varies || !varies) {
        return value;
    }
    if (LLVMTypeOf(value.parts[0]) == scalar_type(e, TYPE_BOOL)) {
        LLVMTypeRef lane = scalar_type(e, e->mapping->mask_type);
        value.parts[0] = LLVMBuildSExtOrBitCast(e->builder, value.parts[0], lane, "");
    }
    LLVMTypeRef type = LLVMVectorType(LLVMTypeOf(value.parts[0]), e->mapping->part_lanes);
    LLVMValueRef poison = LLVMGetPoison(type);
    LLVMValueRef first =
        LLVMBuildInsertElement(e->builder, poison, value.parts[0], constant(e, TYPE_I32, 0), "");
    LLVMValueRef zeros = LLVMConstNull(part_type(e, TYPE_I32, true));
    LLVMValueRef all = LLVMBuildShuffleVector(e->builder, first, poison, zeros, "");
    Value result = {.varies = true};
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        result.parts[p] = all;
    }
    return result;
}

Value lane_numbers(const Emitter *e, Type type) {
    unsigned width = e->mapping->part_lanes;
    Value result = {.varies = true};
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        LLVMValueRef numbers[MOST_LANES];
        for (unsigned i = 0; i < width; i++) {
            numbers[i] = constant(e, type, p * width + i);
        }
        result.parts[p] = LLVMConstVector(numbers, width);
    }
    return result;
}

LLVMValueRef call_intrinsic(Emitter *e, const char *name, LLVMTypeRef first, LLVMTypeRef second,
                            LLVMValueRef *arguments, unsigned count) {
    LLVMTypeRef types[] = {first, second};
    size_t type_count = (first != nullptr) + (second != nullptr);
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(e->module, id, types, type_count);
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

/* It starts as zero. */
Value new_variable(Emitter *e, Type type, bool varies) {
    LLVMTypeRef held = part_type(e, type, varies);
    Value variable = {.varies = varies};
    for (unsigned p = 0; p < part_count(e, varies); p++) {
        variable.parts[p] = LLVMBuildAlloca(e->prologue, held, "");
        LLVMBuildStore(e->prologue, LLVMConstNull(held), variable.parts[p]);
    }
    return variable;
}

Value read_variable(Emitter *e, Type type, Value variable) {
    LLVMTypeRef held = part_type(e, type, variable.varies);
    Value value = {.varies = variable.varies};
    for (unsigned p = 0; p < part_count(e, variable.varies); p++) {
        value.parts[p] = LLVMBuildLoad2(e->builder, held, variable.parts[p], "");
    }
    return value;
}

void write_variable(Emitter *e, Value variable, Value value) {
    value = spread(e, value, variable.varies);
    for (unsigned p = 0; p < part_count(e, variable.varies); p++) {
        LLVMTypeRef held = LLVMGetAllocatedType(variable.parts[p]);
        if (LLVMTypeOf(value.parts[p]) != held) {
            value.parts[p] = mask_as_wide_as(e, value.parts[p], held);
        }
        LLVMBuildStore(e->builder, value.parts[p], variable.parts[p]);
    }
}

LLVMValueRef byte_address(Emitter *e, LLVMValueRef base, size_t offset) {
    LLVMValueRef index = constant(e, TYPE_I64, offset);
    return LLVMBuildGEP2(e->builder, LLVMInt8TypeInContext(e->context), base, &index, 1, "");
}

LLVMValueRef frame_address(Emitter *e, size_t offset) {
    return byte_address(e, LLVMGetParam(e->function, 0), offset);
}

LLVMBasicBlockRef new_block(Emitter *e) {
    return LLVMAppendBasicBlockInContext(e->context, e->function, "");
}
