/* A number is an i64 that stands for itself over 2^point. What is stored or output has
   32 bits: a whole number at point 0, any other at the job's. A product stays wide through sums and
   comparisons, and is rounded, and checked for overflow, only when it must be narrow again. */
#include "model/fixed.h"

#include <math.h>

#include "model/elaborator.h"
#include "model/maths.h"
#include "model/ops.h"

enum { LOG_POINT = 28, WAVE_POINT = 30 };

/* Bounds on the bits of a wide and of a narrow number. */
#define WIDE_LIMIT 0x1p62
#define NARROW_LIMIT 0x1p31

/* Truth values and the form's own integers pass through in `bits`. */
typedef struct {
    Scalar bits;
    int point;
    Range range; /* of `bits`, which the builder cannot follow beyond 2^53 */
} Fixed;

typedef struct {
    Form *form;
    Elaborator *e;
    Builder *builder;
    int point;
    int last_point;    /* of the latest final element */
    Fixed *values;     /* by node of the old form */
    GHashTable *twins; /* from old storage to new */
} Rewriter;

static Scalar integer(double number) {
    return constant_of(TYPE_I64, number);
}

static Fixed fixed_of(Scalar bits, int point) {
    return (Fixed){bits, point, range_of(bits)};
}

static double reach_of(Fixed x) {
    return range_abs(x.range).high;
}

static void check(Rewriter *r, Scalar condition, const char *message) {
    if (!is_number(condition, true)) {
        APPEND(r->e->context, r->form->sites, (Site){r->e->place, message, .fatal = false});
        build_effect(r->builder, OP_CHECK, r->form->sites.count - 1, condition, (Scalar){});
    }
}

/* To a lower point it rounds, and to a higher one it must fit. */
static Fixed moved(Rewriter *r, Fixed x, int point) {
    Builder *builder = r->builder;
    int shift = point - x.point;
    Range range = {floor(ldexp(x.range.low, shift)), ceil(ldexp(x.range.high, shift)), false, true};
    Scalar bits = x.bits;
    if (shift > 0) {
        bits = build_binary(builder, OP_SHL, bits, integer(shift));
    } else if (shift < 0) {
        bits = build_binary(builder, OP_ADD, bits, integer(ldexp(1, -shift - 1)));
        bits = build_binary(builder, OP_SAR, bits, integer(-shift));
    }
    bool is_exact = shift != 0 && range_abs(range).high < 0x1p53;
    return (Fixed){is_exact ? narrowed(builder, bits, range) : bits, point, range};
}

static const char *overflow_message(Rewriter *r, int point) {
    const char *remedy = point > 0 ? "lower \"fraction_bits\" or rescale" : "rescale";
    return format_text(r->e->context, "a value overflows `fixed`, which holds up to %.10g; %s it",
                       ldexp(NARROW_LIMIT, -point), remedy);
}

static Fixed within_32_bits(Rewriter *r, Fixed x) {
    if (x.range.low >= -NARROW_LIMIT && x.range.high < NARROW_LIMIT) {
        return x;
    }
    if (is_constant(x.bits)) {
        REJECT(r->e, "%s", overflow_message(r, x.point));
    }
    Scalar wrapped =
        build_convert(r->builder, TYPE_I64, build_convert(r->builder, TYPE_I32, x.bits));
    check(r, build_binary(r->builder, OP_EQ, wrapped, x.bits), overflow_message(r, x.point));
    return fixed_of(wrapped, x.point);
}

static Fixed rounded(Rewriter *r, Fixed x) {
    return x.point > r->point ? moved(r, x, r->point) : x;
}

static Fixed narrow(Rewriter *r, Fixed x) {
    return within_32_bits(r, x.point > 0 ? moved(r, x, r->point) : x);
}

static Fixed narrow_at(Rewriter *r, Fixed x, int point) {
    return within_32_bits(r, moved(r, x.point < point ? narrow(r, x) : x, point));
}

static Fixed constant(Rewriter *r, double number) {
    bool is_whole = number == floor(number);
    int point = is_whole ? 0 : r->point;
    if (isnan(number)) {
        REJECT(r->e, "`fixed` has no NaN");
    }
    /* One that is too large can still be compared with. */
    double bits = floor(ldexp(number, point) + 0.5);
    if (bits == 0 && number != 0) {
        REJECT(r->e, "the constant %.3g is too small for `fixed` with %d \"fraction_bits\"", number,
               r->point);
    }
    return fixed_of(integer(CLAMP(bits, -0x1p52, 0x1p52)), point);
}

static Fixed value_of(Rewriter *r, Scalar old) {
    if (old.node) {
        return r->values[old.node->id];
    }
    return old.type == TYPE_F64 ? constant(r, number_of(old)) : (Fixed){.bits = old};
}

static bool fits_at(Fixed x, int point) {
    return ldexp(reach_of(x), point - x.point) < WIDE_LIMIT;
}

/* Brings both to one point, with room to add them. */
static void align(Rewriter *r, Fixed *a, Fixed *b) {
    int point = MAX(a->point, b->point);
    if (!fits_at(*a, point) || !fits_at(*b, point)) {
        point = MIN(point, r->point);
        *a = fits_at(*a, point) ? *a : narrow(r, *a);
        *b = fits_at(*b, point) ? *b : narrow(r, *b);
    }
    *a = moved(r, *a, point);
    *b = moved(r, *b, point);
}

static Fixed combined(Rewriter *r, Op op, Fixed a, Fixed b, int point) {
    Range operands[3] = {a.range, b.range};
    Range range = range_of_arithmetic(op, TYPE_F64, operands, same_scalar(a.bits, b.bits));
    /* Beyond 2^53 the bounds are rounded. */
    range.low -= floor(fabs(range.low) * 0x1p-52);
    range.high += floor(fabs(range.high) * 0x1p-52);
    return (Fixed){build_binary(r->builder, op, a.bits, b.bits), point, range};
}

static Fixed aligned(Rewriter *r, Op op, Fixed a, Fixed b) {
    align(r, &a, &b);
    return combined(r, op, a, b, a.point);
}

static Fixed product(Rewriter *r, Fixed a, Fixed b) {
    bool is_square = same_scalar(a.bits, b.bits) && a.point == b.point;
    a = rounded(r, a);
    b = rounded(r, b);
    if (reach_of(a) * reach_of(b) >= WIDE_LIMIT) {
        a = narrow(r, a);
        b = is_square ? a : narrow(r, b);
    }
    return combined(r, OP_MUL, a, b, a.point + b.point);
}

static Fixed compared(Rewriter *r, Op op, Scalar left, Scalar right) {
    /* No fixed number comes near these, so the form's tests of finiteness always pass. */
    if (is_constant(right) && fabs(number_of(right)) > NARROW_LIMIT * NARROW_LIMIT) {
        return (Fixed){.bits = build_binary(r->builder, op, real(0), right)};
    }
    if (is_constant(left) && fabs(number_of(left)) > NARROW_LIMIT * NARROW_LIMIT) {
        return (Fixed){.bits = build_binary(r->builder, op, left, real(0))};
    }
    return (Fixed){.bits = aligned(r, op, value_of(r, left), value_of(r, right)).bits};
}

static Fixed quotient(Rewriter *r, Fixed a, Fixed b) {
    a = narrow(r, a);
    b = narrow(r, b);
    check(r, build_binary(r->builder, OP_NE, b.bits, integer(0)), "this divides by zero");
    if (a.point < b.point) {
        a = narrow_at(r, a, b.point);
    }
    Fixed top = moved(r, a, r->point + b.point);
    Value bits = CALL_PRELUDE(r->e, "fixed_quotient", scalar_value(top.bits), scalar_value(b.bits));
    double reach = ceil(reach_of(top) / fmax(range_abs(b.range).low, 1));
    return (Fixed){bits.scalar, r->point, {-reach, reach, false, true}};
}

static Fixed root(Rewriter *r, Fixed x) {
    x = fits_at(x, 2 * r->point) ? x : narrow_at(r, x, r->point);
    x = moved(r, x, 2 * r->point);
    if (x.range.low < 0) {
        check(r, build_binary(r->builder, OP_LE, integer(0), x.bits),
              "this takes the root of a negative number");
    }
    return fixed_of(CALL_PRELUDE(r->e, "fixed_root", scalar_value(x.bits)).scalar, r->point);
}

static Fixed floored(Rewriter *r, Fixed x) {
    Range range = {floor(ldexp(x.range.low, -x.point)), floor(ldexp(x.range.high, -x.point)), false,
                   true};
    return (Fixed){build_binary(r->builder, OP_SAR, x.bits, integer(x.point)), 0, range};
}

static Fixed chosen(Rewriter *r, Scalar condition, Fixed a, Fixed b) {
    align(r, &a, &b);
    return (Fixed){build_select(r->builder, condition, a.bits, b.bits), a.point,
                   range_hull(a.range, b.range)};
}

static Fixed called(Rewriter *r, int function, Fixed x) {
    x = narrow(r, x);
    Value bits = scalar_value(x.bits);
    Value point = scalar_value(integer(x.point));
    if (function == maths_named("exp")) {
        Value argument = scalar_value(moved(r, x, r->point).bits);
        point = scalar_value(integer(r->point));
        return fixed_of(CALL_PRELUDE(r->e, "fixed_exponential", argument, point).scalar, r->point);
    }
    if (function == maths_named("log")) {
        check(r, build_binary(r->builder, OP_LT, integer(0), x.bits),
              "this takes the logarithm of a number that is not positive");
        Scalar logarithm = CALL_PRELUDE(r->e, "fixed_logarithm", bits, point).scalar;
        return (Fixed){
            logarithm, LOG_POINT, {ldexp(-32, LOG_POINT), ldexp(32, LOG_POINT), false, true}};
    }
    Value quarters = scalar_value(integer(function == maths_named("cos")));
    return fixed_of(CALL_PRELUDE(r->e, "fixed_wave", bits, point, quarters).scalar, WAVE_POINT);
}

static Fixed drawn(Rewriter *r, const Node *node) {
    Range range = {floor(ldexp(node->range.low, FIXED_DRAW_POINT)),
                   floor(ldexp(node->range.high, FIXED_DRAW_POINT)), false, true};
    Scalar bits = build_draw(r->builder, node->immediate, range);
    bits.type = bits.node->type = TYPE_I64;
    bool is_uniform = node->immediate == DRAW_UNIFORM || node->immediate == DRAW_FINE_UNIFORM;
    if (!is_uniform || r->point >= FIXED_DRAW_POINT) {
        return fixed_of(bits, FIXED_DRAW_POINT);
    }
    /* Rounding could make it 0 or 1. */
    bits = build_binary(r->builder, OP_SHR, bits, integer(FIXED_DRAW_POINT - r->point));
    bits = build_binary(r->builder, OP_OR, bits, integer(1));
    return fixed_of(narrowed(r->builder, bits, (Range){1, ldexp(1, r->point) - 1, false, true}),
                    r->point);
}

static int point_of(const Rewriter *r, const Storage *old) {
    return old->range.whole ? 0 : r->point;
}

static Storage *twin_of(Rewriter *r, Storage *old) {
    Storage *twin = old->type == TYPE_F64 ? g_hash_table_lookup(r->twins, old) : old;
    if (!twin && old->data) {
        uint64_t *data = NEW(r->e->context, uint64_t, old->length);
        for (uint32_t i = 0; i < old->length; i++) {
            Fixed entry = narrow_at(r, constant(r, double_of_bits(old->data[i])), point_of(r, old));
            data[i] = build_convert(r->builder, TYPE_I32, entry.bits).bits;
        }
        twin = new_table(r->builder, TYPE_I32, data, old->length);
    } else if (!twin) {
        twin = new_local(r->builder, TYPE_I32, old->length);
        carry_local(twin);
        twin->settled = true;
    }
    g_hash_table_insert(r->twins, old, twin);
    return twin;
}

static Fixed loaded(Rewriter *r, Storage *old, Scalar index) {
    Scalar bits = build_load(r->builder, twin_of(r, old), index);
    if (old->type != TYPE_F64) {
        return (Fixed){.bits = bits};
    }
    return fixed_of(build_convert(r->builder, TYPE_I64, bits), point_of(r, old));
}

static void store(Rewriter *r, Storage *old, Scalar index, Fixed x) {
    if (old->type == TYPE_F64) {
        x.bits = build_convert(r->builder, TYPE_I32, narrow_at(r, x, point_of(r, old)).bits);
    }
    build_store(r->builder, twin_of(r, old), index, x.bits);
}

static Fixed converted(Rewriter *r, const Node *node, Fixed x) {
    if (node->type == TYPE_F64) {
        return fixed_of(build_convert(r->builder, TYPE_I64, x.bits), 0);
    }
    return (Fixed){.bits = build_convert(r->builder, node->type, floored(r, x).bits)};
}

static Fixed real_arithmetic(Rewriter *r, const Node *node) {
    const Scalar *old = node->operands;
    if (is_comparison(node->op)) {
        return compared(r, node->op, old[0], old[1]);
    }
    Fixed a = value_of(r, old[0]);
    Fixed b = value_of(r, old[1]);
    switch (node->op) {
    case OP_MUL:
        return product(r, a, b);
    case OP_FMA:
        return aligned(r, OP_ADD, product(r, a, b), value_of(r, old[2]));
    case OP_DIV:
        return quotient(r, a, b);
    case OP_SQRT:
        return root(r, a);
    case OP_ABS:
        a.bits = aligned(r, OP_MAX, a, aligned(r, OP_SUB, constant(r, 0), a)).bits;
        return (Fixed){a.bits, a.point, range_abs(a.range)};
    case OP_FLOOR:
        return floored(r, a);
    case OP_SELECT:
        return chosen(r, a.bits, b, value_of(r, old[2]));
    case OP_CONVERT:
        return converted(r, node, a);
    case OP_CALL:
        return called(r, (int)node->immediate, a);
    default:
        return aligned(r, node->op, a, b);
    }
}

static Fixed rewritten_value(Rewriter *r, const Node *node) {
    const Scalar *old = node->operands;
    if (node->op == OP_BITCAST || node->type == TYPE_F32) {
        REJECT(r->e, "this is not available under `fixed`; use the arithmetic `f32` or `mixed`");
    }
    if (node->op == OP_DRAW) {
        return drawn(r, node);
    }
    if (node->storage) {
        return loaded(r, node->storage, value_of(r, old[0]).bits);
    }
    if (node->type == TYPE_F64 || old[0].type == TYPE_F64) {
        return real_arithmetic(r, node);
    }
    return (Fixed){.bits = build(r->builder, node->op, node->type, value_of(r, old[0]).bits,
                                 value_of(r, old[1]).bits, value_of(r, old[2]).bits)};
}

static void rewrite_region(Rewriter *r, const Region *region) {
    Builder *builder = r->builder;
    for (uint32_t i = 0; i < region->nodes.count; i++) {
        const Node *node = region->nodes.items[i];
        r->e->place = node->place;
        if (node->op == OP_LOOP) {
            r->values[node->id].bits = begin_loop(builder, (uint32_t)node->immediate);
        } else if (node->op == OP_IF) {
            begin_if(builder, value_of(r, node->operands[0]).bits);
        } else if (node->op == OP_STORE) {
            store(r, node->storage, value_of(r, node->operands[0]).bits,
                  value_of(r, node->operands[1]));
        } else if (node->op == OP_CHECK || node->op == OP_EXIT) {
            build_effect(builder, node->op, node->immediate, value_of(r, node->operands[0]).bits,
                         (Scalar){});
        } else {
            r->values[node->id] = rewritten_value(r, node);
        }
        if (node->body) {
            rewrite_region(r, node->body);
            end_region(builder);
        }
    }
}

static Scalar as_float(Rewriter *r, Fixed x) {
    Scalar number = build_convert(r->builder, TYPE_F64, x.bits);
    return build_binary(r->builder, OP_MUL, number, real(ldexp(1, -x.point)));
}

typedef enum { AS_SHOWN, AS_OUTPUT, AS_UNITS, AS_YES_NO } Use;

static Scalar final_element(Rewriter *r, Value old, Scalar position, Use use) {
    Scalar item = is_in_memory(old) ? (Scalar){} : element_of(r->builder, old, position);
    if (!is_in_memory(old) && is_constant(item)) {
        return item;
    }
    r->e->place = item.node ? item.node->place : r->e->place;
    Fixed x = item.node ? value_of(r, item) : loaded(r, old.tensor->storage, position);
    if (use == AS_YES_NO) {
        return x.bits;
    }
    x = use == AS_SHOWN ? x : narrow(r, x);
    r->last_point = x.point;
    return use == AS_UNITS ? x.bits : as_float(r, x);
}

static Value final_value(Rewriter *r, Value old, Use use) {
    if (!old.tensor) {
        return scalar_value(final_element(r, old, index_at(0), use));
    }
    Each each = each_of(r->builder, size_of(shape_of(old)));
    each.unrolled = !is_in_memory(old);
    Tensor *array = tensor_new(r->e->context, shape_of(old), each.unrolled);
    while (each_next(&each)) {
        put_element(r->builder, array, each.index, final_element(r, old, each.index, use));
    }
    if (array->storage) {
        array->storage->settled = true;
    }
    return tensor_value(array);
}

void make_fixed(Form *form, uint32_t fraction_bits) {
    Context *context = form->builder->context;
    Rewriter r = {
        .form = form,
        .builder = builder_new(context),
        .point = (int)fraction_bits,
        .values = NEW(context, Fixed, form->builder->node_count),
        .twins = new_map(context, nullptr, nullptr),
    };
    r.e = elaborator_new(r.builder);
    r.e->model_frame = r.e->prelude_frame; /* so that faults stay at the user's text */
    rewrite_region(&r, form->builder->root);
    for (OutputRun *run = form->runs.items; run < form->runs.items + form->runs.count; run++) {
        Use use = form->outputs.items[run->first].yes_no ? AS_YES_NO : AS_OUTPUT;
        if (use == AS_OUTPUT && !is_known(run->value)) {
            run->units = final_value(&r, run->value, AS_UNITS);
            run->unit = ldexp(1, -r.last_point);
        }
        run->value = final_value(&r, run->value, use);
        run->given = final_value(&r, run->given, AS_YES_NO);
    }
    for (uint32_t i = 0; i < form->variables.count; i++) {
        form->variables.items[i].value = final_value(&r, form->variables.items[i].value, AS_SHOWN);
    }
    for (uint32_t i = 0; i < form->declared.count; i++) {
        Named *declared = &form->declared.items[i];
        declared->value = final_value(&r, declared->value, AS_SHOWN);
        declared->given = final_value(&r, declared->given, AS_YES_NO);
    }
    form->builder = r.builder;
}
