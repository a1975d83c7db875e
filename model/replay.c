#include "model/replay.h"

#include <math.h>

#include "model/flatten.h"
#include "model/interpreter.h"

/* The one bank. Each sample writes over the one before. */
enum { CELL_FIRST_FAULT, CELL_FATAL_FAULT, FIRST_VALUE_CELL };

static uint32_t shown_count(const Form *form) {
    return form->variables.count + form->declared.count;
}

static const Named *shown_at(const Form *form, uint32_t i) {
    uint32_t variables = form->variables.count;
    return i < variables ? &form->variables.items[i] : &form->declared.items[i - variables];
}

static void report(Builder *builder, Scalar cell, Scalar value) {
    build_effect(builder, OP_TALLY, 0, cell, build_convert(builder, TYPE_F64, value));
}

static void report_sample(Lowering *l, void *argument) {
    Builder *builder = l->builder;
    report(builder, index_at(CELL_FIRST_FAULT), build_load(builder, l->first_fault, index_at(0)));
    report(builder, index_at(CELL_FATAL_FAULT), build_load(builder, l->fatal_fault, index_at(0)));
    build_store(builder, l->first_fault, index_at(0), index_at(0));
    uint32_t cell = FIRST_VALUE_CELL;
    for (uint32_t i = 0; i < shown_count(l->form); i++) {
        Value value = lowered_value(l, shown_at(l->form, i)->value);
        for (Each each = each_of(builder, size_of(shape_of(value))); each_next(&each);) {
            Scalar element =
                build_convert(builder, TYPE_F64, element_of(builder, value, each.index));
            Scalar counts = lowered_given(l, shown_at(l->form, i)->given, each.index);
            report(builder, build_binary(builder, OP_ADD, each.index, index_at(cell)),
                   build_select(builder, counts, element, real(NAN)));
        }
        cell += size_of(shape_of(value));
    }
    ((Bank *)argument)->length = cell;
}

Program *tracing_program(Lowering *lowering, uint32_t stream_length) {
    lowering->first_fault = new_local(lowering->builder, TYPE_I32, 1);
    lowering->fatal_fault = new_local(lowering->builder, TYPE_I32, 1);
    carry_local(lowering->first_fault);
    carry_local(lowering->fatal_fault);
    Bank bank = {.kind = CELL_MIN};
    lower_stream(lowering, stream_length, report_sample, &bank);
    return flatten(lowering->builder, stream_length, &bank, 1);
}

static void keep_cell(void *cells, uint32_t bank [[maybe_unused]], uint32_t cell, uint64_t value) {
    ((double *)cells)[cell] = double_of_bits(value);
}

static Replay *replay_of_cells(const Form *form, const double *cells, const Caller *caller) {
    Replay *replay = g_new0(Replay, 1);
    replay->invalid = cells[CELL_FIRST_FAULT] != 0;
    replay->out_of_turns = cells[CELL_FATAL_FAULT] != 0;
    uint32_t fault = (uint32_t)cells[replay->out_of_turns ? CELL_FATAL_FAULT : CELL_FIRST_FAULT];
    if (fault) {
        const Site *site = &form->sites.items[fault - 1];
        const char *known = site->is_extern && caller ? caller->fault : nullptr;
        replay->cause = diagnostic_at(site->place, known ?: site->message);
    }
    replay->value_count = shown_count(form);
    replay->values = g_new(ReplayValue, replay->value_count);
    const double *next = cells + FIRST_VALUE_CELL;
    for (uint32_t i = 0; i < replay->value_count; i++) {
        const Named *named = shown_at(form, i);
        Shape shape = shape_of(named->value);
        replay->values[i] = (ReplayValue){g_strdup(named->name), named->role, shape,
                                          g_memdup2(next, size_of(shape) * sizeof *next)};
        next += size_of(shape);
    }
    return replay;
}

typedef struct {
    double *cells;
    int64_t *fuel;
} Trace;

static void keep_in_trace(void *trace, uint32_t bank, uint32_t cell, uint64_t value) {
    keep_cell(((Trace *)trace)->cells, bank, cell, value);
}

static bool burn_fuel(void *data) {
    const Trace *trace = data;
    return trace->fuel && (*trace->fuel -= POLL_INTERVAL) <= 0;
}

Replay *trace_sample(const Form *form, const Program *tracing, uint64_t seed, uint64_t sample,
                     Caller *caller, int64_t *fuel) {
    g_autofree double *cells = g_new0(double, tracing->banks[0].length);
    g_autofree uint64_t *memory = g_new(uint64_t, interpreter_words(tracing));
    Trace trace = {.cells = cells};
    trace.fuel = fuel;
    Interpreter interpreter = {tracing, memory,          seed, keep_in_trace, burn_fuel,
                               &trace,  .caller = caller};
    uint32_t length = tracing->stream_length;
    StreamEnd end =
        interpret_stream(&interpreter, sample / length, (uint32_t)(sample % length) + 1);
    return end == STREAM_STOPPED ? nullptr : replay_of_cells(form, cells, caller);
}

typedef struct {
    const Form *form;
    const Onlooker *onlooker;
    double *cells;
    uint32_t last_cell;
    uint64_t to_skip;
} Tracer;

static void show_when_whole(void *data, uint32_t bank, uint32_t cell, uint64_t value) {
    Tracer *tracer = data;
    keep_cell(tracer->cells, bank, cell, value);
    if (cell == tracer->last_cell && tracer->to_skip > 0) {
        tracer->to_skip--;
    } else if (cell == tracer->last_cell) {
        g_autoptr(Replay) replay = replay_of_cells(tracer->form, tracer->cells, nullptr);
        tracer->onlooker->see(tracer->onlooker->data, replay);
    }
}

static bool ask_onlooker(void *data) {
    const Onlooker *onlooker = ((const Tracer *)data)->onlooker;
    return onlooker->has_had_enough(onlooker->data);
}

void trace_range(const Form *form, const Program *tracing, uint64_t seed, uint64_t first,
                 uint64_t end, const Onlooker *onlooker) {
    uint32_t length = tracing->stream_length;
    g_autofree double *cells = g_new0(double, tracing->banks[0].length);
    g_autofree uint64_t *memory = g_new(uint64_t, interpreter_words(tracing));
    Tracer tracer = {form, onlooker, cells, tracing->banks[0].length - 1, first % length};
    Interpreter interpreter = {tracing,         memory,       seed,
                               show_when_whole, ask_onlooker, .context = &tracer};
    interpret_stream(&interpreter, first / length, (uint32_t)((end - 1) % length) + 1);
}

char *replay_element_name(const ReplayValue *value, size_t index) {
    size_t row = index / value->shape.columns + 1;
    size_t column = index % value->shape.columns + 1;
    if (value->shape.rank == 2) {
        return g_strdup_printf("%s[%zu,%zu]", value->name, row, column);
    }
    return value->shape.rank == 1 ? g_strdup_printf("%s[%zu]", value->name, row)
                                  : g_strdup(value->name);
}

void replay_free(Replay *replay) {
    if (!replay) {
        return;
    }
    for (size_t i = 0; i < replay->value_count; i++) {
        g_free(replay->values[i].name);
        g_free(replay->values[i].values);
    }
    g_free(replay->values);
    diagnostic_clear(&replay->cause);
    g_free(replay);
}
