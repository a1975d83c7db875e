/* WebAssembly's relaxed multiply-add is fused only on some machines. For the others it is made
   exactly from plain operations, after Boldo and Melquiond (2008): parts that are rounded to odd
   can be rounded again without harm. */
#include "worker/cpu/emitter.h"

enum { VECTOR_BYTES = 16 };

typedef LLVMValueRef Vector;

/* Their sum is exact. */
typedef struct {
    Vector high;
    Vector low;
} Pair;

static Vector add(const Emitter *e, Vector a, Vector b) {
    return LLVMBuildFAdd(e->builder, a, b, "");
}

static Vector subtract(const Emitter *e, Vector a, Vector b) {
    return LLVMBuildFSub(e->builder, a, b, "");
}

static Vector multiply(const Emitter *e, Vector a, Vector b) {
    return LLVMBuildFMul(e->builder, a, b, "");
}

static LLVMTypeRef vector_like(const Emitter *e, Type type, Vector other) {
    return LLVMVectorType(scalar_type(e, type), LLVMGetVectorSize(LLVMTypeOf(other)));
}

static Vector two_of(const Emitter *e, double number) {
    LLVMValueRef one = constant(e, TYPE_F64, bits_of_double(number));
    return LLVMConstVector((LLVMValueRef[]){one, one}, 2);
}

static Pair exact_sum_of(const Emitter *e, Vector a, Vector b) {
    Vector sum = add(e, a, b);
    Vector from_b = subtract(e, sum, a);
    Vector from_a = subtract(e, sum, from_b);
    return (Pair){sum, add(e, subtract(e, a, from_a), subtract(e, b, from_b))};
}

static Pair halves_of(const Emitter *e, Vector a) {
    Vector scaled = multiply(e, a, two_of(e, 0x1p27 + 1));
    Vector high = subtract(e, scaled, subtract(e, scaled, a));
    return (Pair){high, subtract(e, a, high)};
}

static Pair exact_product_of(const Emitter *e, Vector a, Vector b) {
    Vector product = multiply(e, a, b);
    Pair x = halves_of(e, a);
    Pair y = halves_of(e, b);
    Vector rest = subtract(e, multiply(e, x.high, y.high), product);
    rest = add(e, rest, multiply(e, x.high, y.low));
    rest = add(e, rest, multiply(e, x.low, y.high));
    return (Pair){product, add(e, rest, multiply(e, x.low, y.low))};
}

/* An inexact sum is cut towards zero, and gets its last bit set. */
static Vector sum_rounded_to_odd(const Emitter *e, Vector a, Vector b) {
    LLVMBuilderRef builder = e->builder;
    Pair sum = exact_sum_of(e, a, b);
    LLVMTypeRef integers = vector_like(e, TYPE_I64, a);
    Vector bits = LLVMBuildBitCast(builder, sum.high, integers, "");
    Vector signs =
        LLVMBuildXor(builder, bits, LLVMBuildBitCast(builder, sum.low, integers, ""), "");
    Vector too_far = LLVMBuildICmp(builder, LLVMIntSLT, signs, LLVMConstNull(integers), "");
    Vector cut = LLVMBuildAdd(builder, bits, LLVMBuildSExt(builder, too_far, integers, ""), "");
    Vector odd = LLVMBuildOr(builder, cut, LLVMConstNeg(LLVMConstAllOnes(integers)), "");
    Vector inexact = LLVMBuildFCmp(builder, LLVMRealONE, sum.low, LLVMConstNull(LLVMTypeOf(a)), "");
    return LLVMBuildSelect(builder, inexact, LLVMBuildBitCast(builder, odd, LLVMTypeOf(a), ""),
                           sum.high, "");
}

/* A double holds the product of two floats exactly. */
static void define_for_floats(Emitter *e, Vector *operands) {
    Vector wide[3];
    for (size_t i = 0; i < G_N_ELEMENTS(wide); i++) {
        wide[i] =
            LLVMBuildFPExt(e->builder, operands[i], vector_like(e, TYPE_F64, operands[i]), "");
    }
    Vector sum = sum_rounded_to_odd(e, multiply(e, wide[0], wide[1]), wide[2]);
    LLVMBuildRet(e->builder, LLVMBuildFPTrunc(e->builder, sum, LLVMTypeOf(operands[0]), ""));
}

static Vector size_is(Emitter *e, Vector a, LLVMRealPredicate predicate, double bound) {
    Vector size = call_intrinsic(e, "llvm.fabs", LLVMTypeOf(a), nullptr, &a, 1);
    return LLVMBuildFCmp(e->builder, predicate, size, two_of(e, bound), "");
}

/* Where a step could overflow or underflow, it calls `fma`, which the module then imports. */
static void define_for_doubles(Emitter *e, Vector *operands) {
    LLVMBuilderRef builder = e->builder;
    Pair product = exact_product_of(e, operands[0], operands[1]);
    Pair sum = exact_sum_of(e, operands[2], product.high);
    Vector fused = add(e, sum.high, sum_rounded_to_odd(e, sum.low, product.low));
    Vector by_zero = LLVMBuildOr(builder, size_is(e, operands[0], LLVMRealOEQ, 0),
                                 size_is(e, operands[1], LLVMRealOEQ, 0), "");
    Vector safe = size_is(e, product.high, LLVMRealOGT, 0x1p-900);
    for (size_t i = 0; i < 3; i++) {
        safe = LLVMBuildAnd(builder, safe, size_is(e, operands[i], LLVMRealOLT, 0x1p500), "");
    }
    Vector known = LLVMBuildOr(builder, safe, by_zero, "");
    LLVMBasicBlockRef usual = new_block(e);
    LLVMBasicBlockRef extreme = new_block(e);
    LLVMBuildCondBr(
        builder, call_intrinsic(e, "llvm.vector.reduce.and", LLVMTypeOf(known), nullptr, &known, 1),
        usual, extreme);
    LLVMPositionBuilderAtEnd(builder, usual);
    LLVMBuildRet(builder, LLVMBuildSelect(builder, by_zero, sum.high, fused, ""));
    LLVMPositionBuilderAtEnd(builder, extreme);
    LLVMBuildRet(builder, call_intrinsic(e, "llvm.fma", LLVMTypeOf(fused), nullptr, operands, 3));
}

static LLVMValueRef exact_fma_function(const Emitter *caller, Type type, LLVMTypeRef vector) {
    const char *name = type == TYPE_F32 ? "fma_f32x4" : "fma_f64x2";
    Emitter e = *caller;
    e.function = LLVMGetNamedFunction(e.module, name);
    if (e.function) {
        return e.function;
    }
    LLVMTypeRef parameters[] = {vector, vector, vector};
    e.function = LLVMAddFunction(e.module, name, LLVMFunctionType(vector, parameters, 3, false));
    e.builder = LLVMCreateBuilderInContext(e.context);
    LLVMPositionBuilderAtEnd(e.builder, new_block(&e));
    Vector operands[3];
    LLVMGetParams(e.function, operands);
    (type == TYPE_F32 ? define_for_floats : define_for_doubles)(&e, operands);
    LLVMDisposeBuilder(e.builder);
    return e.function;
}

static Vector fuse_one_register(Emitter *e, Type type, Vector *operands) {
    LLVMTypeRef vector = LLVMTypeOf(operands[0]);
    if (!e->isa->lacks_fma) {
        return call_intrinsic(e, "llvm.wasm.relaxed.madd", vector, nullptr, operands, 3);
    }
    LLVMValueRef function = exact_fma_function(e, type, vector);
    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, operands, 3, "");
}

/* Of the lanes of a and then b, `count` from `first` on. Those from `end` on repeat the last. */
static Vector lanes_of(Emitter *e, Vector a, Vector b, unsigned first, unsigned count,
                       unsigned end) {
    LLVMValueRef picks[MOST_LANES];
    for (unsigned i = 0; i < count; i++) {
        picks[i] = constant(e, TYPE_I32, MIN(first + i, end - 1));
    }
    return LLVMBuildShuffleVector(e->builder, a, b, LLVMConstVector(picks, count), "");
}

/* A part has one register's worth of lanes, or two, or fewer. */
LLVMValueRef emit_wasm_fma(Emitter *e, Type type, bool varies, LLVMValueRef *operands) {
    unsigned lanes = varies ? e->mapping->part_lanes : 1;
    unsigned width = VECTOR_BYTES / element_bytes(type);
    LLVMTypeRef whole = LLVMVectorType(scalar_type(e, type), lanes);
    Vector results[2] = {};
    for (unsigned first = 0; first < lanes; first += width) {
        Vector pieces[3];
        for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++) {
            Vector operand = LLVMBuildBitCast(e->builder, operands[i], whole, "");
            pieces[i] = lanes_of(e, operand, operand, first, width, lanes);
        }
        results[first / width] = fuse_one_register(e, type, pieces);
    }
    Vector joined = lanes_of(e, results[0], results[1] ?: results[0], 0, lanes, lanes);
    return LLVMBuildBitCast(e->builder, joined, LLVMTypeOf(operands[0]), "");
}
