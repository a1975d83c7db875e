#include "model/extern_call.h"

#include <math.h>

void declare_externs(Elaborator *e, const Module *module, double seconds) {
    for (uint32_t i = 0; i < module->externs.count; i++) {
        const Function *function = module->externs.items[i];
        if (e->arithmetic == ARITHMETIC_FIXED) {
            fault(e->context, function->place,
                  "an extern works on floats, so \"arithmetic\" cannot be \"fixed\"");
        }
        Extern callee = function->signature->callee;
        callee.seconds = seconds;
        APPEND(e->context, e->builder->externs, callee);
    }
}

/* Nothing is known of what an extern gives, even for constant arguments. */
static Storage *new_frame(Builder *builder, const Extern *callee) {
    Storage *frame = new_local(builder, TYPE_F64, extern_frame_words(callee));
    carry_local(frame);
    frame->settled = frame->random = true;
    return frame;
}

static Scalar word_at(Builder *builder, uint32_t first, Scalar index) {
    return build_binary(builder, OP_ADD, index, index_at(first));
}

static void store_arguments(Elaborator *e, const Function *function, const Value *arguments,
                            Storage *frame) {
    Builder *builder = e->builder;
    ShapeList shapes = function->signature->arguments;
    uint32_t first = 0;
    for (uint32_t i = 0; i < shapes.count; i++) {
        const char *name = function->names.items[FIRST_NAMED_SLOT + i];
        if (!same_shape(shape_of(arguments[i]), shapes.items[i])) {
            REJECT(e, "`%s` of `%s` is declared as %s, but this is %s", name, function->name,
                   describe_shape(e->context, shapes.items[i]),
                   describe_shape(e->context, shape_of(arguments[i])));
        }
        const char *if_nan = format_text(e->context, "`%s` of `%s` is NaN", name, function->name);
        for (Each each = each_of(builder, size_of(shapes.items[i])); each_next(&each);) {
            Scalar element = element_of(builder, arguments[i], each.index);
            element = build_convert(builder, TYPE_F64, element);
            require_not_nan(e, element, if_nan);
            build_store(builder, frame, word_at(builder, first, each.index), element);
        }
        first += size_of(shapes.items[i]);
    }
}

/* Builds the call, and gives its frame. */
static Storage *build_call(Elaborator *e, const Function *function, const Value *arguments) {
    Builder *builder = e->builder;
    const Extern *callee = &function->signature->callee;
    Storage *frame = new_frame(builder, callee);
    Scalar verdict = index_at(frame->length - 1);
    store_arguments(e, function, arguments, frame);
    for (Each each = each_of(builder, callee->result_count); each_next(&each);) {
        build_store(builder, frame, word_at(builder, callee->argument_count, each.index),
                    real(NAN));
    }
    build_store(builder, frame, verdict, real(0));
    if (!e->inputs) { /* a model's inputs can be tried without its externs */
        build_extern(builder, function->signature->number, frame);
    }
    require_result(e, build_binary(builder, OP_EQ, build_load(builder, frame, verdict), real(1)),
                   function->name);
    return frame;
}

static Value load_result(Elaborator *e, Storage *frame, uint32_t first, Shape shape) {
    Builder *builder = e->builder;
    Tensor *result = tensor_new(e->context, shape, size_of(shape) <= SHORT_ARRAY);
    for (Each each = each_of(builder, size_of(shape)); each_next(&each);) {
        Scalar word = build_load(builder, frame, word_at(builder, first, each.index));
        put_element(builder, result, each.index, working_number(e, word));
    }
    return shape.rank == 0 ? scalar_value(result->items[0]) : tensor_value(result);
}

Value call_extern(Elaborator *e, const Function *function, const Value *arguments) {
    const Signature *signature = function->signature;
    ShapeList results = signature->results;
    if (results.count > 1 && results.count != signature->callee.result_count) {
        REJECT(e, "`%s` gives %u results; name each, as in `x, y = %s(...)`", function->name,
               results.count, function->name);
    }
    return load_result(e, build_call(e, function, arguments), signature->callee.argument_count,
                       results.count > 1 ? vector_shape(results.count) : results.items[0]);
}

void run_unpacking(Elaborator *e, const Stmt *stmt) {
    const Expr *call = stmt->value;
    const Function *function =
        call->kind == EXPR_CALL ? g_hash_table_lookup(e->model->functions, call->text) : nullptr;
    if (!function || !function->signature) {
        evaluate_expression(e, call); /* a mistyped name has a better message */
        note_place(e, call->place);
        REJECT(e, "only a call of an extern can set several names");
    }
    ShapeList results = function->signature->results;
    if (results.count != stmt->assigned.count) {
        REJECT(e, "`%s` gives %u result%s, but this line names %u", function->name, results.count,
               results.count == 1 ? "" : "s", stmt->assigned.count);
    }
    Storage *frame = build_call(e, function, arguments_of_call(e, function, call));
    uint32_t first = function->signature->callee.argument_count;
    for (uint32_t i = 0; i < results.count; i++) {
        assign(e, stmt->assigned.items[i], load_result(e, frame, first, results.items[i]));
        first += size_of(results.items[i]);
    }
}
