/* Truth values that differ between lanes.

   Where a processor has no mask registers, LLVM keeps a vector of i1 packed, and unpacks it at
   each use. In a loop that lanes leave apart, that costs more than the arithmetic. So there a
   mask fills its lanes with ones or zeros. It is as wide as the numbers that were compared, and
   changes its width only where it meets another. */
#include "worker/cpu/emitter.h"

static unsigned lane_width(LLVMTypeRef vector) {
    LLVMTypeRef lane = LLVMGetElementType(vector);
    switch (LLVMGetTypeKind(lane)) {
    case LLVMFloatTypeKind:
        return 32;
    case LLVMDoubleTypeKind:
        return 64;
    default:
        return LLVMGetIntTypeWidth(lane);
    }
}

static bool is_filled(const Emitter *e, LLVMValueRef mask) {
    return e->mapping->mask_type != TYPE_BOOL &&
           LLVMGetTypeKind(LLVMTypeOf(mask)) == LLVMVectorTypeKind;
}

static LLVMTypeRef integers_like(const Emitter *e, LLVMTypeRef vector) {
    return part_type(e, lane_width(vector) == 64 ? TYPE_I64 : TYPE_I32, true);
}

/* The fence emits nothing, and hides from LLVM that it could go back to i1. */
static LLVMValueRef hidden(Emitter *e, LLVMValueRef mask) {
    LLVMTypeRef integers = LLVMTypeOf(mask);
    LLVMTypeRef floats = part_type(e, lane_width(integers) == 64 ? TYPE_F64 : TYPE_F32, true);
    LLVMValueRef bits = LLVMBuildBitCast(e->builder, mask, floats, "");
    bits = call_intrinsic(e, "llvm.arithmetic.fence", floats, nullptr, &bits, 1);
    return LLVMBuildBitCast(e->builder, bits, integers, "");
}

LLVMValueRef mask_of_truths(Emitter *e, LLVMValueRef truths, LLVMTypeRef compared) {
    if (!is_filled(e, truths)) {
        return truths;
    }
    return hidden(e, LLVMBuildSExt(e->builder, truths, integers_like(e, compared), ""));
}

LLVMValueRef mask_as_wide_as(Emitter *e, LLVMValueRef mask, LLVMTypeRef other) {
    if (!is_filled(e, mask)) {
        return mask;
    }
    return LLVMBuildIntCast2(e->builder, mask, integers_like(e, other), true, "");
}

LLVMValueRef truths_of_mask(Emitter *e, LLVMValueRef mask) {
    if (!is_filled(e, mask)) {
        return mask;
    }
    return LLVMBuildICmp(e->builder, LLVMIntSLT, mask, LLVMConstNull(LLVMTypeOf(mask)), "");
}

/* LLVM would test the mask's sign again before it used it as bits. */
static LLVMValueRef select_by_logic(Emitter *e, LLVMValueRef mask, LLVMValueRef a, LLVMValueRef b) {
    LLVMBuilderRef builder = e->builder;
    LLVMTypeRef type = LLVMTypeOf(a);
    a = LLVMBuildBitCast(builder, a, LLVMTypeOf(mask), "");
    b = LLVMBuildBitCast(builder, b, LLVMTypeOf(mask), "");
    LLVMValueRef kept = LLVMBuildAnd(builder, LLVMBuildNot(builder, mask, ""), b, "");
    LLVMValueRef both = LLVMBuildOr(builder, LLVMBuildAnd(builder, mask, a, ""), kept, "");
    return LLVMBuildBitCast(builder, both, type, "");
}

static bool is_all_alike(LLVMValueRef bits) {
    return LLVMIsNull(bits) || bits == LLVMConstAllOnes(LLVMTypeOf(bits));
}

LLVMValueRef select_by_mask(Emitter *e, LLVMValueRef mask, LLVMValueRef a, LLVMValueRef b) {
    mask = mask_as_wide_as(e, mask, LLVMTypeOf(a));
    if (is_filled(e, mask) && (is_all_alike(a) || is_all_alike(b))) {
        return select_by_logic(e, mask, a, b);
    }
    return LLVMBuildSelect(e->builder, truths_of_mask(e, mask), a, b, "");
}

void match_masks(Emitter *e, LLVMValueRef *a, LLVMValueRef *b) {
    if (LLVMTypeOf(*a) != LLVMTypeOf(*b)) {
        *a = mask_as_wide_as(e, *a, part_type(e, TYPE_BOOL, true));
        *b = mask_as_wide_as(e, *b, part_type(e, TYPE_BOOL, true));
    }
}

static LLVMValueRef bits_of_part(Emitter *e, LLVMValueRef mask) {
    LLVMTypeRef integer = LLVMIntTypeInContext(e->context, LLVMGetVectorSize(LLVMTypeOf(mask)));
    return LLVMBuildBitCast(e->builder, truths_of_mask(e, mask), integer, "");
}

/* A wide mask spans two registers, and one test can serve for both. */
static LLVMValueRef folded(Emitter *e, LLVMValueRef mask) {
    unsigned half = e->mapping->part_lanes / 2;
    LLVMValueRef halves[2];
    for (unsigned h = 0; h < 2; h++) {
        LLVMValueRef picks[MOST_LANES];
        for (unsigned i = 0; i < half; i++) {
            picks[i] = constant(e, TYPE_I32, h * half + i);
        }
        halves[h] =
            LLVMBuildShuffleVector(e->builder, mask, mask, LLVMConstVector(picks, half), "");
    }
    return LLVMBuildOr(e->builder, halves[0], halves[1], "");
}

LLVMValueRef any_lane(Emitter *e, Value mask) {
    LLVMValueRef any = mask.parts[0];
    if (!mask.varies) {
        return any;
    }
    for (unsigned p = 1; p < e->mapping->parts; p++) {
        any = LLVMBuildOr(e->builder, any, mask.parts[p], "");
    }
    if (lane_width(LLVMTypeOf(any)) == 64 && e->mapping->part_lanes > 1) {
        any = folded(e, any);
    }
    return LLVMBuildIsNotNull(e->builder, bits_of_part(e, any), "");
}

LLVMValueRef lane_bits(Emitter *e, Value mask) {
    LLVMValueRef all = constant(e, TYPE_I64, 0);
    if (!mask.varies) {
        LLVMValueRef every = constant(e, TYPE_I64, first_lanes(mapping_lanes(e->mapping)));
        return LLVMBuildSelect(e->builder, mask.parts[0], every, all, "");
    }
    for (unsigned p = 0; p < e->mapping->parts; p++) {
        LLVMValueRef bits =
            LLVMBuildZExt(e->builder, bits_of_part(e, mask.parts[p]), LLVMTypeOf(all), "");
        LLVMValueRef shift = constant(e, TYPE_I64, (uint64_t)p * e->mapping->part_lanes);
        all = LLVMBuildOr(e->builder, LLVMBuildShl(e->builder, bits, shift, ""), all, "");
    }
    return all;
}

Value lane_count(Emitter *e, Value mask) {
    LLVMValueRef bits = lane_bits(e, mask);
    LLVMValueRef count = call_intrinsic(e, "llvm.ctpop", LLVMTypeOf(bits), nullptr, &bits, 1);
    return uniform(LLVMBuildTrunc(e->builder, count, scalar_type(e, TYPE_I32), ""));
}
