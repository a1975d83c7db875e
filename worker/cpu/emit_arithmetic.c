/* The operations of evaluate.h. None has a fast-math flag, and none can yield poison. */
#include "worker/cpu/emitter.h"

/* One part of an operation. */
typedef struct {
    Op op;
    Type type;
    Type a_type;
    bool varies;
    LLVMValueRef operands[3];
} Part;

static const struct {
    LLVMOpcode on_integers;
    LLVMOpcode on_floats;
} opcodes[OP_PROGRAM_COUNT] = {
    [OP_ADD] = {LLVMAdd, LLVMFAdd},       [OP_SUB] = {LLVMSub, LLVMFSub},
    [OP_MUL] = {LLVMMul, LLVMFMul},       [OP_DIV] = {.on_floats = LLVMFDiv},
    [OP_AND] = {.on_integers = LLVMAnd},  [OP_OR] = {.on_integers = LLVMOr},
    [OP_XOR] = {.on_integers = LLVMXor},  [OP_SHL] = {.on_integers = LLVMShl},
    [OP_SHR] = {.on_integers = LLVMLShr}, [OP_SAR] = {.on_integers = LLVMAShr},
};

static const struct {
    LLVMIntPredicate on_integers;
    LLVMRealPredicate on_floats;
} predicates[OP_PROGRAM_COUNT] = {
    [OP_EQ] = {LLVMIntEQ, LLVMRealOEQ},   [OP_NE] = {LLVMIntNE, LLVMRealUNE},
    [OP_LT] = {LLVMIntSLT, LLVMRealOLT},  [OP_LE] = {LLVMIntSLE, LLVMRealOLE},
    [OP_MIN] = {LLVMIntSLT, LLVMRealOLT}, [OP_MAX] = {LLVMIntSGT, LLVMRealOGT},
};

static const char *const intrinsics[OP_PROGRAM_COUNT] = {
    [OP_SQRT] = "llvm.sqrt",          [OP_FMA] = "llvm.fma",
    [OP_ABS] = "llvm.fabs",           [OP_FLOOR] = "llvm.floor",
    [OP_REVERSE] = "llvm.bitreverse",
};

static LLVMValueRef like_operand(Emitter *e, const Part *part, uint64_t bits) {
    return spread(e, uniform(constant(e, part->a_type, bits)), part->varies).parts[0];
}

static LLVMValueRef compare(Emitter *e, const Part *part) {
    LLVMValueRef a = part->operands[0];
    LLVMValueRef b = part->operands[1];
    return is_float(part->a_type)
               ? LLVMBuildFCmp(e->builder, predicates[part->op].on_floats, a, b, "")
               : LLVMBuildICmp(e->builder, predicates[part->op].on_integers, a, b, "");
}

static LLVMValueRef truncate_to_integer(Emitter *e, const Part *part, LLVMTypeRef to) {
    LLVMValueRef a = part->operands[0];
    double limit = part->type == TYPE_I32 ? 0x1p31 : 0x1p63;
    LLVMValueRef bound = like_operand(e, part, bits_of_number(part->a_type, limit));
    LLVMValueRef size = call_intrinsic(e, "llvm.fabs", LLVMTypeOf(a), nullptr, &a, 1);
    LLVMValueRef fits = LLVMBuildFCmp(e->builder, LLVMRealOLT, size, bound, "");
    LLVMValueRef safe = LLVMBuildSelect(e->builder, fits, a, like_operand(e, part, 0), "");
    return LLVMBuildFPToSI(e->builder, safe, to, "");
}

static LLVMValueRef convert(Emitter *e, const Part *part) {
    LLVMValueRef a = part->operands[0];
    LLVMTypeRef to = part_type(e, part->type, part->varies);
    if (is_float(part->a_type)) {
        return is_float(part->type) ? LLVMBuildFPCast(e->builder, a, to, "")
                                    : truncate_to_integer(e, part, to);
    }
    if (part->a_type == TYPE_BOOL) {
        Value one = uniform(constant(e, part->type, bits_of_number(part->type, 1)));
        LLVMValueRef ones = spread(e, one, part->varies).parts[0];
        return select_by_mask(e, a, ones, LLVMConstNull(to));
    }
    return is_float(part->type) ? LLVMBuildSIToFP(e->builder, a, to, "")
                                : LLVMBuildIntCast2(e->builder, a, to, true, "");
}

static LLVMValueRef emit_part(Emitter *e, Part *part) {
    Op op = part->op;
    if (op == OP_SELECT) {
        match_masks(e, &part->operands[1], &part->operands[2]);
    } else if (part->a_type == TYPE_BOOL && op_info[op].operands == 2) {
        match_masks(e, &part->operands[0], &part->operands[1]);
    }
    LLVMValueRef a = part->operands[0];
    LLVMValueRef b = part->operands[1];
    if (op == OP_FMA && e->isa->is_wasm) {
        return emit_wasm_fma(e, part->type, part->varies, part->operands);
    }
    if (intrinsics[op]) {
        return call_intrinsic(e, intrinsics[op], LLVMTypeOf(a), nullptr, part->operands,
                              op_info[op].operands);
    }
    if (is_comparison(op)) {
        return mask_of_truths(e, compare(e, part), LLVMTypeOf(a));
    }
    switch (op) {
    case OP_MIN:
    case OP_MAX:
        return LLVMBuildSelect(e->builder, compare(e, part), a, b, "");
    case OP_SELECT:
        return select_by_mask(e, a, b, part->operands[2]);
    case OP_CONVERT:
        return convert(e, part);
    case OP_BITCAST:
        return LLVMBuildBitCast(e->builder, a, part_type(e, part->type, part->varies), "");
    case OP_ROTL:
        return call_intrinsic(e, "llvm.fshl", LLVMTypeOf(a), nullptr, (LLVMValueRef[]){a, a, b}, 3);
    case OP_SHL:
    case OP_SHR:
    case OP_SAR:
        b = LLVMBuildAnd(e->builder, b, like_operand(e, part, type_width(part->type) - 1), "");
        break;
    default:
        break;
    }
    LLVMOpcode opcode = is_float(part->type) ? opcodes[op].on_floats : opcodes[op].on_integers;
    return LLVMBuildBinOp(e->builder, opcode, a, b, "");
}

Value emit_operation(Emitter *e, Op op, Type type, Type a_type, Value a, Value b, Value c) {
    Value operands[] = {a, b, c};
    unsigned count = MIN(op_info[op].operands, G_N_ELEMENTS(operands));
    Value result = {};
    for (unsigned i = 0; i < count; i++) {
        result.varies |= operands[i].varies;
    }
    for (unsigned i = 0; i < count; i++) {
        operands[i] = spread(e, operands[i], result.varies);
    }
    for (unsigned p = 0; p < part_count(e, result.varies); p++) {
        Part part = {
            .op = op,
            .type = type,
            .a_type = a_type,
            .varies = result.varies,
            .operands = {operands[0].parts[p], operands[1].parts[p], operands[2].parts[p]},
        };
        result.parts[p] = emit_part(e, &part);
    }
    return result;
}

Value emit_binary(Emitter *e, Op op, Type type, Value a, Value b) {
    return emit_operation(e, op, is_comparison(op) ? TYPE_BOOL : type, type, a, b, (Value){});
}

Value with_constant(Emitter *e, Op op, Type type, Value a, uint64_t bits) {
    return emit_binary(e, op, type, a, uniform(constant(e, type, bits)));
}

Value emit_select(Emitter *e, Value condition, Value a, Value b) {
    return emit_operation(e, OP_SELECT, TYPE_NONE, TYPE_BOOL, condition, a, b);
}

Value emit_not(Emitter *e, Value mask) {
    return emit_binary(e, OP_XOR, TYPE_BOOL, mask, uniform(constant(e, TYPE_BOOL, true)));
}

Value active_where(Emitter *e, Value condition) {
    return e->active.varies ? emit_binary(e, OP_AND, TYPE_BOOL, e->active, condition) : condition;
}
