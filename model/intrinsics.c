#include "model/intrinsics.h"

#include <math.h>
#include <string.h>

#include "model/complex.h"
#include "model/derivative.h"
#include "model/draws.h"
#include "model/fitted.h"

/* Longer arrays of zeros start in memory, so a loop that fills one is never folded. */
enum { MOST_LISTED_ZEROS = 1 << 14, ANY_NUMBER = INT32_MAX };

typedef struct {
    const Value *values;
    uint32_t count;
    int variant;
} Arguments;

static Scalar apply_conversion(Elaborator *e, const Scalar *operands, int type) {
    return with_seam_marked(e, build_convert(e->builder, type, operands[0]));
}

static Scalar apply_working(Elaborator *e, const Scalar *operands, int variant [[maybe_unused]]) {
    return working_number(e, operands[0]);
}

static Scalar apply_bitcast(Elaborator *e, const Scalar *operands, int from_float) {
    static const Type twins[TYPE_COUNT] = {
        [TYPE_I32] = TYPE_F32, [TYPE_I64] = TYPE_F64, [TYPE_F32] = TYPE_I32, [TYPE_F64] = TYPE_I64};
    Scalar value = as_number(e->builder, operands[0]);
    if (is_float(value.type) != from_float) {
        REJECT(e, "`bits` takes a float, and `from_bits` an integer");
    }
    return build(e->builder, OP_BITCAST, twins[value.type], value, (Scalar){}, (Scalar){});
}

static Scalar apply_extreme(Elaborator *e, const Scalar *operands, int op) {
    const char *message =
        op == OP_MIN ? "an argument of `min` is NaN" : "an argument of `max` is NaN";
    require_not_nan(e, operands[0], message);
    require_not_nan(e, operands[1], message);
    return apply_op(e, operands, op);
}

static Scalar apply_within(Elaborator *e, const Scalar *operands, int variant [[maybe_unused]]) {
    if (!is_constant(operands[1]) || !is_constant(operands[2])) {
        REJECT(e, "the bounds of `within` must be constants");
    }
    Range promised = {number_of(operands[1]), number_of(operands[2]), false, false};
    return narrowed(e->builder, operands[0], promised);
}

static Scalar apply_rarely(Elaborator *e [[maybe_unused]], const Scalar *operands,
                           int variant [[maybe_unused]]) {
    if (operands[0].node) {
        operands[0].node->rare = true;
    }
    return operands[0];
}

static Scalar apply_opaque(Elaborator *e, const Scalar *operands, int variant [[maybe_unused]]) {
    Storage *local = new_local(e->builder, operands[0].type, 1);
    carry_local(local);
    local->settled = true;
    build_store(e->builder, local, index_at(0), operands[0]);
    return build_load(e->builder, local, index_at(0));
}

static Value extreme(Elaborator *e, Arguments arguments) {
    Value result = arguments.values[0];
    if (arguments.count == 1 && result.tensor) {
        return CALL_PRELUDE(e, arguments.variant == OP_MIN ? "least_of" : "greatest_of", result);
    }
    for (uint32_t i = 1; i < arguments.count; i++) {
        Value pair[] = {result, arguments.values[i]};
        result = map_elements(e, (Mapping){apply_extreme, arguments.variant, .arity = 2}, pair);
    }
    return result;
}

static Value zeros(Elaborator *e, Arguments arguments) {
    Shape shape = shape_with_sizes(e, arguments.values, arguments.count);
    Each each = each_of(e->builder, size_of(shape));
    each.unrolled |= each.count <= MOST_LISTED_ZEROS && can_afford(e, each.count);
    each.unrolled |= e->frame->in_prelude && each.count <= ALWAYS_FOLDED;
    e->steps += each.unrolled ? each.count / 4 : 0;
    Tensor *array = tensor_new(e->context, shape, each.unrolled);
    while (each_next(&each)) {
        put_element(e->builder, array, each.index, real(0));
    }
    return tensor_value(array);
}

static Value flat(Elaborator *e, Arguments arguments) {
    Value array = arguments.values[0];
    if (!array.tensor) {
        Scalar number = single_number(e, array, "this");
        return vector_of(e->context, &number, 1);
    }
    if (array.tensor->shape.rank == 1) {
        return array;
    }
    /* A view: it keeps the owner, so that whoever else would change or keep it makes a copy. */
    Tensor *vector = NEW(e->context, Tensor, 1);
    *vector = array.tensor->items ? *listed_copy(e->context, array.tensor) : *array.tensor;
    vector->shape = vector_shape(size_of(vector->shape));
    return tensor_value(vector);
}

enum { LENGTH, RANK, ROWS, COLUMNS, LEAST, GREATEST, MAYBE_NAN, WHOLE, NARROW, CONSTANT };

static Value measure(Elaborator *e [[maybe_unused]], Arguments arguments) {
    Shape shape = shape_of(arguments.values[0]);
    const uint32_t answers[] = {
        [LENGTH] = shape.rows, [RANK] = shape.rank, [ROWS] = shape.rows, [COLUMNS] = shape.columns};
    return scalar_value(real(answers[arguments.variant]));
}

static Value proved(Elaborator *e [[maybe_unused]], Arguments arguments) {
    Range range = range_of_value(arguments.values[0]);
    switch (arguments.variant) {
    case LEAST:
        return scalar_value(real(range.low));
    case GREATEST:
        return scalar_value(real(range.high));
    case MAYBE_NAN:
        return scalar_value(boolean(range.nan));
    case NARROW:
        return scalar_value(boolean(type_width(arguments.values[0].scalar.type) == 32));
    case WHOLE:
        return scalar_value(boolean(range.whole));
    default:
        return scalar_value(boolean(is_known(arguments.values[0])));
    }
}

static Value horner(Elaborator *e, Arguments arguments) {
    Scalar x = single_number(e, arguments.values[0], "a polynomial's variable");
    Value coefficients = arguments.values[1];
    Scalar sum = {};
    for (uint32_t i = size_of(shape_of(coefficients)); i-- > 0;) {
        Scalar term = element_of(e->builder, coefficients, index_at(i));
        term = build_convert(e->builder, x.type, term);
        sum = sum.type == TYPE_NONE ? term : build_fma(e->builder, sum, x, term);
    }
    return scalar_value(sum);
}

static Value require_all(Elaborator *e, Arguments arguments) {
    Value condition = arguments.values[0];
    if (!arguments.values[1].text) {
        REJECT(e, "`require` takes a condition and a message");
    }
    Each each = each_of(e->builder, size_of(shape_of(condition)));
    each.unrolled |= is_known(condition);
    while (each_next(&each)) {
        Value element = scalar_value(element_of(e->builder, condition, each.index));
        require(e, truth_of(e, element, false).scalar, arguments.values[1].text);
    }
    return (Value){};
}

static Value standard_draw(Elaborator *e, Arguments arguments) {
    return scalar_value(
        build_draw(e->builder, arguments.variant, draw_range(arguments.variant, e->arithmetic)));
}

/* In the form, OP_STREAM stands for the number of the sample. */
static Value sample_number(Elaborator *e, Arguments arguments [[maybe_unused]]) {
    return scalar_value(build_source(e->builder, OP_STREAM));
}

static Value takes_points(Elaborator *e, Arguments arguments [[maybe_unused]]) {
    return scalar_value(boolean(e->form && is_stratified(e->form->sampler)));
}

static Value has_floats(Elaborator *e, Arguments arguments [[maybe_unused]]) {
    return scalar_value(boolean(e->arithmetic != ARITHMETIC_FIXED));
}

static Value has_score(Elaborator *e, Arguments arguments [[maybe_unused]]) {
    return scalar_value(boolean(has_value(e->score)));
}

static Value given_score(Elaborator *e, Arguments arguments [[maybe_unused]]) {
    return e->score;
}

static Value fitted(Elaborator *e, Arguments arguments) {
    return fitted_part(e, arguments.values[0], arguments.variant);
}

static Value derivative(Elaborator *e, Arguments arguments) {
    return evaluate_derivative(e, arguments.values[0], arguments.values[1]);
}

static Value make_complex(Elaborator *e, Arguments arguments) {
    return complex_of(e, arguments.values[0], arguments.values[1]);
}

static Value take_part(Elaborator *e, Arguments arguments) {
    return complex_part(e, arguments.values[0], (uint32_t)arguments.variant);
}

typedef enum { FOR_PRELUDE, FOR_MODELS } Audience;

/* Either `apply` works element by element on `fewest` arguments, or `call` takes them whole. */
typedef struct Intrinsic {
    const char *name;
    Audience audience;
    uint32_t fewest;
    uint32_t most;
    int variant;
    Scalar (*apply)(Elaborator *e, const Scalar *operands, int variant);
    Value (*call)(Elaborator *e, Arguments arguments);
} Intrinsic;

static const Intrinsic intrinsics[] = {
    {"abs", FOR_MODELS, 1, 1, OP_ABS, .apply = apply_op},
    {"floor", FOR_MODELS, 1, 1, OP_FLOOR, .apply = apply_op},
    {"sqrt", FOR_MODELS, 1, 1, OP_SQRT, .apply = apply_op},
    {"min", FOR_MODELS, 1, ANY_NUMBER, OP_MIN, .call = extreme},
    {"max", FOR_MODELS, 1, ANY_NUMBER, OP_MAX, .call = extreme},
    {"len", FOR_MODELS, 1, 1, LENGTH, .call = measure},
    {"zeros", FOR_MODELS, 1, 2, .call = zeros},
    {"derivative", FOR_MODELS, 2, 2, .call = derivative},
    {"complex", FOR_MODELS, 2, 2, .call = make_complex},
    {"re", FOR_MODELS, 1, 1, 0, .call = take_part},
    {"im", FOR_MODELS, 1, 1, 1, .call = take_part},

    {"fma", FOR_PRELUDE, 3, 3, OP_FMA, .apply = apply_op},
    {"xor", FOR_PRELUDE, 2, 2, OP_XOR, .apply = apply_op},
    {"sar", FOR_PRELUDE, 2, 2, OP_SAR, .apply = apply_op},
    {"rotl", FOR_PRELUDE, 2, 2, OP_ROTL, .apply = apply_op},
    {"reverse_bits", FOR_PRELUDE, 1, 1, OP_REVERSE, .apply = apply_op},
    {"f32", FOR_PRELUDE, 1, 1, TYPE_F32, .apply = apply_conversion},
    {"f64", FOR_PRELUDE, 1, 1, TYPE_F64, .apply = apply_conversion},
    {"i32", FOR_PRELUDE, 1, 1, TYPE_I32, .apply = apply_conversion},
    {"i64", FOR_PRELUDE, 1, 1, TYPE_I64, .apply = apply_conversion},
    {"bits", FOR_PRELUDE, 1, 1, true, .apply = apply_bitcast},
    {"from_bits", FOR_PRELUDE, 1, 1, false, .apply = apply_bitcast},
    {"within", FOR_PRELUDE, 3, 3, .apply = apply_within},
    {"rarely", FOR_PRELUDE, 1, 1, .apply = apply_rarely},
    {"opaque", FOR_PRELUDE, 1, 1, .apply = apply_opaque},
    {"horner", FOR_PRELUDE, 2, 2, .call = horner},
    {"require", FOR_PRELUDE, 2, 2, .call = require_all},
    {"flat", FOR_PRELUDE, 1, 1, .call = flat},
    {"rank", FOR_PRELUDE, 1, 1, RANK, .call = measure},
    {"rows", FOR_PRELUDE, 1, 1, ROWS, .call = measure},
    {"columns", FOR_PRELUDE, 1, 1, COLUMNS, .call = measure},
    {"least", FOR_PRELUDE, 1, 1, LEAST, .call = proved},
    {"greatest", FOR_PRELUDE, 1, 1, GREATEST, .call = proved},
    {"maybe_nan", FOR_PRELUDE, 1, 1, MAYBE_NAN, .call = proved},
    {"is_whole", FOR_PRELUDE, 1, 1, WHOLE, .call = proved},
    {"is_constant", FOR_PRELUDE, 1, 1, CONSTANT, .call = proved},
    {"standard_uniform", FOR_PRELUDE, 0, 0, DRAW_UNIFORM, .call = standard_draw},
    {"fine_uniform", FOR_PRELUDE, 0, 0, DRAW_FINE_UNIFORM, .call = standard_draw},
    {"standard_normal", FOR_PRELUDE, 0, 0, DRAW_NORMAL, .call = standard_draw},
    {"standard_exponential", FOR_PRELUDE, 0, 0, DRAW_EXPONENTIAL, .call = standard_draw},
    {"sample_number", FOR_PRELUDE, 0, 0, .call = sample_number},
    {"has_floats", FOR_PRELUDE, 0, 0, .call = has_floats},
    {"has_score", FOR_PRELUDE, 0, 0, .call = has_score},
    {"given_score", FOR_PRELUDE, 0, 0, .call = given_score},
    {"fitted_centre_of_value", FOR_PRELUDE, 1, 1, FIT_CENTRE_OF_VALUE, .call = fitted},
    {"fitted_centre_of_offset", FOR_PRELUDE, 1, 1, FIT_CENTRE_OF_OFFSET, .call = fitted},
    {"fitted_pieces", FOR_PRELUDE, 1, 1, FIT_PIECES, .call = fitted},
    {"is_stratified", FOR_PRELUDE, 0, 0, .call = takes_points},
    {"is_narrow", FOR_PRELUDE, 1, 1, NARROW, .call = proved},
    {"working", FOR_PRELUDE, 1, 1, .apply = apply_working},
};

void offer_intrinsics(Suggestion *suggestion) {
    for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++) {
        if (intrinsics[i].audience == FOR_MODELS) {
            suggestion_offer(suggestion, intrinsics[i].name);
        }
    }
}

static const Intrinsic *intrinsic_named(Elaborator *e, const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++) {
        bool allowed = intrinsics[i].audience == FOR_MODELS || e->frame->low_level;
        if (allowed && strcmp(intrinsics[i].name, name) == 0) {
            return &intrinsics[i];
        }
    }
    reject_unknown_call(e, name, false);
}

static void check_arguments(Elaborator *e, const Intrinsic *intrinsic, ExprList arguments) {
    if (arguments.count < intrinsic->fewest || arguments.count > intrinsic->most) {
        bool too_few = arguments.count < intrinsic->fewest;
        uint32_t bound = too_few ? intrinsic->fewest : intrinsic->most;
        const char *side = too_few ? "at least " : "at most ";
        REJECT(e, "`%s` takes %s%u argument%s, not %u", intrinsic->name,
               intrinsic->fewest == intrinsic->most ? "" : side, bound, bound == 1 ? "" : "s",
               arguments.count);
    }
    for (uint32_t i = 0; i < arguments.count; i++) {
        if (arguments.items[i]->label) {
            note_place(e, arguments.items[i]->label_place);
            REJECT(e, "the arguments of `%s` have no names", intrinsic->name);
        }
    }
}

Value run_intrinsic(Elaborator *e, const Expr *call) {
    if (!call->intrinsic) {
        ((Expr *)call)->intrinsic = intrinsic_named(e, call->text);
    }
    const Intrinsic *intrinsic = call->intrinsic;
    check_arguments(e, intrinsic, call->operands);
    uint32_t count = call->operands.count;
    const Value *values = evaluate_all(e, call->operands.items, count);
    note_place(e, call->place);
    bool takes_complex = intrinsic->call == take_part || intrinsic->call == measure;
    if (!takes_complex && has_complex(values, count)) {
        return call_complex(e, intrinsic->name, values, count);
    }
    if (intrinsic->call) {
        return intrinsic->call(e, (Arguments){values, count, intrinsic->variant});
    }
    return map_elements(e, (Mapping){intrinsic->apply, intrinsic->variant, .arity = count}, values);
}
