#include "model/routine.h"

#include <math.h>

#include "model/flatten.h"
#include "model/interpreter.h"
#include "model/prelude.h"

/* Its input arrives as the seed, and its results leave as tallies. */
typedef struct {
    const Program *program;
    uint64_t *memory;
    Shape shape;
    double *results;
    Context *context;
} Routine;

enum { WORK_OF_AN_INSTRUCTION = 3 };

static void tally_elements(Builder *builder, Value value) {
    for (Each each = each_of(builder, size_of(shape_of(value))); each_next(&each);) {
        Scalar element = build_convert(builder, TYPE_F64, element_of(builder, value, each.index));
        build_effect(builder, OP_TALLY, 0, each.index, element);
    }
}

static Routine *routine_new(Elaborator *outer, RoutineBody body, const void *argument) {
    Context *context = outer->context;
    Builder *builder = builder_new(context);
    Elaborator *e = elaborator_aside(outer, builder);
    Scalar seed = build_node(builder, (Node){OP_SEED, TYPE_I64, .range = range_of_type(TYPE_I64)});
    Scalar input = build(builder, OP_BITCAST, TYPE_F64, seed, (Scalar){}, (Scalar){});
    Value result = body(e, scalar_value(input), argument);
    tally_elements(builder, result);

    Bank bank = {CELL_SUM, size_of(shape_of(result))};
    Program *program = adopt(context, flatten(builder, 1, &bank, 1), (GDestroyNotify)program_free);
    Routine *routine = NEW(context, Routine, 1);
    *routine = (Routine){program, NEW(context, uint64_t, interpreter_words(program)),
                         shape_of(result), NEW(context, double, bank.length), context};
    return routine;
}

static void take_result(void *results, uint32_t bank [[maybe_unused]], uint32_t cell,
                        uint64_t bits) {
    ((double *)results)[cell] = number_of_bits(TYPE_F64, bits);
}

static double run_routine(const void *context, double input) {
    const Routine *routine = context;
    Interpreter interpreter = {
        .program = routine->program,
        .memory = routine->memory,
        .seed = bits_of_number(TYPE_F64, input),
        .tally = take_result,
        .context = routine->results,
    };
    interpret_stream(&interpreter, 0, 1);
    note_work(routine->context, (uint64_t)WORK_OF_AN_INSTRUCTION * routine->program->code_length);
    return routine->results[0];
}

Curve curve_of(Elaborator *e, RoutineBody body, const void *argument) {
    return (Curve){run_routine, routine_new(e, body, argument)};
}

static Value call_by_name(Elaborator *e, Value input, const void *name) {
    return CALL_PRELUDE(e, name, input);
}

Curve curve_named(Elaborator *e, const char *name) {
    void **routine = memo_for(e, prelude_function(name), nullptr, 0);
    *routine = *routine ?: routine_new(e, call_by_name, name);
    return (Curve){run_routine, *routine};
}

typedef struct {
    const Function *function;
    const Value *arguments;
} Call;

static Value make_call(Elaborator *e, Value input [[maybe_unused]], const void *argument) {
    const Call *call = argument;
    return run_function(e, call->function, call->arguments);
}

static Value *precompute(Elaborator *e, Call call) {
    Routine *routine = routine_new(e, make_call, &call);
    double first = run_routine(routine, 0);
    Value *result = NEW(e->context, Value, 1);
    *result = routine->shape.rank == 0 ? scalar_value(real(first))
                                       : constant_array(e, routine->shape, routine->results);
    return result;
}

Value evaluate_precomputed(Elaborator *e, const Expr *call) {
    const Expr *inner = call->operands.count == 1 ? call->operands.items[0] : call;
    const Function *function = inner->kind == EXPR_CALL ? prelude_function(inner->text) : nullptr;
    uint32_t count = inner->operands.count;
    if (!function || function->defaults.count != count) {
        REJECT(e, "`precomputed` takes one call of a prelude function, with all its arguments");
    }
    const Value *arguments = evaluate_all(e, inner->operands.items, count);
    if (!are_known(arguments, count)) {
        return run_function(e, function, arguments);
    }
    void **result = memo_for(e, function, arguments, count);
    *result = *result ?: precompute(e, (Call){function, arguments});
    return *(Value *)*result;
}

void **memo_for(Elaborator *e, const void *purpose, const Value *constants, uint32_t count) {
    GByteArray *text = g_byte_array_append(g_byte_array_new(), (void *)&purpose, sizeof purpose);
    for (uint32_t i = 0; i < count; i++) {
        Shape shape = shape_of(constants[i]);
        g_byte_array_append(text, (void *)&shape, sizeof shape);
        for (uint32_t j = 0; j < size_of(shape); j++) {
            double number =
                number_of(shape.rank ? constants[i].tensor->items[j] : constants[i].scalar);
            g_byte_array_append(text, (void *)&number, sizeof number);
        }
    }
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(text);
    void **memo = g_hash_table_lookup(e->memos, key);
    if (!memo) {
        memo = NEW(e->context, void *, 1);
        g_hash_table_insert(
            e->memos, adopt(e->context, g_bytes_ref(key), (GDestroyNotify)g_bytes_unref), memo);
    }
    return memo;
}

bool are_known(const Value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!is_known(values[i])) {
            return false;
        }
    }
    return true;
}

Value constant_array(Elaborator *e, Shape shape, const double *numbers) {
    Tensor *array = tensor_new(e->context, shape, true);
    for (uint32_t i = 0; i < size_of(shape); i++) {
        /* The sign and payload of a NaN depend on the host. */
        array->items[i] = real(isnan(numbers[i]) ? NAN : numbers[i]);
    }
    return tensor_value(array);
}
